//! Passing a pull request's events on to the issue that it belongs to.

use crate::control::Command;
use crate::decision::Memory;
use crate::effect::Effect;
use crate::event::{Activity, Event, Kind, Subject};
use crate::facts::Needs;
use crate::ids::ItemRef;
use crate::item::state::State;
use crate::item::turn::Turn;
use crate::links;
use crate::request::Op;

impl Turn<'_> {
    /// Sends a pull request's event to its issue. True if that leaves the pull request nothing to do about it.
    pub(super) fn relay(&mut self, event: &Event, activity: &Activity) -> Needs<bool> {
        let (is_authorized, comment) = (self.is_by_authorized(activity), activity.comment());
        let body = comment.filter(|_| is_authorized).map_or("", |comment| &comment.body);
        let parsed = self.config.vocabulary.parse(body);
        let is_work_item = self.state.has_live_session();
        // A comment has one reader, so that no answer can pass two gates.
        if comment.is_some() && (is_work_item || parsed.command == Some(Command::Review)) {
            return Ok(false);
        }

        let is_addressed_to_us = !parsed.words.is_empty() || self.config.vocabulary.suggest(body).is_some();
        let may_spawn = is_authorized && !is_work_item && self.spawns_unasked(&activity.subject.labels);
        let issues = if let Some(owner) = &self.state.owner {
            vec![owner.clone()]
        } else if self.is_its_own_work() {
            Vec::new()
        } else if is_addressed_to_us || may_spawn {
            self.first_real_issue(&activity.subject)?.into_iter().collect()
        } else {
            let mut named = self.named_issues(&activity.subject);
            let neighbour = |issue: &ItemRef| (issue.repo == self.state.repo.name).then_some(issue.number);
            named.retain(|issue| is_authorized || self.is_trusted(&activity.subject, neighbour(issue)));
            named
        };
        for to in &issues {
            let (from, number) = (self.state.repo.clone(), self.state.number);
            let id = format!("{}#{number}:{}", from.id, event.id);
            let kind = Kind::Relayed { from, number, activity: Box::new(activity.clone()) };
            self.effects.push(Effect::Send { to: to.clone(), id, at: event.at, kind });
            log!(self, "routing.relayed", to = to);
        }
        if !is_authorized {
            self.remember(Memory::Brief);
        }
        Ok(!issues.is_empty() && !is_work_item)
    }

    /// Anybody can open a pull request that names an issue. It becomes the issue's work unasked only if an
    /// authorized person opened it, or if it comes from the issue's own branch. `neighbour` is the issue's number
    /// if the two are in one repository.
    pub(super) fn is_trusted(&self, pull: &Subject, neighbour: Option<u64>) -> bool {
        let own_branch = neighbour.map(State::own_branch);
        pull.author.as_ref().is_some_and(|author| self.config.is_authorized(author))
            || pull.head.as_ref().is_some_and(|head| !head.in_fork && Some(&head.branch) == own_branch.as_ref())
    }

    fn named_issues(&self, pull: &Subject) -> Vec<ItemRef> {
        let own = self.state.item();
        let in_branch = pull.head.as_ref().and_then(|head| links::issue_in_branch(&head.branch));
        let mut named = Vec::new();
        for issue in in_branch.map(|number| own.repo.item(number)).into_iter().chain(pull.closes.iter().cloned()) {
            let is_served = issue.repo == own.repo || self.config.serves(&issue.repo);
            if is_served && issue.repo.host() == own.repo.host() && issue != own && !named.contains(&issue) {
                named.push(issue);
            }
        }
        named
    }

    /// The issue that a command on this pull request is meant for. A number in a branch's name may be anything.
    fn first_real_issue(&mut self, pull: &Subject) -> Needs<Option<ItemRef>> {
        let live = if pull.head.is_none() { self.live_item(&self.state.item())? } else { None };
        for issue in self.named_issues(live.map_or(pull, |live| &live.subject)) {
            if self.live_item(&issue)?.is_some_and(|it| !it.subject.is_pull_request) {
                return Ok(Some(issue));
            }
            log!(self, "routing.linkage_dropped", issue = issue);
        }
        Ok(None)
    }

    /// The pull request walks a loop that may change or merge it. A review does neither.
    fn is_its_own_work(&self) -> bool {
        self.state.has_live_session() && !self.state.lane.walk.is_review
    }

    /// A pull request belongs to the first item that takes it, so that one process decides on it.
    pub(super) fn on_adopted(&mut self, by: &ItemRef) {
        match self.state.owner.clone().or_else(|| self.is_its_own_work().then(|| self.state.item())) {
            Some(owner) if owner != *by => {
                self.request(by.clone(), Op::Disown { pull_request: self.state.item(), owner });
                self.drop_event("already-owned");
            }
            _ => self.state.owner = Some(by.clone()),
        }
    }
}
