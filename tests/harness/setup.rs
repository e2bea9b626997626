//! What a world starts with.

use std::rc::Rc;
use std::sync::Arc;

use axum::Router;
use the_loop_core::bundle::Files;
use the_loop_core::diagnostic;
use the_loop_functions::blobs::MemoryBlobs;
use the_loop_functions::bundles::{Bundles, Change, Verdict};
use the_loop_functions::clock::{Clock, TokioClock};
use the_loop_functions::secrets::{APP_ID, APP_KEY, OPERATOR_TOKEN, Secrets, WEBHOOK_SECRET, WORKER_TOKEN};
use the_loop_functions::table::MemoryTable;
use the_loop_standin::StandIn;

use super::{OPERATOR, SECRET, Stage, US, WORKER, World};

/// `routing` comes last, so that a test can add keys to it. alice and bob are authorized; carol is not.
pub const TRIAGE_CONFIG: &str = "\
repositories: [octo/app]
graphs: [{name: team-triage, path: triage.yaml}]
routing:
  authorizedUsers: [alice, bob]
  control: {commands: {triage: {graph: team-triage}}}
";

pub const TRIAGE_GRAPH: &str = "\
nodes:
  - {id: investigate, phase: implementation, entry: [set-phase-label, deliver-assignment]}
  - {id: sign-off, phase: needs-review, actor: human, entry: [set-phase-label, request-review], exit: [classify-feedback]}
  - {id: complete, phase: complete, terminal: true, entry: [set-phase-label]}
edges:
  - {from: investigate, to: sign-off, on: pass}
  - {from: sign-off, to: complete, on: approved}
  - {from: sign-off, to: complete, on: approved-with-comments}
  - {from: sign-off, to: investigate, on: changes-requested}
";

/// How what happens on GitHub reaches the service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Webhooks,
    Polling,
    Both,
}

impl Delivery {
    pub const ALL: [Self; 3] = [Self::Webhooks, Self::Polling, Self::Both];
}

pub struct Setup {
    files: Files,
    delivery: Delivery,
    secrets: Vec<(String, String)>,
    elsewhere: Router,
    is_app: bool,
}

impl Setup {
    pub fn new(config: &str) -> Self {
        let files = Files::new("cli-config.yaml", config);
        Self { files, delivery: Delivery::Webhooks, secrets: Vec::new(), elsewhere: Router::new(), is_app: false }
    }

    /// `the-loop triage` starts [`TRIAGE_GRAPH`], or whatever `.file("triage.yaml", …)` gives.
    pub fn triage() -> Self {
        Self::new(TRIAGE_CONFIG).file("triage.yaml", TRIAGE_GRAPH)
    }

    pub fn file(self, path: &str, text: &str) -> Self {
        Self { files: self.files.with(path, text), ..self }
    }

    /// Adds a line to the config's last section, such as `agents: {runner: worker}`.
    pub fn routing(mut self, line: &str) -> Self {
        self.files.config += &format!("  {line}\n");
        self
    }

    pub fn by(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// An empty value unsets one of the usual secrets.
    pub fn secret(mut self, name: &str, value: &str) -> Self {
        self.secrets.push((name.into(), value.into()));
        self
    }

    /// Answers the service's calls to any host but GitHub: `x-` modules, notifications and the OIDC issuer.
    pub fn elsewhere(self, routes: Router) -> Self {
        Self { elsewhere: self.elsewhere.merge(routes), ..self }
    }

    /// The service is an App installed on `octo`, and has no token.
    pub fn as_app(self) -> Self {
        Self { is_app: true, ..self }
    }

    pub async fn start(self) -> World {
        let clock = TokioClock::starting_at("2027-01-04T09:00:00Z".parse().unwrap());
        let github = StandIn::new(move || clock.now().0);
        let mut secrets = vec![(OPERATOR_TOKEN, OPERATOR.into()), (WORKER_TOKEN, WORKER.into())];
        secrets.push((WEBHOOK_SECRET, SECRET.into()));
        if self.is_app {
            let app = github.create_app("the-loop");
            github.install_app("octo");
            secrets.extend([(APP_ID, app.id), (APP_KEY, app.private_key_pem)]);
        } else {
            secrets.push(("GH_TOKEN", github.token_for(US)));
        }
        secrets.retain(|(name, _)| self.secrets.iter().all(|(own, _)| own != name));
        secrets.extend(self.secrets.iter().map(|(name, value)| (name.as_str(), value.clone())));

        let (table, blobs) = (Arc::new(MemoryTable::default()), Arc::new(MemoryBlobs::default()));
        let bundles = Bundles::new(blobs.clone(), Arc::new(clock));
        let report = bundles.publish(Change::Push(&self.files), false, &*table).await.unwrap();
        assert_eq!(report.verdict, Verdict::Activated, "{}", diagnostic::text(&report.diagnostics, false));

        let world = World(Rc::new(Stage {
            repo: github.create_repo("octo/app"),
            secrets: Secrets::fixed(secrets),
            elsewhere: self.elsewhere,
            delivery: self.delivery,
            running: None.into(),
            watched: Vec::new().into(),
            read: Default::default(),
            github,
            table,
            blobs,
            clock,
        }));
        world.restart().await;
        world.settle().await;
        world
    }
}
