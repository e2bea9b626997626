//! The routes that change nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::ids::RepoName;
use the_loop_core::item::{self, CheckResult, Standing, Status, Summary};
use the_loop_core::time::Time;

use super::error::{Error, Result};
use super::route::Call;
use super::target::{Found, Target};
use crate::engine::{Delayed, Failure, ListQuery, LogQuery, LogRecord, Page};

const USUAL_PAGE: usize = 100;
const LARGEST_PAGE: usize = 500;

fn page_size(limit: Option<usize>) -> Result<usize> {
    Some(limit.unwrap_or(USUAL_PAGE))
        .filter(|limit| (1..=LARGEST_PAGE).contains(limit))
        .ok_or_else(|| Error::bad_request(format!("`limit` must be from 1 to {LARGEST_PAGE}")))
}

fn not_started(Found { repo, number, .. }: &Found) -> Error {
    Error::not_found(format!("the-loop has not been started on {}", repo.name.item(*number).short()))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ItemStatus {
    #[serde(flatten)]
    pub status: Status,
    /// What is waiting for another try.
    pub delayed: Vec<Delayed>,
    /// What was set aside after its last try.
    pub failures: Vec<Failure>,
}

pub async fn status(call: Call<Target>) -> Result<ItemStatus> {
    let (found, engine) = (call.find().await?, &call.api.engine);
    let key = found.key();
    let (bundle, state, delayed, failures) = tokio::try_join!(
        engine.bundle(),
        engine.state_by_key(&key),
        engine.delayed(&key),
        engine.failures(Some(&key), None, USUAL_PAGE),
    )?;
    let status = state.and_then(|state| item::status(&bundle, &state)).ok_or_else(|| not_started(&found))?;
    Ok(ItemStatus { status, delayed, failures: failures.items })
}

pub async fn check(call: Call<Target>) -> Result<CheckResult> {
    let found = call.find().await?;
    call.api.engine.check(&found.key(), found.pull_request.as_ref()).await?.ok_or_else(|| not_started(&found))
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ItemsQuery {
    /// Standings, with commas between them.
    pub standing: Option<String>,
    pub repo: Option<String>,
    #[serde(rename = "loop")]
    pub loop_name: Option<String>,
    /// The `next` of the page before.
    pub after: Option<String>,
    pub limit: Option<usize>,
}

pub async fn items(Call { api, query, .. }: Call<ItemsQuery>) -> Result<Page<Summary>> {
    let standing = |word: &str| {
        Standing::ALL.into_iter().find(|it| it.as_str() == word).ok_or_else(|| {
            Error::bad_request(format!("a standing is one of {}", Standing::ALL.map(Standing::as_str).join(", ")))
        })
    };
    let bundle = api.engine.bundle().await?;
    let query = ListQuery {
        standings: query.standing.iter().flat_map(|words| words.split(',')).map(standing).collect::<Result<_>>()?,
        repo: query.repo.map(|repo| RepoName::parse_on(&bundle.config.github.host, &repo)).transpose()?,
        loop_name: query.loop_name,
        after: query.after,
        limit: page_size(query.limit)?,
    };
    Ok(api.engine.list(&query).await?)
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EventsQuery {
    /// Only this item's.
    #[serde(rename = "ref")]
    pub item: Option<String>,
    /// The `next` of the page before, or the `cursor` of a record.
    pub after: Option<String>,
    pub since: Option<Time>,
    #[serde(default)]
    pub newest_first: bool,
    /// Holds back the very latest records, so that asking again after the last cursor misses none.
    #[serde(default)]
    pub following: bool,
    pub limit: Option<usize>,
}

pub async fn events(Call { api, query, .. }: Call<EventsQuery>) -> Result<Page<LogRecord>> {
    let EventsQuery { item, after, since, newest_first, following, limit } = query;
    let (limit, item) = (page_size(limit)?, api.key_of(item.as_deref()).await?);
    Ok(api.engine.log(&LogQuery { item, after, since, newest_first, following, limit }).await?)
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FailuresQuery {
    /// Only this item's.
    #[serde(rename = "ref")]
    pub item: Option<String>,
    /// The `next` of the page before.
    pub after: Option<String>,
    pub limit: Option<usize>,
}

pub async fn failures(Call { api, query, .. }: Call<FailuresQuery>) -> Result<Page<Failure>> {
    let (limit, item) = (page_size(query.limit)?, api.key_of(query.item.as_deref()).await?);
    Ok(api.engine.failures(item.as_ref(), query.after, limit).await?)
}
