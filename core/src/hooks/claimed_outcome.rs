use super::{
    Behaviour, Context, Declaration, Kind, Misuse, Mode, Outcomes, Param, Params, Preview, Stands, Usage, Verdict,
};
use crate::facts::Needs;
use crate::graph::{Actor, Node};
use crate::item::words;

pub const HOOK: Declaration = Declaration {
    name: "claimed-outcome",
    summary: "Takes the outcome that the agent names with `--outcome` in its claim.",
    stands: Stands::Exit,
    behaviour: Behaviour::Check { run, criteria },
    params: &[Param::required("options", Kind::Options, "The outcomes that the agent may name.")],
    outcomes: Outcomes::ListedIn("options"),
    check: Some(check),
};

fn check(usage: &Usage) -> Result<(), Misuse> {
    let help = "only an agent claims; a person picks with `choose`";
    Misuse::unless(usage.node.actor == Actor::Agent, "misplaced-hook", "needs `actor: agent`", help)
}

/// The outcomes that a claim of this node must choose among.
pub(crate) fn options(node: &Node) -> Vec<&str> {
    node.exit.iter().filter(|call| call.name() == HOOK.name).flat_map(|call| call.params.texts("options")).collect()
}

fn criteria(_: &Preview, params: &Params) -> Vec<String> {
    vec![format!("the claim names one outcome of {}", words::names(&params.texts("options")))]
}

fn run(cx: &mut Context, params: &Params) -> Needs<Verdict> {
    let options = params.texts("options");
    Ok(match cx.turn.walk().step.claim.as_ref().and_then(|claim| claim.outcome.clone()) {
        _ if cx.mode != Mode::Leaving => Verdict::Pass,
        Some(outcome) if options.contains(&outcome.as_str()) => Verdict::Outcome(outcome),
        _ => Verdict::of(vec![words::name_an_outcome(&options)]),
    })
}
