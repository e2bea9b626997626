//! Work items by standing. An item is in the list of all, and in one for each filter that matches it, so a page
//! reads only what it shows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::ids::{Digest, ItemRef, RepoName};
use the_loop_core::item::{Standing, State, Summary};

use super::{LARGEST_PAGE, Page, Result, page_size, place};
use crate::table::{Filter, Index, Key, Query, Row, Table, to_json};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Card {
    summary: Summary,
    /// Loop and node.
    positions: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_open_pull: bool,
}

/// Items come standing by standing: live ones longest waiting first, finished ones latest first.
#[derive(Clone, Debug, Default)]
pub struct ListQuery {
    /// Empty is all of them.
    pub standings: Vec<Standing>,
    pub repo: Option<RepoName>,
    pub loop_name: Option<String>,
    pub after: Option<String>,
    /// Zero is 50.
    pub limit: usize,
}

/// A node that a live walk stands on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    pub work_item: ItemRef,
    #[serde(rename = "loop")]
    pub loop_name: String,
    pub node: String,
}

/// The index and the partition that hold exactly these items.
fn list(standing: Standing, repo: Option<&RepoName>, loop_name: Option<&str>) -> (Option<Filter>, String) {
    let filter = match (repo, loop_name) {
        (None, None) => return (None, format!("standing#{}", standing.as_str())),
        (Some(_), None) => Filter::Repo,
        (None, Some(_)) => Filter::Loop,
        (Some(_), Some(_)) => Filter::Both,
    };
    // A digest, because a filter can be longer than a key.
    (Some(filter), Digest::of(to_json(&(standing, repo, loop_name))).as_str()[..16].to_owned())
}

/// The item's head, with its place in each list that shows it.
pub(super) fn file(head: Row, state: Option<&State>) -> Row {
    let Some((state, summary)) = state.and_then(|state| Some((state, state.summary()?))) else { return head };
    let (standing, repo, loop_name) = (summary.standing, Some(&summary.work_item.repo), Some(&*summary.loop_name));
    let narrower = [(repo, None), (None, loop_name), (repo, loop_name)].map(|(repo, name)| list(standing, repo, name));
    let filtered = narrower.into_iter().filter_map(|(filter, partition)| Some((filter?, partition))).collect();
    let place = Key::new(list(standing, None, None).1, place(summary.since, &head.key));
    let positions = state.positions().into_iter().map(|(name, node)| (name.into(), node.into())).collect();
    let card = to_json(&Card { summary, positions, has_open_pull: state.has_open_pull() });
    Row { listed: Some((place, card)), filtered, ..head }
}

pub(crate) async fn summaries(table: &dyn Table, query: &ListQuery) -> Result<Page<Summary>> {
    let Page { items, next } = cards(table, query).await?;
    Ok(Page { items: items.into_iter().map(|card| card.summary).collect(), next })
}

pub(crate) async fn positions(table: &dyn Table) -> Result<Vec<Position>> {
    let positions = |Card { summary, positions, .. }| {
        let position = move |(loop_name, node)| Position { work_item: summary.work_item.clone(), loop_name, node };
        positions.into_iter().map(position)
    };
    Ok(live_cards(table).await?.into_iter().flat_map(positions).collect())
}

/// The items that a CI result may concern: those with an open pull request, and those that wait for CI.
pub(crate) async fn watching_ci(table: &dyn Table) -> Result<Vec<ItemRef>> {
    let is_watching = |card: &Card| match card.summary.standing {
        Standing::Waiting => true,
        Standing::Stopped => false,
        _ => card.has_open_pull,
    };
    Ok(live_cards(table).await?.into_iter().filter(is_watching).map(|card| card.summary.work_item).collect())
}

async fn live_cards(table: &dyn Table) -> Result<Vec<Card>> {
    let standings = Standing::ALL.into_iter().filter(|standing| standing.is_live()).collect();
    let mut query = ListQuery { standings, limit: LARGEST_PAGE, ..ListQuery::default() };
    let mut found = Vec::new();
    loop {
        let page = cards(table, &query).await?;
        found.extend(page.items);
        query.after = page.next;
        if query.after.is_none() {
            return Ok(found);
        }
    }
}

async fn cards(table: &dyn Table, query: &ListQuery) -> Result<Page<Card>> {
    let limit = page_size(query.limit);
    let resume = query.after.as_deref().map(|cursor| cursor.split_once('.').unwrap_or_default());
    let standings = (Standing::ALL.into_iter())
        .skip_while(|standing| resume.is_some_and(|(name, _)| name != standing.as_str()))
        .filter(|standing| query.standings.is_empty() || query.standings.contains(standing));
    let (mut items, mut last) = (Vec::new(), None);
    for standing in standings {
        let (filter, partition) = list(standing, query.repo.as_ref(), query.loop_name.as_deref());
        let index = filter.map_or(Index::List, Index::Filtered);
        let after = resume.filter(|(name, _)| *name == standing.as_str()).map(|(_, sort)| sort.to_owned());
        // One row more than fits tells whether there is a next page.
        let all = Query::prefix(index, partition, "", limit + 1 - items.len());
        for row in table.query(&Query { after, descending: !standing.is_live(), ..all }).await? {
            if items.len() == limit {
                return Ok(Page { items, next: last });
            }
            items.push(row.read()?);
            last = row.place(index).map(|place| format!("{}.{}", standing.as_str(), place.sort));
        }
    }
    Ok(Page { items, next: None })
}
