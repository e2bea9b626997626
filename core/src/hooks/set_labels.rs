use super::{Behaviour, Context, Declaration, Kind, Misuse, Outcomes, Param, Params, Stands, Usage, Verdict};
use crate::diagnostic::quoted;
use crate::effect::Effect;
use crate::facts::Needs;
use crate::graph::Phase;

pub const HOOK: Declaration = Declaration {
    name: "set-labels",
    summary: "Adds and removes labels of your own.",
    stands: Stands::Entry,
    behaviour: Behaviour::Run(run),
    params: &[
        Param::optional("add", Kind::Texts, "Labels to add."),
        Param::optional("remove", Kind::Texts, "Labels to take off."),
    ],
    outcomes: Outcomes::Unchanged,
    check: Some(check),
};

/// GitHub's limit, in characters.
const LONGEST_LABEL: usize = 50;

fn check(usage: &Usage) -> Result<(), Misuse> {
    let labels = [usage.params.texts("add"), usage.params.texts("remove")].concat();
    Misuse::unless(!labels.is_empty(), "missing-key", "names no label", "give it `add` or `remove`")?;
    let mut seen = std::collections::BTreeSet::new();
    for label in labels {
        let message = format!("cannot set the label {}", quoted(label));
        let rule = |holds, help| Misuse::unless(holds, "bad-label", &message, help);
        rule(!Phase::owns_label(label), "`loop:` labels follow the node's `phase`")?;
        rule(label.chars().count() <= LONGEST_LABEL, "GitHub allows 50 characters")?;
        rule(seen.insert(label.to_lowercase()), "name each label once")?;
    }
    Ok(())
}

fn run(cx: &mut Context, params: &Params) -> Needs<Verdict> {
    let labels = |name| params.texts(name).into_iter().map(String::from).collect();
    cx.turn.effects.push(Effect::SetLabels { on: cx.turn.state.item(), add: labels("add"), remove: labels("remove") });
    Ok(Verdict::Pass)
}
