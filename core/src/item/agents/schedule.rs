//! Keeps each lane's task in line with what the lane needs, within the item's budget.

use crate::decision::Memory;
use crate::effect::Effect;
use crate::facts::Needs;
use crate::graph::Actor;
use crate::item::state::{Limit, Progress, Session, Stage, Task};
use crate::item::turn::Turn;
use crate::item::words;
use crate::request::Runner;

/// What a task is for.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// The step of this visit.
    Step(u32),
    /// Only comments and checks.
    Notes,
}

impl Turn<'_> {
    pub(crate) fn schedule(&mut self) -> Needs<()> {
        let (runner, wanted) = (self.config.agents.runner, self.wanted_work());
        let is_open = self.state.has_live_session() && self.state.is_lane_open(self.at);
        let is_at_work = self.lane().is_agent_at_work();
        if let Some(task) = &self.lane().task {
            let is_wanted = task.runner == runner && wanted == Some(task.visit.map_or(Work::Notes, Work::Step));
            // A run that has claimed the last step still has its cost and summary to report.
            if is_wanted || is_at_work && (is_open || task.has_reported) {
                return Ok(());
            }
            if task.has_reported { self.end_task("done", None) } else { self.cancel_task() }
        }
        let Some(work) = wanted else { return Ok(()) };
        if runner != Runner::Manual
            && let Some(limit) = self.state.budget.limit_reached(&self.config.agents)
        {
            self.pause_for(limit);
            return Ok(());
        }

        self.state.tasks_made += 1;
        let mut task = Task::new(self.state.tasks_made, runner, self.walk().node.clone(), Stage::Queued, self.now);
        if let Work::Step(visit) = work {
            task.visit = Some(visit);
        }
        let id = self.state.task_id(task.number);
        log!(self, "task.queued", task = id, node = task.node, runner = runner);
        self.lane().task = Some(task);
        if runner != Runner::Manual {
            self.state.budget.runs += 1;
            let past_daily_limit = std::mem::take(&mut self.state.budget.may_pass_daily_limit);
            self.effects.push(Effect::QueueTask { task: id, runner, past_daily_limit });
        }
        Ok(())
    }

    fn wanted_work(&self) -> Option<Work> {
        let lane = self.state.lane(self.at);
        let (walk, step) = (&lane.walk, &lane.walk.step);
        let has_graph = self.config.graph_enabled && self.place().is_some();
        let is_agents_step = has_graph && walk.is_under_way() && step.actor == Actor::Agent;
        if !self.state.has_live_session() || !self.state.is_lane_open(self.at) {
            return None;
        }
        if self.config.agents.runner == Runner::Manual {
            return is_agents_step.then_some(Work::Step(step.visit));
        }
        if !self.is_running() || lane.has_given_up() || lane.has_asked {
            return None;
        }
        if is_agents_step && step.escalated.is_none() && (step.claim.is_none() || step.progress == Progress::Blocked) {
            return Some(Work::Step(step.visit));
        }
        let may_answer = !has_graph || walk.has_reached_an_agent;
        (may_answer && lane.notes.iter().any(|note| note.wakes)).then_some(Work::Notes)
    }

    pub(super) fn pause_for(&mut self, limit: Limit) {
        if self.state.session == Some(Session::Active) {
            (self.state.session, self.state.budget.spent) = (Some(Session::Paused), Some(limit));
            log!(self, "budget.spent", limit = limit);
            let (item, spent) = (self.state.item(), words::budget_spent(self.config, limit));
            self.remember(Memory::Lasting);
            self.notify("conflict-escalated", &format!("{} needs a person. {spent}", item.url()));
            self.post_on(item, &format!("{spent} {}", words::how_to_grant(self.config)), true);
        }
    }
}
