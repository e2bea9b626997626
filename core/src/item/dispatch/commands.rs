//! Control commands, whether they come in a comment or from the command line.

use super::session::Origin;
use crate::control::{Command, ControlRecord};
use crate::decision::{Memory, Outcome};
use crate::facts::Needs;
use crate::item::said::Said;
use crate::item::state::{LaneId, Session};
use crate::item::turn::{Reaction, Turn};
use crate::item::words;
use crate::request::{Reply, SessionAction};

const MOST_COLLABORATORS: usize = 100;

/// Why a command was not carried out: a word for the log, and what to do about it.
pub(super) struct Rejection {
    pub reason: &'static str,
    pub advice: String,
}

impl Rejection {
    pub fn of<T>(reason: &'static str, advice: impl Into<String>) -> Result<T, Self> {
        Err(Self { reason, advice: advice.into() })
    }
}

/// The word for what a command did.
pub(super) type Obeyed = Result<&'static str, Rejection>;

impl Turn<'_> {
    pub(super) fn on_command(&mut self, command: Command, said: &Said, origin: Origin) -> Needs<()> {
        let record = ControlRecord {
            command: command.to_string(),
            source: "comment".into(),
            actor: said.author.to_string(),
            requested_at: said.at.whole_second(),
            note: said.comment.url.clone(),
            loop_name: said.parsed.loop_name.clone(),
        };
        let order = (said.at.whole_second(), said.comment.id);
        let is_recorded = command.is_arming() || command.is_disarming();
        // A removal always applies, so that no order of arrival leaves somebody on the roster who was taken off.
        let is_revoked = command == Command::AddCollaborator && order < self.state.revoked;
        if is_recorded && order < self.state.commanded || is_revoked {
            log!(self, "control.superseded", command = command, actor = said.author);
            self.outcome = Outcome::Refused("superseded".into());
            return Ok(());
        }
        match self.obey(command, record, origin)? {
            Ok(_) => {
                self.reaction = Some(Reaction::Done);
                if is_recorded {
                    self.state.commanded = order;
                } else if command == Command::RemoveCollaborator {
                    self.state.revoked = self.state.revoked.max(order);
                }
            }
            // The budget's notice has said what to do, and a reply could keep a bot's conversation going.
            Err(Rejection { reason: reason @ "budget-spent", .. }) => self.reject(command, reason, None),
            Err(rejection) => self.reject(command, rejection.reason, Some(&rejection.advice)),
        }
        Ok(())
    }

    /// A command from the command line, which is echoed to the thread.
    pub(super) fn on_control(&mut self, action: SessionAction, word: Option<&str>, operator: &str) -> Needs<Reply> {
        let (command, loop_name) = match action {
            SessionAction::Start => match self.config.vocabulary.word(word.unwrap_or("start")) {
                Some((command, loop_name)) if command.is_spawn() => (command, loop_name),
                _ => return Ok(Reply::refused("unknown-command", "No command of that name starts a loop.")),
            },
            SessionAction::Stop => (Command::Stop, ""),
            SessionAction::Pause => (Command::Pause, ""),
            SessionAction::Resume => (Command::Resume, ""),
            SessionAction::Cleanup => (Command::Cleanup, ""),
        };
        let record = ControlRecord {
            command: command.to_string(),
            source: "cli".into(),
            actor: operator.into(),
            requested_at: self.now.whole_second(),
            note: String::new(),
            loop_name: loop_name.into(),
        };
        let first_effect = self.effects.len();
        let word = word.filter(|_| command.is_spawn()).unwrap_or(command.as_str());
        self.post_on(self.state.item(), &words::command_echo(operator, word), false);
        Ok(match self.obey(command, record, Origin::Operator)? {
            Ok(effect) => {
                self.state.commanded = self.state.commanded.max((self.now.whole_second(), 0));
                self.remember(Memory::Lasting);
                Reply::done(effect)
            }
            Err(rejection) => {
                self.effects.truncate(first_effect);
                self.reject(command, rejection.reason, None);
                Reply::refused(rejection.reason, rejection.advice)
            }
        })
    }

    pub(super) fn reject(&mut self, command: Command, reason: &str, advice: Option<&str>) {
        let actor = self.said.as_ref().map(|said| said.author.clone());
        log!(self, "control.rejected", command = command, reason = reason, actor = actor);
        (self.outcome, self.reaction) = (Outcome::Refused(reason.into()), Some(Reaction::Refused));
        if let Some(advice) = advice {
            self.reply(advice);
        }
    }

    fn obey(&mut self, command: Command, mut record: ControlRecord, origin: Origin) -> Needs<Obeyed> {
        self.at = LaneId::Outer;
        let first_entry = self.log.len();
        let obeyed = match (command, self.state.session) {
            _ if command.is_spawn() => self.on_spawn_command(&record, origin)?,
            (Command::Resume, Some(Session::Paused)) => {
                self.state.budget.grant_another();
                self.resume()?
            }
            (Command::Resume, Some(Session::Active)) if self.is_stuck() => self.resume()?,
            (Command::Resume, _) => Rejection::of("nothing-to-resume", words::nothing_to_resume(self.config)),
            (Command::Pause, Some(Session::Active)) => {
                self.state.session = Some(Session::Paused);
                Ok("paused")
            }
            (Command::Stop, Some(Session::Active | Session::Paused)) => {
                self.end_session();
                Ok("stopped")
            }
            (Command::Cleanup, _) => Ok(if self.clean_up("command")? { "cleaned" } else { "nothing-to-clean" }),
            (Command::AddCollaborator | Command::RemoveCollaborator, _) => self.edit_roster(command),
            (Command::AddChannel | Command::RemoveChannel, _) => Rejection::of("no-channels", words::NO_CHANNELS),
            _ => Ok("noop"),
        };
        if let Ok(effect) = obeyed {
            self.at = LaneId::Outer;
            let ControlRecord { source, actor, loop_name, .. } = &record;
            log!(self, "control.command", command = command, source = source, actor = actor, effect = effect);
            // The command goes in the log before what it caused.
            self.log[first_entry..].rotate_right(1);
            if !loop_name.is_empty() {
                self.log[first_entry].fields.insert("loop".into(), loop_name.as_str().into());
            }
            if !command.is_spawn() && self.state.has_live_session() && !self.walk().is_started() {
                // Until there is a walk, only the record knows which loop was asked for.
                record.loop_name = self.config.select_loop(self.state.control.as_ref()).into();
            }
            if command.is_arming() || command.is_disarming() {
                self.state.control = Some(record);
            }
        }
        Ok(obeyed)
    }

    fn edit_roster(&mut self, command: Command) -> Obeyed {
        let named = self.said.as_ref().map(|said| said.parsed.collaborators.clone()).unwrap_or_default();
        if named.is_empty() {
            return Rejection::of("missing-collaborator", words::name_someone(self.config, command));
        }
        let mut roster = self.state.collaborators.clone();
        let (changed, unchanged) = if command == Command::AddCollaborator {
            roster.extend(named.iter().cloned());
            ("granted", "already-granted")
        } else {
            roster.retain(|login| !named.contains(login));
            ("revoked", "not-a-collaborator")
        };
        if roster.len() > MOST_COLLABORATORS {
            return Rejection::of("roster-full", format!("An item can have {MOST_COLLABORATORS} collaborators."));
        }
        log!(self, "control.roster", command = command, logins = named);
        let is_changed = std::mem::replace(&mut self.state.collaborators, roster) != self.state.collaborators;
        Ok(if is_changed { changed } else { unchanged })
    }
}
