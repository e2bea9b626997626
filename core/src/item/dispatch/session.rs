//! Beginning, resuming and ending a session.

use std::time::Duration;

use super::commands::{Obeyed, Rejection};
use crate::comment::cut;
use crate::control::{Command, ControlRecord};
use crate::decision::Memory;
use crate::event::Subject;
use crate::facts::Needs;
use crate::ids::ItemRef;
use crate::item::said::Said;
use crate::item::state::{Lane, LaneId, Note, Session, Walk};
use crate::item::turn::Turn;
use crate::item::words;
use crate::time::Time;

const LONGEST_TITLE: usize = 200;
/// An event that took longer to arrive may have been overtaken by the item's closing.
const PROMPT_ARRIVAL: Duration = Duration::from_secs(10);

/// Where the wish to start came from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// The item as it was at that time.
    Own(&'a Subject, Time),
    PullRequest(&'a ItemRef, &'a Subject),
    Operator,
}

impl Turn<'_> {
    pub(super) fn on_spawn_command(&mut self, record: &ControlRecord, origin: Origin) -> Needs<Obeyed> {
        let wanted = self.config.select_loop(Some(record));
        let running = Some(&self.state.lane.walk).filter(|walk| walk.is_under_way()).map(|walk| walk.loop_name.clone());
        // Then the command is the one that we asked for, and no wish for another loop.
        let takes_an_edit_in = self.state.seen.as_ref().is_some_and(|seen| seen.told.is_some());
        let obeyed = match self.state.session {
            Some(Session::Paused) if self.state.budget.spent.is_some() => {
                Rejection::of("budget-spent", words::how_to_grant(self.config))
            }
            Some(Session::Paused) => self.resume()?,
            Some(Session::Active) => Ok("noop"),
            _ => self.spawn(Some(record), origin)?,
        };
        if let Ok(effect) = obeyed {
            if effect != "spawned" {
                self.start_again(record, origin)?;
            }
            if let Some(running) = running.filter(|name| name != wanted && !takes_an_edit_in) {
                self.reply(&words::keeps_its_loop(self.config, &running));
            }
            if let Some(said) = self.said.clone().filter(|said| said.parsed.has_text && !said.is_arming) {
                self.forward(&said, true);
            }
        }
        Ok(obeyed)
    }

    /// In a live session, a command takes on the pull request that it is on, and starts a walk that was held back.
    fn start_again(&mut self, record: &ControlRecord, origin: Origin) -> Needs<()> {
        if let Origin::PullRequest(pull, _) = origin
            && let Err(rejection) = self.adopt(pull, "command")?
        {
            self.reply(&rejection.advice);
        }
        self.state.control = Some(record.clone());
        self.vouch(origin)?;
        self.start_walk()
    }

    fn vouch(&mut self, origin: Origin) -> Needs<()> {
        match origin {
            Origin::Own(subject, _) if self.state.hears(self.config, subject.author.as_ref()) => Ok(()),
            Origin::Own(_, at) => self.vouch_for_wording(at),
            _ => self.vouch_for_wording(self.said.as_ref().map_or(self.now, |said| said.at)),
        }
    }

    /// Whether an item with these labels starts with no command.
    pub(super) fn spawns_unasked(&self, labels: &[String]) -> bool {
        !self.config.requires_start() && self.config.may_spawn(labels)
    }

    /// An event that is no control command has found no session.
    pub(super) fn spawn_unasked(&mut self, is_authorized: bool, origin: Origin) -> Needs<()> {
        let (Origin::Own(subject, _) | Origin::PullRequest(_, subject)) = origin else { return Ok(()) };
        let record = self.state.control.clone();
        let is_disarmed = record.as_ref().and_then(|it| Command::named(&it.command)).is_some_and(Command::is_disarming);
        let reason = if !self.config.may_spawn(&subject.labels) {
            "spawn-policy"
        } else if !is_authorized {
            "collaborator-no-spawn"
        } else if self.config.requires_start() || is_disarmed || self.state.lane.walk.end.is_some() {
            "awaiting-start"
        } else {
            match self.spawn(record.as_ref(), origin)? {
                Ok(_) => return Ok(()),
                Err(rejection) => rejection.reason,
            }
        };
        let is_answer =
            |said: &Said| said.parsed.command.is_some() || self.state.closure.is_none() && self.would_answer_gate(said);
        if !is_authorized || !self.said.as_ref().is_some_and(is_answer) {
            self.drop_event(reason);
        } else if self.state.lane.walk.end.is_some() {
            self.refuse_answer("no-gate", words::NO_GATE);
        } else {
            self.refuse_answer(reason, &words::not_running(self.config, false));
        }
        Ok(())
    }

    fn spawn(&mut self, record: Option<&ControlRecord>, origin: Origin) -> Needs<Obeyed> {
        let own = self.state.item();
        let (subject, seen_at) = match origin {
            Origin::Own(subject, at) => (subject, at),
            _ => match self.live_item(&own)? {
                Some(live) => (&live.subject, self.now.whole_second()),
                None => return Ok(Rejection::of("work-item-not-found", format!("{} does not exist.", own.short()))),
            },
        };
        let is_allowed = self.config.may_spawn(&subject.labels)
            || matches!(origin, Origin::PullRequest(_, pull) if self.config.may_spawn(&pull.labels));
        if !is_allowed {
            return Ok(Rejection::of("spawn-policy", words::spawn_policy(self.config)));
        }
        let may_be_outdated = self.state.closure.is_some() || seen_at + PROMPT_ARRIVAL < self.now;
        if subject.closed || may_be_outdated && self.is_open_now()? == Some(false) {
            return Ok(Rejection::of("closed", format!("{} is closed. Reopen it first.", own.short())));
        }

        self.at = LaneId::Outer;
        self.archive_finished_walk();
        self.state.closure = None;
        self.state.closure_changed = self.state.closure_changed.max(seen_at);
        self.state.session = Some(Session::Active);
        self.state.control = record.cloned();
        self.remember(Memory::Lasting);
        self.refresh(subject);
        log!(self, "session.spawned");
        self.vouch(origin)?;
        if let Origin::PullRequest(pull, _) = origin {
            self.adopt(pull, "command")?.ok();
        } else if subject.is_pull_request {
            self.adopt(&own, "self")?.ok();
        }
        if self.walk().is_started() {
            return Ok(self.resume()?.and(Ok("spawned")));
        }

        self.said.iter_mut().for_each(|said| said.is_arming = true);
        self.start_walk()?;
        if !self.walk().is_started() {
            // With no graph there is no step, so the start itself is the reason for a run.
            self.lane().add_note(Note { wakes: true, ..Note::new("The item was started".into(), String::new()) });
        }
        if let Some(said) = self.said.clone() {
            self.forward(&said, false);
        }
        Ok(Ok("spawned"))
    }

    /// The log keeps a finished walk; its open pull requests carry over, without their approvals.
    fn archive_finished_walk(&mut self) {
        let Some((_, ended)) = self.walk().end else { return };
        let walk = std::mem::take(self.walk_mut());
        log!(self, "graph.archived", name = walk.loop_name, node = walk.node);
        let walk = Walk { previous_end: ended, ..Walk::new() };
        self.state.lane = Lane { walk, task: self.state.lane.task.take(), ..Lane::new() };
        self.state.repos.clear();
        self.forget_pulls();
    }

    pub(super) fn refresh(&mut self, subject: &Subject) {
        self.state.title = cut(&subject.title, LONGEST_TITLE);
        self.state.labels.notice(&subject.labels);
    }

    /// Deadlines start again, since nobody could act meanwhile, and what was left waiting is looked at.
    pub(super) fn resume(&mut self) -> Needs<Obeyed> {
        self.state.session = Some(Session::Active);
        self.for_each_lane(|turn| {
            turn.give_another_go();
            let now = turn.now;
            if let Some((_, node)) = turn.place() {
                turn.step().start_clocks(node, now);
                turn.step().look_at = Some(now);
            }
            Ok(())
        })?;
        self.at = LaneId::Outer;
        Ok(Ok("resumed"))
    }

    /// Whether some lane has given up and waits for a person.
    pub(super) fn is_stuck(&self) -> bool {
        let mut lanes = self.state.lanes().map(|id| self.state.lane(id));
        lanes.any(|lane| lane.has_given_up() || lane.walk.step.escalated.is_some())
    }

    /// Ends the session and the walk. False if there was neither.
    pub(super) fn clean_up(&mut self, reason: &str) -> Needs<bool> {
        let had_session = self.state.has_live_session();
        self.end_session();
        Ok(self.clean_up_walk(reason)? || had_session)
    }

    /// Ends every run. The walk stays where it is.
    pub(super) fn end_session(&mut self) {
        for lane in self.state.lanes().collect::<Vec<_>>() {
            self.at = lane;
            self.cancel_task();
            self.lane().notes.clear();
        }
        self.at = LaneId::Outer;
        self.state.budget.spent = None;
        if self.state.has_live_session() {
            self.state.session = Some(Session::Closed);
            log!(self, "session.closed");
        }
    }
}
