//! A compiled graph. Only the compiler makes one, so every id in it resolves.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Boundary, Call, Node, SKIPPED, TIMEOUT};

/// One way out of a node.
#[derive(Clone, Debug)]
pub(super) struct Route {
    pub outcome: String,
    /// A position in `nodes`.
    pub to: usize,
    /// Taking it means that the node's own checks were not met: it was skipped, timed out or had nothing to review.
    pub goes_round: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge<'a> {
    pub from: &'a Node,
    pub to: &'a Node,
    pub on: &'a str,
}

/// Proved at load: no walk gets to `reach` without passing `only_through`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Guarantee {
    pub reach: String,
    pub only_through: String,
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub(super) name: String,
    pub(super) nodes: Vec<Node>,
    pub(super) positions: BTreeMap<String, usize>,
    /// By the position of the node they leave.
    pub(super) routes: Vec<Vec<Route>>,
    pub(super) start: usize,
    pub(super) skip_sets: BTreeMap<String, Vec<String>>,
    pub(super) guarantees: Vec<Guarantee>,
}

impl Graph {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// In the order written, which is the order of status reports and checklists.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn start(&self) -> &Node {
        &self.nodes[self.start]
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.position(id).map(|position| &self.nodes[position])
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// Where `outcome` leads. Every outcome of a non-terminal node leads somewhere, with two exceptions that the
    /// runtime asks about first: [`TIMEOUT`], and the [`super::PASS`] of a gate with `whenPresent`.
    pub fn target(&self, from: &str, outcome: &str) -> Option<&Node> {
        self.edges_from(from).find(|edge| edge.on == outcome).map(|edge| edge.to)
    }

    /// The outcomes that the exit chain of `node` can give: all that have an edge, but for skips and timeouts.
    pub(crate) fn chain_outcomes<'a>(&'a self, node: &Node) -> impl Iterator<Item = &'a str> + use<'a> {
        self.edges_from(&node.id).map(|edge| edge.on).filter(|outcome| ![SKIPPED, TIMEOUT].contains(outcome))
    }

    pub fn edges_from<'a>(&'a self, id: &str) -> impl Iterator<Item = Edge<'a>> + use<'a> {
        self.position(id).into_iter().flat_map(move |from| {
            let edge =
                move |route: &'a Route| Edge { from: &self.nodes[from], to: &self.nodes[route.to], on: &route.outcome };
            self.routes[from].iter().map(edge)
        })
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge<'_>> {
        self.nodes.iter().flat_map(|node| self.edges_from(&node.id))
    }

    /// Adds an operator's hook to the end of a chain. It cannot route, so all that was proved still holds.
    /// False if there is no such node.
    pub(crate) fn attach(&mut self, id: &str, boundary: Boundary, call: Call) -> bool {
        let Some(node) = self.position(id).map(|position| &mut self.nodes[position]) else { return false };
        match boundary {
            Boundary::Entry => node.entry.push(call),
            Boundary::Exit => node.exit.push(call),
        }
        true
    }

    /// Each set's members are skippable and not opt-in.
    pub fn skip_sets(&self) -> &BTreeMap<String, Vec<String>> {
        &self.skip_sets
    }

    /// The `x-` hooks that its chains name.
    pub fn extension_hooks(&self) -> BTreeSet<&str> {
        self.nodes.iter().flat_map(Node::calls).filter(|call| call.declaration().is_none()).map(Call::name).collect()
    }

    pub fn guarantees(&self) -> &[Guarantee] {
        &self.guarantees
    }
}
