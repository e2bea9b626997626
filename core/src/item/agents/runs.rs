//! A task from the moment that it gets a slot to its end.

use std::time::Duration;

use crate::comment::{cut, inline, quote};
use crate::decision::Memory;
use crate::effect::Effect;
use crate::ids::Digest;
use crate::item::state::{Lane, LaneId, Limit, Note, Run, Stage, Task};
use crate::item::turn::{Reaction, Turn};
use crate::item::{TaskStatus, words};
use crate::request::{Reply, RunReport, Runner, Taker};

const ENDED_TASKS_KEPT: usize = 5;
const LAST_FAILURE: &str = "The last run failed";

impl Turn<'_> {
    /// Turns to the lane of an open task.
    fn turn_to(&mut self, number: u32) -> Option<Task> {
        let (lane, task) = self.state.open_task(number)?;
        self.at = lane;
        Some(task.clone())
    }

    /// The config can hold an item back after its task was queued. It is queued again once the item may move.
    fn withdraw_task(&mut self) -> Reply {
        self.cancel_task();
        self.step().look_at = Some(self.now);
        Reply::refused("not-running", "The item is not running.")
    }

    fn set_stage(&mut self, stage: Stage) {
        let now = self.now;
        if let Some(task) = &mut self.lane().task {
            (task.stage, task.since) = (stage, now);
        }
    }

    pub(crate) fn admit(&mut self, number: u32) -> Reply {
        let Some(task) = self.turn_to(number).filter(|task| task.runner == Runner::GithubActions) else {
            return words::task_is_over();
        };
        if task.stage == Stage::Queued {
            if !self.is_running() {
                return self.withdraw_task();
            }
            self.set_stage(Stage::Dispatched);
            let (repo, workflow) = (self.state.thread(self.at).repo, self.config.agents.workflow.clone());
            self.effects.push(Effect::DispatchWorkflow { repo, workflow, task: self.state.task_id(number) });
            log!(self, "task.dispatched", task = self.state.task_id(number));
        }
        Reply::done("admitted")
    }

    pub(crate) fn on_daily_limit(&mut self, number: u32) -> Reply {
        if self.turn_to(number).is_none_or(|task| task.stage != Stage::Queued) {
            return words::task_is_over();
        }
        self.cancel_task();
        self.pause_for(Limit::RunsToday);
        Reply::done("paused")
    }

    pub(crate) fn take(&mut self, number: u32, token: &Digest, taker: &Taker) -> Reply {
        let Some(task) = self.turn_to(number) else { return words::task_is_over() };
        let id = self.state.task_id(number);
        match (task.runner, &task.stage, taker) {
            (_, Stage::Running(run), _) if run.token == *token => return Reply::Task(id),
            // Jobs cannot pass a secret on, so a later job of the run asks again. The run goes on as it was.
            (_, Stage::Running(run), Taker::Workflow { .. }) if run.taker == *taker => {
                let stage = Stage::Running(Run { token: token.clone(), ..run.clone() });
                self.lane().task = Some(Task { stage, ..task });
                return Reply::Task(id);
            }
            (Runner::Manual, _, Taker::Person { .. }) => {}
            (Runner::Worker, Stage::Queued, Taker::Worker { .. })
            | (Runner::GithubActions, Stage::Dispatched, Taker::Workflow { .. }) => {
                if !self.is_running() {
                    return self.withdraw_task();
                }
            }
            (_, Stage::Running(_), _) => return Reply::refused("taken", "The task has been taken already."),
            _ => return Reply::refused("wrong-runner", "The task is meant for another runner."),
        }
        let timeout = Duration::from_secs(u64::from(self.config.agents.timeout_minutes) * 60);
        let deadline = (task.runner != Runner::Manual).then(|| self.now + timeout);
        self.set_stage(Stage::Running(Run { deadline, ..Run::new(token.clone(), taker.clone(), self.now) }));
        self.lane().notes.iter_mut().for_each(|note| note.is_given = true);
        log!(self, "task.started", task = id, node = task.node, taker = taker);
        Reply::Task(id)
    }

    pub(crate) fn heartbeat(&mut self, number: u32) -> Reply {
        let now = self.now;
        self.remember(Memory::Brief);
        match self.turn_to(number).and(self.lane().task.as_mut()) {
            Some(Task { stage: Stage::Running(run), .. }) => run.heard = now,
            _ => return words::task_is_over(),
        }
        Reply::done("running")
    }

    pub(crate) fn finish(&mut self, number: u32, report: &RunReport) -> Reply {
        // A workflow that GitHub would not start has failed without ever running.
        let can_end = |task: &Task| task.run().is_some() || task.stage == Stage::Dispatched && report.error.is_some();
        let Some(task) = self.turn_to(number).filter(can_end) else { return words::task_is_over() };
        if let Some(summary) = report.summary.as_ref().filter(|text| !text.trim().is_empty()) {
            self.post(&format!("The agent reports:\n\n{}", quote(summary)));
        }
        let cost = report.cost_usd.filter(|usd| usd.is_finite() && *usd >= 0.0);
        match &report.error {
            _ if task.has_reported => self.end_task("done", cost),
            Some(error) => self.fail_task("failed", cost, error),
            None if task.visit.is_some() => self.fail_task("failed", cost, "the run ended without claiming its step"),
            None => self.end_task("done", cost),
        }
        Reply::done("finished")
    }

    pub(crate) fn end_overdue_tasks(&mut self) {
        for lane in self.state.lanes().collect::<Vec<_>>() {
            self.at = lane;
            let now = self.now;
            let Some(task) = self.lane().task.clone().filter(|task| task.expiry().is_some_and(|at| at <= now)) else {
                continue;
            };
            let why = match task.run() {
                None => "no job took the task in 20 minutes; see the workflow's runs",
                Some(run) if run.deadline == task.expiry() => {
                    "the run took longer than `routing.agents.timeoutMinutes`"
                }
                Some(_) => "the worker went silent",
            };
            self.stop_workflow();
            if task.has_reported { self.end_task("timed-out", None) } else { self.fail_task("timed-out", None, why) }
        }
        self.at = LaneId::Outer;
    }

    pub(crate) fn cancel_task(&mut self) {
        self.stop_workflow();
        self.take_notes_back();
        self.end_task("cancelled", None);
    }

    fn fail_task(&mut self, ending: &str, cost: Option<f64>, why: &str) {
        self.take_notes_back();
        self.end_task(ending, cost);
        let why = cut(why, 300);
        log!(self, "task.failed", error = why);
        let lane = self.lane();
        lane.notes.retain(|note| note.heading != LAST_FAILURE);
        lane.add_note(Note::new(LAST_FAILURE.into(), why.clone()));
        lane.failures += 1;
        if self.lane().failures == Lane::MOST_FAILURES {
            self.remember(Memory::Lasting);
            let text = words::runs_keep_failing(self.config, &inline(&why));
            let thread = self.state.thread(self.at);
            self.notify("conflict-escalated", &format!("{} needs a person. Its runs keep failing.", thread.url()));
            self.post_on(thread, &text, true);
        }
    }

    fn take_notes_back(&mut self) {
        self.lane().notes.iter_mut().for_each(|note| note.is_given = false);
    }

    fn stop_workflow(&mut self) {
        if let Some(Taker::Workflow { run_id }) = self.lane().task.as_ref().and_then(|it| Some(it.run()?.taker.clone()))
        {
            self.effects.push(Effect::CancelRun { repo: self.state.thread(self.at).repo, run_id });
        }
    }

    /// Every ending comes through here, and so frees the slot.
    pub(super) fn end_task(&mut self, ending: &str, cost_usd: Option<f64>) {
        let Some(task) = self.lane().task.take() else { return };
        let id = self.state.task_id(task.number);
        log!(self, "task.ended", task = id, ending = ending, cost_usd = cost_usd);
        self.remember(Memory::Month);
        let is_manual = task.runner == Runner::Manual;
        let heard: Vec<_> = self.lane().notes.extract_if(.., |note| note.is_given || is_manual).collect();
        for (on, comment, kind) in heard.into_iter().filter_map(|note| note.comment) {
            self.react(on, (comment, kind), Reaction::Done);
        }
        if ending == "done" {
            (self.lane().failures, self.lane().notes_left_out) = (0, 0);
        }
        if !is_manual {
            match task.stage {
                Stage::Queued => self.state.budget.runs = self.state.budget.runs.saturating_sub(1),
                Stage::Dispatched => {}
                Stage::Running(_) => self.state.budget.charge(cost_usd),
            }
            self.effects.push(Effect::ReleaseTask { task: id.clone() });
        }
        let ended = &mut self.state.ended_tasks;
        ended.push(TaskStatus { state: ending.into(), since: self.now, cost_usd, ..task.status(id) });
        ended.drain(..ended.len().saturating_sub(ENDED_TASKS_KEPT));
    }
}
