//! What a walk does when time passes: looking again, reminding, and timing out.

use crate::decision::Memory;
use crate::facts::Needs;
use crate::graph::{Actor, TIMEOUT};
use crate::item::state::Passed;
use crate::item::turn::Turn;
use crate::item::words;

impl Turn<'_> {
    pub(crate) fn fire_timers(&mut self) -> Needs<()> {
        let now = self.now;
        if !self.is_running() || self.step().next_timer().is_none_or(|at| at > now) {
            return Ok(());
        }
        let Some((graph, node)) = self.footing()? else {
            if self.config.graph_enabled && self.place().is_some() {
                // The spec folder is missing. A comment tries again.
                let step = self.step();
                (step.look_at, step.remind_at, step.timeout_at) = (None, None, None);
            }
            return Ok(());
        };
        let visit = self.step().visit;
        if self.step().look_at.take_if(|at| *at <= now).is_some() {
            self.advance()?;
        }
        if self.step().visit != visit || !self.walk().is_under_way() {
            return Ok(());
        }
        if self.step().timeout_at.take_if(|at| *at <= now).is_some() {
            log!(self, "graph.timed_out", node = node.id);
            self.step().remind_at = None;
            let next = graph.target(&node.id, TIMEOUT);
            // A gate that stays open has no reason to end a run that is answering comments.
            if next.is_some() || node.actor != Actor::Human {
                self.cancel_task();
                // What the run had yet to deal with is kept for the next, and must not start one.
                self.lane().notes.iter_mut().for_each(|note| note.wakes = false);
            }
            match next {
                Some(next) => {
                    self.post(&format!("`{}` ran out of time, so this moves on to `{}`.", node.id, next.id));
                    self.leave(graph, node, Passed::new(node.id.clone(), TIMEOUT.into()))?;
                }
                None => self.escalate("Its time ran out.", &words::timed_out(self.config, node)),
            }
        } else if self.step().remind_at.take_if(|at| *at <= now).is_some() {
            log!(self, "graph.reminded", node = node.id);
            self.remember(Memory::Month);
            self.post(&words::reminder(self.config, node));
        }
        Ok(())
    }
}
