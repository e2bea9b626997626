//! Entering a node, leaving one, and ending the walk.

use crate::decision::Memory;
use crate::facts::Needs;
use crate::graph::{Actor, CLEANUP, Graph, Node, SKIPPED};
use crate::hooks::{Gate, classify_feedback};
use crate::item::state::{End, LaneId, Passed, Session, Step};
use crate::item::turn::Turn;

impl<'a> Turn<'a> {
    /// The first node from `target` on that is not skipped. On a cycle of skips, the first that comes again.
    pub(super) fn route_past_skips(&mut self, graph: &'a Graph, mut target: &'a Node) -> &'a Node {
        let mut seen = std::collections::BTreeSet::new();
        while let Some(via) = self.walk().skip_of(target).map(str::to_owned)
            && let Some(next) = graph.target(&target.id, SKIPPED)
            && seen.insert(&target.id)
        {
            log!(self, "graph.node_skipped", node = target.id, via = via);
            self.walk_mut().rewind_to(&target.id);
            self.walk_mut().path.push(Passed::new(target.id.clone(), SKIPPED.into()));
            target = next;
        }
        target
    }

    /// `work_changed` says that a gate is asking anew because of a push.
    pub(super) fn enter(&mut self, graph: &'a Graph, node: &'a Node, work_changed: bool) -> Needs<()> {
        self.remember(Memory::Lasting);
        self.state.visits_made += 1;
        let mut step = Step { visit: self.state.visits_made, actor: node.actor, entered: self.now, ..Step::new() };
        step.start_clocks(node, self.now);
        self.lane().has_asked = false;
        let walk = self.walk_mut();
        let old_phase = walk.phase;
        walk.rewind_to(&node.id);
        *walk.entries.entry(node.id.clone()).or_default() += 1;
        (walk.node, walk.phase, walk.step) = (node.id.clone(), node.phase.or(walk.phase), step);
        walk.has_reached_an_agent |= node.actor == Actor::Agent;
        walk.is_adrift = false;
        self.announce_phase(old_phase, node);

        if node.actor == Actor::Human {
            if classify_feedback::is_moot(self, graph, node)? {
                self.step().look_at = Some(self.now);
                return Ok(());
            }
            log!(self, "graph.parked", node = node.id, via = "entry");
            if Gate::of(node).is_some_and(|(gate, _)| gate.is_about_the_work) && !self.walk().is_review {
                self.step().shown = Some(self.live_revision(graph, node)?);
                self.step().could_merge = !self.merging_answers(graph, node).is_empty();
                self.approve_heads(false);
                if self.wait_for_inner_loops(graph, node) {
                    return Ok(());
                }
            }
        }
        self.run_entry_chain(graph, node, work_changed)?;
        if node.terminal && node.exit.is_empty() {
            self.end_walk(node);
        } else if node.actor == Actor::Code {
            self.step().look_at = Some(self.now);
        }
        Ok(())
    }

    /// Follows the edge for `passed`. False if there is none, and the walk neither moved nor ended.
    pub(super) fn leave(&mut self, graph: &'a Graph, node: &'a Node, passed: Passed) -> Needs<bool> {
        let (outcome, target) = (passed.outcome.clone(), graph.target(&node.id, &passed.outcome));
        if target.is_none() && !node.terminal {
            return Ok(false);
        }
        self.walk_mut().path.push(passed);
        match target {
            Some(target) => {
                let next = self.route_past_skips(graph, target);
                log!(self, "graph.advanced", node = node.id, to = next.id, outcome = outcome);
                self.enter(graph, next, false)?;
            }
            None => self.end_walk(node),
        }
        Ok(true)
    }

    fn end_walk(&mut self, node: &Node) {
        let end = match node {
            _ if node.id == CLEANUP => End::CleanedUp,
            _ if node.is_successful_end() => End::Success,
            _ => End::Other,
        };
        self.mark_ended(end);
        if end != End::CleanedUp {
            log!(self, "graph.completed", node = node.id);
            self.notify("phase.completed", &format!("{} has ended at {}.", self.state.item().url(), node.id));
        }
    }

    pub(super) fn mark_ended(&mut self, end: End) {
        let now = self.now;
        self.remember(Memory::Lasting);
        let walk = self.walk_mut();
        (walk.end, walk.is_cleared) = (Some((end, now)), walk.is_cleared || end == End::Success);
        walk.step = Step { visit: walk.step.visit, entered: walk.step.entered, ..Step::new() };
        self.lane().notes.clear();
        if self.at != LaneId::Outer {
            self.look_again(LaneId::Outer);
        } else if self.state.has_live_session() {
            self.state.session = Some(Session::Closed);
            log!(self, "session.closed");
        }
    }

    fn announce_phase(&mut self, old: Option<crate::graph::Phase>, node: &Node) {
        let (url, new) = (self.state.thread(self.at).url(), self.walk().phase);
        match (old, new) {
            (_, Some(new)) if old != Some(new) => {
                if let Some(old) = old {
                    self.notify("phase.completed", &format!("{url} has left the phase {old}."));
                }
                self.notify("phase.started", &format!("{url} has entered the phase {new}."));
            }
            _ => self.notify("phase.progress", &format!("{url} is at {}.", node.id)),
        }
    }
}
