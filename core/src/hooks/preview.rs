//! A step as it is put to whoever will do it, before any of its checks has run.

use super::Behaviour;
use crate::graph::{Call, Graph, Node, Slot};
use crate::item::State;
use crate::item::state::Walk;

pub(crate) struct Preview<'a> {
    pub state: &'a State,
    pub walk: &'a Walk,
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub spec_folder: &'a str,
}

impl Preview<'_> {
    /// Where the artifact may be, in Markdown.
    pub fn paths(&self, slot: &Slot) -> String {
        slot.names().iter().map(|name| format!("`{}/{name}`", self.spec_folder)).collect::<Vec<_>>().join(" or ")
    }

    /// What the exit chain will look for.
    pub fn criteria(&self) -> Vec<String> {
        let of_call = |call: &Call| match call.declaration().map(|hook| hook.behaviour) {
            Some(Behaviour::Check { criteria, .. }) => criteria(self, &call.params),
            Some(Behaviour::Run(_) | Behaviour::Gate(_)) => Vec::new(),
            None => vec![format!("the operator's `{}` passes", call.name())],
        };
        self.node.exit.iter().flat_map(of_call).collect()
    }
}
