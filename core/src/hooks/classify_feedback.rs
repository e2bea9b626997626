use super::{
    Behaviour, Context, Declaration, Gate, Kind, Misuse, Mode, Outcomes, Param, Params, Reading, Stands, Usage,
};
use crate::answers::feedback::{self, Feedback};
use crate::config::Config;
use crate::control::Command;
use crate::facts::Needs;
use crate::graph::{Graph, Node, PASS};
use crate::item::turn::Turn;
use crate::item::words;

pub const APPROVED: &str = Feedback::Approved.as_str();
pub const APPROVED_WITH_COMMENTS: &str = Feedback::ApprovedWithComments.as_str();
pub const CHANGES_REQUESTED: &str = Feedback::ChangesRequested.as_str();

pub const HOOK: Declaration = Declaration {
    name: "classify-feedback",
    summary: "Waits for a person to approve or to ask for changes.",
    stands: Stands::Exit,
    behaviour: Behaviour::Gate(&GATE),
    params: &[Param::optional(
        "whenPresent",
        Kind::Slot,
        "If this artifact was skipped and the node has a `pass` edge, nobody is asked.",
    )],
    outcomes: Outcomes::OneOfOrPass {
        outcomes: &[APPROVED, APPROVED_WITH_COMMENTS, CHANGES_REQUESTED],
        passes_with: "whenPresent",
    },
    check: None,
};

/// The rule for a hook that acts on this one's verdict.
pub(super) fn comes_earlier(usage: &Usage) -> Result<(), Misuse> {
    let has_verdict = usage.earlier.iter().any(|call| call.name() == HOOK.name);
    Misuse::unless(has_verdict, "misplaced-hook", "has no verdict to act on", "put `classify-feedback` before it")
}

static GATE: Gate = Gate {
    alike: &[APPROVED, APPROVED_WITH_COMMENTS],
    rejection: Some(CHANGES_REQUESTED),
    reads_approvals: true,
    is_about_the_work: true,
    ..Gate::new(read, how_to_answer)
};

fn read(Reading { said, .. }: &Reading) -> Option<String> {
    let in_words = || {
        let verdict = feedback::classify(said.body()).filter(|_| said.parsed.command.is_none())?;
        (verdict == Feedback::ChangesRequested || said.speaks_for_the_whole()).then_some(verdict)
    };
    said.formal_verdict().or_else(in_words).map(|verdict| verdict.as_str().into())
}

fn how_to_answer(config: &Config, _: &Params) -> Vec<String> {
    let say = |command, otherwise: &str| words::keyword(config, command).unwrap_or(otherwise.into());
    vec![
        format!("{} accepts it.", say(Command::Approve, "`Approved`")),
        format!("{}, followed by what to change, sends it back.", say(Command::Reject, "`Changes requested`")),
    ]
}

/// Whether there is nothing to review and the graph has a way past. An artifact that vanishes after a review has
/// begun excuses nothing: the gate asks.
pub(crate) fn is_moot<'a>(turn: &mut Turn<'a>, graph: &'a Graph, node: &'a Node) -> Needs<bool> {
    let slot = node.gate().filter(|call| call.name() == HOOK.name).and_then(|call| call.params.slot("whenPresent"));
    let Some(slot) = slot.filter(|_| graph.target(&node.id, PASS).is_some()) else { return Ok(false) };
    let is_first_visit = turn.walk().entries_of(&node.id) <= 1;
    let mut cx = Context::new(turn, graph, node, Mode::Inspecting);
    Ok((is_first_visit || cx.plans_absence(&slot)) && cx.present(&slot)?.is_empty())
}
