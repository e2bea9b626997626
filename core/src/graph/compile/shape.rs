//! Rules about whole walks: every node is reached, every walk can end, none spins, and the guarantees hold.

use super::edges::Wiring;
use super::{Nodes, values};
use crate::diagnostic::listed;
use crate::graph::{Actor, CLEANUP, Guarantee, SKIPPED, TIMEOUT, keys, paths};
use crate::hooks::classify_feedback::CHANGES_REQUESTED;
use crate::yaml::Field;

const MOST_GUARANTEES: usize = 100;

pub(super) fn check(nodes: &Nodes, wiring: &Wiring, start: Option<usize>) {
    let mut reached = vec![false; nodes.drafts.len()];
    if let Some(start) = start {
        paths::mark_reachable(&wiring.routes, start, &mut reached);
    }
    check_cycles(nodes, wiring, &reached);
    let could_lead_anywhere = reached.iter().zip(&wiring.is_open).any(|(reached, is_open)| *reached && *is_open);
    if start.is_some() && nodes.are_all_named && !could_lead_anywhere {
        check_reached(nodes, wiring, reached);
    }
}

/// Reports the head of each part that is cut off, not all that follows it.
fn check_reached(nodes: &Nodes, wiring: &Wiring, mut reached: Vec<bool>) {
    let mut has_way_in = vec![false; reached.len()];
    wiring.routes.iter().flatten().for_each(|route| has_way_in[route.to] = true);
    let mut order: Vec<_> = (0..reached.len()).collect();
    order.sort_by_key(|at| has_way_in[*at]);
    for at in order {
        let draft = &nodes.drafts[at];
        if !reached[at] && !draft.node.is_side_exit() && draft.outcomes.is_some() {
            draft
                .id
                .error("unreachable-node", format!("no walk reaches {}", draft.name()))
                .help("add an edge to it, or remove it");
        }
        paths::mark_reachable(&wiring.routes, at, &mut reached);
    }
}

fn check_cycles(nodes: &Nodes, wiring: &Wiring, reached: &[bool]) {
    let mut is_reported = vec![false; reached.len()];
    let mut refuse = |members: Vec<usize>, code, what: &str, help| {
        if members.iter().all(|at| !is_reported[*at]) {
            let names = listed(members.iter().map(|at| &nodes.drafts[*at].node.id));
            nodes.drafts[members[0]].id.error(code, format!("{what}: {names}")).help(help);
            members.iter().for_each(|at| is_reported[*at] = true);
        }
    };
    for members in paths::cycles(&wiring.routes, |(_, route)| route.outcome == SKIPPED) {
        refuse(members, "skip-cycle", "skipping goes round for ever", "make one of their `skipped` edges lead onward");
    }
    // Nobody acts at a skipped node either, or at a gate with nothing to review.
    let needs_nobody = |(from, route): paths::Hop| {
        nodes.drafts[from].node.actor == Actor::Code || route.goes_round && route.outcome != TIMEOUT
    };
    for members in paths::cycles(&wiring.routes, needs_nobody) {
        let help = "put an agent or a human node that cannot be skipped in the cycle";
        refuse(members, "code-cycle", "a walk could go round for ever with nobody acting", help);
    }
    // A node that cannot reach an end leads into a cycle with no way out, so that cycle is the one mistake.
    for members in paths::cycles(&wiring.routes, |_| true) {
        let stays_inside = |at: &usize| wiring.routes[*at].iter().all(|route| members.binary_search(&route.to).is_ok());
        if reached[members[0]] && members.iter().all(|at| !wiring.is_open[*at] && stays_inside(at)) {
            refuse(
                members,
                "no-way-out",
                "a walk can never end once it is here",
                "lead one of their outcomes to a terminal node",
            );
        }
    }
}

pub(super) fn prove(list: Field, nodes: &Nodes, wiring: &Wiring, start: Option<usize>) -> Vec<Guarantee> {
    let id = |at: usize| nodes.drafts[at].node.id.as_str();
    let prove_one = |item| {
        let guarantee = keys::mapping(item, keys::GUARANTEE)?;
        let end = |key| guarantee.required(key).and_then(|field| Some((field, nodes.resolve(field)?)));
        let ((_, goal), (field, guard)) = end("reach").zip(end("onlyThrough"))?;
        let (goal_name, guard_name) = (nodes.drafts[goal].name(), nodes.drafts[guard].name());
        let walk_from = |from| {
            let hops = paths::unguarded(&wiring.routes, from, |at| at == guard, |at| at == goal)?;
            Some(paths::describe(from, &hops, id))
        };
        let exception = if id(goal) == CLEANUP {
            Some("`the-loop cleanup` enters it from any node".into())
        } else {
            walk_from(start?).map(|walk| format!("this walk goes round it: {walk}"))
        };
        let rejected = wiring.routes[guard].iter().find(|route| route.outcome == CHANGES_REQUESTED);
        if let Some(exception) = exception {
            field
                .error("broken-guarantee", format!("{goal_name} can be reached without passing {guard_name}"))
                .help(exception);
        } else if let Some(walk) = rejected.and_then(|route| walk_from(route.to)) {
            let message = format!("{goal_name} can be reached after {guard_name} asked for changes, with no approval");
            field
                .warning("weak-guarantee", message)
                .help(format!("the walk goes on: {} -{CHANGES_REQUESTED}-> {walk}", id(guard)));
        }
        Some(Guarantee { reach: id(goal).into(), only_through: id(guard).into() })
    };
    values::list_of_at_most(list, MOST_GUARANTEES).into_iter().flatten().filter_map(prove_one).collect()
}
