//! Asking whether the current node may be left, and acting on the answer.

use std::time::Duration;

use super::Exit;
use crate::comment::cut;
use crate::decision::Memory;
use crate::facts::Needs;
use crate::graph::{Actor, Graph, Node};
use crate::hooks::{Mode, Verdict};
use crate::ids::Digest;
use crate::item::state::{LaneId, Progress};
use crate::item::turn::Turn;
use crate::item::words;
use crate::request::{ClaimStatus, Runner};
use crate::time::Time;

/// After this long, a wait that we have to keep asking about goes to a person.
const LONGEST_POLLED_WAIT: Duration = Duration::from_secs(24 * 3600);
const MOST_FINDINGS: usize = 20;
const LONGEST_FINDING: usize = 400;

impl<'a> Turn<'a> {
    /// Every event may ask for this. An agent's node is left only after a claim, and a gate only on an answer.
    pub(crate) fn advance(&mut self) -> Needs<()> {
        let Some((graph, node)) = self.footing()? else { return Ok(()) };
        let is_being_mended = self.step().progress == Progress::Blocked && self.lane().is_agent_at_work();
        match node.actor {
            // The operator has changed who acts here.
            actor if actor != self.step().actor => self.enter(graph, node, false),
            Actor::Human => self.attend_gate(graph, node),
            Actor::Agent if self.step().claim.is_none() || is_being_mended => Ok(()),
            Actor::Agent if self.is_fix_unclaimed()? => Ok(()),
            Actor::Agent | Actor::Code => self.try_to_leave(graph, node, false).map(drop),
        }
    }

    /// A person pushes a fix, waits for CI and then claims. Had the walk moved meanwhile, that would claim the next step.
    fn is_fix_unclaimed(&mut self) -> Needs<bool> {
        if self.config.agents.runner != Runner::Manual || self.step().progress != Progress::Blocked {
            return Ok(false);
        }
        let head = self.commit()?;
        Ok(self.step().claim.as_ref().is_some_and(|claim| claim.commit != head))
    }

    /// Something that a lane's checks depend on has changed. They run in an event of their own.
    pub(crate) fn look_again(&mut self, lane: LaneId) {
        let step = &mut self.state.lane_mut(lane).walk.step;
        if step.progress != Progress::Open || step.shown.is_some() {
            step.look_at = Some(self.now);
        }
    }

    /// When to ask again about something that may send no event. The longer it has taken, the less often.
    pub(crate) fn next_look(&self) -> Time {
        self.now + (self.waited() / 4).clamp(Duration::from_secs(30), Duration::from_secs(900))
    }

    fn waited(&self) -> Duration {
        match self.walk().step.progress {
            Progress::Waiting { since, .. } => self.now.since(since),
            _ => Duration::ZERO,
        }
    }

    /// Runs the exit chain. Returns how that went, and the outcome if it passed.
    pub(super) fn try_to_leave(
        &mut self,
        graph: &'a Graph,
        node: &'a Node,
        is_new_claim: bool,
    ) -> Needs<(ClaimStatus, String)> {
        self.step().look_at = None;
        let status = match self.run_exit_chain(graph, node, Mode::Leaving)? {
            Exit::Passed(passed) => {
                let outcome = passed.outcome.clone();
                self.approve_heads(super::approval_reach(self.walk(), graph, node, &outcome).ends);
                if self.leave(graph, node, passed)? {
                    return Ok((ClaimStatus::Pass, outcome));
                }
                log!(self, "graph.no_edge", node = node.id, outcome = outcome);
                self.block(node, "", vec![format!("the graph has no edge for the outcome {outcome}")], true, true)
            }
            Exit::Held { hook, verdict: Verdict::Block { findings, is_final } } => {
                if self.config.agents.runner == Runner::Manual && self.step().claim.is_some() {
                    // The claim is now for the commit that was judged, whichever it named.
                    let head = self.commit()?;
                    self.step().claim.iter_mut().for_each(|claim| claim.commit.clone_from(&head));
                }
                let is_news = is_new_claim || self.step().progress != Progress::Blocked;
                self.block(node, &hook, findings, is_final, is_news)
            }
            Exit::Held { verdict, .. } => self.wait(node, verdict),
        };
        Ok((status, String::new()))
    }

    pub(super) fn wait(&mut self, node: &Node, verdict: Verdict) -> ClaimStatus {
        let Verdict::Wait { reason, look_at } = verdict else { return ClaimStatus::Wait };
        let (reason, waited) = (cut(&reason, LONGEST_FINDING), self.waited());
        let progress = Progress::Waiting { reason: reason.clone(), since: self.now - waited };
        if self.step().progress != progress {
            log!(self, "graph.parked", node = node.id, reason = reason);
            self.remember(Memory::Month);
        }
        let is_overdue = look_at.is_some() && waited >= LONGEST_POLLED_WAIT;
        let step = self.step();
        (step.progress, step.look_at) = (progress, look_at.filter(|_| !is_overdue));
        if is_overdue && step.escalated.is_none() {
            self.escalate("It has waited for a day.", &words::waited_too_long(self.config, node, &reason));
        }
        ClaimStatus::Wait
    }

    /// Only a verdict that `is_news` counts as an attempt: looking again at the same claim does not.
    pub(super) fn block(
        &mut self,
        node: &Node,
        hook: &str,
        findings: Vec<String>,
        is_final: bool,
        is_news: bool,
    ) -> ClaimStatus {
        let mut kept: Vec<_> = findings.iter().take(MOST_FINDINGS).map(|it| cut(it, LONGEST_FINDING)).collect();
        kept.extend((findings.len() > MOST_FINDINGS).then(|| format!("and {} more", findings.len() - MOST_FINDINGS)));
        let step = self.step();
        (step.progress, step.findings) = (Progress::Blocked, kept);
        if is_news {
            let is_repeated = step.last_block.replace(Digest::of(step.findings.join("\n"))) == step.last_block;
            step.blocks += 1;
            let (attempts, is_told) = (step.blocks, step.escalated.is_some());
            self.remember(Memory::Month);
            log!(self, "graph.blocked", node = node.id, hook = hook);
            let is_hopeless = is_final || is_repeated || attempts >= node.max_attempts || node.actor != Actor::Agent;
            if is_hopeless && !is_told {
                let text = words::blocked_for_good(self.config, node, &self.walk().step.findings);
                self.escalate("Its checks do not pass.", &text);
            }
        }
        if self.step().escalated.is_some() { ClaimStatus::Escalated } else { ClaimStatus::Block }
    }

    /// Tells a person. The walk stays where it is, and moves on as usual if the checks come to pass.
    pub(crate) fn escalate(&mut self, why: &str, text: &str) {
        self.step().escalated = Some(why.into());
        self.remember(Memory::Lasting);
        let thread = self.state.thread(self.at);
        log!(self, "graph.escalated", node = self.walk().node, attempts = self.walk().step.blocks, reason = why);
        self.notify("conflict-escalated", &format!("{} needs a person at {}. {why}", thread.url(), self.walk().node));
        self.post_on(thread, text, true);
    }
}
