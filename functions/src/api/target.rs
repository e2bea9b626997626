//! Which item a call is about, and putting a request to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::comment::cut;
use the_loop_core::ids::{ItemKey, ItemRef, Repo, RepoName, TaskId};
use the_loop_core::request::{Caller, Op, Reply, Request};

use super::Api;
use super::auth::Bearer;
use super::error::{Error, Result};
use super::route::Call;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Target {
    /// `OWNER/REPO#7` or a URL. With a task's token it can be left out, or be `issue-7`.
    #[serde(rename = "ref")]
    pub item: Option<String>,
    /// The number of a pull request of the item.
    pub pr: Option<u64>,
    /// That pull request's repository, if it is not the item's.
    pub pr_repo: Option<String>,
    /// A name for the log. It authorizes nothing.
    pub actor: Option<String>,
}

pub(super) struct Found {
    pub repo: Repo,
    pub number: u64,
    pub pull_request: Option<ItemRef>,
}

impl Found {
    pub fn key(&self) -> ItemKey {
        self.repo.key(self.number)
    }
}

impl Api {
    /// A bare `OWNER/REPO` is on the config's host.
    pub async fn parse_item(&self, text: &str) -> Result<ItemRef> {
        Ok(ItemRef::parse_on(&self.engine.bundle().await?.config.github.host, text)?)
    }

    pub(super) async fn key_of(&self, text: Option<&str>) -> Result<Option<ItemKey>> {
        let Some(text) = text else { return Ok(None) };
        Ok(Some(self.engine.key(&self.parse_item(text).await?).await?))
    }

    /// A task's tokens reach its own item only, so `named` can be no other.
    async fn item_of_task(&self, task: &TaskId, named: Option<&str>) -> Result<ItemRef> {
        let own = self.engine.state_by_key(&task.item).await?.ok_or_else(Error::task_ended)?.item();
        let is_own =
            |named: &str| named == own.spec_id() || ItemRef::parse_on(own.repo.host(), named).as_ref() == Ok(&own);
        if named.is_none_or(is_own) {
            Ok(own)
        } else {
            Err(Error::forbidden(format!("this token is for {} only", own.short())))
        }
    }

    /// A refusal is an error. `id` makes a repeat harmless.
    pub(super) async fn request(&self, key: &ItemKey, request: Request, id: &str) -> Result<Reply> {
        accepted(self.engine.request_by_key(key, request, id).await?)
    }
}

fn accepted(reply: Reply) -> Result<Reply> {
    match reply {
        Reply::Refused { reason, message } => Err(Error::refused(reason, message)),
        reply => Ok(reply),
    }
}

pub(super) fn unexpected(reply: Reply) -> Error {
    anyhow::anyhow!("a request was answered with {reply:?}").into()
}

impl<Body> Call<Target, Body> {
    pub(super) async fn find(&self) -> Result<Found> {
        let Self { api, bearer, query, .. } = self;
        let item = match (bearer, query.item.as_deref()) {
            (Bearer::Task(task), named) => api.item_of_task(task, named).await?,
            (_, Some(named)) => api.parse_item(named).await?,
            (_, None) => return Err(Error::bad_request("name the item, as `ref=OWNER/REPO%237`")),
        };
        let repo = api.engine.repo_of(&item).await?;
        if matches!(bearer, Bearer::Task(task) if task.item != repo.key(item.number)) {
            return Err(Error::name_taken(&item.repo));
        }
        let pull_request = match (query.pr, &query.pr_repo) {
            (None, None) => None,
            (None | Some(0), _) => return Err(Error::bad_request("`pr` must be the number of a pull request")),
            (Some(number), None) => Some(repo.name.item(number)),
            (Some(number), Some(other)) => Some(RepoName::parse_on(repo.name.host(), other)?.item(number)),
        };
        Ok(Found { repo, number: item.number, pull_request })
    }

    /// A refusal is an error.
    pub(super) async fn put(&self, Found { repo, number, pull_request }: Found, op: Op) -> Result<Reply> {
        let caller = match &self.bearer {
            Bearer::Task(task) => Caller::Task(task.number),
            Bearer::Operator => Caller::Operator { name: cut(self.query.actor.as_deref().unwrap_or("operator"), 100) },
            Bearer::Anybody | Bearer::Worker => return Err(Error::forbidden("this token reaches no item")),
        };
        accepted(self.api.engine.request(repo, number, Request { caller, pull_request, op }, &self.id).await?)
    }
}
