use super::{Behaviour, Context, Declaration, Kind, Mode, Outcomes, Param, Params, Preview, Stands, Verdict};
use crate::event::{Check, CheckState};
use crate::facts::{Need, Needs};
use crate::ids::{RepoName, Sha};
use crate::item::turn::Turn;
use crate::payload::OWN_CHECK;
use std::time::Duration;

pub const HOOK: Declaration = Declaration {
    name: "verify-tests",
    summary: "Waits for CI on the claimed commit, and blocks if it fails.",
    stands: Stands::Exit,
    behaviour: Behaviour::Check { run, criteria },
    params: &[
        Param::optional("checks", Kind::Texts, "The checks that must pass. Without it, all that ran."),
        Param::optional(
            "command",
            Kind::Refused,
            "the service runs no commands: run this one in CI, and name that check in `checks`",
        ),
        Param::optional(
            "timeoutSeconds",
            Kind::Refused,
            "the service runs no commands: limit the job in CI, or give the node a `timeout`",
        ),
    ],
    outcomes: Outcomes::Unchanged,
    check: None,
};

/// How long CI has to show up for a commit.
const GRACE: Duration = Duration::from_secs(300);
const MOST_CAVEATS: usize = 5;

/// A commit that an approval could merge, with the checks that it must have.
struct Head<'p> {
    repo: RepoName,
    commit: Sha,
    named: Vec<&'p str>,
}

impl Head<'_> {
    fn counts(&self, check: &Check) -> bool {
        check.name != OWN_CHECK && (self.named.is_empty() || self.named.contains(&check.name.as_str()))
    }
}

/// The work branch's head, then those of the lane's other pull requests: from forks, or in other repositories.
fn heads<'p>(turn: &mut Turn, named: &[&'p str]) -> Needs<Vec<Head<'p>>> {
    let own = turn.state.thread(turn.at).repo;
    let mut heads: Vec<_> = turn.commit()?.map(|commit| (own.clone(), commit)).into_iter().collect();
    turn.refresh_other_pulls()?;
    let work_pull = turn.state.work_pull(turn.at).map(|pull| &pull.item);
    let others = turn.state.pulls_of(turn.at).filter(|pull| pull.is_open() && Some(&pull.item) != work_pull);
    heads.extend(others.map(|pull| (pull.item.repo.clone(), pull.head.sha.clone())));
    // The names are those of this repository's CI.
    let head = |(repo, commit)| Head { named: if repo == own { named.to_vec() } else { Vec::new() }, repo, commit };
    Ok(heads.into_iter().map(head).collect())
}

fn failure(check: &Check, commit: &Sha) -> Option<String> {
    let how = match check.state {
        CheckState::Failed => "failed",
        CheckState::Cancelled => "was cancelled",
        CheckState::Passed | CheckState::Running => return None,
    };
    let link = check.url.as_ref().map(|url| format!(": {url}")).unwrap_or_default();
    Some(format!("the check {} {how} on {}{link}", check.name, commit.short()))
}

/// What a gate's question must own up to. Steps after this hook may have pushed commits that it never saw.
pub(super) fn caveats(cx: &mut Context) -> Needs<Vec<String>> {
    let (turn, graph) = (&mut *cx.turn, cx.graph);
    let lead_up = turn.walk().lead_up(graph).into_iter().filter_map(|passed| graph.node(&passed.node));
    let last = lead_up.flat_map(|node| &node.exit).rfind(|call| call.name() == HOOK.name);
    let mut caveats = Vec::new();
    if let Some(call) = last.filter(|_| turn.walk().step.shown.is_some()) {
        for head in heads(turn, &call.params.texts("checks"))? {
            let all = turn.facts.checks(Need::Checks { repo: head.repo.clone(), commit: head.commit.clone() })?;
            let checks = || all.iter().filter(|check| head.counts(check));
            caveats.extend(checks().filter_map(|check| failure(check, &head.commit)).take(MOST_CAVEATS));
            caveats.extend(checks().any(|check| check.state == CheckState::Running).then(|| unfinished(&head.commit)));
        }
    }
    Ok(caveats)
}

fn unfinished(commit: &Sha) -> String {
    format!("CI has yet to finish on {}", commit.short())
}

fn criteria(_: &Preview, _: &Params) -> Vec<String> {
    vec!["CI passes on the head of the branch".into()]
}

fn run(cx: &mut Context, params: &Params) -> Needs<Verdict> {
    let (turn, named) = (&mut *cx.turn, params.texts("checks"));
    let heads = heads(turn, &named)?;
    if !named.is_empty() && heads.iter().all(|head| head.named.is_empty()) {
        return Ok(Verdict::of(vec!["nothing has been pushed to the work branch, so no check can run".into()]));
    }
    let (mut failures, mut absences, mut running, mut silent, mut is_untested) = (vec![], vec![], None, None, false);
    for head @ Head { repo, commit, named } in &heads {
        let all = turn.facts.checks(Need::Checks { repo: repo.clone(), commit: commit.clone() })?;
        let theirs = || all.iter().filter(|check| check.name != OWN_CHECK);
        let checks: Vec<_> = all.iter().filter(|check| head.counts(check)).collect();
        let absent: Vec<_> = named.iter().filter(|name| checks.iter().all(|check| check.name != **name)).collect();
        let is_running = |check: &Check| check.state == CheckState::Running;
        // A named check may be a job that starts only when others have finished.
        if checks.iter().copied().any(is_running) || !absent.is_empty() && theirs().any(is_running) {
            running = Some(commit);
        } else if !absent.is_empty() || checks.is_empty() && *turn.facts.exists(Need::AnyCi(repo.clone()))? {
            silent = Some(commit);
        }
        failures.extend(checks.iter().filter_map(|check| failure(check, commit)));
        absences.extend(absent.iter().map(|name| format!("the check {name} did not run on {}", commit.short())));
        is_untested |= checks.is_empty();
    }
    if !failures.is_empty() {
        return Ok(Verdict::of(failures));
    }
    let wait = |commit: &Sha, look_at| Ok(Verdict::Wait { reason: unfinished(commit), look_at: Some(look_at) });
    if let Some(commit) = running {
        return wait(commit, turn.next_look());
    }
    // A report keeps nothing, so for a step that was left its five minutes would never run out.
    let is_past = cx.mode == Mode::Inspecting && turn.walk().node != cx.node.id;
    if let Some(commit) = silent.filter(|_| !is_past) {
        let commits: Vec<_> = heads.iter().map(|head| head.commit.clone()).collect();
        let awaited = turn.walk().awaits_ci.as_ref().filter(|(awaited, _)| *awaited == commits);
        let since = awaited.map_or(turn.now, |(_, since)| *since);
        turn.walk_mut().awaits_ci = Some((commits, since));
        if turn.now < since + GRACE {
            return wait(commit, turn.next_look().min(since + GRACE));
        }
    }
    turn.walk_mut().is_untested = is_untested || heads.is_empty();
    Ok(Verdict::of(absences))
}
