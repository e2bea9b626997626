//! An operator's hand on the walk: forcing it somewhere, declaring skips, and cleaning up.

use crate::comment::{cut, inline};
use crate::decision::Memory;
use crate::facts::Needs;
use crate::graph::{CLEANUP, Graph, Node};
use crate::item::state::{End, LaneId, Passed, Session};
use crate::item::turn::Turn;
use crate::item::words;
use crate::request::{RejectedSkip, Reply, SkipResult};

const LONGEST_REASON: usize = 300;

impl<'a> Turn<'a> {
    /// The lane's graph, even if the walk's node is no longer in it.
    fn steerable(&self, reason: &str) -> Result<&'a Graph, (&'static str, &'static str)> {
        let graph =
            self.state.graph(self.bundle, self.at).filter(|_| self.walk().is_started() && self.config.graph_enabled);
        match graph {
            _ if reason.trim().is_empty() => Err(("no-reason", "Say why, with `--reason`.")),
            _ if self.state.closure.is_some() => Err(("closed", "The item is closed.")),
            Some(graph) => Ok(graph),
            None => Err(("not-started", words::NOT_STARTED)),
        }
    }

    /// No gate is marked as passed and no head as approved.
    pub(crate) fn force(&mut self, to: &str, reason: &str, operator: &str) -> Needs<Reply> {
        let graph = match self.steerable(reason) {
            Ok(graph) => graph,
            Err((reason, why)) => return Ok(Reply::refused(reason, why)),
        };
        let Some(target) = graph.node(to) else {
            return Ok(Reply::refused("unknown-node", format!("{} has no node {}.", graph.name(), cut(to, 100))));
        };
        let (from, reason) = (self.walk().node.clone(), cut(reason, LONGEST_REASON));
        let warnings = force_warnings(graph, &from, target);
        log!(self, "graph.forced", from = from, to = to, actor = operator, reason = reason);
        let text = format!("{} moved this from `{from}` to `{to}`: {}", words::operator(operator), inline(&reason));
        self.post(&format!("{text}\n\n{}", words::bullets(&warnings)));
        self.cancel_task();

        let walk = self.walk_mut();
        let had_ended = walk.end.take().is_some();
        walk.rewind_to(&from);
        walk.path.push(Passed::new(from, Passed::FORCED.into()));
        walk.forced.insert(target.id.clone());
        walk.is_cleared = false;
        if had_ended && self.at == LaneId::Outer {
            self.state.session = Some(Session::Active);
        }
        self.lane().failures = 0;
        self.enter(graph, target, false)?;
        Ok(Reply::Done { message: format!("moved to {to}"), warnings })
    }

    pub(crate) fn skip(&mut self, tokens: &[String], reason: &str, operator: &str) -> Reply {
        let graph = match self.steerable(reason) {
            Ok(_) if tokens.is_empty() => return Reply::refused("no-token", "Name a node or a skip set."),
            Ok(graph) => graph,
            Err((reason, why)) => return Reply::refused(reason, why),
        };
        let (mut result, here) = (SkipResult::default(), graph.position(&self.walk().node));
        let ids = tokens
            .iter()
            .flat_map(|token| graph.skip_sets().get(token).map_or(std::slice::from_ref(token), Vec::as_slice));
        for id in ids {
            let why = match graph.node(id) {
                None => "no node or skip set has this name",
                Some(node) if !node.skippable => "it cannot be skipped",
                Some(_) if self.walk().entries_of(id) > 0 || graph.position(id) < here => {
                    "the walk has reached it already"
                }
                Some(_) => {
                    self.walk_mut().skips.entry(id.clone()).or_insert_with(|| format!("cli: {}", cut(operator, 40)));
                    result.declared.extend((!result.declared.contains(id)).then(|| id.clone()));
                    continue;
                }
            };
            result.rejected.push(RejectedSkip { token: cut(id, 100), why: why.into() });
        }
        for rejected in result.rejected.iter().take(20) {
            log!(self, "graph.skips_rejected", token = rejected.token, via = "cli", why = rejected.why);
        }
        if !result.declared.is_empty() {
            let reason = cut(reason, LONGEST_REASON);
            self.remember(Memory::Lasting);
            log!(self, "graph.skips_declared", via = "cli", nodes = result.declared, actor = operator, reason = reason);
            let nodes = words::names(&result.declared);
            self.post(&format!("{} skipped {nodes}: {}", words::operator(operator), inline(&reason)));
            // It may have become the last gate.
            if self.is_at_gate() {
                self.look_again(self.at);
            }
        }
        Reply::Skips(result)
    }

    /// Ends the walk, by way of its `cleanup` node if it has one. False if there was nothing to do.
    pub(crate) fn clean_up_walk(&mut self, reason: &str) -> Needs<bool> {
        if !self.walk().is_started() || matches!(self.walk().end, Some((End::CleanedUp, _))) {
            return Ok(false);
        }
        log!(self, "graph.cleaned", from = self.walk().node, reason = reason);
        let graph = self.state.graph(self.bundle, self.at).filter(|_| self.config.graph_enabled);
        if let Some((graph, node)) = graph.and_then(|graph| Some((graph, graph.node(CLEANUP)?))) {
            self.enter(graph, node, false)?;
        }
        self.mark_ended(End::CleanedUp);
        Ok(true)
    }
}

fn force_warnings(graph: &Graph, from: &str, target: &Node) -> Vec<String> {
    let mut warnings = Vec::new();
    if !graph.edges_from(from).any(|edge| edge.to.id == target.id) {
        warnings.push(format!("no edge leads from {from} to {}", target.id));
    }
    let (start, end) = (graph.position(from).unwrap_or(0), graph.position(&target.id).unwrap_or(0));
    let jumped = graph.nodes().get(start..end).unwrap_or_default().iter().filter(|node| node.required);
    warnings.extend(jumped.map(|node| format!("{} is required, and was not passed", node.id)));
    warnings
}
