//! How far an answer at a gate carries, which decides whether it approves a merge.

use std::collections::BTreeSet;

use crate::graph::{Graph, Node, SKIPPED};
use crate::hooks::{Gate, merge_pull_requests};
use crate::item::state::Walk;
use crate::item::turn::Turn;

/// What can follow from an answer with no other gate in between.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    /// The walk can succeed, or merge: this is the last word that a person has.
    pub ends: bool,
    pub merges: bool,
}

impl Turn<'_> {
    /// The answers at the current gate that would merge a pull request.
    pub(crate) fn merging_answers<'g>(&self, graph: &'g Graph, gate: &'g Node) -> Vec<&'g str> {
        let walk = self.walk();
        let has_work = walk.step.shown.is_some() && self.state.pulls_of(self.at).any(|pull| pull.is_open());
        let merges = |outcome: &&str| approval_reach(walk, graph, gate, outcome).merges;
        if has_work && self.config.merge_on_approval {
            graph.chain_outcomes(gate).filter(merges).collect()
        } else {
            Vec::new()
        }
    }
}

pub(crate) fn approval_reach(walk: &Walk, graph: &Graph, gate_node: &Node, outcome: &str) -> Reach {
    let mut reach = Reach::default();
    if Gate::of(gate_node).is_none_or(|(gate, _)| gate.rejection == Some(outcome)) {
        return reach;
    }
    reach.ends = gate_node.is_successful_end();
    let (mut seen, mut open) = (BTreeSet::new(), Vec::from_iter(graph.target(&gate_node.id, outcome)));
    while let Some(node) = open.pop() {
        if !seen.insert(&node.id) {
        } else if walk.skip_of(node).is_some() {
            open.extend(graph.target(&node.id, SKIPPED));
        } else if !node.waits_for_a_person() {
            reach.merges |= node.entry.iter().any(|call| call.name() == merge_pull_requests::HOOK.name);
            reach.ends |= reach.merges || node.is_successful_end();
            open.extend(graph.edges_from(&node.id).filter(|edge| edge.on != SKIPPED).map(|edge| edge.to));
        }
    }
    reach
}
