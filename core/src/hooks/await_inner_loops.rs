use super::{Behaviour, Context, Declaration, Outcomes, Params, Preview, Stands, Verdict};
use crate::event::Closure;
use crate::facts::Needs;
use crate::item::State;

pub const HOOK: Declaration = Declaration {
    name: "await-inner-loops",
    summary: "Waits until the loop of each of the item's pull requests is complete.",
    stands: Stands::Exit,
    behaviour: Behaviour::Check { run, criteria },
    params: &[],
    outcomes: Outcomes::Unchanged,
    check: None,
};

/// Where each inner loop stands that has yet to succeed. That of a pull request closed unmerged is given up.
pub(crate) fn unfinished(state: &State) -> Vec<String> {
    let walking = state.pulls.iter().filter(|pull| pull.closure != Some(Closure::Abandoned) && pull.has_loop());
    let pending = walking.filter(|pull| !pull.lane.walk.has_succeeded());
    pending.map(|pull| format!("{} is at {}", pull.item.short(), pull.lane.walk.node)).collect()
}

fn criteria(step: &Preview, _: &Params) -> Vec<String> {
    let line = "each declared repository has a pull request, and its loop is complete";
    Vec::from_iter((!step.state.repos.is_empty()).then(|| line.into()))
}

fn run(cx: &mut Context, _: &Params) -> Needs<Verdict> {
    let state = &cx.turn.state;
    let pulls = || state.pulls.iter().filter(|pull| pull.closure != Some(Closure::Abandoned));
    let unopened = state.repos.iter().filter(|repo| pulls().all(|pull| pull.item.repo != **repo));
    let mut pending = unfinished(state);
    pending.extend(unopened.map(|repo| format!("{repo} has no pull request yet")));
    Ok(if pending.is_empty() { Verdict::Pass } else { Verdict::Wait { reason: pending.join("; "), look_at: None } })
}
