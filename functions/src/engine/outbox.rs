//! The order in which effects and timers get their turn, and what they cost.

use std::time::Duration;

use the_loop_core::effect::Effect;
use the_loop_core::ids::Digest;
use the_loop_core::item;

use super::Result;
use super::held::HeldItem;
use super::setback::{Snag, guarded};
use crate::store::failures::SetAside;
use crate::store::head::{self, Lane, Pending};
use crate::store::{Allowance, mail};

/// After this long in the outbox, new mail goes first: it may be a `stop`.
const PATIENCE: Duration = Duration::from_secs(3);
const MOST_TICKS: usize = 500;
/// A tree, a commit and a branch.
pub(super) const WRITES_OF_A_COMMIT: u32 = 3;

impl HeldItem<'_> {
    /// Core should know of our own commit before it reads the push that announces it.
    pub async fn land_commit_in_flight(&mut self) -> Result<()> {
        match self.next_effect(|pending| pending.made.is_some()) {
            Some(position) => self.carry_out(position).await,
            None => Ok(()),
        }
    }

    /// True if it stopped with work left.
    pub async fn work_outbox(&mut self, may_tick: bool) -> Result<bool> {
        let (mut looked_for_mail, mut ticks) = (self.now(), 0);
        loop {
            let now = self.now();
            let essential = self.next_effect(|pending| !pending.lane.is_cosmetic());
            let ticks_now = essential.is_none()
                && may_tick
                && ticks < MOST_TICKS
                && self.head.timer().is_some_and(|due| due <= now);
            let effect = essential.or_else(|| self.next_effect(|_| true));
            if effect.is_none() && !ticks_now {
                return Ok(false);
            }
            if !self.slice.is_open(now) {
                return Ok(true);
            }
            if now > looked_for_mail + PATIENCE {
                if !mail::unread(self.table(), self.key, None).await?.0.is_empty() {
                    return Ok(true);
                }
                looked_for_mail = self.now();
            }
            match effect.filter(|_| !ticks_now) {
                Some(position) => self.carry_out(position).await?,
                None => {
                    ticks += 1;
                    self.tick().await?;
                }
            }
        }
    }

    fn next_effect(&self, is_eligible: impl Fn(&Pending) -> bool) -> Option<usize> {
        let now = self.now();
        self.head.unblocked().find(|(_, pending)| pending.is_ready(now) && is_eligible(pending)).map(|(at, _)| at)
    }

    async fn carry_out(&mut self, position: usize) -> Result<()> {
        if !self.holds_lease {
            self.hold().await?;
        }
        let effect = head::effect(self.table(), self.key, &self.head.outbox[position]).await;
        let done = match &effect {
            Ok(effect) => guarded(self.engine, self.slice.cut_off, Box::pin(self.perform(position, effect))).await,
            Err(error) => Err(error.clone().into()),
        };
        self.is_dirty = true;
        let Pending { lane, queued, doubt, made, setback, .. } = self.head.outbox[position].clone();
        match done.err().map(|snag| snag.setback(setback.as_ref(), self.now())) {
            Some(Ok(setback)) => {
                self.head.outbox[position].setback = Some(setback);
                return Ok(());
            }
            Some(Err(error)) if lane != Lane::Reaction => {
                if let Ok(effect) = effect {
                    let (what, mut head) = (describe(&effect), self.head.clone());
                    let aside = SetAside::Effect { effect, queued, doubt, made };
                    self.along.extend(self.set_aside(&mut head, &aside, what, error));
                    self.head = head;
                }
            }
            _ => {}
        }
        self.along.extend(self.head.dequeue(self.key, position));
        // Receipts wait for the end of the pass, except where a repeat would show.
        if !self.along.is_empty() || matches!(lane, Lane::Free | Lane::Commit) {
            self.commit(self.head.clone(), Vec::new()).await?;
        }
        Ok(())
    }

    /// Takes `writes` from the shared budget, and while there is plenty also what the rest of the outbox will need.
    pub async fn spend(&mut self, writes: u32, lane: Lane) -> std::result::Result<(), Snag> {
        if self.credit < writes {
            let now = self.now();
            let ready = self.head.outbox.iter().filter(|pending| pending.is_ready(now));
            let wish = ready.map(|pending| self.likely_writes(pending)).sum::<u32>().saturating_sub(self.credit);
            let (budget, limits) = (&self.engine.0.budget, &self.bundle.config.github);
            match budget.take(self.table(), limits, (writes - self.credit, wish), lane.is_cosmetic(), now).await? {
                Allowance::Writes(granted) => self.credit += granted,
                Allowance::NotBefore(time) => {
                    return Err(Snag::Wait(time, "the budget of writes to GitHub is spent".into()));
                }
            }
        }
        self.credit -= writes;
        Ok(())
    }

    fn likely_writes(&self, pending: &Pending) -> u32 {
        let count = match &pending.effect {
            Some(Effect::SyncPhaseLabel) => self.head.state.as_ref().map_or(0, |state| {
                let labels = state.phase_labels();
                labels.add.iter().count() + labels.remove.len()
            }),
            Some(Effect::SetLabels { add, remove, .. }) => add.len() + remove.len(),
            Some(Effect::SyncStatus) => usize::from(self.new_status().is_some()),
            Some(Effect::Comment { .. } | Effect::React { .. } | Effect::SyncCheck { .. }) => 1,
            _ => 0,
        };
        count.try_into().unwrap_or(u32::MAX)
    }

    /// The status comment as it should read, unless it already does.
    pub fn new_status(&self) -> Option<String> {
        let body = item::status_comment(&self.bundle, self.head.state.as_ref()?)?;
        (self.head.status_shown != Some(Digest::of(&body))).then_some(body)
    }
}

pub(super) fn describe(effect: &Effect) -> String {
    match effect {
        Effect::Comment { on, is_question: true, .. } => format!("a question on {}", on.short()),
        Effect::Comment { on, .. } => format!("a comment on {}", on.short()),
        Effect::React { on, .. } => format!("a reaction on {}", on.short()),
        Effect::SyncPhaseLabel => "the phase label".into(),
        Effect::SetLabels { on, .. } => format!("the labels of {}", on.short()),
        Effect::SyncStatus => "the status comment".into(),
        Effect::SyncCheck { pull_request } => format!("the check on {}", pull_request.short()),
        Effect::Commit { repo, branch, .. } => format!("a commit to {branch} in {repo}"),
        Effect::Merge { pull_request } => format!("the merge of {}", pull_request.short()),
        Effect::Notify { channel, .. } => format!("a notification to {channel}"),
        Effect::Send { to, .. } => format!("a message to {}", to.short()),
        Effect::QueueTask { task, .. } => format!("queueing task {}", task.number),
        Effect::ReleaseTask { task } => format!("freeing the slot of task {}", task.number),
        Effect::DispatchWorkflow { workflow, task, .. } => format!("the start of {workflow} for task {}", task.number),
        Effect::CancelRun { run_id, .. } => format!("cancelling run {run_id}"),
    }
}
