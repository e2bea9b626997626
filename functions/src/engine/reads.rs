//! What can be asked without changing anything.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::ids::{ItemKey, ItemRef, Repo, TaskId};
use the_loop_core::item::{self, Assignment, CheckResult, State, Summary};
use the_loop_core::time::Time;

use super::outbox::describe;
use super::setback::unless_it_panics;
use super::{Engine, Error, Failure, ListQuery, LogQuery, LogRecord, Page, Result};
use crate::github;
use crate::store::head::{self, Head, Setback};
use crate::store::{failures, lists, log, mail, names};

/// An event or effect that has to wait, and has not been given up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delayed {
    pub what: String,
    pub tries: u32,
    pub next_try: Time,
    pub why: String,
}

impl Engine {
    /// The item's repository, whether `item` has its name of today or an earlier one.
    pub async fn repo_of(&self, item: &ItemRef) -> Result<Repo> {
        Ok(self.locate(item).await?.0)
    }

    pub async fn key(&self, item: &ItemRef) -> Result<ItemKey> {
        Ok(self.repo_of(item).await?.key(item.number))
    }

    pub async fn state(&self, item: &ItemRef) -> Result<Option<State>> {
        match self.locate(item).await {
            Err(Error::NotFound(_)) => Ok(None),
            located => Ok(located?.1.and_then(|head| head.state)),
        }
    }

    pub async fn state_by_key(&self, key: &ItemKey) -> Result<Option<State>> {
        Ok(self.head(key).await?.and_then(|head| head.state))
    }

    pub async fn check(&self, key: &ItemKey, pull_request: Option<&ItemRef>) -> Result<Option<CheckResult>> {
        let Some(state) = self.state_by_key(key).await? else { return Ok(None) };
        let (bundle, now) = (self.bundle().await?, self.now());
        unless_it_panics(self.with_facts(&bundle, |facts| item::check(&bundle, &state, pull_request, now, facts))).await
    }

    pub async fn assignment(&self, task: &TaskId) -> Result<Option<Assignment>> {
        let Some(state) = self.state_by_key(&task.item).await? else { return Ok(None) };
        let bundle = self.bundle().await?;
        unless_it_panics(self.with_facts(&bundle, |facts| item::assignment(&bundle, &state, task.number, facts))).await
    }

    pub async fn log(&self, query: &LogQuery) -> Result<Page<LogRecord>> {
        Ok(log::read(self.table(), query, self.now()).await?)
    }

    pub async fn list(&self, query: &ListQuery) -> Result<Page<Summary>> {
        Ok(lists::summaries(self.table(), query).await?)
    }

    /// What was set aside, of one item or of all.
    pub async fn failures(&self, item: Option<&ItemKey>, after: Option<String>, limit: usize) -> Result<Page<Failure>> {
        Ok(failures::list(self.table(), item, after, limit).await?)
    }

    pub async fn delayed(&self, key: &ItemKey) -> Result<Vec<Delayed>> {
        let (letters, _) = mail::unread(self.table(), key, None).await?;
        let mut waiting: Vec<_> =
            letters.into_iter().map(|it| (format!("the event {}", it.event.id), it.setback)).collect();
        if let Some(head) = self.head(key).await? {
            waiting.push(("the timer".into(), head.timer_setback));
            let what = |effect: Option<_>| effect.as_ref().map_or("a large effect".into(), describe);
            waiting.extend(head.outbox.into_iter().map(|pending| (what(pending.effect), pending.setback)));
        }
        let delayed = |(what, setback): (String, Option<Setback>)| {
            setback.map(|Setback { tries, until, why }| Delayed { what, tries, next_try: until, why })
        };
        Ok(waiting.into_iter().filter_map(delayed).collect())
    }

    pub(super) async fn head(&self, key: &ItemKey) -> Result<Option<Head>> {
        Ok(head::get(self.table(), key).await?.map(|row| row.read()).transpose()?)
    }

    /// The item's repository and head. GitHub is asked only if we know no item by that very name.
    pub(super) async fn locate(&self, item: &ItemRef) -> Result<(Repo, Option<Head>)> {
        let recalled = names::recall(self.table(), &item.repo).await?;
        let known = match &recalled {
            Some(repo) => self.head(&repo.key(item.number)).await?,
            None => None,
        };
        if let Some(head) = known.as_ref().filter(|head| head.repo.name == item.repo) {
            return Ok((head.repo.clone(), known));
        }
        match (self.github(&*self.bundle().await?).repository(&item.repo).await, known) {
            (Ok(found), _) => {
                let head = self.head(&found.repo.key(item.number)).await?;
                Ok((found.repo, head))
            }
            (Err(_), Some(head)) => Ok((head.repo.clone(), Some(head))),
            (Err(github::Error::NotFound | github::Error::Refused { status: 404, .. }), None) => {
                Err(Error::NotFound(format!("the repository {}", item.repo)))
            }
            (Err(error), None) => Err(error.into()),
        }
    }
}
