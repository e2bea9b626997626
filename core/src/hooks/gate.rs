//! What sets one kind of gate apart from another. Who may answer, and when, is the runtime's business.

use super::{Behaviour, Params};
use crate::config::Config;
use crate::facts::Needs;
use crate::graph::{Graph, Node};
use crate::ids::RepoName;
use crate::item::said::Said;
use crate::item::state::Vote;
use crate::item::turn::Turn;

pub(crate) struct Reading<'a> {
    pub said: &'a Said,
    pub params: &'a Params,
    pub repo: &'a RepoName,
}

/// Takes in what the deciding comment says besides its outcome. An error tells its author why that cannot be done.
/// If the step has no question after an error, the gate asks anew.
type Accept = fn(&mut Turn, &Graph, &Said) -> Needs<Result<(), &'static str>>;

#[derive(Debug)]
pub(crate) struct Gate {
    /// The outcome that a comment gives, if it gives one.
    pub read: fn(&Reading) -> Option<String>,
    /// A line of Markdown for each thing that can be typed.
    pub how_to_answer: fn(&Config, &Params) -> Vec<String>,
    pub accept: Option<Accept>,
    /// Outcomes that count as agreeing with each other. The last that anybody gave is the result.
    pub alike: &'static [&'static str],
    /// The outcome that sends work back. One person's is enough.
    pub rejection: Option<&'static str>,
    /// Any remark at all is a rejection, so its author may not have meant to answer.
    pub rejects_on_any_remark: bool,
    /// Plain words can approve, so whoever approves on a condition is told that they have not.
    pub reads_approvals: bool,
    /// An answer is for one revision of the work.
    pub is_about_the_work: bool,
    /// An answer may have been given before the gate was reached.
    pub reads_the_thread: bool,
}

impl Gate {
    pub const fn new(read: fn(&Reading) -> Option<String>, how_to_answer: fn(&Config, &Params) -> Vec<String>) -> Self {
        Self {
            read,
            how_to_answer,
            accept: None,
            alike: &[],
            rejection: None,
            rejects_on_any_remark: false,
            reads_approvals: false,
            is_about_the_work: false,
            reads_the_thread: false,
        }
    }

    pub fn of(node: &Node) -> Option<(&'static Self, &Params)> {
        node.exit.iter().find_map(|call| match call.declaration()?.behaviour {
            Behaviour::Gate(gate) => Some((gate, &call.params)),
            _ => None,
        })
    }

    /// Whether the comment was plainly meant as an answer.
    pub fn is_plain(&self, outcome: &str, said: &Said) -> bool {
        !self.rejects_on_any_remark || self.rejection != Some(outcome) || said.parsed.command.is_some()
    }

    /// The gate's outcome, once enough people agree.
    pub fn tally(&self, node: &Node, votes: &[Vote]) -> Option<String> {
        let is_given = |outcome: &&str| votes.iter().any(|vote| vote.outcome == *outcome);
        if let Some(rejection) = self.rejection.filter(is_given) {
            return Some(rejection.into());
        }
        let latest = votes.last()?.outcome.as_str();
        let alike = if self.alike.contains(&latest) { self.alike } else { &[latest] };
        let agreeing = votes.iter().filter(|vote| alike.contains(&vote.outcome.as_str())).count();
        alike.iter().copied().rfind(is_given).filter(|_| agreeing >= node.quorum as usize).map(String::from)
    }
}
