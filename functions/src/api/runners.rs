//! The routes of whatever runs an agent: taking a task, reading it, and seeing it through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::comment::{cut, headline, quote};
use the_loop_core::ids::{Digest, ItemRef, TaskId};
use the_loop_core::item::{Assignment, State};
use the_loop_core::request::{Caller, Op, Request, RunReport, Runner, Taker};

use super::Api;
use super::actions::Done;
use super::auth::{Bearer, Grant, RunSecret};
use super::error::{Error, Result};
use super::route::{Call, Nothing};
use crate::github::Repository;

/// GitHub's limit for a title.
const LONGEST_TITLE: usize = 256;
const LONGEST_DESCRIPTION: usize = 20_000;

impl Api {
    /// Where the task is done: its item's repository, or for an inner loop its pull request's.
    async fn repository_of(&self, Assignment { task, work_item, workplace, .. }: &Assignment) -> Result<Repository> {
        let repository = self.engine.github(&*self.engine.bundle().await?).repository_afresh(&workplace.repo).await?;
        if workplace.repo == work_item.repo && repository.repo.id != task.item.repo_id {
            return Err(Error::name_taken(&workplace.repo));
        }
        Ok(repository)
    }
}

impl<Query, Body> Call<Query, Body> {
    fn task(&self) -> Result<&TaskId> {
        match &self.bearer {
            Bearer::Task(task) => Ok(task),
            _ => Err(Error::forbidden("this needs a task's token")),
        }
    }

    async fn assignment(&self) -> Result<Assignment> {
        self.api.engine.assignment(self.task()?).await?.ok_or_else(Error::task_ended)
    }

    async fn tell(&self, caller: Caller, op: Op) -> Result<Done> {
        let request = Request { caller, pull_request: None, op };
        self.api.request(&self.task()?.item, request, &self.id).await?.try_into()
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaseBody {
    /// The worker's name, for the log.
    pub worker: String,
}

pub async fn lease(Call { api, body, .. }: Call<Nothing, LeaseBody>) -> Result<Option<Grant>> {
    let secret = RunSecret::new();
    let task = api.engine.lease_task(&cut(&body.worker, 100), &secret.stored()).await?;
    Ok(task.map(|task| secret.grant(task)))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExchangeBody {
    /// The workflow's `task` input.
    pub task: TaskId,
    /// The job's OIDC token, for the audience `the-loop:TASK`.
    pub token: String,
}

pub async fn exchange(Call { api, id, body, .. }: Call<Nothing, ExchangeBody>) -> Result<Grant> {
    let (ExchangeBody { task, token }, engine) = (body, &api.engine);
    let is_dispatched = |state: &State| state.task(task.number).is_some_and(|it| it.runner == Runner::GithubActions);
    let could_be_stored = task.item.host.len() <= 255;
    let state = if could_be_stored { engine.state_by_key(&task.item).await? } else { None };
    state.filter(is_dispatched).ok_or_else(|| Error::unauthorized("no workflow was given such a task"))?;
    let job = api.jobs.verify(&token, &task, engine.now()).await?;

    let assignment =
        engine.assignment(&task).await?.ok_or_else(|| Error::refused("task-over", "the task has ended"))?;
    let (repository, bundle) = (api.repository_of(&assignment).await?, engine.bundle().await?);
    let taker = Taker::Workflow { run_id: job.run_of(&repository, &bundle.config.agents.workflow)? };
    let secret = RunSecret::new();
    let op = Op::Take { task: task.number, token: secret.stored(), taker };
    api.request(&task.item, Request { caller: Caller::Service, pull_request: None, op }, &id).await?;
    Ok(secret.grant(task))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Briefing {
    #[serde(flatten)]
    pub assignment: Assignment,
    /// Of the workplace's repository.
    pub clone_url: String,
    pub default_branch: String,
}

pub async fn briefing(call: Call) -> Result<Briefing> {
    let assignment = call.assignment().await?;
    let repository = call.api.repository_of(&assignment).await?;
    Ok(Briefing { assignment, clone_url: repository.clone_url, default_branch: repository.default_branch })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UploadQuery {
    /// A key of the assignment's `uploads`.
    pub name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Upload {
    pub digest: Digest,
    pub text: String,
}

pub async fn upload(call: Call<UploadQuery>) -> Result<Upload> {
    let missing = || Error::not_found("the task has no upload of that name");
    let digest = call.assignment().await?.uploads.remove(&call.query.name).ok_or_else(missing)?;
    let bytes = call.api.engine.parts().blobs.upload(&digest).await?.ok_or_else(missing)?;
    Ok(Upload { digest, text: String::from_utf8_lossy(&bytes).into() })
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PullRequestBody {
    /// Put in the description as a quotation.
    pub summary: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub pull_request: ItemRef,
}

/// The branch must have been pushed. Safe to repeat.
pub async fn pull_request(call: Call<Nothing, PullRequestBody>) -> Result<Opened> {
    let assignment = call.assignment().await?;
    let Assignment { task, work_item, title, read_only, workplace, .. } = &assignment;
    if let Some(pull_request) = workplace.pull_request.clone() {
        return Ok(Opened { pull_request });
    }
    if *read_only {
        return Err(Error::refused("read-only", "this step pushes nothing, so it opens no pull request"));
    }
    let (repository, title) = (call.api.repository_of(&assignment).await?, cut(&headline(title), LONGEST_TITLE));
    let relation = if workplace.repo == work_item.repo && !workplace.guest { "Closes" } else { "For" };
    let summary = call.body.summary.as_deref().map(|summary| quote(&cut(summary, LONGEST_DESCRIPTION)));
    let description = format!("{relation} {}\n\n{}", work_item.short(), summary.unwrap_or_default());

    let github = call.api.engine.github(&*call.api.engine.bundle().await?);
    let pull_request =
        github.open_pull_request(&repository.repo.name, &workplace.branch, &title, description.trim()).await?;
    call.tell(Caller::Task(task.number), Op::LinkPullRequest { pull_request: pull_request.clone() }).await?;
    Ok(Opened { pull_request })
}

pub async fn heartbeat(call: Call) -> Result<Done> {
    call.tell(Caller::Service, Op::Heartbeat { task: call.task()?.number }).await
}

pub async fn finish(call: Call<Nothing, RunReport>) -> Result<Done> {
    if call.body.cost_usd.is_some_and(|cost| cost < 0.0) {
        return Err(Error::bad_request("`costUsd` cannot be negative"));
    }
    call.tell(Caller::Service, Op::Finish { task: call.task()?.number, report: call.body.clone() }).await
}
