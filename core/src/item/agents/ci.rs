//! Failing checks go to the agent, a bounded number of times.

use crate::decision::Memory;
use crate::event::{Check, CheckState};
use crate::facts::Needs;
use crate::ids::Sha;
use crate::item::state::{LaneId, Note, Progress};
use crate::item::turn::Turn;
use crate::item::words;

const MOST_CHECKS_TRACKED: usize = 10;

impl Turn<'_> {
    pub(crate) fn on_push(&mut self, lane: LaneId, head: &Sha) {
        let is_outdated = |note: &Note| !note.is_given && note.check.as_ref().is_some_and(|(_, commit)| commit != head);
        self.state.lane_mut(lane).notes.retain(|note| !is_outdated(note));
        self.look_again(lane);
    }

    /// `pull` is the position of the pull request that the commit is on, unless it is only on the work branch.
    pub(crate) fn on_check(&mut self, pull: Option<usize>, commit: &Sha, check: &Check) -> Needs<()> {
        if !self.is_running() || self.walk().is_review || !self.state.is_lane_open(self.at) {
            self.drop_event("ci-not-actionable");
            return Ok(());
        }
        let is_failure = check.state == CheckState::Failed;
        if check.state == CheckState::Passed {
            let lane = self.lane();
            lane.failing_checks.remove(&check.name);
            lane.notes.retain(|note| note.is_given || note.check.as_ref().is_none_or(|(name, _)| *name != check.name));
        }
        if self.step().progress != Progress::Open {
            self.advance()?;
        }
        if is_failure || !self.config.ci.autofix {
            let head = match pull {
                Some(index) => self.refresh_pull(index).map(|()| Some(self.state.pulls[index].head.sha.clone()))?,
                None => self.branch_head()?,
            };
            if head.as_ref() == Some(commit) && self.state.has_live_session() {
                self.report_check(commit, check);
            }
        }
        Ok(())
    }

    fn report_check(&mut self, commit: &Sha, check: &Check) {
        let (most, mut attempt) = (self.config.ci.max_attempts as usize, None);
        self.remember(Memory::Month);
        if self.config.ci.autofix {
            let failing = &mut self.lane().failing_checks;
            if failing.len() >= MOST_CHECKS_TRACKED && !failing.contains_key(&check.name) {
                return self.drop_event("ci-not-actionable");
            }
            let commits = failing.entry(check.name.clone()).or_default();
            if commits.len() > most {
                return self.drop_event("ci-autofix-exhausted");
            }
            if commits.contains(commit) {
                return self.drop_event("ci-not-actionable");
            }
            commits.push(commit.clone());
            attempt = Some(commits.len());
        }
        if attempt > Some(most) {
            log!(self, "ci.autofix_exhausted", check = check.name, commit = commit);
            let text = words::ci_keeps_failing(self.config, check);
            if self.step().progress != Progress::Blocked {
                self.post_on(self.state.thread(self.at), &text, true);
            } else if self.step().escalated.is_none() {
                self.escalate("CI keeps failing.", &text);
            }
            return;
        }
        log!(self, "ci.check_failed", check = check.name, commit = commit, attempt = attempt, state = check.state);
        let mut note =
            Note::new(words::check_result(check, commit, attempt.zip(Some(most))), words::check_details(check));
        (note.wakes, note.check) = (self.step().escalated.is_none(), Some((check.name.clone(), commit.clone())));
        self.lane().add_note(note);
    }
}
