//! What can arrive in a mailbox. Webhooks and polling reduce GitHub's payloads to the same values.

use serde::{Deserialize, Serialize};

use crate::ids::{ItemKey, ItemRef, Login, Repo, Sha};
use crate::request::Request;
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// The same however and however often the event arrives. Unique within its mailbox.
    pub id: String,
    pub repo: Repo,
    /// The issue or pull request; 0 for an event about a commit.
    pub number: u64,
    /// GitHub's time for what happened there, else ours.
    pub at: Time,
    pub source: Source,
    pub kind: Kind,
}

impl Event {
    pub fn key(&self) -> ItemKey {
        self.repo.key(self.number)
    }

    pub fn item(&self) -> ItemRef {
        self.repo.name.item(self.number)
    }

    /// Mail is read in this order.
    pub fn order(&self) -> (Time, u64) {
        let comment = match &self.kind {
            Kind::Thread(activity) | Kind::Relayed { activity, .. } => activity.comment(),
            _ => None,
        };
        (self.at, comment.map_or(0, |comment| comment.id))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// `name` is the `X-GitHub-Event` header.
    Webhook {
        name: String,
        delivery: String,
    },
    Poll,
    Api,
    /// A timer, or a message from another mailbox.
    Service,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// Something happened on this issue or pull request.
    Thread(Box<Activity>),
    /// Something happened on a pull request that names this issue.
    Relayed {
        from: Repo,
        number: u64,
        activity: Box<Activity>,
    },
    /// Something happened to a commit. The repository's mailbox passes it on to the items it names.
    Commit(Box<CommitEvent>),
    /// A commit's event, passed on from the mailbox of the repository `from`.
    RelayedCommit {
        from: Repo,
        commit: Box<CommitEvent>,
    },
    /// The work item `owner` has taken this pull request as one of its own.
    Adopted {
        owner: ItemRef,
    },
    /// For the repository's mailbox: CI results at `tip` concern this pull request. None once they no longer matter.
    Follow {
        pull_request: u64,
        tip: Option<Tip>,
    },
    Request(Box<Request>),
    /// The time that the item asked to be woken at has come.
    Tick,
}

impl Kind {
    /// The number of the mailbox that takes this when it is sent to `item`.
    pub fn mailbox(&self, item: &ItemRef) -> u64 {
        if matches!(self, Self::Follow { .. }) { 0 } else { item.number }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub subject: Subject,
    /// None for a deleted account, or when polling cannot tell.
    pub actor: Option<Login>,
    pub action: Action,
}

impl Activity {
    pub fn comment(&self) -> Option<&Comment> {
        match &self.action {
            Action::Commented(comment) => Some(comment),
            _ => None,
        }
    }
}

/// The issue or pull request as the event saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub title: String,
    pub author: Option<Login>,
    pub labels: Vec<String>,
    pub closed: bool,
    pub is_pull_request: bool,
    /// A comment on a pull request's conversation comes without this.
    pub head: Option<Head>,
    /// The issues that a pull request's description says it closes.
    pub closes: Vec<ItemRef>,
}

/// Where a pull request's changes are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    pub branch: String,
    pub sha: Sha,
    /// The branch is in another repository than the pull request, or that repository is gone.
    pub in_fork: bool,
    /// The branch that they would be merged into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Opened,
    /// A pull request's base changed, or its description and with that perhaps the issues it closes.
    Edited,
    Labeled(String),
    /// A pull request has a new head.
    Pushed,
    Closed(Closure),
    Reopened,
    Commented(Comment),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Closure {
    Completed,
    /// An issue closed as not planned or as a duplicate, deleted or transferred; a pull request closed unmerged.
    Abandoned,
    Merged,
}

/// A new comment or a submitted review. An edit is never one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    /// Ids rise with time, but only among comments of one kind.
    pub id: u64,
    pub kind: CommentKind,
    pub body: String,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CommentKind {
    Conversation,
    Inline {
        path: String,
        line: Option<u64>,
    },
    /// `commit` is the head that the reviewer was looking at.
    Review {
        verdict: ReviewVerdict,
        commit: Option<Sha>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReviewVerdict {
    Approved,
    ChangesRequested,
    Commented,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitEvent {
    pub sha: Sha,
    /// The branches and pull requests of this repository that have the commit as their head.
    pub branches: Vec<String>,
    pub pull_requests: Vec<u64>,
    /// None for a push.
    pub check: Option<Check>,
}

/// How a CI result that names no pull request is known to be for one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Tip {
    Branch(String),
    /// The head of a fork's branch.
    Commit(Sha),
}

/// A check run or a commit status.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub name: String,
    pub state: CheckState,
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckState {
    Running,
    /// `success`, `neutral` or `skipped`.
    Passed,
    /// `failure`, `error`, `timed_out`, `action_required` or `startup_failure`.
    Failed,
    /// `cancelled` or `stale`: no verdict on the code, and no pass either.
    Cancelled,
}
