//! A lane is one walk and the agent that serves it: the item's own, or a pull request's inner loop.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Walk;
use crate::event::CommentKind;
use crate::ids::{Digest, ItemRef, Sha, TaskId};
use crate::item::TaskStatus;
use crate::request::{Runner, Taker};
use crate::time::Time;

/// Keeps an item with every inner loop in use inside one stored row.
const MOST_NOTE_BYTES: usize = 20_000;
/// A worker sends a heartbeat every 30 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// GitHub may queue a workflow for a while before it starts.
const LONGEST_WAIT_FOR_A_JOB: Duration = Duration::from_secs(20 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneId {
    Outer,
    /// By the position of its pull request.
    Inner(usize),
}

stored! {
    #[derive(Default)]
    pub(crate) struct Lane() {
        walk: Walk,
        task: Option<Task>,
        /// What the agent has yet to hear, oldest first.
        notes: Vec<Note>,
        notes_left_out: u32,
        /// The agent asked something, and waits for a comment.
        has_asked: bool,
        /// Runs that failed in a row.
        failures: u32,
        /// For each check, the commits on which it has failed since it last passed.
        failing_checks: BTreeMap<String, Vec<Sha>>,
    }
}

impl Lane {
    pub const MOST_FAILURES: u32 = 3;

    pub fn has_given_up(&self) -> bool {
        self.failures >= Self::MOST_FAILURES
    }

    pub fn add_note(&mut self, note: Note) {
        self.notes.push(note);
        while self.notes.len() > 1 && self.notes.iter().map(Note::bytes).sum::<usize>() > MOST_NOTE_BYTES {
            self.notes.remove(0);
            self.notes_left_out += 1;
        }
    }

    pub fn is_agent_at_work(&self) -> bool {
        self.task.as_ref().is_some_and(|task| task.runner != Runner::Manual && task.run().is_some())
    }
}

stored! {
    /// A comment or a check's result, on its way to the agent.
    pub(crate) struct Note(heading: String, text: String) {
        /// It is reason enough for a run.
        wakes: bool,
        /// The running task has it.
        is_given: bool,
        comment: Option<(ItemRef, u64, CommentKind)>,
        check: Option<(String, Sha)>,
    }
}

impl Note {
    fn bytes(&self) -> usize {
        const OVERHEAD: usize = 200;
        OVERHEAD + self.heading.len() + self.text.len()
    }
}

stored! {
    pub(crate) struct Task(number: u32, runner: Runner, node: String, stage: Stage, since: Time) {
        /// The visit whose step it is to claim. None if it only answers comments or checks.
        visit: Option<u32>,
        /// It has claimed its step or asked a question.
        has_reported: bool,
        /// Comments and questions that its agent has posted.
        posts: u32,
        /// Its claims that came with files.
        uploads: u32,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Stage {
    Queued,
    Dispatched,
    Running(Run),
}

stored! {
    pub(crate) struct Run(token: Digest, taker: Taker, heard: Time) {
        deadline: Option<Time>,
    }
}

impl Task {
    pub fn run(&self) -> Option<&Run> {
        match &self.stage {
            Stage::Running(run) => Some(run),
            _ => None,
        }
    }

    /// When it is ended unless something happens first.
    pub fn expiry(&self) -> Option<Time> {
        match &self.stage {
            Stage::Queued => None,
            Stage::Dispatched => Some(self.since + LONGEST_WAIT_FOR_A_JOB),
            Stage::Running(run) => {
                let silence = (self.runner == Runner::Worker).then(|| run.heard + LONGEST_SILENCE);
                run.deadline.into_iter().chain(silence).min()
            }
        }
    }

    pub fn status(&self, id: TaskId) -> TaskStatus {
        let state = match self.stage {
            Stage::Queued => "queued",
            Stage::Dispatched => "dispatched",
            Stage::Running(_) => "running",
        };
        TaskStatus {
            id,
            node: self.node.clone(),
            runner: self.runner,
            state: state.into(),
            taker: self.run().map(|run| run.taker.clone()),
            since: self.since,
            cost_usd: None,
        }
    }
}
