//! What the work is at this moment, and what happens when it changes under a gate.

use super::Exit;
use crate::event::Closure;
use crate::facts::{Need, Needs};
use crate::graph::{Actor, Call, Graph, Node, TIMEOUT};
use crate::hooks::{Gate, Mode, Verdict, await_inner_loops, lock_artifacts, record_feedback};
use crate::ids::Sha;
use crate::item::state::{LaneId, Passed, Revision};
use crate::item::turn::Turn;
use crate::item::words;

impl<'a> Turn<'a> {
    /// The head of the work branch in the item's own repository. A commit is never read on anybody's say-so,
    /// because GitHub also serves the commits of forks through their parent.
    pub(crate) fn branch_head(&mut self) -> Needs<Option<Sha>> {
        let place = self.state.workplace(self.config, self.at);
        let head = self.facts.branch_head(Need::BranchHead { repo: place.repo, branch: place.branch.clone() })?;
        if let Some(head) = head {
            let work_pull = self.state.work_pull(self.at).filter(|pull| pull.is_open()).map(|pull| pull.item.clone());
            if let Some(pull) = self.state.pulls.iter_mut().find(|pull| Some(&pull.item) == work_pull.as_ref()) {
                pull.head.sha = head.clone();
            }
            self.walk_mut().branch = Some(place.branch);
        }
        Ok(head.clone())
    }

    /// The commit that checks look at: the work branch's head, or what it was when a merge deleted the branch.
    pub(crate) fn commit(&mut self) -> Needs<Option<Sha>> {
        let own = self.state.item();
        if let Some(index) = self.state.pulls.iter().position(|pull| self.walk().is_review && pull.item == own) {
            self.refresh_pull(index)?;
            return Ok(Some(self.state.pulls[index].head.sha.clone()));
        }
        let head = self.branch_head()?;
        let merged = self.state.work_pull(self.at).filter(|pull| pull.closure == Some(Closure::Merged));
        Ok(head.or(merged.map(|pull| pull.head.sha.clone())))
    }

    /// With no artifact, no branch and no pull request there is nothing to read.
    pub(super) fn live_revision(&mut self, graph: &Graph, gate: &Node) -> Needs<Revision> {
        let edits = |call: &Call| [lock_artifacts::HOOK.name, record_feedback::HOOK.name].contains(&call.name());
        let has_artifacts = gate.exit.iter().any(edits) || graph.nodes().iter().any(|node| !node.produces.is_empty());
        let mut revision = Revision::new();
        if has_artifacts && !self.walk().is_guest
            || self.walk().branch.is_some()
            || self.state.work_pull(self.at).is_some()
        {
            revision.branch = self.commit()?;
        }
        self.refresh_other_pulls()?;
        self.refresh_work_pulls_base()?;
        for pull in self.state.pulls_of(self.at) {
            revision.pulls.insert(pull.item.clone(), pull.head.sha.clone());
            revision.bases.extend(pull.head.base.clone().map(|base| (pull.item.clone(), base)));
        }
        Ok(revision)
    }

    /// Only its base: just after a push, the branch knows the head better than the pull request does.
    fn refresh_work_pulls_base(&mut self) -> Needs<()> {
        let Some(item) = self.state.work_pull(self.at).filter(|it| it.is_open()).map(|it| it.item.clone()) else {
            return Ok(());
        };
        if let Some(head) = self.known_item(&item)?.and_then(|live| live.subject.head.as_ref())
            && let Some(pull) = self.state.pulls.iter_mut().find(|pull| pull.item == item)
        {
            pull.head.base.clone_from(&head.base);
        }
        Ok(())
    }

    pub(crate) fn refresh_pull(&mut self, index: usize) -> Needs<()> {
        let live = self.known_item(&self.state.pulls[index].item)?;
        let pull = &mut self.state.pulls[index];
        pull.closure = live.map_or(Some(Closure::Abandoned), |live| live.closure);
        if let Some(head) = live.and_then(|live| live.subject.head.clone()) {
            pull.head = head;
        }
        Ok(())
    }

