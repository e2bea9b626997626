//! Where each lane of an item is: its thread, its node, its pull requests and its branch.

use super::{Lane, LaneId, Pull, State};
use crate::bundle::Bundle;
use crate::config::Config;
use crate::config::loops::PR_LOOP;
use crate::event::Closure;
use crate::graph::{Graph, Node};
use crate::ids::ItemRef;
use crate::item::Workplace;

impl State {
    pub(crate) fn lanes(&self) -> impl Iterator<Item = LaneId> {
        let inner = self.pulls.iter().enumerate().filter(|(_, pull)| pull.has_loop());
        [LaneId::Outer].into_iter().chain(inner.map(|(index, _)| LaneId::Inner(index)))
    }

    pub(crate) fn lane(&self, id: LaneId) -> &Lane {
        match id {
            LaneId::Outer => &self.lane,
            LaneId::Inner(index) => &self.pulls[index].lane,
        }
    }

    pub(crate) fn lane_mut(&mut self, id: LaneId) -> &mut Lane {
        match id {
            LaneId::Outer => &mut self.lane,
            LaneId::Inner(index) => &mut self.pulls[index].lane,
        }
    }

    /// An inner loop stands still once it has ended or its pull request is closed.
    pub(crate) fn is_lane_open(&self, id: LaneId) -> bool {
        match id {
            LaneId::Outer => true,
            LaneId::Inner(index) => self.pulls[index].is_open() && self.pulls[index].lane.walk.is_under_way(),
        }
    }

    /// The item's own lane, or that of this pull request's inner loop.
    pub(crate) fn lane_for(&self, pull_request: Option<&ItemRef>) -> Option<LaneId> {
        self.lanes().find(|id| match id {
            LaneId::Outer => pull_request.is_none(),
            LaneId::Inner(index) => pull_request == Some(&self.pulls[*index].item),
        })
    }

    /// Where a lane's comments go.
    pub(crate) fn thread(&self, id: LaneId) -> ItemRef {
        match id {
            LaneId::Outer => self.item(),
            LaneId::Inner(index) => self.pulls[index].item.clone(),
        }
    }

    /// How the command line names a lane.
    pub(crate) fn address(&self, id: LaneId) -> String {
        let (item, thread) = (format!("{}#{}", self.repo.name, self.number), self.thread(id));
        match id {
            LaneId::Outer => item,
            LaneId::Inner(_) => format!("{item} --pr {} --pr-repo {}", thread.number, thread.repo),
        }
    }

    pub(crate) fn pull(&self, item: &ItemRef) -> Option<&Pull> {
        self.pulls.iter().find(|pull| pull.item == *item)
    }

    /// The pull requests that a lane's gates decide on.
    pub(crate) fn pulls_of(&self, id: LaneId) -> impl Iterator<Item = &Pull> {
        let own = self.pulls.iter().enumerate().filter(move |(index, pull)| pull.lane_id(*index) == id);
        own.map(|(_, pull)| pull).filter(|pull| pull.closure != Some(Closure::Abandoned))
    }

    pub(crate) fn graph<'a>(&self, bundle: &'a Bundle, id: LaneId) -> Option<&'a Graph> {
        bundle.graph(if id == LaneId::Outer { bundle.config.resolve_loop(&self.lane.walk.loop_name) } else { PR_LOOP })
    }

    /// The graph that a lane walks and the node it stands on. None before the start, or if the node is gone.
    pub(crate) fn place<'a>(&self, bundle: &'a Bundle, id: LaneId) -> Option<(&'a Graph, &'a Node)> {
        let walk = Some(&self.lane(id).walk).filter(|walk| walk.is_started())?;
        let graph = self.graph(bundle, id)?;
        Some((graph, graph.node(&walk.node)?))
    }

    /// The branch made for an item that has no pull request.
    pub(crate) fn own_branch(number: u64) -> String {
        format!("the-loop/issue-{number}")
    }

    /// The pull request of a lane's work branch, open or merged.
    pub(crate) fn work_pull(&self, id: LaneId) -> Option<&Pull> {
        let pinned = self.lane(id).walk.branch.as_ref();
        let ours = |pull: &&Pull| {
            let is_in_reach = id != LaneId::Outer || pull.repo_id == self.repo.id && !pull.head.in_fork;
            is_in_reach && pinned.map_or(pull.is_open(), |branch| *branch == pull.head.branch)
        };
        self.pulls_of(id).filter(ours).min_by_key(|pull| !pull.is_open())
    }

    pub(crate) fn workplace(&self, config: &Config, id: LaneId) -> Workplace {
        let (walk, pull) = (&self.lane(id).walk, self.work_pull(id));
        let branch = walk.branch.clone().or_else(|| Some(pull?.head.branch.clone()));
        let (thread, mut spec_folder) = (self.thread(id), config.spec_folder(&self.item()));
        if id != LaneId::Outer {
            // Evidence counts only for the pull request that it was written for.
            spec_folder = format!("{spec_folder}/pr-loops/pr-{}", thread.number);
        }
        // A review looks at the pull request that it was asked on, even one from a fork.
        let reviewed = self.pull(&thread).filter(|_| walk.is_review);
        Workplace {
            repo: thread.repo.clone(),
            branch: branch.unwrap_or_else(|| Self::own_branch(self.number)),
            spec_folder,
            guest: walk.is_guest,
            pull_request: reviewed.or(pull).filter(|pull| pull.is_open()).map(|pull| pull.item.clone()),
        }
    }
}
