//! Closing and reopening the work item itself.

use crate::decision::Memory;
use crate::event::{Activity, Closure, Event};
use crate::facts::Needs;
use crate::item::state::End;
use crate::item::turn::Turn;
use crate::time::Time;

impl Turn<'_> {
    /// Whoever closes the item ends its session. Only an authorized person's closing also cleans up.
    pub(super) fn close(&mut self, event: &Event, activity: &Activity, closure: Closure) -> Needs<()> {
        let state = &self.state;
        if !self.is_known() {
            self.ignore_event("no-work-item");
            return Ok(());
        }
        if event.at < state.closure_changed && (state.closure.is_some() || self.is_open_now()? == Some(true)) {
            self.drop_event("superseded");
            return Ok(());
        }
        let outcome = match closure {
            _ if state.lane.walk.end.is_some_and(|(end, _)| end != End::CleanedUp) => "completed",
            Closure::Abandoned => "cancelled",
            _ if state.lane.walk.is_started() => "closed-externally",
            _ => "unknown",
        };
        log!(self, "work_item.ended", outcome = outcome, reason = closure, actor = activity.actor);
        if self.state.has_live_session() && self.is_by_authorized(activity) {
            self.clean_up("closed")?;
        } else if self.state.has_live_session() {
            log!(self, "cleanup.deferred");
        }
        self.end_session();
        self.remember(Memory::Lasting);
        let state = &mut self.state;
        (state.closure, state.control) = (Some(closure), None);
        state.closure_changed = state.closure_changed.max(event.at);
        let order = (event.at.whole_second(), 0);
        (state.commanded, state.revoked) = (state.commanded.max(order), state.revoked.max(order));
        state.collaborators.clear();
        Ok(())
    }

    /// A reopened item needs a new start.
    pub(super) fn reopen(&mut self, at: Time) {
        if self.is_known() && at >= self.state.closure_changed {
            self.state.closure_changed = at;
            if self.state.closure.take().is_some() {
                log!(self, "work_item.reopened");
            }
        }
    }

    /// None if GitHub does not show the item.
    pub(super) fn is_open_now(&self) -> Needs<Option<bool>> {
        Ok(self.live_item(&self.state.item())?.map(|live| live.closure.is_none()))
    }

    /// An item that nobody has commanded leaves no record, whatever becomes of it.
    fn is_known(&self) -> bool {
        let state = &self.state;
        state.session.is_some() || state.control.is_some() || state.closure.is_some() || !state.collaborators.is_empty()
    }
}
