//! The plain sections of the config.

use serde::{Deserialize, Serialize};

use crate::request::Runner;

/// Which items without a session may get one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpawnPolicy {
    Never,
    Labeled,
    Always,
}

/// Which pull requests get a session and an inner loop of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SessionPerPr {
    Never,
    CrossRepository,
    Always,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agents {
    pub runner: Runner,
    /// A file name in `.github/workflows`, safe in a URL path.
    pub workflow: String,
    pub max_concurrent: u32,
    pub max_runs_per_item: u32,
    pub max_runs_per_day: u32,
    pub max_usd_per_item: Option<f64>,
    pub timeout_minutes: u32,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ci {
    /// True: only failing checks reach the agent, `max_attempts` times each. False: every result does.
    pub autofix: bool,
    pub max_attempts: u32,
}

/// GitHub's names for the reactions. None posts nothing, as all three do when reactions are switched off.
#[derive(Clone, Debug, PartialEq)]
pub struct Reactions {
    pub started: Option<String>,
    pub completed: Option<String>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reviews {
    pub self_review_count: u32,
    pub critic_review_count: u32,
    pub stop_on_no_new_findings: bool,
    pub escalate_on_repeat_finding: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Webhooks {
    pub enabled: bool,
    pub path: String,
    pub secret_env: String,
    /// Never empty.
    pub events: Vec<String>,
}

impl Webhooks {
    /// Whether a delivery with this `X-GitHub-Event` is acted on.
    pub fn accepts(&self, event: &str) -> bool {
        self.enabled && self.events.iter().any(|name| name == event)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Polling {
    pub enabled: bool,
    pub interval_seconds: u32,
    /// None if checks are not polled.
    pub ci_interval_seconds: Option<u32>,
    pub issues: bool,
    pub pull_requests: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Github {
    /// The host of a bare `OWNER/REPO`, in lower case.
    pub host: String,
    /// As configured, with no slash at the end.
    pub base_url: String,
    /// The first of these variables that is set holds the token.
    pub token_env: Vec<String>,
    pub writes_per_minute: u32,
    pub writes_per_hour: u32,
}

/// A Slack-compatible incoming webhook.
#[derive(Clone, Debug, PartialEq)]
pub struct Notification {
    pub name: String,
    /// The variable that holds its URL, which is a secret.
    pub url_env: String,
    /// Empty is every event.
    pub events: Vec<String>,
}

impl Notification {
    pub fn wants(&self, event: &str) -> bool {
        self.events.is_empty() || self.events.iter().any(|name| name == event)
    }
}
