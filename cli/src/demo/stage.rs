//! The service and the stand-in, connected as they would be across the internet.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use secrecy::ExposeSecret;
use tempfile::TempDir;
use the_loop_core::bundle::Files;
use the_loop_core::comment;
use the_loop_core::item::{STATUS_KEY, Standing, Status};
use the_loop_functions::api::{ItemStatus, Target, random_token};
use the_loop_functions::bundles::{Change, Verdict};
use the_loop_functions::clock::{Clock, SystemClock};
use the_loop_functions::secrets::{APP_ID, APP_KEY, WEBHOOK_SECRET, WORKER_TOKEN};
use the_loop_functions::transport::HttpTransport;
use the_loop_standin::{Comment, Item, Repo, StandIn};

use crate::client::Client;
use crate::output::Refused;
use crate::serve::{Options, Service};

/// `routing` is its last section.
const CONFIG: &str = include_str!("files/cli-config.yaml");
const GRAPHS: [(&str, &str); 2] =
    [("triage.yaml", include_str!("files/triage.yaml")), ("release.yaml", include_str!("files/release.yaml"))];
const WORKERS: &str = "  agents: {runner: worker, maxConcurrent: 16, maxUsdPerItem: 25, timeoutMinutes: 10080}\n";
const US: &str = "the-loop[bot]";

/// Only a demo that is about to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(90);
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

pub struct Stage {
    pub github: StandIn,
    pub github_url: String,
    /// `octo/app`, which needs no git.
    pub app: Repo,
    pub service: Service,
    pub operator: Client,
    pub worker_token: String,
    pub folder: TempDir,
}

impl Stage {
    pub async fn set(listen: SocketAddr) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("the-loop-demo-").tempdir()?;
        let config = folder.path().join("cli-config.yaml");
        std::fs::write(&config, CONFIG)?;
        for (name, text) in GRAPHS {
            std::fs::write(folder.path().join(name), text)?;
        }

        let github = StandIn::new(|| SystemClock.now().0);
        let (github_url, app) = (github.listen().await?, github.create_repo("octo/app"));
        let account = github.create_app("the-loop");
        github.install_app("octo");
        let (secret, worker_token) = (random_token(), random_token());
        let variables = [
            ("GITHUB_API_URL", github_url.clone()),
            (APP_ID, account.id),
            (APP_KEY, account.private_key_pem),
            (WEBHOOK_SECRET, secret.clone()),
            (WORKER_TOKEN, worker_token.clone()),
        ];
        let service = Service::start(Options {
            listen,
            data: folder.path().join("data"),
            config: Some(config),
            repos: Vec::new(),
            force: false,
            variables: variables.map(|(name, value)| (name.into(), value)).into(),
        })
        .await?;
        github.deliver_to(&format!("{}/gh-webhook", service.url()), &secret);
        let transport = Arc::new(HttpTransport::default());
        let operator = Client::new(transport, &service.url(), service.operator_token.expose_secret())?;
        Ok(Self { github, github_url, app, service, operator, worker_token, folder })
    }

    /// As `config push` would.
    pub async fn switch_to_workers(&self) -> Result<()> {
        let files = Files::new("cli-config.yaml", format!("{CONFIG}{WORKERS}"));
        let files = GRAPHS.into_iter().fold(files, |files, (name, text)| files.with(name, text));
        let report = self.service.api.publish(Change::Push(&files), false).await?;
        ensure!(report.verdict == Verdict::Activated, Refused(report.diagnostics));
        Ok(())
    }

    /// None before the item has been started.
    pub async fn status(&self, item: &Item) -> Option<ItemStatus> {
        self.operator.get("/item", &target(item)).await.ok()
    }

    pub async fn until(
        &self,
        item: &Item,
        what: &str,
        mut has_happened: impl AsyncFnMut() -> Result<bool>,
    ) -> Result<()> {
        let began = Instant::now();
        while !has_happened().await? {
            if began.elapsed() > PATIENCE {
                let why = self.status(item).await.map_or("It has not been started.".into(), |it| it.status.why);
                bail!("{} never showed {what}. {why}", item.reference());
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
        Ok(())
    }

    pub async fn until_status(&self, item: &Item, what: &str, holds: impl Fn(&Status) -> bool) -> Result<()> {
        self.until(item, what, async || Ok(self.status(item).await.is_some_and(|it| holds(&it.status)))).await
    }

    pub async fn until_standing(&self, item: &Item, standing: Standing) -> Result<()> {
        self.until_status(item, standing.as_str(), |it| it.summary.standing == standing).await
    }
}

pub fn target(item: &Item) -> Target {
    Target { item: Some(item.reference()), ..Target::default() }
}

pub fn pull_request_of(issue: &Item) -> Option<Item> {
    issue.repo().pull_requests().into_iter().find(|it| it.branch() == format!("the-loop/issue-{}", issue.number()))
}

/// The thread, less the status comment, which is edited in place.
pub fn conversation(item: &Item) -> Vec<Comment> {
    item.comments().into_iter().filter(|it| !comment::has_key(&it.body, STATUS_KEY)).collect()
}

/// Whether a comment of ours with these words has followed the last one of a person's.
pub fn has_replied(item: &Item, words: &str) -> bool {
    conversation(item).iter().rev().take_while(|it| it.author == US).any(|it| it.body.contains(words))
}
