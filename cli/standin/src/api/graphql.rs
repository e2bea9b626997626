//! The one thing that only GraphQL tells: who edited a comment, a review or an item.
//!
//! The query is not interpreted. `node` of the variable `id`, or `nodes` of `ids`, is answered with every field about
//! edits, and so is `issueOrPullRequest` of `owner`, `name` and `number`.
//! `addReaction`, which only the benchmark's peer sends, succeeds and changes nothing.

use super::{Outcome, Reply, Request};
use crate::auth::Caller;
use crate::json::{Date, Json, object};
use crate::model::State;

/// GraphQL names a bot without its suffix.
fn actor(login: &str) -> Json {
    let slug = login.strip_suffix("[bot]");
    object! { __typename: if slug.is_some() { "Bot" } else { "User" }, login: slug.unwrap_or(login) }
}

/// Once there is an edit, the history also holds the first text. It runs newest first.
fn edit_history(id: &str, author: &str, written_at: i64, edits: &[(String, i64)]) -> Json {
    let first = (!edits.is_empty()).then_some((author, written_at));
    let versions: Vec<_> = edits.iter().rev().map(|(by, at)| (by.as_str(), *at)).chain(first).collect();
    let nodes =
        Json::list(versions.iter().take(100).map(|(by, at)| object! { editor: actor(by), editedAt: Date(*at) }));
    object! {
        id: id, author: actor(author), editor: edits.last().map(|(by, _)| actor(by)),
        lastEditedAt: edits.last().map(|(_, at)| Date(*at)),
        userContentEdits: object! {
            totalCount: versions.len(), pageInfo: object! { hasNextPage: versions.len() > 100 }, nodes: nodes,
        },
    }
}

impl State {
    pub(super) fn graphql(&self, caller: &Caller, request: &Request) -> Outcome {
        let variables = &request.body["variables"];
        let node = |id: &serde_json::Value| self.node(caller, id.as_str()?);
        let data = match variables["ids"].as_array() {
            _ if request.text("query")?.contains("addReaction") => {
                object! { addReaction: object! { clientMutationId: "" } }
            }
            _ if request.text("query")?.contains("issueOrPullRequest") => {
                object! { repository: object! { issueOrPullRequest: self.wording(caller, variables) } }
            }
            _ if !request.text("query")?.contains("node") => {
                return Ok(Reply::ok(object! { errors: [object! { message: "The stand-in only looks up nodes." }] }));
            }
            Some(ids) => object! { nodes: Json::list(ids.iter().map(node)) },
            None => object! { node: node(&variables["id"]) },
        };
        Ok(Reply::ok(object! { data: data }))
    }

    fn wording(&self, caller: &Caller, variables: &serde_json::Value) -> Option<Json> {
        let name = format!("{}/{}", variables["owner"].as_str()?, variables["name"].as_str()?);
        let repo = Some(&self.repos[*self.names.get(&name.to_lowercase())?]).filter(|it| caller.sees(it.owner()))?;
        let item = repo.items.get(&variables["number"].as_u64()?)?;
        let renames = item.renamed.iter().map(|(by, at)| object! { actor: actor(by), createdAt: Date(*at) });
        Some(object! {
            title: item.title, body: item.body, editor: item.edited.as_ref().map(|(by, _)| actor(by)),
            lastEditedAt: item.edited.as_ref().map(|(_, at)| Date(*at)),
            timelineItems: object! { nodes: Json::list(renames) },
        })
    }

    fn node(&self, caller: &Caller, node_id: &str) -> Option<Json> {
        let id: u64 = node_id.split_once('_')?.1.parse().ok()?;
        self.repos.iter().filter(|repo| caller.sees(repo.owner())).find_map(|repo| {
            let comment = repo.comments.get(&id).map(|it| edit_history(node_id, &it.author, it.created_at, &it.edits));
            comment.or_else(|| {
                let mut reviews = repo.items.values().filter_map(|item| item.pull.as_ref()).flat_map(|it| &it.reviews);
                reviews.find(|it| it.id == id).map(|it| edit_history(node_id, &it.author, it.submitted_at, &it.edits))
            })
        })
    }
}
