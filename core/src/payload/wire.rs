//! The fields that we read of GitHub's objects, which have one shape in webhooks and in the REST API.

use serde::Deserialize;

use super::BadPayload;
use crate::comment::cut;
use crate::event::{Check, CheckState, Closure, Head, Subject};
use crate::facts::LiveItem;
use crate::graph::Phase;
use crate::ids::{self, Login, Repo, RepoName, Sha};
use crate::links;
use crate::time::Time;

/// Bounds that keep an event small whatever is sent. GitHub's own limits are no higher.
const MAX_LABELS: usize = 100;
pub(super) const MAX_LABEL_CHARS: usize = 64;
pub(super) const MAX_NAME_CHARS: usize = 256;
pub(super) const MAX_URL_CHARS: usize = 2048;

#[derive(Clone, Debug, Deserialize)]
pub struct Repository {
    pub id: u64,
    /// Absent where a check run mentions a repository.
    pub full_name: Option<String>,
    pub html_url: Option<String>,
}

impl Repository {
    pub fn repo(&self) -> Result<Repo, BadPayload> {
        let host = self.html_url.as_ref().map_or(Some(ids::GITHUB_COM), |url| url.split('/').nth(2));
        let name = host
            .filter(|host| ids::is_host(host))
            .zip(self.full_name.as_ref())
            .and_then(|(host, name)| RepoName::parse_on(host, name).ok())
            .ok_or(BadPayload::Missing("repository name"))?;
        Ok(Repo { id: self.id, name })
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

/// None for a deleted account.
pub fn login(user: Option<&User>) -> Option<Login> {
    user.and_then(|user| Login::of_account(&user.login, user.kind.as_deref() == Some("Bot")))
}

#[derive(Clone, Debug, Deserialize)]
pub struct Label {
    pub name: String,
}

/// An issue, or a pull request as either the issues API or the pulls API gives it.
#[derive(Clone, Debug, Deserialize)]
pub struct Issue {
    pub number: u64,
    #[serde(default)]
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    pub labels: Option<Vec<Label>>,
    pub state: Option<String>,
    pub state_reason: Option<String>,
    pub html_url: Option<String>,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    pub closed_at: Option<Time>,
    /// How the issues API tells that this is a pull request.
    pub pull_request: Option<PullRequestMark>,
    /// This and the rest come from the pulls API only.
    pub head: Option<Branch>,
    pub base: Option<Branch>,
    pub merged: Option<bool>,
    pub merged_at: Option<Time>,
}

pub type PullRequest = Issue;

#[derive(Clone, Debug, Deserialize)]
pub struct PullRequestMark {
    pub merged_at: Option<Time>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: Sha,
    /// None once a fork is deleted.
    pub repo: Option<Repository>,
}

impl Branch {
    fn is_in(&self, repo: &Repo) -> bool {
        self.repo.as_ref().is_some_and(|own| own.id == repo.id)
    }
}

impl Issue {
    pub fn is_pull_request(&self) -> bool {
        self.pull_request.is_some() || self.head.is_some()
    }

    /// As the issues API gives it, which is how a comment in its conversation comes.
    pub fn as_issue(&self) -> Self {
        let pull_request = self.is_pull_request().then_some(PullRequestMark { merged_at: self.merged_at });
        Self { pull_request, head: None, base: None, ..self.clone() }
    }

    /// None while it is open.
    pub fn closure(&self) -> Option<Closure> {
        (self.state.as_deref() == Some("closed")).then(|| self.manner_of_closing())
    }

    pub(super) fn manner_of_closing(&self) -> Closure {
        let merged_at = self.merged_at.or(self.pull_request.as_ref().and_then(|mark| mark.merged_at));
        if merged_at.is_some() || self.merged == Some(true) {
            Closure::Merged
        } else if self.is_pull_request() || matches!(self.state_reason.as_deref(), Some("not_planned" | "duplicate")) {
            Closure::Abandoned
        } else {
            Closure::Completed
        }
    }

    pub fn subject(&self, repo: &Repo) -> Subject {
        let description = self.body.as_deref().filter(|_| self.is_pull_request());
        let mut closes = links::closes(description.unwrap_or_default(), &repo.name);
        closes.retain(|issue| issue.number != self.number || issue.repo != repo.name);
        Subject {
            title: cut(&self.title, MAX_NAME_CHARS),
            author: login(self.user.as_ref()),
            labels: self.labels.iter().flatten().take(MAX_LABELS).map(|it| cut(&it.name, MAX_LABEL_CHARS)).collect(),
            closed: self.closure().is_some(),
            is_pull_request: self.is_pull_request(),
            head: self.head.as_ref().map(|head| Head {
                branch: cut(&head.name, MAX_NAME_CHARS),
                sha: head.sha.clone(),
                in_fork: !head.is_in(repo),
                base: self.base.as_ref().map(|base| cut(&base.name, MAX_NAME_CHARS)),
            }),
            closes,
        }
    }

    pub fn live(&self, repo: Repo) -> LiveItem {
        let (description, updated_at) = (self.body.clone().unwrap_or_default(), self.updated_at.unwrap_or_default());
        LiveItem { subject: self.subject(&repo), closure: self.closure(), repo, description, updated_at }
    }
}

/// An entry of the history of a repository's issues and pull requests. Webhooks have no such object.
#[derive(Clone, Debug, Deserialize)]
pub struct IssueEvent {
    pub id: u64,
    pub event: String,
    pub actor: Option<User>,
    pub created_at: Time,
    pub label: Option<Label>,
    pub state_reason: Option<String>,
    /// As it is now, not as it was then.
    pub issue: Option<Issue>,
}

impl IssueEvent {
    pub fn is_acted_on(&self) -> bool {
        match &*self.event {
            "labeled" => self.label.as_ref().is_some_and(|label| !Phase::owns_label(&label.name)),
            event => matches!(event, "closed" | "reopened"),
        }
    }
}

/// A comment in a conversation, or on a line of a pull request if it has a `path`.
#[derive(Clone, Debug, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub node_id: Option<String>,
    pub body: Option<String>,
    pub user: Option<User>,
    #[serde(default)]
    pub html_url: String,
    pub created_at: Time,
    pub updated_at: Option<Time>,
    #[serde(alias = "pull_request_url")]
    pub issue_url: Option<String>,
    pub path: Option<String>,
    pub line: Option<u64>,
    pub original_line: Option<u64>,
}

impl Comment {
    /// The issue or pull request that it is on, which a repository-wide listing gives only as a URL.
    pub fn number(&self) -> Option<u64> {
        self.issue_url.as_ref()?.rsplit('/').next()?.parse().ok()
    }

