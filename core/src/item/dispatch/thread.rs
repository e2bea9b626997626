//! What people do and say on an item's thread, or on one of its pull requests.

use crate::comment;
use crate::decision::Memory;
use crate::event::{Action, Activity, Event};
use crate::facts::Needs;
use crate::ids::{ItemRef, Repo};
use crate::item::said::Said;
use crate::item::state::{LaneId, Session};
use crate::item::turn::{Reaction, Turn};
use crate::item::words;

use super::session::Origin;

impl Turn<'_> {
    pub(super) fn on_own_thread(&mut self, event: &Event, activity: &Activity) -> Needs<()> {
        let subject = &activity.subject;
        if activity.comment().is_some_and(|comment| comment::is_own(&comment.body)) {
            self.ignore_event("self-authored");
            return Ok(());
        }
        let is_relayed = subject.is_pull_request && self.relay(event, activity)?;
        // A pull request that has been a work item itself must still learn that it has closed.
        let is_lifecycle = matches!(activity.action, Action::Closed(_) | Action::Reopened);
        if is_relayed && !(is_lifecycle && self.state.session.is_some()) {
            return Ok(());
        }
        if let Some(index) = self.find_pull(self.state.repo.id, self.state.number) {
            self.follow_pull(index, &activity.action)?;
        }
        match activity.action {
            Action::Closed(closure) => return self.close(event, activity, closure),
            Action::Reopened => self.reopen(event.at),
            _ => {}
        }
        if self.state.session.is_some() && self.is_by_authorized(activity) {
            // The webhook of a reopening can be lost.
            if !subject.closed && self.state.closure.is_some() && event.at > self.state.closure_changed {
                self.reopen(event.at);
            }
            self.refresh(subject);
        }
        self.hear(event, self.state.item(), activity, Origin::Own(subject, event.at))
    }

    pub(super) fn on_pull_request(
        &mut self,
        event: &Event,
        from: &Repo,
        number: u64,
        activity: &Activity,
    ) -> Needs<()> {
        let (pull, subject) = (from.name.item(number), &activity.subject);
        self.state.rename(from);
        let mut index = self.find_pull(from.id, number);
        let neighbour = (from.id == self.state.repo.id).then_some(self.state.number);
        if index.is_none() && self.state.has_live_session() && self.is_trusted(subject, neighbour) {
            index = self.adopt(&pull, "event")?.ok();
        }
        if let Some(index) = index {
            self.follow_pull(index, &activity.action)?;
            self.at = Some(self.state.pulls[index].lane_id(index))
                .filter(|id| self.state.is_lane_open(*id))
                .unwrap_or(LaneId::Outer);
        }
        match activity.action {
            Action::Closed(_) if index.is_none() => self.ignore_event("no-work-item"),
            _ => self.hear(event, pull.clone(), activity, Origin::PullRequest(&pull, subject))?,
        }
        Ok(())
    }

    pub(super) fn is_by_authorized(&self, activity: &Activity) -> bool {
        activity.actor.as_ref().is_some_and(|actor| self.config.is_authorized(actor))
    }

    /// The allow-list comes first: a stranger's text is never parsed.
    fn hear(&mut self, event: &Event, on: ItemRef, activity: &Activity, origin: Origin) -> Needs<()> {
        let is_authorized = self.is_by_authorized(activity);
        let heard = activity.actor.as_ref().filter(|actor| is_authorized || self.state.collaborators.contains(actor));
        match (activity.comment(), heard) {
            (Some(comment), Some(author)) => {
                self.said = Some(Said::new(self.config, on, author.clone(), event.at, comment.clone()));
            }
            (None, _) if self.state.has_live_session() || self.state.pull(&on).is_some() => return Ok(()),
            (None, Some(_)) => {}
            (_, None) => {
                self.ignore_event("unauthorized-actor");
                return Ok(());
            }
        }
        if let Some(said) = self.said.clone() {
            if let Some(command) = said.parsed.command {
                self.remember(Memory::Lasting);
                if !is_authorized {
                    self.reject(command, "unauthorized-actor", None);
                    return Ok(());
                }
                if !command.answers_gate() {
                    return self.on_command(command, &said, origin);
                }
            } else if said.parsed.ambiguous {
                log!(self, "control.ambiguous", words = said.parsed.words, actor = said.author);
                if is_authorized {
                    self.reply(words::AMBIGUOUS);
                }
            } else if is_authorized && let Some(keyword) = self.config.vocabulary.suggest(said.body()) {
                self.reply(&words::did_you_mean(keyword));
                self.remember(Memory::Lasting);
                self.drop_event("near-miss");
                return Ok(());
            }
        }
        if self.state.has_live_session() { self.deliver() } else { self.spawn_unasked(is_authorized, origin) }
    }

    /// A comment goes to the graph first, and then to the agent whatever the graph made of it.
    fn deliver(&mut self) -> Needs<()> {
        let answers_agent = self.lane().has_asked;
        let Some(said) = self.said.as_mut() else { return Ok(()) };
        said.answers_agent = answers_agent;
        let said = said.clone();
        let is_authorized = self.config.is_authorized(&said.author);
        if !self.is_running() {
            let is_paused = self.state.session == Some(Session::Paused);
            self.reaction = Some(Reaction::Seen);
            if is_authorized && self.would_answer_gate(&said) {
                self.reply(&words::not_running(self.config, is_paused));
            }
            self.drop_event(if is_paused { "session-paused" } else { "awaiting-start" });
            return Ok(());
        }
        if is_authorized {
            self.give_another_go();
        }
        self.start_walk()?;
        let (visit, was_at_gate) = (self.walk().step.visit, self.is_at_gate());
        self.advance()?;
        if !was_at_gate && is_authorized && (said.parsed.command.is_some() || said.is_approving_review()) {
            self.refuse_answer("no-gate", words::NO_GATE);
        }
        let is_settled = self.reaction == Some(Reaction::Done) || was_at_gate && self.walk().step.visit != visit;
        let is_news = answers_agent || !said.is_bare_approval();
        self.forward(&said, !is_settled && is_news && said.parsed.command.is_none());
        Ok(())
    }
}
