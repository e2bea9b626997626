use super::{
    Artifact, Behaviour, Context, Declaration, Kind, Misuse, Outcomes, Param, Params, Preview, Stands, Usage, Verdict,
};
use crate::artifact::{Document, Section};
use crate::facts::Needs;
use crate::graph::Slot;
use crate::ids::Digest;
use crate::item::words;

pub const HOOK: Declaration = Declaration {
    name: "validate-artifacts",
    summary: "Blocks until the node's artifacts exist and have the required content.",
    stands: Stands::Exit,
    behaviour: Behaviour::Check { run, criteria },
    params: &[
        Param::optional("validates", Kind::SlotOrSlots, "Artifacts to check besides `produces`."),
        Param::optional("sections", Kind::Texts, "Headings that each artifact must have, with something under them."),
        Param::optional("checkmarks", Kind::Word(&["complete"]), "No task box may be left unticked."),
        Param::optional("locked", Kind::Flag(false), "Each artifact must be as a gate approved it."),
        Param::optional("frontMatter", Kind::Pairs, "Values that the front matter must have."),
        Param::optional(
            "onlyWhenSkipped",
            Kind::SlotOrSlots,
            "Check only if these are missing because their authors were skipped.",
        ),
        Param::optional("absentOutcome", Kind::Outcome, "The outcome of an `optional` node that produced nothing."),
        Param::optional(
            "gate",
            Kind::Node,
            "Once this node has been visited, an `optional` artifact may no longer be absent.",
        ),
    ],
    outcomes: Outcomes::AddsIfOptional("absentOutcome"),
    check: Some(check),
};

fn check(usage: &Usage) -> Result<(), Misuse> {
    let has_files = !usage.node.produces.is_empty() || !usage.params.texts("validates").is_empty();
    Misuse::unless(
        has_files,
        "nothing-to-check",
        "has no file to check",
        "give the node `produces`, or the hook `validates`",
    )
}

fn criteria(step: &Preview, params: &Params) -> Vec<String> {
    let is_planned = |slot: &Slot| step.walk.plans_absence(step.graph, slot);
    if !params.slots("onlyWhenSkipped").iter().all(is_planned) {
        return Vec::new();
    }
    let (sections, pairs) = (params.texts("sections"), params.pairs("frontMatter"));
    let mut needs = vec![if step.node.optional { "may be left out, or else exists" } else { "exists" }.to_owned()];
    needs.extend((!sections.is_empty()).then(|| format!("has text under the headings {}", words::names(&sections))));
    needs.extend(params.has("checkmarks").then(|| "has every task box ticked".into()));
    needs.extend(params.flag("locked").then(|| "is unchanged since its approval".into()));
    needs.extend(pairs.iter().map(|(key, value)| format!("has `{key}: {value}` in its front matter")));
    let (slots, needs) = ([step.node.produces.clone(), params.slots("validates")].concat(), needs.join(", and "));
    slots.iter().filter(|slot| !is_planned(slot)).map(|slot| format!("{} {needs}", step.paths(slot))).collect()
}

fn run(cx: &mut Context, params: &Params) -> Needs<Verdict> {
    let node = cx.node;
    let stands_in_for = params.slots("onlyWhenSkipped");
    if !stands_in_for.iter().all(|slot| cx.plans_absence(slot)) || !cx.all_present(&stands_in_for)?.is_empty() {
        return Ok(Verdict::Pass);
    }
    if node.optional && !node.produces.is_empty() && cx.all_present(&node.produces)?.is_empty() {
        return Ok(match params.text("gate").filter(|gate| cx.turn.walk().entries_of(gate) > 0) {
            Some(gate) => Verdict::fatal(format!("{} was removed after {gate} began its review", node.produces[0])),
            None => params.text("absentOutcome").map_or(Verdict::Pass, |outcome| Verdict::Outcome(outcome.into())),
        });
    }

    let mut findings = Vec::new();
    for slot in node.produces.iter().chain(&params.slots("validates")) {
        match &cx.present(slot)?[..] {
            [] if cx.plans_absence(slot) => {}
            [] => findings.push(missing(cx, slot)),
            [artifact] => {
                findings.extend(content_findings(cx, artifact, params));
                cx.files_checked.push(artifact.name.clone());
            }
            _ => findings.push(more_than_one(slot)),
        }
    }
    Ok(Verdict::of(findings))
}

fn missing(cx: &Context, slot: &Slot) -> String {
    let paths = slot.names().iter().map(|name| cx.path(name)).collect::<Vec<_>>().join(" or ");
    match cx.turn.state.workplace(cx.turn.config, cx.turn.at) {
        place if place.guest => format!("{paths} was not uploaded with the claim"),
        place => format!("{paths} is missing from the branch {}", place.branch),
    }
}

pub(super) fn more_than_one(slot: &Slot) -> String {
    format!("keep only one of {}", slot.names().join(", "))
}

fn content_findings(cx: &Context, artifact: &Artifact, params: &Params) -> Vec<String> {
    let text = match &artifact.text {
        Ok(text) => *text,
        Err(finding) => return vec![finding.clone()],
    };
    let (document, mut findings) = (Document::parse(text), Vec::new());
    // An agent can write `status: approved` itself, so only our own record is believed.
    let is_approved = || cx.turn.walk().locks.get(&artifact.name).is_some_and(|it| it.contains(&Digest::of(text)));
    if params.flag("locked") && !is_approved() {
        findings.push("is not as a gate approved it".into());
    }
    for (key, value) in params.pairs("frontMatter") {
        if document.front_matter(key).as_deref() != Some(value) {
            findings.push(format!("needs \"{key}: {value}\" in its front matter"));
        }
    }
    for title in params.texts("sections") {
        match document.section(title) {
            Section::Missing => findings.push(format!("has no section \"{title}\"")),
            Section::Blank => findings.push(format!("has nothing under \"{title}\"")),
            Section::Written => {}
        }
    }
    match document.unticked() {
        unticked @ 1.. if params.has("checkmarks") => findings.push(format!("has unticked boxes: {unticked}")),
        _ => {}
    }
    findings.into_iter().map(|finding| format!("{} {finding}", artifact.path)).collect()
}
