//! What an item shows of itself: to the API, the dashboard, a runner and a pull request's checks.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::control::ControlRecord;
use crate::ids::{Digest, ItemRef, Login, RepoName, Sha, TaskId};
use crate::request::{Runner, Taker};
use crate::time::Time;

/// One row of a list. It needs no bundle, and is small enough to keep in an index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub work_item: ItemRef,
    pub title: String,
    /// Empty before the walk starts.
    #[serde(rename = "loop")]
    pub loop_name: String,
    pub current_node: String,
    pub phase: String,
    pub standing: Standing,
    /// When it came to stand so.
    pub since: Time,
    /// Who can move it on, when that is only some of the authorized users.
    pub awaits: Vec<Login>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// At a gate, or after the agent asked a question.
    AwaitingPerson,
    /// Attempts or a deadline ran out, or the graph no longer fits. A person has been told.
    Escalated,
    /// An agent's step, being worked on or waiting for a runner.
    Working,
    /// The step's checks found something for the agent to fix.
    Blocked,
    /// Claimed, and waiting for CI, pull requests or an `x-` hook.
    Waiting,
    Paused,
    Stopped,
    Complete,
    Closed,
}

impl Standing {
    pub const ALL: [Self; 9] = [
        Self::AwaitingPerson,
        Self::Escalated,
        Self::Working,
        Self::Blocked,
        Self::Waiting,
        Self::Paused,
        Self::Stopped,
        Self::Complete,
        Self::Closed,
    ];

    /// The item still stands on its node, so a bundle must not drop that node.
    pub fn is_live(self) -> bool {
        !matches!(self, Self::Complete | Self::Closed)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::AwaitingPerson => "awaiting-person",
            Self::Escalated => "escalated",
            Self::Working => "working",
            Self::Blocked => "blocked",
            Self::Waiting => "waiting",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
            Self::Complete => "complete",
            Self::Closed => "closed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    #[serde(flatten)]
    pub summary: Summary,
    /// Why the item is where it is, in a sentence.
    pub why: String,
    /// What can be typed to move it on.
    pub next: Vec<String>,
    pub visit: u32,
    pub findings: Vec<String>,
    pub nodes: Vec<NodeStatus>,
    pub workplace: Option<Workplace>,
    pub control: Option<ControlRecord>,
    /// `active`, `paused` or `closed`; None before there is a session.
    pub session: Option<String>,
    /// The open tasks and the last few that ended, oldest first.
    pub tasks: Vec<TaskStatus>,
    pub budget: BudgetUse,
    pub pull_requests: Vec<PullRequestStatus>,
    pub repos: Vec<RepoName>,
    pub collaborators: Vec<Login>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeStatus {
    pub node: String,
    pub status: NodeState,
    pub outcome: String,
    pub entries: u32,
    pub forced: bool,
    pub messages: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NodeState {
    Pass,
    Skip,
    Wait,
    Block,
    NotReached,
}

/// Where a walk's code and artifacts are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workplace {
    pub repo: RepoName,
    /// Made from the default branch by whoever first pushes to it.
    pub branch: String,
    pub spec_folder: String,
    /// Artifacts are uploaded with the claim and never committed.
    pub guest: bool,
    /// The open pull request of `branch`.
    pub pull_request: Option<ItemRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskStatus {
    pub id: TaskId,
    pub node: String,
    pub runner: Runner,
    /// `queued`, `dispatched`, `running`, or how it ended: `done`, `failed`, `timed-out`, `cancelled`.
    pub state: String,
    pub taker: Option<Taker>,
    pub since: Time,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetUse {
    pub runs: u32,
    pub max_runs: u32,
    pub usd: f64,
    pub max_usd: Option<f64>,
    pub runs_of_unknown_cost: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PullRequestStatus {
    #[serde(rename = "ref")]
    pub item: ItemRef,
    /// `open`, `merged` or `closed`.
    pub state: String,
    pub head: Sha,
    pub approved_head: Option<Sha>,
    /// The node of its inner loop, if it has one.
    pub current_node: Option<String>,
}

/// The answer of `check`: every node's exit chain, run with no event and no effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    pub work_item: ItemRef,
    pub current_node: String,
    /// Every node up to and including the current one passes or is skipped.
    pub ok: bool,
    pub nodes: Vec<NodeStatus>,
}

/// All that a runner needs to carry out a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub task: TaskId,
    pub work_item: ItemRef,
    pub title: String,
    pub node: String,
    pub visit: u32,
    /// False when the task only answers comments or failing CI, and has no step to claim, or its agent has asked.
    pub claims: bool,
    /// The outcomes that a claim must choose among, if any.
    pub outcomes: Vec<String>,
    /// The step is a review: nothing is to be pushed.
    pub read_only: bool,
    pub workplace: Workplace,
    /// A guest loop's artifacts so far, to be put back in the spec folder.
    pub uploads: BTreeMap<String, Digest>,
    pub deadline: Option<Time>,
    pub prompt: String,
}

/// The `the-loop` check on one head of a pull request.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckReport {
    pub head: Sha,
    pub conclusion: CheckConclusion,
    /// At most 140 characters, so that it also fits a commit status.
    pub title: String,
    pub details_url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckConclusion {
    Pending,
    Success,
    Failure,
}