    /// Reads the heads of the lane's pull requests that [`Self::branch_head`] does not.
    pub(crate) fn refresh_other_pulls(&mut self) -> Needs<()> {
        let work_pull = self.state.work_pull(self.at).map(|pull| pull.item.clone());
        for index in 0..self.state.pulls.len() {
            let pull = &self.state.pulls[index];
            if pull.lane_id(index) == self.at && pull.is_open() && Some(&pull.item) != work_pull.as_ref() {
                self.refresh_pull(index)?;
            }
        }
        Ok(())
    }

    pub(super) fn has_work_changed(&mut self, graph: &Graph, gate: &Node) -> Needs<bool> {
        let Some(shown) = self.step().shown.clone() else { return Ok(false) };
        let has_moved = shown != self.live_revision(graph, gate)?;
        Ok(has_moved || self.step().is_outdated || !self.inner_loops_before(graph, gate).is_empty())
    }

    /// The walk's end would strand a pull request that was linked too late for `await-inner-loops` to see it.
    fn inner_loops_before(&self, graph: &Graph, gate: &Node) -> Vec<String> {
        let pending = await_inner_loops::unfinished(&self.state);
        let mut answers = graph.chain_outcomes(gate);
        let is_last = |outcome: &str| super::approval_reach(self.walk(), graph, gate, outcome).ends;
        if self.at == LaneId::Outer && !pending.is_empty() && answers.any(is_last) { pending } else { Vec::new() }
    }

    /// True if the gate may not ask yet.
    pub(super) fn wait_for_inner_loops(&mut self, graph: &Graph, gate: &Node) -> bool {
        let pending = self.inner_loops_before(graph, gate);
        if !pending.is_empty() {
            self.step().is_outdated = true;
            self.wait(gate, Verdict::Wait { reason: pending.join("; "), look_at: None });
        }
        !pending.is_empty()
    }

    /// Runs the checks that led to the gate again. If they hold, the first gate that saw the old work asks anew.
    pub(super) fn recheck(&mut self, graph: &'a Graph, gate: &'a Node) -> Needs<()> {
        if !std::mem::replace(&mut self.step().is_outdated, true) {
            log!(self, "graph.work_changed", node = gate.id);
        }
        self.step().votes.clear();
        let was_judged = |passed: &&Passed| ![TIMEOUT, Passed::FORCED].contains(&passed.outcome.as_str());
        let lead_up = self.walk().lead_up(graph).into_iter().filter(was_judged);
        let lead_up: Vec<_> = lead_up.filter_map(|passed| graph.node(&passed.node)).collect();
        for &node in lead_up.iter().filter(|node| node.actor != Actor::Human) {
            match self.run_exit_chain(graph, node, Mode::Rechecking)? {
                Exit::Passed(again) => {
                    let passed = self.walk_mut().path.iter_mut().filter(|passed| passed.node == node.id);
                    passed.for_each(|passed| passed.files.clone_from(&again.files));
                }
                Exit::Held { hook, verdict: Verdict::Block { findings, is_final } } => {
                    self.post(&words::sent_back(gate, node, &findings));
                    self.enter(graph, node, false)?;
                    self.block(node, &hook, findings, is_final, true);
                    return Ok(());
                }
                Exit::Held { verdict, .. } => {
                    self.wait(gate, verdict);
                    return Ok(());
                }
            }
        }
        if self.wait_for_inner_loops(graph, gate) {
            return Ok(());
        }
        let has_asked = self.step().question.is_some();
        let first = lead_up.into_iter().find(|node| Gate::of(node).is_some_and(|(gate, _)| gate.is_about_the_work));
        self.enter(graph, first.unwrap_or(gate), has_asked)
    }
}
