//! The real router, engine and background tasks in this process, on the stand-in GitHub, so that a test reads like
//! the conversation. Run it with `#[tokio::test(start_paused = true)]`.
//!
//! ```text
//! let world = Setup::triage().start().await;
//! let issue = world.open_issue("carol", "It crashes").await;
//! issue.comment("alice", "the-loop triage").await;
//! issue.expect("investigate");
//! assert_eq!(issue.labels(), ["loop:implementation"]);
//! ```
//!
//! Each step returns once the service has done all that follows from it, a second or two later by the test's clock.
//! A comment of ours that no step has read fails the test when the world is dropped. `process` runs the real program.

mod issuer;
pub mod process;
mod run;
mod setup;
mod thread;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use bytes::Bytes;
use http::{Request, Response};
use the_loop::client::{Client, Rejected};
use the_loop::serve::{self, Background};
use the_loop_core::time::Time;
use the_loop_functions::api::Api;
use the_loop_functions::blobs::MemoryBlobs;
use the_loop_functions::bundles::Bundles;
use the_loop_functions::clock::{Clock, TokioClock};
use the_loop_functions::engine::{Engine, Parts, SLICE};
use the_loop_functions::github::GitHub;
use the_loop_functions::secrets::Secrets;
use the_loop_functions::table::MemoryTable;
use the_loop_functions::transport::{Limits, Transport};
use the_loop_functions::{credentials, poll};
use the_loop_standin::{Item, Repo, StandIn, Webhook};

pub use self::issuer::Issuer;
pub use self::run::Run;
pub use self::setup::{Delivery, Setup, TRIAGE_CONFIG, TRIAGE_GRAPH};
pub use self::thread::Thread;

pub const OPERATOR: &str = "operator-token";
pub const WORKER: &str = "worker-token";
pub const SECRET: &str = "webhook-secret";
/// Whose token the service has. As an App it is `the-loop[bot]`.
pub const US: &str = "loop-robot";

/// Just past a sweep, and into the next of GitHub's seconds.
const BEAT: Duration = Duration::from_millis(1100);

/// Cheap to clone.
#[derive(Clone)]
pub struct World(Rc<Stage>);

/// What outlives a restart of the service.
pub struct Stage {
    pub github: StandIn,
    /// `octo/app`.
    pub repo: Repo,
    pub table: Arc<MemoryTable>,
    pub blobs: Arc<MemoryBlobs>,
    clock: TokioClock,
    secrets: Secrets,
    elsewhere: Router,
    delivery: Delivery,
    running: RefCell<Option<Running>>,
    /// Where comments of ours are looked for, besides the pull requests of `repo`.
    watched: RefCell<Vec<Item>>,
    read: RefCell<BTreeSet<u64>>,
}

struct Running {
    api: Api,
    router: Router,
    _background: Background,
}

impl Deref for World {
    type Target = Stage;

    fn deref(&self) -> &Stage {
        &self.0
    }
}

impl World {
    /// An issue of `octo/app`.
    pub async fn open_issue(&self, by: &str, title: &str) -> Thread {
        let issue = self.thread(self.repo.open_issue(by, title, ""));
        self.settle().await;
        issue
    }

    /// Any issue or pull request of the stand-in, as a conversation.
    pub fn thread(&self, item: Item) -> Thread {
        self.watched.borrow_mut().push(item.clone());
        Thread { world: self.clone(), item }
    }

    /// Brings the service whatever has happened on GitHub, and what it does in answer, until nothing more happens.
    pub async fn settle(&self) {
        let mut webhooks = self.github.take_webhooks();
        for _ in 0..100 {
            if self.delivery != Delivery::Polling {
                for webhook in &webhooks {
                    assert_eq!(self.deliver(webhook).await.status(), 202, "{}", webhook.event);
                }
            }
            if self.delivery != Delivery::Webhooks {
                self.poll().await;
            }
            tokio::time::sleep(BEAT).await;
            webhooks = self.github.take_webhooks();
            if webhooks.is_empty() {
                return;
            }
        }
        panic!("the service never stops writing to GitHub");
    }

