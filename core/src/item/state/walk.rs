//! One walk through a graph: where it stands, how it got there, and what people chose on the way.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Revision;
use crate::config::SessionPerPr;
use crate::effect::Posted;
use crate::graph::{Actor, Graph, Node, Phase, SKIPPED, Slot};
use crate::ids::{Digest, ItemRef, Login, Sha};
use crate::request::ClaimResult;
use crate::time::Time;

stored! {
    #[derive(Default)]
    pub(crate) struct Walk() {
        loop_name: String,
        /// Empty before the start.
        node: String,
        phase: Option<Phase>,
        step: Step,
        /// The way here with its cycles cut out: going back to a node makes every later result lapse.
        path: Vec<Passed>,
        entries: BTreeMap<String, u32>,
        forced: BTreeSet<String>,
        end: Option<(End, Time)>,
        /// No gate is left, so an approved head may be merged.
        is_cleared: bool,
        /// When the walk before this one ended. What was said until then belongs to that one.
        previous_end: Time,
        is_guest: bool,
        /// It judges somebody else's work, and pushes and approves nothing.
        is_review: bool,
        /// No agent runs until the opening gates are passed.
        has_reached_an_agent: bool,
        /// The work branch, fixed once it has been seen to exist.
        branch: Option<String>,
        /// For each node, how and by whom its skip was declared.
        skips: BTreeMap<String, String>,
        opt_ins: BTreeSet<String>,
        /// The skippable nodes that the checklist had.
        offered: Option<BTreeSet<String>>,
        asks_on_pull_request: bool,
        session_per_pr: Option<SessionPerPr>,
        /// The goal or the review brief that a person gave.
        brief: String,
        uploads: BTreeMap<String, Digest>,
        /// For each approved artifact, the contents that count as approved: with and without our own edits.
        locks: BTreeMap<String, Vec<Digest>>,
        /// The last look for CI results found none.
        is_untested: bool,
        /// The commits among which one had no CI results, and since when.
        awaits_ci: Option<(Vec<Sha>, Time)>,
        last_claim: Option<LastClaim>,
        /// A person has been told that the node is no longer in the graph.
        is_adrift: bool,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum End {
    Success,
    /// A terminal node that is not a success, such as `duplicate`.
    Other,
    CleanedUp,
}

stored! {
    pub(crate) struct Passed(node: String, outcome: String) {
        /// The artifacts that its checks read.
        files: Vec<String>,
    }
}

impl Passed {
    /// Stands in for the outcome of a node that an operator moved the walk away from.
    pub const FORCED: &str = "(forced)";
}

stored! {
    /// One visit of a node.
    #[derive(Default)]
    pub(crate) struct Step() {
        visit: u32,
        actor: Actor,
        entered: Time,
        progress: Progress,
        claim: Option<Claimed>,
        /// Claims that were blocked.
        blocks: u32,
        findings: Vec<String>,
        /// Of the findings of the last blocked claim. Looking again changes `findings`, and not this.
        last_block: Option<Digest>,
        /// Why a person was told.
        escalated: Option<String>,
        question: Option<Question>,
        shown: Option<Revision>,
        /// When the gate asked, an answer could merge what it showed.
        could_merge: bool,
        /// The gate takes no approval until its checks have run again and it has asked anew.
        is_outdated: bool,
        votes: Vec<Vote>,
        look_at: Option<Time>,
        remind_at: Option<Time>,
        timeout_at: Option<Time>,
    }
}

impl Step {
    pub fn next_timer(&self) -> Option<Time> {
        [self.look_at, self.remind_at, self.timeout_at].into_iter().flatten().min()
    }

    pub fn start_clocks(&mut self, node: &Node, now: Time) {
        self.remind_at = node.remind_after.map(|after| now + after);
        self.timeout_at = node.timeout.map(|after| now + after);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Progress {
    /// It is the turn of the node's actor.
    #[default]
    Open,
    Waiting {
        reason: String,
        since: Time,
    },
    Blocked,
}

stored! {
    /// Two that are equal are one claim made twice.
    pub(crate) struct Claimed(task: Option<u32>) {
        commit: Option<Sha>,
        outcome: Option<String>,
    }
}

stored! {
    pub(crate) struct LastClaim(visit: u32, result: ClaimResult) {}
}

stored! {
    pub(crate) struct Question(on: ItemRef, key: String) {
        posted: Option<Posted>,
    }
}

stored! {
    pub(crate) struct Vote(by: Login, outcome: String) {
        text: String,
        /// The pull request and the id of the review that gave it, which can be dismissed.
        review: Option<(ItemRef, u64)>,
    }
}

impl Walk {
    pub fn is_started(&self) -> bool {
        !self.node.is_empty()
    }

    pub fn is_under_way(&self) -> bool {
        self.is_started() && self.end.is_none()
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.end, Some((End::Success, _)))
    }

    pub fn entries_of(&self, node: &str) -> u32 {
        self.entries.get(node).copied().unwrap_or(0)
    }

    pub fn rewind_to(&mut self, node: &str) {
        if let Some(position) = self.path.iter().position(|passed| passed.node == node) {
            self.path.truncate(position);
        }
    }

    /// Why the node is skipped, if it is.
    pub fn skip_of(&self, node: &Node) -> Option<&str> {
        if !node.skippable {
            None
        } else if let Some(declared) = self.skips.get(&node.id) {
            Some(declared)
        } else if node.opt_in && !self.opt_ins.contains(&node.id) {
            Some("not-selected")
        } else {
            self.offered.as_ref().is_some_and(|offered| !offered.contains(&node.id)).then_some("not-offered")
        }
    }

    /// Whether all who would write this artifact were skipped.
    pub fn plans_absence(&self, graph: &Graph, slot: &Slot) -> bool {
        slot.names().iter().all(|name| self.skips_authors_of(graph, name))
    }

    /// A node that only ticks the file off is not its author.
    fn skips_authors_of(&self, graph: &Graph, name: &str) -> bool {
        let produces = |node: &&Node| node.produces.iter().any(|slot| slot.names().iter().any(|it| it == name));
        let producers: Vec<_> = graph.nodes().iter().filter(produces).collect();
        let writes = |node: &&Node| !matches!(node.phase, Some(Phase::Implementation | Phase::Verification));
        let mut authors: Vec<_> = producers.iter().copied().filter(writes).collect();
        if authors.is_empty() {
            authors.extend(producers.first());
        }
        !authors.is_empty() && authors.iter().all(|node| self.skip_of(node).is_some())
    }

    /// What led to the current gate: the latest stretch of agents' work, and any gates that have passed it since.
    pub fn lead_up<'a>(&'a self, graph: &Graph) -> Vec<&'a Passed> {
        let actor = |passed: &Passed| graph.node(&passed.node).map(|node| node.actor);
        let mut taken: Vec<_> = self.path.iter().filter(|it| it.outcome != SKIPPED).collect();
        let Some(last_work) = taken.iter().rposition(|it| actor(it) == Some(Actor::Agent)) else { return taken };
        let earlier_gate = taken[..last_work].iter().rposition(|it| actor(it) == Some(Actor::Human));
        taken.split_off(earlier_gate.map_or(0, |position| position + 1))
    }
}
