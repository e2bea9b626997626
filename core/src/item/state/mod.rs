//! What is stored about an item. Every list in it is bounded, so an item costs no more as it ages.

#[macro_use]
mod stored;

mod budget;
mod labels;
mod lane;
mod places;
mod pull;
mod seen;
mod walk;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(crate) use self::budget::{Budget, Limit};
use self::labels::Labels;
pub use self::labels::PhaseLabels;
pub(crate) use self::lane::{Lane, LaneId, Note, Run, Stage, Task};
pub(crate) use self::pull::{Pull, Revision};
pub(crate) use self::seen::Seen;
pub(crate) use self::walk::{Claimed, End, LastClaim, Passed, Progress, Question, Step, Vote, Walk};
use super::{Standing, Summary, TaskStatus};
use crate::control::ControlRecord;
use crate::effect::{Effect, Receipt};
use crate::event::{Closure, Tip};
use crate::ids::{Digest, ItemRef, Login, Repo, RepoName, Sha, TaskId};
use crate::time::Time;

stored! {
    pub struct State(repo: Repo, number: u64) {
        title: String,
        /// None while the reporter is authorized or a collaborator.
        seen: Option<Seen>,
        /// The name under which the config served the repository before a rename.
        served_as: Option<RepoName>,
        /// On a pull request: the work item that it belongs to.
        owner: Option<ItemRef>,
        /// In a repository's mailbox: the pull requests whose CI results would not find them otherwise.
        followed: Vec<(u64, Tip)>,
        control: Option<ControlRecord>,
        /// The time and comment id of the last command. An older one is superseded.
        commanded: (Time, u64),
        session: Option<Session>,
        collaborators: BTreeSet<Login>,
        /// As `commanded`, for the last removal from the roster.
        revoked: (Time, u64),
        closure: Option<Closure>,
        /// When it was last closed, reopened or started. An older closing is superseded.
        closure_changed: Time,
        lane: Lane,
        pulls: Vec<Pull>,
        repos: Vec<RepoName>,
        budget: Budget,
        tasks_made: u32,
        ended_tasks: Vec<TaskStatus>,
        visits_made: u32,
        labels: Labels,
        status_comment: Option<u64>,
        /// The last comment that we posted. Its author is us, which a marker alone does not prove.
        last_comment: Option<u64>,
        /// The path of a graph file that the repository has and that is not used.
        shadow_graph: Option<String>,
        standing: Option<(Standing, Time)>,
        awaits: Vec<Login>,
        wake_at: Option<Time>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Session {
    Active,
    Paused,
    Closed,
}

impl State {
    pub fn item(&self) -> ItemRef {
        self.repo.name.item(self.number)
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// None if it is not a work item, such as a pull request that only passes its events on.
    pub fn summary(&self) -> Option<Summary> {
        let (standing, since) = self.standing?;
        let walk = &self.lane.walk;
        Some(Summary {
            work_item: self.item(),
            title: self.title.clone(),
            loop_name: walk.loop_name.clone(),
            current_node: walk.node.clone(),
            phase: walk.phase.map(|phase| phase.to_string()).unwrap_or_default(),
            standing,
            since,
            awaits: self.awaits.clone(),
        })
    }

    /// The loop and node of each walk under way.
    pub fn positions(&self) -> Vec<(&str, &str)> {
        let walks = self.lanes().map(|id| &self.lane(id).walk);
        let live = walks.filter(|walk| walk.is_under_way() && self.closure.is_none());
        live.map(|walk| (walk.loop_name.as_str(), walk.node.as_str())).collect()
    }

    pub fn has_open_pull(&self) -> bool {
        self.pulls.iter().any(Pull::is_open)
    }

    /// When to decide a [`crate::event::Kind::Tick`]. It may be due at once.
    pub fn wake_at(&self) -> Option<Time> {
        self.wake_at
    }

    pub fn absorb(&mut self, receipt: Receipt) {
        match receipt {
            Receipt::Posted { key, comment } => {
                self.last_comment = Some(comment.id);
                for id in self.lanes().collect::<Vec<_>>() {
                    if let Some(question) = self.lane_mut(id).walk.step.question.as_mut().filter(|it| it.key == key) {
                        question.posted = Some(comment);
                    }
                }
            }
            Receipt::Labelled { added, removed } => self.labels.absorb(added, &removed),
            Receipt::StatusShown { comment_id } => self.status_comment = Some(comment_id),
            Receipt::Committed { parent, commit } => {
                let pulls = self.pulls.iter_mut().flat_map(|pull| pull.approved.iter_mut().chain([&mut pull.head.sha]));
                let shown = self.lane.walk.step.shown.iter_mut().flat_map(Revision::commits_mut);
                pulls.chain(shown).filter(|sha| **sha == parent).for_each(|sha| sha.clone_from(&commit));
            }
        }
    }

    /// False if a later event has made the effect pointless.
    pub fn wants(&self, effect: &Effect) -> bool {
        match effect {
            Effect::QueueTask { task, .. } | Effect::DispatchWorkflow { task, .. } => {
                self.open_task(task.number).is_some_and(|(_, task)| task.run().is_none())
            }
            Effect::Merge { pull_request } => self.approved_head(pull_request).is_some(),
            _ => true,
        }
    }

    pub fn phase_labels(&self) -> PhaseLabels {
        self.labels.to_do()
    }

    pub fn status_comment_id(&self) -> Option<u64> {
        self.status_comment
    }

    pub fn approved_head(&self, pull_request: &ItemRef) -> Option<&Sha> {
        self.pull(pull_request)?.approved.as_ref()
    }

    /// The branch that the approved head was to be merged into.
    pub fn approved_base(&self, pull_request: &ItemRef) -> Option<&str> {
        self.pull(pull_request)?.approved_base.as_deref()
    }

    pub fn is_closed(&self) -> bool {
        self.closure.is_some()
    }

    /// The digest of the token of a task that is running.
    pub fn task_token(&self, task: u32, now: Time) -> Option<&Digest> {
        let (_, task) = self.open_task(task)?;
        task.run().filter(|_| task.expiry().is_none_or(|expiry| now < expiry)).map(|run| &run.token)
    }

    /// Files are stored before their claim is judged, so a task must not be able to send them for ever.
    pub fn takes_uploads_from(&self, task: u32) -> bool {
        const MOST_CLAIMS_WITH_FILES: u32 = 20;
        self.open_task(task).is_some_and(|(_, task)| task.uploads < MOST_CLAIMS_WITH_FILES)
    }

    /// An open task, or one of the last few that ended.
    pub fn task(&self, task: u32) -> Option<TaskStatus> {
        let open = self.open_task(task).map(|(_, task)| task.status(self.task_id(task.number)));
        open.or_else(|| self.ended_tasks.iter().find(|ended| ended.id.number == task).cloned())
    }

    pub(crate) fn task_id(&self, number: u32) -> TaskId {
        TaskId { item: self.repo.key(self.number), number }
    }

    pub(crate) fn open_task(&self, number: u32) -> Option<(LaneId, &Task)> {
        self.lanes().find_map(|id| Some((id, self.lane(id).task.as_ref().filter(|task| task.number == number)?)))
    }

    pub(crate) fn has_live_session(&self) -> bool {
        matches!(self.session, Some(Session::Active | Session::Paused))
    }

    pub(crate) fn rename(&mut self, repo: &Repo) {
        if self.repo.key(0) == repo.key(0) && self.repo.name != repo.name {
            self.served_as.get_or_insert(std::mem::replace(&mut self.repo.name, repo.name.clone()));
        }
        for pull in self.pulls.iter_mut().filter(|pull| pull.repo_id == repo.id && pull.item.repo != repo.name) {
            pull.item.repo = repo.name.clone();
        }
    }
}
