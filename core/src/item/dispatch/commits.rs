//! Pushes and CI results. They arrive in the repository's mailbox, and go by way of a pull request to its work item.

use std::collections::{BTreeMap, BTreeSet};

use crate::decision::Memory;
use crate::effect::Effect;
use crate::event::{CommitEvent, Event, Kind, Tip};
use crate::facts::Needs;
use crate::ids::{ItemRef, Repo};
use crate::item::state::{LaneId, Pull, State};
use crate::item::turn::Turn;
use crate::links;

/// Past this many in one repository, the longest followed is left to polling.
const MOST_FOLLOWED: usize = 100;

impl Turn<'_> {
    /// In a repository's mailbox: passes a commit's event to each item that it concerns.
    pub(super) fn fan_out(&mut self, event: &Event, commit: &CommitEvent) {
        let issues = commit.branches.iter().filter_map(|branch| links::issue_in_branch(branch));
        let is_result_for = |tip: &Tip| match tip {
            _ if commit.check.is_none() => false,
            Tip::Branch(branch) => commit.branches.contains(branch),
            Tip::Commit(sha) => *sha == commit.sha,
        };
        let followed = self.state.followed.iter().filter(|(_, tip)| is_result_for(tip)).map(|(number, _)| *number);
        let numbers: BTreeSet<_> = commit.pull_requests.iter().copied().chain(issues).chain(followed).collect();
        if numbers.is_empty() {
            self.ignore_event("no-work-item");
        }
        for number in numbers {
            let id = format!("{}:{}", event.repo.id, event.id);
            self.pass_commit_on(event.repo.name.item(number), id, event, &event.repo, commit);
        }
    }

    /// In a repository's mailbox: notes where a pull request's results will appear, or that they no longer matter.
    pub(super) fn on_follow(&mut self, pull_request: u64, tip: Option<&Tip>) {
        let followed = &mut self.state.followed;
        followed.retain(|(number, _)| *number != pull_request);
        followed.extend(tip.map(|tip| (pull_request, tip.clone())));
        followed.drain(..followed.len().saturating_sub(MOST_FOLLOWED));
        self.remember(Memory::Brief);
    }

    /// Tells the repositories' mailboxes what has changed about the pull requests that they must look out for.
    pub(super) fn sync_followed(&mut self, before: &State) {
        let (was, is) = (tips_to_follow(before), tips_to_follow(&self.state));
        let dropped = was.keys().filter(|pull| !is.contains_key(pull));
        let moved = is.keys().filter(|pull| was.get(pull) != is.get(pull));
        for pull in dropped.chain(moved) {
            self.send(pull.clone(), Kind::Follow { pull_request: pull.number, tip: is.get(pull).cloned() });
        }
    }

    fn pass_commit_on(&mut self, to: ItemRef, id: String, event: &Event, from: &Repo, commit: &CommitEvent) {
        let kind = Kind::RelayedCommit { from: from.clone(), commit: Box::new(commit.clone()) };
        self.effects.push(Effect::Send { to, id, at: event.at, kind });
        self.remember(Memory::Brief);
    }

    pub(super) fn on_commit(&mut self, event: &Event, from: &Repo, commit: &CommitEvent) -> Needs<()> {
        self.remember(Memory::Brief);
        if let Some(owner) = self.state.owner.clone() {
            self.pass_commit_on(owner, event.id.clone(), event, from, commit);
        }
        let is_about = |pull: &Pull| {
            let is_named = commit.pull_requests.contains(&pull.item.number) || commit.sha == pull.head.sha;
            let is_on_branch = !pull.head.in_fork && commit.branches.contains(&pull.head.branch);
            pull.is_open() && pull.repo_id == from.id && (is_named || is_on_branch)
        };
        let pull = self.state.pulls.iter().position(is_about);
        let is_on_work_branch = from.id == self.state.repo.id
            && commit.branches.contains(&self.state.workplace(self.config, LaneId::Outer).branch);
        if !self.state.has_live_session() || pull.is_none() && !is_on_work_branch {
            if self.state.owner.is_none() {
                self.ignore_event("no-work-item");
            }
            return Ok(());
        }
        self.at = pull.map_or(LaneId::Outer, |index| self.state.pulls[index].lane_id(index));
        match &commit.check {
            Some(check) => self.on_check(pull, &commit.sha, check)?,
            None => self.on_push(self.at, &commit.sha),
        }
        Ok(())
    }
}

/// GitHub names no pull request in a commit status, or in any result for a fork's commit. Only a branch that is
/// named for the item leads to it without help.
fn tips_to_follow(state: &State) -> BTreeMap<ItemRef, Tip> {
    let tip = |pull: &Pull| {
        let names_item =
            pull.repo_id == state.repo.id && links::issue_in_branch(&pull.head.branch) == Some(state.number);
        if pull.head.in_fork {
            Some(Tip::Commit(pull.head.sha.clone()))
        } else {
            (!names_item).then(|| Tip::Branch(pull.head.branch.clone()))
        }
    };
    let hears_results = state.has_live_session() && !state.lane.walk.is_review;
    let pulls = state.pulls.iter().filter(|pull| hears_results && pull.is_open());
    pulls.filter_map(|pull| Some((pull.item.clone(), tip(pull)?))).collect()
}
