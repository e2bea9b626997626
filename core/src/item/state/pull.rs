//! An item's pull requests, and the state of the work that a gate shows.

use std::collections::BTreeMap;

use super::{Lane, LaneId};
use crate::event::{Closure, Head};
use crate::ids::{ItemRef, Sha};

stored! {
    pub(crate) struct Pull(item: ItemRef, repo_id: u64, head: Head) {
        closure: Option<Closure>,
        /// The head that the last gate of this walk approved.
        approved: Option<Sha>,
        /// The branch that it was approved to go into.
        approved_base: Option<String>,
        /// Its inner loop, if it has one.
        lane: Lane,
    }
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.closure.is_none()
    }

    pub fn is_approved(&self) -> bool {
        self.approved.as_ref() == Some(&self.head.sha) && !self.is_retargeted()
    }

    pub fn is_retargeted(&self) -> bool {
        self.approved_base.is_some() && self.approved_base != self.head.base
    }

    pub fn has_loop(&self) -> bool {
        self.lane.walk.is_started()
    }

    /// The lane that works on it, given its place among the item's pull requests.
    pub fn lane_id(&self, index: usize) -> LaneId {
        if self.has_loop() { LaneId::Inner(index) } else { LaneId::Outer }
    }
}

stored! {
    /// Everything that an approval is for.
    pub(crate) struct Revision() {
        branch: Option<Sha>,
        pulls: BTreeMap<ItemRef, Sha>,
        /// Against another base, the same head is another change.
        bases: BTreeMap<ItemRef, String>,
    }
}

impl Revision {
    pub fn commits_mut(&mut self) -> impl Iterator<Item = &mut Sha> {
        self.branch.iter_mut().chain(self.pulls.values_mut())
    }
}
