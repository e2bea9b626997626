//! What a built-in hook says about itself. The checker, `graph hooks`, the JSON Schema and the docs all read this.

use serde_json::{Map, Value};

use super::Behaviour;
use crate::graph::{Boundary, Call, Node, Slot};

#[derive(Debug)]
pub struct Declaration {
    pub name: &'static str,
    /// One sentence, in Markdown.
    pub summary: &'static str,
    pub stands: Stands,
    pub(crate) behaviour: Behaviour,
    pub params: &'static [Param],
    pub outcomes: Outcomes,
    /// A rule beyond the types of the parameters. It runs only if they are right.
    pub check: Option<Check>,
}

impl Declaration {
    /// It waits for a person's answer, so it belongs on an `actor: human` node.
    pub fn is_gate(&self) -> bool {
        matches!(self.behaviour, Behaviour::Gate(_))
    }

    /// It is a gate whose answers are outcomes and nothing more, so that several people can give the same one.
    pub fn counts_answers(&self) -> bool {
        matches!(self.behaviour, Behaviour::Gate(gate) if gate.accept.is_none())
    }

    /// The parameters that an author can use.
    pub fn offered_params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        self.params.iter().filter(|param| !matches!(param.kind, Kind::Refused))
    }
}

type Check = fn(&Usage) -> Result<(), Misuse>;

/// The chains in which a hook may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stands {
    Entry,
    Exit,
    Anywhere,
}

impl Stands {
    pub fn allows(self, boundary: Boundary) -> bool {
        matches!((self, boundary), (Self::Anywhere, _) | (Self::Entry, Boundary::Entry) | (Self::Exit, Boundary::Exit))
    }
}

/// What a hook does to the outcomes of its node, which are otherwise just `pass`.
#[derive(Clone, Copy, Debug)]
pub enum Outcomes {
    Unchanged,
    /// It gives one of these.
    OneOf(&'static [&'static str]),
    /// It gives one of these; with the parameter `passes_with`, it may also let the walk by on a `pass` edge.
    OneOfOrPass {
        outcomes: &'static [&'static str],
        passes_with: &'static str,
    },
    /// It gives one of those listed in this parameter.
    ListedIn(&'static str),
    /// On an `optional` node, it may also give the outcome named in this parameter.
    AddsIfOptional(&'static str),
}

impl Outcomes {
    /// Whether the hook picks the node's outcome. A chain has at most one that does.
    pub fn classifies(self) -> bool {
        matches!(self, Self::OneOf(_) | Self::OneOfOrPass { .. } | Self::ListedIn(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    /// One sentence, in Markdown.
    pub summary: &'static str,
    /// A required list must also not be empty.
    pub is_required: bool,
}

impl Param {
    pub const fn optional(name: &'static str, kind: Kind, summary: &'static str) -> Self {
        Self { name, kind, summary, is_required: false }
    }

    pub const fn required(name: &'static str, kind: Kind, summary: &'static str) -> Self {
        Self { name, kind, summary, is_required: true }
    }
}

/// The type of a parameter, and the getter of [`Params`] that reads it.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// [`Params::text`]: trimmed and not blank.
    Text,
    /// [`Params::text`], always there.
    TextOr(&'static str),
    /// [`Params::text`]: one of these words.
    Word(&'static [&'static str]),
    /// [`Params::text`]: the id of a node of the graph.
    Node,
    /// [`Params::text`]: the name of an outcome.
    Outcome,
    /// [`Params::texts`].
    Texts,
    /// [`Params::texts`]: distinct outcomes in lower case.
    Options,
    /// [`Params::flag`], with its default.
    Flag(bool),
    /// [`Params::count`]: at least 1.
    Count,
    /// [`Params::slot`].
    Slot,
    /// [`Params::slots`]: written as a list.
    Slots,
    /// [`Params::slots`]: written as a list, or as one slot.
    SlotOrSlots,
    /// [`Params::pairs`]: a mapping to plain values, each read as text.
    Pairs,
    /// Known from elsewhere but not supported here. The summary says what to do instead.
    Refused,
}

impl Kind {
    pub fn default(self) -> Option<Value> {
        match self {
            Self::TextOr(text) => Some(text.into()),
            Self::Flag(flag) => Some(flag.into()),
            _ => None,
        }
    }
}

/// One use of a hook, for [`Declaration::check`].
pub struct Usage<'a> {
    /// Complete but for its chains.
    pub node: &'a Node,
    pub params: &'a Params,
    /// The entries before this one in its chain.
    pub earlier: &'a [Call],
}

/// What is wrong with a use of a hook. The message reads on from the hook's name.
pub struct Misuse {
    pub code: &'static str,
    pub message: String,
    pub help: &'static str,
}

impl Misuse {
    /// Fails unless `holds`.
    pub fn unless(holds: bool, code: &'static str, message: &str, help: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { code, message: message.into(), help }) }
    }
}

/// A chain entry's `with`. For a built-in hook it has been checked against the declaration, and has its defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params(Map<String, Value>);

impl From<Map<String, Value>> for Params {
    fn from(with: Map<String, Value>) -> Self {
        Self(with)
    }
}

impl Params {
    pub fn json(&self) -> &Map<String, Value> {
        &self.0
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// Empty if absent.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        match self.0.get(name) {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            _ => self.text(name).into_iter().collect(),
        }
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Value::Bool(true))
    }

    pub fn count(&self, name: &str) -> Option<usize> {
        self.0.get(name)?.as_u64()?.try_into().ok()
    }

    pub fn slot(&self, name: &str) -> Option<Slot> {
        self.text(name)?.parse().ok()
    }

    /// Empty if absent. Safe on an `x-` hook's unchecked parameters too: what is not a slot is left out.
    pub fn slots(&self, name: &str) -> Vec<Slot> {
        self.texts(name).into_iter().filter_map(|text| text.parse().ok()).collect()
    }

    /// Empty if absent.
    pub fn pairs(&self, name: &str) -> Vec<(&str, &str)> {
        let entries = self.0.get(name).and_then(Value::as_object).into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect()
    }
}
