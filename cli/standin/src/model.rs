//! What the stand-in remembers. Times are whole seconds since the epoch, as GitHub's are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::auth::Accounts;
use crate::git::{Disk, Objects};
use crate::limits::Limits;
use crate::server::{Call, Planned};
use crate::webhook::Outbox;

#[derive(Default)]
pub(crate) struct State {
    pub now: i64,
    pub web: String,
    pub api: String,
    last_id: u64,
    pub repos: Vec<Repository>,
    /// Lower case. A former name stays until another repository takes it.
    pub names: BTreeMap<String, usize>,
    pub accounts: Accounts,
    pub limits: Limits,
    pub outbox: Outbox,
    pub calls: Vec<Call>,
    pub planned: Vec<Planned>,
}

/// An issue or pull request: its repository's index, and its number.
pub(crate) type At = (usize, u64);

impl State {
    pub fn new() -> Self {
        let (web, api) = ("https://github.com".into(), "https://api.github.com".into());
        Self { web, api, last_id: 1000, ..Self::default() }
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn item(&self, (repo, number): At) -> &Issue {
        &self.repos[repo].items[&number]
    }

    /// For changing it: its `updated_at` moves.
    pub fn touch(&mut self, (repo, number): At) -> &mut Issue {
        let item = self.repos[repo].items.get_mut(&number).expect("the item exists");
        item.updated_at = self.now;
        item
    }

    pub fn pull(&self, at: At) -> &Pull {
        self.item(at).pull.as_ref().expect("the item is a pull request")
    }
}

pub(crate) struct Repository {
    pub id: u64,
    pub name: String,
    pub created_at: i64,
    pub pushed_at: i64,
    pub is_fork: bool,
    pub default_branch: String,
    pub merge_methods: Vec<String>,
    /// Shared with forks, whose commits GitHub also serves through the parent.
    pub objects: Arc<dyn Objects>,
    pub disk: Option<Arc<Disk>>,
    pub branches: BTreeMap<String, String>,
    pub items: BTreeMap<u64, Issue>,
    /// Numbers that were deleted, or transferred to another place.
    pub gone: BTreeMap<u64, Option<At>>,
    pub comments: BTreeMap<u64, Comment>,
    pub events: Vec<Event>,
    pub labels: BTreeSet<String>,
    pub checks: Vec<Check>,
    pub dispatches: Vec<Dispatch>,
    pub cancelled_runs: Vec<u64>,
}

impl Repository {
    pub fn owner(&self) -> &str {
        self.name.split_once('/').map_or("", |(owner, _)| owner)
    }

    /// The commit that a branch or a commit id names.
    pub fn resolve(&self, name: &str) -> Option<String> {
        self.branches.get(name).cloned().or_else(|| self.objects.commit(name).map(|_| name.to_owned()))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Issue {
    pub id: u64,
    pub number: u64,
    pub author: String,
    pub title: String,
    pub body: String,
    /// Who last changed the title, and when.
    pub renamed: Option<(String, i64)>,
    /// Likewise for the description.
    pub edited: Option<(String, i64)>,
    pub labels: Vec<String>,
    pub created_at: i64,
    pub updated_at: i64,
    pub closed_at: Option<i64>,
    pub state_reason: Option<String>,
    pub comments: Vec<u64>,
    /// Who, and with what.
    pub reactions: Vec<(String, String)>,
    pub pull: Option<Pull>,
}

impl Issue {
    pub fn state(&self) -> &'static str {
        if self.closed_at.is_some() { "closed" } else { "open" }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Pull {
    pub head_repo: usize,
    pub branch: String,
    pub head: String,
    pub base: String,
    pub base_head: String,
    /// Who merged it, and the commit that made.
    pub merged: Option<(String, String)>,
    pub reviews: Vec<Review>,
    pub inline_comments: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    /// The issue or pull request that it is on.
    pub number: u64,
    pub author: String,
    pub body: String,
    pub created_at: i64,
    pub updated_at: i64,
    /// Who edited it and when, oldest first.
    pub edits: Vec<(String, i64)>,
    /// Who, and with what.
    pub reactions: Vec<(String, String)>,
    /// The file, line and commit of a review comment.
    pub place: Option<(String, u64, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    pub id: u64,
    pub author: String,
    /// `approved`, `changes_requested`, `commented` or `dismissed`.
    pub state: String,
    pub body: String,
    pub commit: String,
    pub submitted_at: i64,
    /// Who edited it and when, oldest first.
    pub edits: Vec<(String, i64)>,
}

/// A row of the issue events list.
pub(crate) struct Event {
    pub id: u64,
    pub number: u64,
    pub actor: String,
    pub kind: &'static str,
    pub label: Option<String>,
    pub at: i64,
}

/// A check run or a commit status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Check {
    pub id: u64,
    pub is_status: bool,
    pub commit: String,
    pub name: String,
    /// `pending`, or a conclusion such as `success` or `failure`.
    pub state: String,
    pub title: Option<String>,
    pub url: Option<String>,
    pub reporter: String,
    pub at: i64,
}

/// A workflow run that was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatch {
    pub run_id: u64,
    pub workflow: String,
    pub git_ref: String,
    pub inputs: BTreeMap<String, String>,
}
