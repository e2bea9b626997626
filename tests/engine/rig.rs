//! An installation whose every step the test takes itself.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use the_loop_core::bundle::{Bundle, Files};
use the_loop_core::comment::has_key;
use the_loop_core::event::Event;
use the_loop_core::ids::{Digest, ItemKey, ItemRef, TaskId};
use the_loop_core::item::{STATUS_KEY, Summary};
use the_loop_core::payload;
use the_loop_core::request::{Caller, Claim, Op, Reply, Request, RunReport};
use the_loop_core::time::Time;
use the_loop_functions::blobs::MemoryBlobs;
use the_loop_functions::clock::{Clock, TokioClock};
use the_loop_functions::engine::{Engine, Failure, Parts, SLICE};
use the_loop_functions::github::{Credentials, GitHub};
use the_loop_functions::secrets::Secrets;
use the_loop_functions::table::{MemoryTable, Table};
use the_loop_functions::transport::{Limits, Transport, TransportError};
use the_loop_standin::{Comment, Item, Repo, StandIn, Webhook};

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOOK_KEY: &str = "hook key";

pub const GATES: &str = "
nodes:
  - id: one
    phase: requirements-definition
    actor: human
    entry: [set-phase-label, {hook: request-review, with: {question: Gate one?}}]
    exit: [classify-feedback]
  - id: two
    phase: design
    actor: human
    entry: [set-phase-label, {hook: request-review, with: {question: Gate two?}}]
    exit: [classify-feedback]
  - {id: complete, phase: complete, terminal: true, entry: [set-phase-label]}
edges:
  - {from: one, to: two, on: approved}
  - {from: one, to: two, on: approved-with-comments}
  - {from: one, to: one, on: changes-requested}
  - {from: two, to: complete, on: approved}
  - {from: two, to: complete, on: approved-with-comments}
  - {from: two, to: one, on: changes-requested}
";

pub const WORK: &str = "
nodes:
  - {id: work, phase: implementation, instructions: Work., entry: [set-phase-label, deliver-assignment]}
  - id: review
    phase: needs-review
    actor: human
    entry: [set-phase-label, {hook: request-review, with: {question: Good enough?}}]
    exit: [classify-feedback]
  - {id: complete, phase: complete, terminal: true, entry: [set-phase-label]}
edges:
  - {from: work, to: review, on: pass}
  - {from: review, to: complete, on: approved}
  - {from: review, to: complete, on: approved-with-comments}
  - {from: review, to: work, on: changes-requested}
";

/// `the-loop go` starts `graph`. `more` continues the config's `routing` section, and may go on to others.
pub fn bundle(graph: &str, more: &str) -> Arc<Bundle> {
    let config = format!(
        "repositories: [octo/app, octo/renamed]
graphs: [{{name: ours, path: ours.yaml}}]
routing:
  authorizedUsers: [alice, bob]
  control: {{commands: {{go: {{graph: ours}}}}}}
{more}"
    );
    Arc::new(Bundle::compile(Files::new("cli-config.yaml", config).with("ours.yaml", graph)).unwrap())
}

/// GitHub, the clock and the table: what outlives an instance.
#[derive(Clone)]
pub struct World {
    pub clock: TokioClock,
    pub github: StandIn,
    pub repo: Repo,
    pub table: Arc<MemoryTable>,
    pub token: String,
}

impl World {
    pub fn new() -> Self {
        let clock = TokioClock::starting_at("2027-03-01T09:00:00Z".parse().unwrap());
        let github = StandIn::new(move || clock.now().0);
        let (repo, token) = (github.create_repo("octo/app"), github.token_for("looper"));
        repo.push("alice", "main", &[(".github/workflows/the-loop.yml", "on: workflow_dispatch")]);
        github.take_webhooks();
        Self { clock, github, repo, table: Arc::default(), token }
    }

    pub fn parts(&self, bundle: Arc<Bundle>, table: Arc<dyn Table>, transport: Arc<dyn Transport>) -> Parts {
        let clock = Arc::new(self.clock);
        let credentials = Credentials::token(&self.token.clone().into()).unwrap();
        Parts {
            table,
            blobs: Arc::new(MemoryBlobs::default()),
            github: GitHub::new(transport.clone(), clock.clone(), credentials),
            transport,
            secrets: Secrets::fixed([("HOOK_KEY", HOOK_KEY), ("TEAM_URL", "http://127.0.0.1/team")]),
            clock,
            bundles: Arc::new(bundle),
            doorbell: None,
        }
    }

    pub fn reduce(&self, webhook: &Webhook) -> Option<Event> {
        payload::reduce(webhook.event, &webhook.delivery, &webhook.body, self.clock.now()).unwrap()
    }
}

/// Stands in for every server but GitHub.
#[derive(Default)]
pub struct Elsewhere {
    pub requests: Mutex<Vec<http::Request<Bytes>>>,
    /// None never answers.
    pub answer: Mutex<Option<(u16, &'static str)>>,
}

#[async_trait]
impl Transport for Elsewhere {
    async fn send(
        &self,
        request: http::Request<Bytes>,
        limits: Limits,
    ) -> Result<http::Response<Bytes>, TransportError> {
        self.requests.lock().unwrap().push(request);
        let Some((status, body)) = *self.answer.lock().unwrap() else {
            tokio::time::sleep(limits.timeout).await;
            return Err(TransportError::Uncertain("timed out"));
        };
        Ok(http::Response::builder().status(status).body(body.into()).unwrap())
    }
}

pub struct Rig {
    pub world: World,
    pub engine: Engine,
    pub elsewhere: Arc<Elsewhere>,
    rung: Arc<Mutex<BTreeSet<ItemKey>>>,
}

impl std::ops::Deref for Rig {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Rig {
    pub fn new(graph: &str, more: &str) -> Self {
        Self::on(World::new(), bundle(graph, more))
    }

