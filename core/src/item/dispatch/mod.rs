//! The decision order: who an event is for, whether its author may be heard, and what follows from it.

mod commands;
mod commits;
mod lifecycle;
mod pulls;
mod relay;
mod requests;
mod session;
mod thread;

use std::time::Duration;

use super::state::{LaneId, Session, State};
use super::turn::Turn;
use super::{check_report, show, status_comment};
use crate::bundle::Bundle;
use crate::decision::{Decision, Memory};
use crate::effect::Effect;
use crate::event::{Event, Kind, Source};
use crate::facts::{Facts, Needs};
use crate::request::Reply;
use crate::time::Time;

/// How often an item that the config holds still looks whether it may move again.
const HELD_RETRY: Duration = Duration::from_secs(600);

pub struct Input<'a> {
    pub bundle: &'a Bundle,
    pub state: Option<&'a State>,
    pub event: &'a Event,
    pub now: Time,
    pub facts: &'a Facts,
}

/// Decides one event. If a fact is missing, the caller fetches it and asks again.
pub fn decide(input: &Input) -> Needs<Decision> {
    let event = input.event;
    let blank = State::new(event.repo.clone(), event.number);
    let before = input.state.unwrap_or(&blank);
    let mut turn = Turn::new(input.bundle, input.facts, input.now, before.clone(), &event.id);
    if matches!(event.source, Source::Webhook { .. } | Source::Poll) {
        turn.state.rename(&event.repo);
    }

    let mut reply = None;
    match &event.kind {
        Kind::Tick => {
            turn.remember(Memory::Brief);
            turn.end_overdue_tasks();
            turn.for_each_lane(Turn::fire_timers)?;
        }
        Kind::Request(request) => reply = Some(turn.on_request(request)?),
        _ if !turn.config.routing_enabled => turn.ignore_event("routing-disabled"),
        _ if !turn.is_served() => turn.ignore_event("undeclared-repository"),
        _ if matches!(&event.source, Source::Webhook { name, .. } if !turn.config.webhooks.accepts(name)) => {
            turn.ignore_event("disabled-event");
        }
        Kind::Thread(activity) => turn.on_own_thread(event, activity)?,
        Kind::Relayed { from, number, activity } => turn.on_pull_request(event, from, *number, activity)?,
        Kind::Commit(commit) => turn.fan_out(event, commit),
        Kind::RelayedCommit { from, commit } => turn.on_commit(event, from, commit)?,
        Kind::Adopted { owner } => turn.on_adopted(owner),
        Kind::Follow { pull_request, tip } => turn.on_follow(*pull_request, tip.as_ref()),
    }
    turn.conclude(before, reply)
}

impl Turn<'_> {
    /// Brings everything that follows from the state into line with it.
    fn conclude(mut self, before: &State, reply: Option<Reply>) -> Needs<Decision> {
        // What changed nothing starts nothing, so that no stranger's comment can.
        if self.state != *before || self.state.wake_at.is_some_and(|at| at <= self.now) {
            self.start_inner_loops()?;
            self.for_each_lane(Turn::schedule)?;
            self.state.wake_at = self.next_wake();
            show::update_standing(self.bundle, &mut self.state, self.now);
        }
        let is_changed = self.state != *before;
        if is_changed {
            self.sync_checks(before);
            self.sync_followed(before);
            self.warn_of_undeclared_loop();
        }
        if let Some((said, reaction)) = self.said.take().zip(self.reaction) {
            self.react(said.on, (said.comment.id, said.comment.kind), reaction);
        }
        if is_changed && status_comment(self.bundle, &self.state) != status_comment(self.bundle, before) {
            self.effects.push(Effect::SyncStatus);
        }
        let memory = self.memory();
        let Self { state, effects, log, outcome, .. } = self;
        Ok(Decision { state: is_changed.then_some(state), effects, log, outcome, memory, reply })
    }

    fn warn_of_undeclared_loop(&mut self) {
        self.at = LaneId::Outer;
        let walk = self.walk();
        let instead = self.config.resolve_loop(&walk.loop_name);
        if walk.is_under_way() && instead != walk.loop_name {
            log!(self, "graph.loop_undeclared", name = walk.loop_name, instead = instead);
        }
    }

    fn next_wake(&self) -> Option<Time> {
        let is_active = self.state.session == Some(Session::Active);
        let timers = self.state.lanes().flat_map(|id| {
            let lane = self.state.lane(id);
            let may_move =
                self.is_running() && self.config.graph_enabled && self.state.place(self.bundle, id).is_some();
            let step = lane.walk.step.next_timer().filter(|_| is_active && self.state.is_lane_open(id));
            let step = step.map(|at| if may_move { at } else { at.max(self.now + HELD_RETRY) });
            [step, lane.task.as_ref().and_then(|task| task.expiry())]
        });
        timers.flatten().min()
    }

    /// A check goes after our own commit, which moves the head, and before a merge, which may require it.
    fn sync_checks(&mut self, before: &State) {
        let commits = self.effects.iter().any(|effect| matches!(effect, Effect::Commit { .. }));
        let syncs = self.state.pulls.iter().filter_map(|pull| {
            let report = check_report(self.bundle, &self.state, &pull.item)?;
            let is_news = commits || check_report(self.bundle, before, &pull.item) != Some(report);
            is_news.then(|| Effect::SyncCheck { pull_request: pull.item.clone() })
        });
        let first_merge = self.effects.iter().position(|effect| matches!(effect, Effect::Merge { .. }));
        let at = first_merge.unwrap_or(self.effects.len());
        self.effects.splice(at..at, syncs);
    }
}
