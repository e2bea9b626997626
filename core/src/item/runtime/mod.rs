//! Walking a graph. One event crosses at most one edge, plus the nodes that people chose to skip.

mod advance;
mod chain;
mod claim;
mod enter;
mod gate;
mod inner;
mod reach;
mod revision;
mod steer;
mod timers;

pub(crate) use chain::Exit;
pub(crate) use gate::earlier_answer;
pub(crate) use reach::approval_reach;

use super::state::LaneId;
use super::turn::Turn;
use super::words;
use crate::facts::{Need, Needs};
use crate::graph::{Graph, Node};
use crate::request::Op;

impl<'a> Turn<'a> {
    /// Enters the start node, unless the walk has one already.
    pub(super) fn start_walk(&mut self) -> Needs<()> {
        if self.at != LaneId::Outer || self.walk().is_started() {
            return Ok(());
        }
        let record = self.state.control.as_ref();
        let name = self.config.select_loop(record);
        let is_review = record.is_some_and(|it| it.command == "review") || name == crate::config::loops::REVIEW_LOOP;
        let is_guest = self.config.is_guest(name);
        let Some(graph) = self.bundle.graph(name) else { return Ok(()) };
        if !self.is_coupled(is_guest, "start")? {
            return Ok(());
        }
        let walk = self.walk_mut();
        (walk.is_guest, walk.is_review) = (is_guest, is_review);
        self.begin(graph, name)?;
        self.request(self.state.item(), Op::LookForShadowGraph);
        if self.is_at_gate() && self.said.as_ref().is_some_and(|said| said.is_arming) {
            self.advance()?;
        }
        Ok(())
    }

    fn begin(&mut self, graph: &'a Graph, name: &str) -> Needs<()> {
        self.walk_mut().loop_name = name.into();
        let node = self.route_past_skips(graph, graph.start());
        log!(self, "graph.started", node = node.id, name = name);
        self.enter(graph, node, false)
    }

    /// Whether the graph may be touched at all.
    fn is_coupled(&mut self, is_guest: bool, action: &str) -> Needs<bool> {
        if self.config.graph_enabled && self.config.require_spec_dir && !is_guest && self.at == LaneId::Outer {
            let (repo, path) = (self.state.repo.name.clone(), self.config.spec_folder(&self.state.item()));
            let commit = self.branch_head()?;
            if !*self.facts.exists(Need::Path { repo, commit, path })? {
                log!(self, "graph.skipped", action = action, reason = "no-spec-dir");
                return Ok(false);
            }
        }
        Ok(self.config.graph_enabled)
    }

    /// The node that the walk may move on from. If the graph has lost it, the walk stays, and says so once.
    fn footing(&mut self) -> Needs<Option<(&'a Graph, &'a Node)>> {
        let walk = self.walk();
        if !walk.is_under_way() || !self.state.is_lane_open(self.at) || !self.is_coupled(walk.is_guest, "advance")? {
            return Ok(None);
        }
        let place = self.place();
        let was_adrift = std::mem::replace(&mut self.walk_mut().is_adrift, place.is_none());
        if place.is_none() {
            let text = words::adrift(self.config, self.walk());
            log!(self, "graph.link_failed", action = "advance", error = text);
            if !was_adrift {
                self.post(&text);
            }
        }
        Ok(place)
    }
}
