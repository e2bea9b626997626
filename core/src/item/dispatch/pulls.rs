//! An item's pull requests: taking them on, and following their pushes and closing.

use super::commands::Rejection;
use crate::decision::Memory;
use crate::event::{Action, Closure, Kind};
use crate::facts::Needs;
use crate::ids::ItemRef;
use crate::item::state::{Lane, LaneId, Pull};
use crate::item::turn::Turn;
use crate::item::words;
use crate::request::Reply;

const MOST_PULL_REQUESTS: usize = 12;

impl Turn<'_> {
    pub(super) fn find_pull(&self, repo_id: u64, number: u64) -> Option<usize> {
        self.state.pulls.iter().position(|pull| (pull.repo_id, pull.item.number) == (repo_id, number))
    }

    /// Makes an open pull request one of the item's own, and returns its position.
    pub(super) fn adopt(&mut self, item: &ItemRef, via: &str) -> Needs<Result<usize, Rejection>> {
        if item.repo != self.state.repo.name && !self.config.serves(&item.repo) {
            return Ok(Rejection::of("undeclared-repository", words::not_served(&item.repo)));
        }
        let live = self.live_item(item)?;
        let Some((live, head)) = live.and_then(|live| Some((live, live.subject.head.clone()?))) else {
            return Ok(Rejection::of("not-a-pull-request", format!("{} is not a pull request.", item.short())));
        };
        if let Some(index) = self.find_pull(live.repo.id, item.number) {
            return Ok(Ok(index));
        }
        if live.closure.is_some() {
            return Ok(Rejection::of("closed", format!("{} is closed.", item.short())));
        }
        if self.state.pulls.len() >= MOST_PULL_REQUESTS {
            log!(self, "graph.pull_request_refused", pull_request = item, reason = "too-many");
            return Ok(Rejection::of("too-many", format!("An item can have {MOST_PULL_REQUESTS} pull requests.")));
        }
        let item = live.repo.name.item(item.number);
        log!(self, "graph.pull_request_linked", pull_request = item, via = via);
        self.state.pulls.push(Pull::new(item.clone(), live.repo.id, head));
        self.remember(Memory::Lasting);
        if item != self.state.item() {
            self.send(item, Kind::Adopted { owner: self.state.item() });
        }
        self.look_again(LaneId::Outer);
        Ok(Ok(self.state.pulls.len() - 1))
    }

    pub(super) fn disown(&mut self, item: &ItemRef, owner: &ItemRef) -> Reply {
        if let Some(index) = self.state.pulls.iter().position(|pull| pull.item == *item) {
            self.at = LaneId::Inner(index);
            self.cancel_task();
            self.at = LaneId::Outer;
            self.state.pulls.remove(index);
            log!(self, "graph.pull_request_refused", pull_request = item, reason = "already-owned");
            let taken =
                if owner == item { "has a loop of its own".into() } else { format!("belongs to {}", owner.short()) };
            self.post(&format!("{} {taken}, so this item leaves it alone.", item.short()));
            self.look_again(LaneId::Outer);
        }
        Reply::done("disowned")
    }

    pub(super) fn forget_pulls(&mut self) {
        for index in 0..self.state.pulls.len() {
            self.at = LaneId::Inner(index);
            self.cancel_task();
            let pull = &mut self.state.pulls[index];
            (pull.approved, pull.approved_base, pull.lane) = (None, None, Lane::new());
        }
        self.at = LaneId::Outer;
        self.state.pulls.retain(Pull::is_open);
    }

    /// Events can arrive out of order, so what the pull request is now is read rather than inferred.
    pub(super) fn follow_pull(&mut self, index: usize, action: &Action) -> Needs<()> {
        if !matches!(action, Action::Pushed | Action::Edited | Action::Closed(_) | Action::Reopened) {
            return Ok(());
        }
        let was = self.state.pulls[index].closure;
        self.refresh_pull(index)?;
        let pull = &self.state.pulls[index];
        let (lane, closure, head) = (pull.lane_id(index), pull.closure, pull.head.sha.clone());
        log!(self, "pull_request.changed", pull_request = self.state.pulls[index].item, head = head, closure = closure);
        if closure != was {
            self.look_again(LaneId::Outer);
        }
        if closure == Some(Closure::Merged) && lane != LaneId::Outer {
            self.complete_inner_loop(index);
        }
        self.on_push(lane, &head);
        Ok(())
    }
}
