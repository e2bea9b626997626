//! What authorized people have seen of the words of a reporter who is not one of them.

use super::State;
use crate::config::Config;
use crate::ids::{Digest, Login};
use crate::time::Time;

stored! {
    /// The item as agents are given it. `at` is when an authorized person last started it.
    pub(crate) struct Seen(at: Time) {
        title: String,
        description: String,
        /// Of the edits that people have been told are left out.
        told: Option<Digest>,
    }
}

impl State {
    /// Whether this person's words reach the agent unseen.
    pub(crate) fn hears(&self, config: &Config, person: Option<&Login>) -> bool {
        person.is_some_and(|person| config.is_authorized(person) || self.collaborators.contains(person))
    }

    /// Whether words that were last changed then were there when an authorized person started the item.
    pub(crate) fn was_seen(&self, written: Time) -> bool {
        written <= self.seen.as_ref().map_or(self.closure_changed, |seen| seen.at)
    }
}