    pub fn on(world: World, bundle: Arc<Bundle>) -> Self {
        let (rung, elsewhere) = (Arc::<Mutex<BTreeSet<_>>>::default(), Arc::new(Elsewhere::default()));
        let bell = rung.clone();
        let engine = Engine::new(Parts {
            transport: elsewhere.clone(),
            doorbell: Some(Arc::new(move |key| _ = bell.lock().unwrap().insert(key))),
            ..world.parts(bundle, world.table.clone(), Arc::new(world.github.router()))
        });
        Self { world, engine, elsewhere, rung }
    }

    pub fn deadline(&self) -> Time {
        self.engine.now() + SLICE
    }

    /// An issue on which alice has said `the-loop go`, not yet delivered.
    pub fn arm(&self) -> Item {
        let issue = self.repo.open_issue("carol", "A thing", "Please.");
        issue.comment("alice", "the-loop go");
        issue
    }

    pub async fn start(&self) -> Item {
        let issue = self.arm();
        self.settle().await;
        issue
    }

    pub async fn say(&self, issue: &Item, by: &str, body: &str) -> u64 {
        tokio::time::sleep(SECOND).await;
        let id = issue.comment(by, body);
        self.settle().await;
        id
    }

    pub async fn deliver(&self) {
        for event in self.github.take_webhooks().iter().filter_map(|webhook| self.reduce(webhook)) {
            self.engine.post(&event).await.unwrap();
        }
    }

    /// Delivers webhooks and answers doorbells until there are none.
    pub async fn settle(&self) {
        loop {
            self.deliver().await;
            let rung = std::mem::take(&mut *self.rung.lock().unwrap());
            if rung.is_empty() {
                return;
            }
            self.engine.dispatch_all(rung, self.deadline()).await;
        }
    }

    /// Lets time pass, with up to sixty sweeps.
    pub async fn wait(&self, time: Duration) {
        let end = self.engine.now() + time;
        while self.engine.now() < end {
            tokio::time::sleep((time / 60).max(SECOND)).await;
            self.engine.sweep(self.deadline()).await.unwrap();
            self.settle().await;
        }
    }

    pub async fn key(&self, issue: &Item) -> ItemKey {
        self.engine.key(&reference(issue)).await.unwrap()
    }

    pub async fn summary(&self, issue: &Item) -> Summary {
        self.engine.state(&reference(issue)).await.unwrap().unwrap().summary().unwrap()
    }

    pub async fn node(&self, issue: &Item) -> String {
        self.summary(issue).await.current_node
    }

    pub async fn failures(&self) -> Vec<Failure> {
        self.engine.failures(None, None, 0).await.unwrap().items
    }

    pub async fn lease(&self) -> Option<TaskId> {
        let task = self.engine.lease_task("w1", &Digest::of("token")).await.unwrap();
        self.settle().await;
        task
    }

    pub async fn ask(&self, key: &ItemKey, caller: Caller, op: Op) -> Reply {
        let id = self.engine.now().to_string();
        let reply = self.engine.request_by_key(key, request(caller, op), &id).await.unwrap();
        self.settle().await;
        reply
    }

    pub async fn claim(&self, issue: &Item) -> Reply {
        self.ask(&self.key(issue).await, Caller::Operator { name: "op".into() }, Op::Claim(Claim::default())).await
    }

    pub async fn claim_and_finish(&self, task: &TaskId, report: RunReport) {
        self.ask(&task.item, Caller::Task(task.number), Op::Claim(Claim::default())).await;
        self.ask(&task.item, Caller::Service, Op::Finish { task: task.number, report }).await;
    }
}

pub fn request(caller: Caller, op: Op) -> Request {
    Request { caller, pull_request: None, op }
}

pub fn reference(issue: &Item) -> ItemRef {
    issue.reference().parse().unwrap()
}

/// Our comments that hold `text`, other than the status comment.
pub fn said(issue: &Item, text: &str) -> Vec<Comment> {
    let is_match = |it: &Comment| it.author == "looper" && it.body.contains(text) && !has_key(&it.body, STATUS_KEY);
    issue.comments().into_iter().filter(is_match).collect()
}

pub fn status_comments(issue: &Item) -> Vec<Comment> {
    issue.comments().into_iter().filter(|comment| has_key(&comment.body, STATUS_KEY)).collect()
}

/// Makes each request that `matches` meet `fault`, the first `times` of them.
pub fn fail(
    github: &StandIn,
    mut times: usize,
    fault: the_loop_standin::Fault,
    matches: impl Fn(&the_loop_standin::Call) -> bool + Send + 'static,
) {
    github.on_request(move |call| {
        (times > 0 && matches(call)).then(|| {
            times -= 1;
            fault
        })
    });
}

/// Matches the posting of a comment that holds `text`, other than the status comment.
pub fn posting(text: &'static str) -> impl Fn(&the_loop_standin::Call) -> bool + Send {
    move |call| call.body["body"].as_str().is_some_and(|body| body.contains(text) && !has_key(body, STATUS_KEY))
}
