//! One step of a graph, and the hooks in its chains.

use std::time::Duration;

use super::{Actor, Boundary, COMPLETE, Phase, Session, Slot};
use crate::hooks::{Declaration, Params};
use crate::ids::Login;

#[derive(Clone, Debug)]
pub enum Hook {
    BuiltIn(&'static Declaration),
    /// An operator's `x-` hook.
    Extension(String),
}

/// One entry of a chain.
#[derive(Clone, Debug)]
pub struct Call {
    pub hook: Hook,
    pub params: Params,
}

impl Call {
    pub fn name(&self) -> &str {
        match &self.hook {
            Hook::BuiltIn(declaration) => declaration.name,
            Hook::Extension(name) => name,
        }
    }

    /// None for an `x-` hook.
    pub fn declaration(&self) -> Option<&'static Declaration> {
        match self.hook {
            Hook::BuiltIn(declaration) => Some(declaration),
            Hook::Extension(_) => None,
        }
    }

    /// Whether this is a built-in hook that waits for a person's answer.
    pub fn is_gate(&self) -> bool {
        self.declaration().is_some_and(|declaration| declaration.is_gate())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub id: String,
    /// None keeps the previous phase.
    pub phase: Option<Phase>,
    pub actor: Actor,
    pub produces: Vec<Slot>,
    /// As written; see [`Node::slash_command`].
    pub command: Option<String>,
    pub stage: String,
    pub session: Session,
    pub required: bool,
    pub optional: bool,
    /// True for an opt-in node too.
    pub skippable: bool,
    pub opt_in: bool,
    /// On one line. May be empty.
    pub description: String,
    /// What to do at this step. May be empty.
    pub instructions: String,
    pub max_attempts: u32,
    pub entry: Vec<Call>,
    pub exit: Vec<Call>,
    pub terminal: bool,
    /// Who may answer. Empty means every authorized user.
    pub approvers: Vec<Login>,
    /// How many people must give the same answer. At least 1.
    pub quorum: u32,
    pub remind_after: Option<Duration>,
    pub timeout: Option<Duration>,
}

impl Node {
    /// `foo` is `/the-loop:foo`, and `acme:foo` is `/acme:foo`.
    pub fn slash_command(&self) -> Option<String> {
        let command = self.command.as_ref()?;
        Some(if command.contains(':') { format!("/{command}") } else { format!("/the-loop:{command}") })
    }

    pub fn chain(&self, boundary: Boundary) -> &[Call] {
        match boundary {
            Boundary::Entry => &self.entry,
            Boundary::Exit => &self.exit,
        }
    }

    /// The entry chain, then the exit chain.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.entry.iter().chain(&self.exit)
    }

    /// The hook that waits for a person here. A node has at most one.
    pub fn gate(&self) -> Option<&Call> {
        self.exit.iter().find(|call| call.is_gate())
    }

    /// Whether this is a human node with something to hold the walk: a gate hook, or the operator's own.
    pub fn waits_for_a_person(&self) -> bool {
        self.actor == Actor::Human && self.exit.iter().any(|call| call.declaration().is_none_or(|hook| hook.is_gate()))
    }

    /// Whether a walk that ends here has succeeded.
    pub fn is_successful_end(&self) -> bool {
        self.terminal && (self.id == COMPLETE || self.stage == COMPLETE)
    }
}
