//! The HTTP API. [`routes`] is the one table behind the router and the OpenAPI description.

pub(crate) mod actions;
mod auth;
mod config;
mod error;
pub mod oidc;
pub(crate) mod reads;
mod route;
mod runners;
mod target;

use std::sync::Arc;

use axum::Router;
use http::Method;
use serde::Serialize;
use serde_json::{Value, json};

pub use self::actions::{ClaimBody, Done, ForceBody, ReposBody, Retried, RetryBody, SessionBody, SkipBody, TextBody};
pub use self::auth::{Bearer, Grant, Role, is_for_a_task, random_token};
pub use self::config::{PushBody, RollbackBody};
pub use self::error::{BUSY, Error, PENDING, Problem, Result};
pub use self::reads::{EventsQuery, FailuresQuery, ItemStatus, ItemsQuery};
pub use self::route::{Call, Nothing, Route};
pub use self::runners::{Briefing, ExchangeBody, LeaseBody, Opened, PullRequestBody, Upload, UploadQuery};
pub use self::target::Target;
use crate::bundles::{Bundles, Change, Report};
use crate::doctor;
use crate::engine::Engine;

pub const PREFIX: &str = "/api/v1";

/// Cheap to clone.
#[derive(Clone)]
pub struct Api {
    pub engine: Engine,
    /// The engine's own.
    pub bundles: Arc<Bundles>,
    jobs: Arc<oidc::Verifier>,
}

impl Api {
    /// With no `oidc_issuer`, jobs of GitHub Actions are checked against the usual issuer of their item's host.
    pub fn new(engine: Engine, bundles: Arc<Bundles>, oidc_issuer: Option<String>) -> Self {
        let jobs = Arc::new(oidc::Verifier::new(engine.parts().transport.clone(), oidc_issuer));
        Self { engine, bundles, jobs }
    }

    /// [`Bundles::publish`], on the engine's table.
    pub async fn publish(&self, change: Change<'_>, force: bool) -> anyhow::Result<Report> {
        self.bundles.publish(change, force, &*self.engine.parts().table).await
    }
}

#[rustfmt::skip]
pub fn routes() -> Vec<Route> {
    use Role::{Operator, Run, Task, Worker};
    const OPERATOR: &[Role] = &[Operator];
    /// A task's tokens reach its own item only.
    const ITEM: &[Role] = &[Operator, Run, Task];
    const TASK: &[Role] = &[Run, Task];
    const GET: Method = Method::GET;
    const POST: Method = Method::POST;
    vec![
        Route::new(GET, "/openapi.json", &[], openapi, "This description"),
        Route::new(GET, "/items", OPERATOR, reads::items, "List the work items"),
        Route::new(GET, "/events", OPERATOR, reads::events, "Read the event log"),
        Route::new(GET, "/failures", OPERATOR, reads::failures, "List the events and effects that were set aside"),
        Route::new(GET, "/doctor", OPERATOR, doctor, "Check every part of the deployment"),
        Route::new(GET, "/item", ITEM, reads::status, "Where an item stands, and why"),
        Route::new(GET, "/item/check", ITEM, reads::check, "Run every node's exit checks, changing nothing"),
        Route::new(POST, "/item/claim", ITEM, actions::claim, "Claim that a step is done"),
        Route::new(POST, "/item/comment", ITEM, actions::comment, "Post a comment"),
        Route::new(POST, "/item/ask", ITEM, actions::ask, "Post a question and wait for a person"),
        Route::new(POST, "/item/link-pr", ITEM, actions::link, "Link the pull request that `pr` names"),
        Route::new(POST, "/item/repos", ITEM, actions::repos, "Declare the repositories that will get pull requests"),
        Route::new(POST, "/item/take", OPERATOR, actions::take, "Take the task of the `manual` runner"),
        Route::new(POST, "/item/force", OPERATOR, actions::force, "Move to a node, running no checks"),
        Route::new(POST, "/item/skip", OPERATOR, actions::skip, "Declare nodes skipped"),
        Route::new(POST, "/item/session", OPERATOR, actions::session, "Start, stop, pause, resume or clean up"),
        Route::new(POST, "/item/retry", OPERATOR, actions::retry, "Try again what was set aside"),
        Route::new(GET, "/config", OPERATOR, config::status, "The active bundle, earlier ones and the last report"),
        Route::new(POST, "/config/push", OPERATOR, config::push, "Check a set of files and make it active"),
        Route::new(POST, "/config/rollback", OPERATOR, config::rollback, "Make an earlier bundle active"),
        Route::new(POST, "/tasks/lease", &[Operator, Worker], runners::lease, "Take a worker's next task; null if none"),
        Route::new(POST, "/tasks/exchange", &[], runners::exchange, "Take a task with a job's OIDC token"),
        Route::new(GET, "/task", TASK, runners::briefing, "The task's prompt, branch and step"),
        Route::new(GET, "/task/upload", TASK, runners::upload, "An artifact that an earlier claim uploaded"),
        Route::new(POST, "/task/pull-request", TASK, runners::pull_request, "Open and link the branch's pull request"),
        Route::new(POST, "/task/heartbeat", &[Run], runners::heartbeat, "Say that the run is alive"),
        Route::new(POST, "/task/finish", &[Run], runners::finish, "End the run"),
    ]
}

async fn doctor(Call { api, .. }: Call) -> Result<Vec<doctor::Finding>> {
    Ok(doctor::examine(&api.engine, &api.bundles).await)
}

async fn openapi(_: Call) -> Result<Value> {
    Ok(route::describe(&routes()))
}

pub(crate) fn router() -> Router<Api> {
    let add = |router: Router<Api>, route: Route| router.route(&format!("{PREFIX}{}", route.path), route.handler);
    routes().into_iter().fold(Router::new(), add)
}

/// The word that the API's JSON has for a variant of an enum.
pub fn word(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().into()
}
