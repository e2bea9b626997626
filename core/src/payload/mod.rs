//! Reduces GitHub's JSON to [`Event`]s: [`reduce`] for a webhook, [`Origin`] for objects from the REST API.

mod events;
pub mod wire;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub use events::{OWN_CHECK, Origin};

use crate::comment::cut;
use crate::event::{Action, Closure, Event, Source};
use crate::ids::Sha;
use crate::time::Time;

/// Never quotes the payload, so it is safe to log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPayload {
    #[error("the payload is not UTF-8")]
    NotText,
    #[error("the payload is not valid JSON (line {line}, column {column})")]
    Json { line: usize, column: usize },
    #[error("the payload has a missing or mistyped field (line {line}, column {column})")]
    Shape { line: usize, column: usize },
    #[error("the payload has no usable {0}")]
    Missing(&'static str),
}

impl From<serde_json::Error> for BadPayload {
    fn from(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        if error.is_data() { Self::Shape { line, column } } else { Self::Json { line, column } }
    }
}

/// The actions that we act on, for each event that we do. A push or a status has none.
fn handled_actions(event_name: &str) -> Option<&'static [&'static str]> {
    Some(match event_name {
        "issues" => &["opened", "labeled", "closed", "reopened", "deleted", "transferred"],
        "pull_request" => &["opened", "labeled", "closed", "reopened", "edited", "synchronize"],
        "issue_comment" | "pull_request_review_comment" => &["created"],
        "pull_request_review" => &["submitted"],
        "check_run" => &["created", "completed"],
        "push" | "status" => &[""],
        _ => return None,
    })
}

/// The event in a webhook delivery, or None if there is nothing to act on. `now` dates what GitHub does not.
pub fn reduce(event_name: &str, delivery: &str, json: &[u8], now: Time) -> Result<Option<Event>, BadPayload> {
    // Checked once here, which is quicker than for each key.
    let json = std::str::from_utf8(json).map_err(|_| BadPayload::NotText)?;
    let Some(actions) = handled_actions(event_name) else {
        serde_json::from_str::<IgnoredAny>(json)?;
        return Ok(None);
    };
    let mut payload: Payload = match serde_json::from_str(json) {
        Ok(payload) => payload,
        Err(error) => {
            // Only what we would have acted on has to be in shape.
            let Outline { action, repository } = serde_json::from_str(json)?;
            return if repository.is_some() && actions.contains(&&*action) { Err(error.into()) } else { Ok(None) };
        }
    };
    let repository = payload.repository.take().filter(|it| it.full_name.is_some());
    let Some(mut repository) = repository.filter(|_| actions.contains(&&*payload.action)) else {
        return Ok(None);
    };
    if repository.html_url.is_none() {
        repository.html_url =
            payload.issue.as_ref().or(payload.pull_request.as_ref()).and_then(|it| it.html_url.clone());
    }
    let source = Source::Webhook { name: event_name.into(), delivery: cut(delivery, wire::MAX_NAME_CHARS) };
    let origin = Origin { repo: repository.repo()?, source };
    match event_name {
        "push" => payload.push(&origin, now),
        "check_run" => Ok(origin.check_run(&required(payload.check_run, "check_run")?, None, now)),
        "status" => {
            // A status is the payload itself rather than a field of it.
            let status: wire::Status = serde_json::from_str(json)?;
            Ok(origin.status(&status, required(status.sha.clone(), "sha")?, None, now))
        }
        _ => payload.thread(event_name, &origin, now),
    }
}

fn required<T>(field: Option<T>, name: &'static str) -> Result<T, BadPayload> {
    field.ok_or(BadPayload::Missing(name))
}

#[derive(Deserialize)]
struct Outline {
    #[serde(default)]
    action: String,
    repository: Option<IgnoredAny>,
}

/// Every handled event in one shape, so that one pass reads it whatever the order of its fields.
#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(default, borrow)]
    action: std::borrow::Cow<'a, str>,
    repository: Option<wire::Repository>,
    sender: Option<wire::User>,
    issue: Option<wire::Issue>,
    pull_request: Option<wire::PullRequest>,
    comment: Option<wire::Comment>,
    review: Option<wire::Review>,
    label: Option<wire::Label>,
    changes: Option<Changes>,
    check_run: Option<wire::CheckRun>,
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    after: Option<Sha>,
    #[serde(default)]
    deleted: bool,
    #[serde(default)]
    forced: bool,
    before: Option<Sha>,
}

#[derive(Deserialize)]
struct Changes {
    body: Option<IgnoredAny>,
    base: Option<IgnoredAny>,
}

impl Payload<'_> {
    fn thread(self, event_name: &str, origin: &Origin, now: Time) -> Result<Option<Event>, BadPayload> {
        // Number 0 would address the repository's own mailbox.
        let on = if event_name.starts_with("issue") {
            required(self.issue.filter(|it| it.number > 0), "issue")?
        } else {
            required(self.pull_request.filter(|it| it.number > 0 && it.head.is_some()), "pull_request")?
        };
        let (action, at) = match &*self.action {
            "created" => {
                let is_inline = event_name == "pull_request_review_comment";
                let comment = required(self.comment.filter(|it| it.path.is_some() == is_inline), "comment")?;
                return Ok(origin.comment(&on, comment));
            }
            "submitted" => return Ok(origin.review(&on, required(self.review, "review")?)),
            "opened" => (Action::Opened, on.created_at),
            "labeled" => (Action::Labeled(required(self.label, "label")?.name), on.updated_at),
            "closed" => (Action::Closed(on.manner_of_closing()), on.closed_at.or(on.updated_at)),
            "deleted" | "transferred" => (Action::Closed(Closure::Abandoned), on.updated_at),
            "reopened" => (Action::Reopened, on.updated_at),
            "synchronize" => (Action::Pushed, on.updated_at),
            "edited" if self.changes.is_some_and(|it| it.body.or(it.base).is_some()) => (Action::Edited, on.updated_at),
            _ => return Ok(None),
        };
        Ok(origin.activity(&on, wire::login(self.sender.as_ref()), action, at.unwrap_or(now)))
    }

    fn push(self, origin: &Origin, now: Time) -> Result<Option<Event>, BadPayload> {
        let (git_ref, after) = (required(self.git_ref, "ref")?, required(self.after, "after")?);
        let is_deletion = self.deleted || after.as_str().bytes().all(|digit| digit == b'0');
        let Some(branch) = git_ref.strip_prefix("refs/heads/").filter(|_| !is_deletion) else {
            return Ok(None);
        };
        Ok(Some(origin.push(branch, after, self.before.filter(|_| self.forced), now)))
    }
}

#[cfg(test)]
mod tests;