    pub fn is_edited(&self) -> bool {
        self.updated_at.is_some_and(|at| at > self.created_at)
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Review {
    pub id: u64,
    pub node_id: Option<String>,
    pub body: Option<String>,
    pub user: Option<User>,
    #[serde(default)]
    pub html_url: String,
    /// Lower case in webhooks, upper case in the REST API.
    pub state: String,
    pub commit_id: Option<Sha>,
    /// None while it is a draft.
    pub submitted_at: Option<Time>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct CheckRun {
    pub id: u64,
    pub name: String,
    pub head_sha: Sha,
    pub status: String,
    pub conclusion: Option<String>,
    pub completed_at: Option<Time>,
    pub html_url: Option<String>,
    pub details_url: Option<String>,
    pub check_suite: Option<CheckSuite>,
    #[serde(default)]
    pub pull_requests: Vec<CheckedPullRequest>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct CheckSuite {
    /// Only webhooks give it, and not for a fork.
    pub head_branch: Option<String>,
    #[serde(default)]
    pub pull_requests: Vec<CheckedPullRequest>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct CheckedPullRequest {
    pub number: u64,
    pub base: Option<Branch>,
}

impl CheckRun {
    pub fn check(&self) -> Check {
        let state = if self.status == "completed" { verdict(self.conclusion.as_deref()) } else { CheckState::Running };
        check(&self.name, state, self.html_url.as_ref().or(self.details_url.as_ref()))
    }

    /// GitHub also lists pull requests from this repository into others, whose numbers mean nothing here.
    pub(super) fn pull_requests_in(&self, repo: &Repo) -> Vec<u64> {
        let listed = self.pull_requests.iter().chain(self.check_suite.iter().flat_map(|suite| &suite.pull_requests));
        let ours = listed.filter(|it| it.number > 0 && it.base.as_ref().is_none_or(|base| base.is_in(repo)));
        let mut numbers: Vec<_> = ours.map(|it| it.number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}

/// A commit status.
#[derive(Clone, Debug, Deserialize)]
pub struct Status {
    pub id: u64,
    pub context: String,
    pub state: String,
    pub target_url: Option<String>,
    pub updated_at: Option<Time>,
    /// This and `branches` come in webhooks only.
    pub sha: Option<Sha>,
    #[serde(default)]
    pub branches: Vec<BranchTip>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct BranchTip {
    pub name: String,
    pub commit: Option<Commit>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Commit {
    pub sha: Sha,
}

impl Status {
    pub fn check(&self) -> Check {
        let state = if self.state == "pending" { CheckState::Running } else { verdict(Some(&self.state)) };
        check(&self.context, state, self.target_url.as_ref())
    }
}

/// A conclusion that we do not know is no pass.
fn verdict(conclusion: Option<&str>) -> CheckState {
    match conclusion {
        Some("success" | "neutral" | "skipped") => CheckState::Passed,
        Some("failure" | "error" | "timed_out" | "action_required" | "startup_failure") => CheckState::Failed,
        _ => CheckState::Cancelled,
    }
}

/// Whoever reports a check chooses its URL, and we link to it: it must be a web address that cannot end the link.
fn check(name: &str, state: CheckState, url: Option<&String>) -> Check {
    let url = url.filter(|url| {
        (url.starts_with("https://") || url.starts_with("http://"))
            && url.len() <= MAX_URL_CHARS
            && !url.contains(|c: char| c.is_control() || " <>\"`\\".contains(c))
    });
    Check { name: cut(name, MAX_NAME_CHARS), state, url: url.map(|url| url.replace('(', "%28").replace(')', "%29")) }
}