    /// A long time passes in sixty leaps, with a sweep after each.
    pub async fn pass(&self, time: Duration) {
        let end = tokio::time::Instant::now() + time;
        while let Some(left) = end.checked_duration_since(tokio::time::Instant::now()).filter(|left| !left.is_zero()) {
            tokio::time::advance((time / 60).min(left)).await;
            tokio::time::sleep(BEAT).await;
        }
        self.settle().await;
    }

    pub async fn deliver(&self, webhook: &Webhook) -> Response<Bytes> {
        self.send(webhook.request("/gh-webhook", SECRET)).await
    }

    pub async fn poll(&self) -> poll::Report {
        poll::cycle(&self.engine(), self.now() + SLICE).await.unwrap()
    }

    /// Any request to the service.
    pub async fn send(&self, request: Request<Bytes>) -> Response<Bytes> {
        let limits = Limits { timeout: Duration::from_secs(60), max_response_bytes: usize::MAX };
        self.router().send(request, limits).await.unwrap()
    }

    /// Kills the service wherever it is, and starts another on the same table and blobs.
    pub async fn restart(&self) {
        self.running.take();
        let clock = Arc::new(self.clock);
        let credentials = credentials::for_github(&self.secrets, &["GH_TOKEN"]).await.unwrap();
        let bundles = Arc::new(Bundles::new(self.blobs.clone(), clock.clone()));
        let (doorbell, rings) = serve::doorbell();
        let engine = Engine::new(Parts {
            table: self.table.clone(),
            blobs: self.blobs.clone(),
            github: GitHub::new(Arc::new(self.github.router()), clock.clone(), credentials),
            transport: Arc::new(self.elsewhere.clone()),
            secrets: self.secrets.clone(),
            bundles: bundles.clone(),
            doorbell: Some(doorbell),
            clock,
        });
        let api = Api::new(engine.clone(), bundles, None);
        let router = serve::router(api.clone(), &engine.bundle().await.unwrap().config.webhooks);
        let background = Background::start(&engine, rings, &tokio::runtime::Handle::current()).await.unwrap();
        self.running.replace(Some(Running { api, router, _background: background }));
    }

    /// It talks to the service that is running now, so get another after a restart.
    pub fn client(&self, token: &str) -> Client {
        Client::new(Arc::new(self.router()), "http://the-loop.test", token).unwrap()
    }

    pub fn operator(&self) -> Client {
        self.client(OPERATOR)
    }

    pub fn router(&self) -> Router {
        self.running.borrow().as_ref().unwrap().router.clone()
    }

    pub fn api(&self) -> Api {
        self.running.borrow().as_ref().unwrap().api.clone()
    }

    pub fn engine(&self) -> Engine {
        self.api().engine
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }
}

/// An issue of carol's on which alice has said `the-loop triage`.
pub async fn triaged(world: &World) -> Thread {
    let issue = world.open_issue("carol", "It crashes").await;
    issue.comment("alice", "the-loop triage").await;
    issue
}

/// The status and the reason of a call that must not have succeeded.
#[track_caller]
pub fn rejection<T>(answer: anyhow::Result<T>) -> (u16, String) {
    let Rejected { status, problem } = answer.err().expect("the call succeeded").downcast().unwrap();
    (status, problem.reason)
}

impl Drop for Stage {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let items = self.watched.take().into_iter().chain(self.repo.pull_requests());
            let unread: BTreeSet<_> = items.flat_map(|item| self.unread(&item)).map(|it| (it.id, it.body)).collect();
            let unread: Vec<_> = unread.into_iter().map(|(_, body)| body).collect();
            assert!(unread.is_empty(), "no step read these comments of ours:\n\n{}", unread.join("\n---\n"));
        }
    }
}
