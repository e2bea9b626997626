//! What the API, and the service itself, can ask of an item, and the answers. The caller has already checked
//! the token; core checks what that kind of caller may do.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ids::{Digest, ItemRef, RepoName, Sha, TaskId};

/// The operator's name in what the dashboard asks.
pub const DASHBOARD: &str = "dashboard";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub caller: Caller,
    /// Addresses this pull request's inner loop. A task's token always addresses the task's own loop.
    pub pull_request: Option<ItemRef>,
    pub op: Op,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Caller {
    /// `name` is whatever the operator's client says. It is a label for the log and authorizes nothing.
    Operator { name: String },
    /// The holder of the token of the item's task with this number.
    Task(u32),
    /// The queue, the outbox, or a runner that has proved itself.
    Service,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Op {
    // The operator or a task.
    Claim(Claim),
    Comment {
        body: String,
    },
    /// Posts a question; the item then waits for a person's comment.
    Ask {
        body: String,
    },
    LinkPullRequest {
        pull_request: ItemRef,
    },
    /// Replaces the repositories that the item will open pull requests in.
    DeclareRepos {
        repos: Vec<RepoName>,
    },

    // The operator.
    Control {
        action: SessionAction,
        word: Option<String>,
    },
    Force {
        to: String,
        reason: String,
    },
    Skip {
        tokens: Vec<String>,
        reason: String,
    },
    /// Hands the `manual` runner's task to whoever holds the token with this digest. Answers [`Reply::Task`].
    TakeManually {
        token: Digest,
    },

    // The service.
    /// The queue gave this `github-actions` task a slot. A refusal means that the slot is to be freed.
    Admit {
        task: u32,
    },
    /// The queue turned this task away: the day's runs are spent.
    DailyLimitReached {
        task: u32,
    },
    /// A runner takes the task, which only the first to ask does. Answers [`Reply::Task`].
    Take {
        task: u32,
        token: Digest,
        taker: Taker,
    },
    /// Refused once the task has ended, which tells the runner to stop the agent.
    Heartbeat {
        task: u32,
    },
    /// The run is over. One that has neither claimed nor asked has failed, whatever it reports.
    Finish {
        task: u32,
        report: RunReport,
    },
    MergeRefused {
        pull_request: ItemRef,
        why: String,
    },
    /// The pull request that this item tried to take on belongs to `owner`.
    Disown {
        pull_request: ItemRef,
        owner: ItemRef,
    },
    /// Warns if the repository has a graph file of its own. It is a request so that the start does not wait for it.
    LookForShadowGraph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SessionAction {
    /// With a `word`, the spawn command or bound word of that name; else `start`.
    Start,
    Stop,
    Pause,
    Resume,
    Cleanup,
}

/// Of one claim, and of a whole walk.
pub const MOST_UPLOADS: usize = 50;

/// An agent's word that its step is done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    /// Unset: the task's node and visit, or for the operator the current ones.
    pub node: Option<String>,
    pub visit: Option<u32>,
    /// Must be the head of the work branch. Unset: that head, read when a check needs it.
    pub commit: Option<Sha>,
    /// For `claimed-outcome`.
    pub outcome: Option<String>,
    /// A guest loop's artifacts, by their name in the spec folder. Their content is stored before the claim is.
    #[serde(default)]
    pub uploads: BTreeMap<String, Digest>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Runner {
    #[default]
    Manual,
    Worker,
    GithubActions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Taker {
    Person { name: String },
    Worker { name: String },
    Workflow { run_id: u64 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunReport {
    /// Why the run failed, if it did.
    pub error: Option<String>,
    /// Unset is unknown, which is not zero.
    pub cost_usd: Option<f64>,
    /// The agent's closing words, posted on the thread as a quotation.
    pub summary: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    Done {
        message: String,
        warnings: Vec<String>,
    },
    /// Nothing changed. `reason` is a fixed word for programs, `message` a sentence for people.
    Refused {
        reason: String,
        message: String,
    },
    Claim(ClaimResult),
    Skips(SkipResult),
    Task(TaskId),
}

impl Reply {
    pub fn done(message: impl Into<String>) -> Self {
        Self::Done { message: message.into(), warnings: Vec::new() }
    }

    pub fn refused(reason: &str, message: impl Into<String>) -> Self {
        Self::Refused { reason: reason.into(), message: message.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClaimResult {
    pub node: String,
    pub status: ClaimStatus,
    pub outcome: String,
    pub moved: bool,
    pub current_node: String,
    pub messages: Vec<String>,
    /// Why it was refused or did nothing, such as `not-current`.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimStatus {
    Pass,
    Wait,
    Block,
    Escalated,
    Noop,
    Refused,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SkipResult {
    pub declared: Vec<String>,
    pub rejected: Vec<RejectedSkip>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RejectedSkip {
    pub token: String,
    pub why: String,
}
