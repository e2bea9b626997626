//! One step in words, for an agent's prompt or for whoever picks it up on the thread.

use crate::comment;
use crate::config::Config;
use crate::graph::{Graph, Node};
use crate::hooks::Preview;
use crate::item::Workplace;
use crate::item::state::{LaneId, State};

/// A step in Markdown: what to do, and what its exit chain will check.
pub(crate) fn step_brief(config: &Config, state: &State, id: LaneId, graph: &Graph, node: &Node) -> String {
    let (walk, place) = (&state.lane(id).walk, state.workplace(config, id));
    let step = Preview { state, walk, graph, node, spec_folder: &place.spec_folder };
    let (produced, checks): (Vec<_>, _) =
        (node.produces.iter().map(|slot| step.paths(slot)).collect(), step.criteria());
    let phase = walk.phase.map(|phase| format!(", in the phase {phase}")).unwrap_or_default();
    let paragraphs = [
        Some(format!("**Step `{}`** of `{}`{phase}.", node.id, walk.loop_name)),
        Some(node.instructions.clone()).filter(|text| !text.is_empty()),
        node.slash_command().map(|it| format!("If you have the command, run `{it} {}`.", state.item().spec_id())),
        review_rounds(config, node),
        Some(location(&place, walk.is_review)),
        place
            .guest
            .then(|| format!("Never commit the files in `{}`: they are uploaded with the claim.", place.spec_folder)),
        (!produced.is_empty()).then(|| format!("It produces {}.", produced.join(" and "))),
        (!checks.is_empty()).then(|| format!("The claim is checked for this:\n\n- {}", checks.join("\n- "))),
    ];
    paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

pub(super) fn location(place: &Workplace, is_review: bool) -> String {
    // A branch's name is chosen by whoever pushed it, and may hold a backtick.
    let branch = comment::inline(&place.branch);
    match (&place.pull_request, is_review) {
        (Some(pull), true) => format!("Review {}. Change no code and push nothing.", pull.short()),
        (None, true) => "Change no code and push nothing.".into(),
        (Some(pull), _) => format!("Work on the branch {branch}, whose pull request is {}.", pull.short()),
        (None, _) => {
            format!("Work on the branch {branch} of {}, made from the default branch if it is not there.", place.repo)
        }
    }
}

fn review_rounds(config: &Config, node: &Node) -> Option<String> {
    let reviews = &config.reviews;
    let rounds = match node.stage.as_str() {
        "self-review" => reviews.self_review_count,
        "critic-review" => reviews.critic_review_count,
        _ => return None,
    };
    let early = if reviews.stop_on_no_new_findings { ", stopping after one that finds nothing new" } else { "" };
    let repeat =
        if reviews.escalate_on_repeat_finding { " If a finding comes back after its fix, ask a person." } else { "" };
    Some(format!("Do up to {rounds} rounds{early}.{repeat}"))
}
