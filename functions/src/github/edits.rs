//! Who edited a comment or an item, which only GraphQL tells.

use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use the_loop_core::facts::{self, Wording};
use the_loop_core::ids::{ItemRef, Login, RepoName};
use the_loop_core::time::Time;

use super::call::{Call, Caller, PAGE_SIZE};
use super::{Error, GitHub, Result};

const QUERY: &str = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { lastEditedAt \
    author { __typename login } userContentEdits(first: 100) { totalCount nodes { editor { __typename login } } } } } }";
const WORDING: &str = "query($owner: String!, $name: String!, $number: Int!) { \
    repository(owner: $owner, name: $name) { issueOrPullRequest(number: $number) { \
    ... on Comment { body lastEditedAt editor { __typename login } } \
    ... on Issue { title timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ...rename } } } \
    ... on PullRequest { title timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ...rename } } } \
    } } } fragment rename on RenamedTitleEvent { createdAt actor { __typename login } }";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edits {
    /// Or none at all.
    AuthorsOnly,
    ByOthers,
    Unknown,
    NoGraphQl,
}

#[derive(Deserialize)]
struct Reply<T> {
    data: Option<T>,
}

#[derive(Deserialize)]
struct Root {
    repository: Option<Repository>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    issue_or_pull_request: Option<Item>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    title: String,
    body: String,
    last_edited_at: Option<Time>,
    editor: Option<Actor>,
    timeline_items: Nodes<Rename>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rename {
    created_at: Time,
    actor: Option<Actor>,
}

impl Item {
    /// None if it was renamed, and GitHub withholds by whom and when.
    fn wording(mut self) -> Option<Wording> {
        let edit = |at, by: Option<Actor>| facts::Edit { at, by: login(by.as_ref()) };
        let renamed = match self.timeline_items.nodes.pop() {
            Some(rename) => Some(rename.map(|it| edit(it.created_at, it.actor))?),
            None => None,
        };
        let edited = self.last_edited_at.map(|at| edit(at, self.editor));
        Some(Wording { title: (self.title, renamed), description: (self.body, edited) })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Nodes<T> {
    total_count: Option<usize>,
    nodes: Vec<Option<T>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    last_edited_at: Option<String>,
    author: Option<Actor>,
    user_content_edits: Option<Nodes<Edit>>,
}

#[derive(Deserialize)]
struct Edit {
    editor: Option<Actor>,
}

#[derive(Deserialize)]
struct Actor {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
}

fn login(actor: Option<&Actor>) -> Option<Login> {
    actor.and_then(|actor| Login::of_account(&actor.login, actor.kind == "Bot"))
}

impl Comment {
    fn edits(&self) -> Edits {
        let (Some(author), Some(edits)) = (login(self.author.as_ref()), &self.user_content_edits) else {
            return Edits::Unknown;
        };
        let editors: Vec<_> = edits.nodes.iter().map(|edit| login(edit.as_ref()?.editor.as_ref())).collect();
        if editors.iter().any(|editor| editor.as_ref() != Some(&author)) {
            Edits::ByOthers
        } else if edits.total_count != Some(editors.len()) || (editors.is_empty() && self.last_edited_at.is_some()) {
            Edits::Unknown
        } else {
            Edits::AuthorsOnly
        }
    }
}

impl GitHub {
    /// One answer for each comment or review, by its node id.
    pub(crate) async fn edits(&self, repo: &RepoName, nodes: &[&str]) -> Result<Vec<Edits>> {
        let mut answers = Vec::new();
        for ids in nodes.chunks(PAGE_SIZE) {
            match self.query::<Nodes<Comment>>(repo, QUERY, json!({"ids": ids})).await {
                Ok(Some(Nodes { nodes, .. })) if nodes.len() == ids.len() => {
                    answers.extend(nodes.iter().map(|node| node.as_ref().map_or(Edits::Unknown, Comment::edits)));
                }
                Ok(_) | Err(Error::Refused { status: 403, .. }) => answers.extend(ids.iter().map(|_| Edits::Unknown)),
                Err(Error::NotFound) => answers.extend(ids.iter().map(|_| Edits::NoGraphQl)),
                Err(error) => return Err(error),
            }
        }
        Ok(answers)
    }

    pub(super) async fn wording(&self, item: &ItemRef) -> Result<Option<Wording>> {
        let variables = json!({"owner": item.repo.owner(), "name": item.repo.name(), "number": item.number});
        match self.query::<Root>(&item.repo, WORDING, variables).await {
            Err(error) if error.is_refusal() => Ok(None),
            root => Ok(root?.and_then(|root| root.repository?.issue_or_pull_request?.wording())),
        }
    }

    async fn query<T: DeserializeOwned>(&self, repo: &RepoName, query: &str, variables: Value) -> Result<Option<T>> {
        let call = Call { changes: false, ..Call::new(Method::POST, repo.host(), Caller::For(repo), "/graphql") };
        Ok(self.json::<Reply<T>>(call.body(json!({"query": query, "variables": variables}))).await?.data)
    }
}
