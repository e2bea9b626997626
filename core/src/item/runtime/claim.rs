//! An agent's word that its step is done. It carries no verdict: it only asks for the checks to run.

use crate::facts::Needs;
use crate::graph::{Actor, Slot};
use crate::hooks::claimed_outcome;
use crate::item::state::{Claimed, LastClaim, Progress, Session, Task};
use crate::item::turn::Turn;
use crate::item::words;
use crate::request::{Claim, ClaimResult, ClaimStatus, MOST_UPLOADS, Runner};

impl Turn<'_> {
    /// `task` is the claiming task's number; None for the operator.
    pub(crate) fn claim(&mut self, claim: &Claim, task: Option<u32>) -> Needs<ClaimResult> {
        let own_task = self.lane().task.clone().filter(|_| task.is_some());
        let (current, current_visit) = (self.walk().node.clone(), self.walk().step.visit);
        let claimed = claim.node.clone().or(own_task.as_ref().map(|task| task.node.clone())).unwrap_or(current.clone());
        // A task can only ever claim the visit that it was made for.
        let visit = own_task.as_ref().map_or(claim.visit, |task| task.visit.or(Some(0))).unwrap_or(current_visit);
        let answer = |status, reason: &str, message: &str| ClaimResult {
            node: crate::comment::cut(&claimed, 100),
            status,
            outcome: String::new(),
            moved: false,
            current_node: current.clone(),
            messages: vec![message.into()],
            reason: reason.into(),
        };
        let refuse = |reason, message: &str| Ok(answer(ClaimStatus::Refused, reason, message));
        let already_past = || Ok(answer(ClaimStatus::Noop, "already-past", "The walk has left that step."));

        if let Some(last) = self.walk().last_claim.as_ref().filter(|it| it.visit == visit && it.result.node == claimed)
        {
            return Ok(last.result.clone());
        }
        if !self.walk().is_started() {
            return refuse("not-started", words::NOT_STARTED);
        }
        if !self.walk().is_under_way() {
            return already_past();
        }
        let is_paused = self.state.session == Some(Session::Paused);
        if !self.is_running() && !is_paused {
            return refuse("not-armed", "The item is stopped.");
        }
        let Some((graph, node)) = self.footing()? else {
            return refuse("graph-unavailable", "The item's graph cannot move now; its log says why.");
        };
        let is_earlier = graph.position(&claimed).is_some_and(|it| Some(it) < graph.position(&current));
        if is_earlier || claimed == current && own_task.is_none() && visit < current_visit {
            return already_past();
        }
        if claimed != current || visit != current_visit {
            return refuse("not-current", &format!("That is not the step to claim. The item is at {current}."));
        }
        if node.actor == Actor::Human {
            return Ok(answer(ClaimStatus::Wait, "", "This is a gate: only a person's comment answers it."));
        }
        if node.actor != self.step().actor {
            self.advance()?;
            return refuse("not-current", "The step has changed in the graph, and has been entered anew.");
        }
        let options = claimed_outcome::options(node);
        let outcome = claim.outcome.as_ref().map(|outcome| outcome.trim().to_lowercase());
        if outcome.as_deref().map_or(!options.is_empty(), |outcome| !options.contains(&outcome)) {
            return refuse("bad-outcome", &words::name_an_outcome(&options));
        }
        if let Some(commit) = &claim.commit
            && self.commit()?.as_ref() != Some(commit)
        {
            let branch = self.state.workplace(self.config, self.at).branch;
            return refuse(
                "not-head",
                &format!("{} is not the head of {branch}. Push it, then claim.", commit.short()),
            );
        }
        if let Err(why) = self.keep_uploads(claim) {
            return refuse("bad-upload", why);
        }

        let made = Claimed { commit: claim.commit.clone(), outcome, ..Claimed::new(task) };
        let is_named = task.is_some() || claim.commit.is_some();
        let is_new = self.step().claim.replace(made.clone()) != Some(made) || !is_named;
        self.lane().has_asked = false;
        let is_own = |it: &&mut Task| task.is_some() || it.runner == Runner::Manual;
        self.lane().task.iter_mut().filter(is_own).for_each(|task| task.has_reported = true);
        log!(self, "graph.claimed", node = node.id, commit = claim.commit, task = task);
        if is_paused {
            self.step().progress = Progress::Waiting { reason: "the item is paused".into(), since: self.now };
            return Ok(answer(ClaimStatus::Wait, "", "The item is paused. The claim is checked when it resumes."));
        }

        let (status, outcome) = self.try_to_leave(graph, node, is_new)?;
        let messages = match &self.walk().step.progress {
            _ if status == ClaimStatus::Pass => Vec::new(),
            Progress::Waiting { reason, .. } => vec![reason.clone()],
            _ => self.walk().step.findings.clone(),
        };
        let (moved, current_node) = (status == ClaimStatus::Pass, self.walk().node.clone());
        let result = ClaimResult { outcome, moved, current_node, messages, ..answer(status, "", "") };
        if moved {
            self.walk_mut().last_claim = Some(LastClaim::new(visit, result.clone()));
            if task.is_none() && self.lane().is_agent_at_work() {
                self.cancel_task();
            }
        }
        Ok(result)
    }

    fn keep_uploads(&mut self, claim: &Claim) -> Result<(), &'static str> {
        if claim.uploads.is_empty() {
            return Ok(());
        }
        if !self.walk().is_guest {
            return Err("Only a guest loop takes uploads. Commit the artifacts to the work branch.");
        }
        let mut uploads = self.walk().uploads.clone();
        for (name, digest) in &claim.uploads {
            if name.len() > 200 || !name.parse::<Slot>().is_ok_and(|slot| slot.names() == [name.clone()]) {
                return Err("An upload's name must be a plain path inside the spec folder.");
            }
            uploads.insert(name.clone(), digest.clone());
        }
        if uploads.len() > MOST_UPLOADS {
            return Err("A walk can hold 50 uploads.");
        }
        self.walk_mut().uploads = uploads;
        Ok(())
    }
}
