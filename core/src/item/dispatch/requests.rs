//! Requests through the API, and the service's own. This is where each kind of caller is held to what it may do.

use crate::comment::{inline, quote};
use crate::decision::{Memory, Outcome};
use crate::facts::{LiveItem, Need, Needs};
use crate::ids::{ItemRef, RepoName};
use crate::item::state::LaneId;
use crate::item::turn::Turn;
use crate::item::words;
use crate::links;
use crate::request::{Caller, ClaimStatus, Op, Reply, Request, SessionAction, Taker};

const MOST_REPOSITORIES: usize = 12;

impl Turn<'_> {
    pub(super) fn on_request(&mut self, request: &Request) -> Needs<Reply> {
        self.end_overdue_tasks();
        let reply = self.answer(request)?;
        if matches!(reply, Reply::Task(_)) {
            self.look_for_edits()?;
        }
        let refusal = match &reply {
            Reply::Refused { reason, .. } => Some(reason),
            Reply::Claim(claim) if claim.status == ClaimStatus::Refused => Some(&claim.reason),
            _ => None,
        };
        if let Some(reason) = refusal.filter(|_| self.outcome == Outcome::Applied) {
            log!(self, "request.refused", reason = reason);
            self.outcome = Outcome::Refused(reason.clone());
        }
        Ok(reply)
    }

    fn answer(&mut self, request: &Request) -> Needs<Reply> {
        let Request { caller, op, .. } = request;
        // A run that is under way can always be ended, and one that is not yet under way checks for itself.
        let is_about_a_run =
            matches!(op, Op::Admit { .. } | Op::Take { .. } | Op::Heartbeat { .. } | Op::Finish { .. });
        let halts = matches!(op, Op::Control { action: SessionAction::Stop | SessionAction::Pause, .. });
        if !self.is_served() && !is_about_a_run && !halts {
            return Ok(Reply::refused("undeclared-repository", words::not_served(&self.state.repo.name)));
        }
        let lane = match caller {
            Caller::Task(number) => match self.state.open_task(*number).filter(|(_, task)| task.run().is_some()) {
                Some((lane, _)) => lane,
                None => return Ok(words::task_is_over()),
            },
            _ => match self.state.lane_for(request.pull_request.as_ref()) {
                Some(lane) => lane,
                None => return Ok(Reply::refused("not-started", "That pull request has no loop of its own.")),
            },
        };
        self.at = lane;
        let speaker = match caller {
            Caller::Operator { name } => words::operator(name),
            _ => "The agent".into(),
        };
        Ok(match (caller, op) {
            (Caller::Operator { name }, Op::Control { action, word }) => {
                self.on_control(*action, word.as_deref(), name)?
            }
            (Caller::Service, Op::Admit { task }) => self.admit(*task),
            (Caller::Service, Op::DailyLimitReached { task }) => self.on_daily_limit(*task),
            (Caller::Service, Op::Take { task, token, taker }) => self.take(*task, token, taker),
            (Caller::Service, Op::Heartbeat { task }) => self.heartbeat(*task),
            (Caller::Service, Op::Finish { task, report }) => self.finish(*task, report),
            (Caller::Service, Op::MergeRefused { pull_request, why }) => {
                log!(self, "graph.merge_refused", pull_request = pull_request);
                self.post(&format!("GitHub would not merge {}: {}", pull_request.short(), inline(why)));
                Reply::done("reported")
            }
            (Caller::Service, Op::Disown { pull_request, owner }) => self.disown(pull_request, owner),
            (Caller::Service, Op::LookForShadowGraph) => self.look_for_shadow_graph()?,
            (Caller::Task(number), Op::Claim(claim)) => {
                self.lane().task.iter_mut().for_each(|task| task.uploads += u32::from(!claim.uploads.is_empty()));
                Reply::Claim(self.claim(claim, Some(*number))?)
            }
            (Caller::Operator { .. }, Op::Claim(claim)) => Reply::Claim(self.claim(claim, None)?),
            _ if self.state.session.is_none() => Reply::refused("not-started", words::NOT_STARTED),
            (Caller::Operator { name }, Op::Force { to, reason }) => self.force(to, reason, name)?,
            (Caller::Operator { name }, Op::Skip { tokens, reason }) => self.skip(tokens, reason, name),
            (Caller::Operator { name }, Op::TakeManually { token }) => match self.lane().task.as_ref() {
                Some(task) => {
                    let number = task.number;
                    self.take(number, token, &Taker::Person { name: name.clone() })
                }
                None => Reply::refused("no-task", "No step is waiting for an agent."),
            },
            (_, Op::Comment { body } | Op::Ask { body }) if body.trim().is_empty() => {
                Reply::refused("empty", "There is no text to post.")
            }
            (Caller::Task(_), Op::Comment { .. } | Op::Ask { .. }) if !self.spend_a_post() => {
                Reply::refused("too-many", "This task has posted all the comments that it may.")
            }
            (_, Op::Comment { body }) => {
                self.post(&format!("{speaker} writes:\n\n{}", quote(body)));
                Reply::done("posted")
            }
            (_, Op::Ask { body }) => self.ask(&speaker, body),
            (_, Op::LinkPullRequest { .. }) if self.walk().is_review => {
                Reply::refused("read-only", "A review makes no pull requests.")
            }
            (Caller::Task(_), Op::LinkPullRequest { pull_request }) if self.is_somebody_elses(pull_request)? => {
                Reply::refused("untrusted", words::not_for_a_task_to_link(&self.state.item()))
            }
            (_, Op::LinkPullRequest { pull_request }) => match self.adopt(pull_request, "request")? {
                Ok(_) => Reply::done(format!("linked {}", pull_request.short())),
                Err(rejection) => Reply::refused(rejection.reason, rejection.advice),
            },
            (_, Op::DeclareRepos { repos }) => self.declare_repos(repos),
            _ => Reply::refused("forbidden", "This token may not do that."),
        })
    }

    /// An agent can be talked into linking one, and an approval would then merge it.
    fn is_somebody_elses(&self, pull: &ItemRef) -> Needs<bool> {
        if !self.config.serves(&pull.repo) || self.state.pull(pull).is_some() {
            return Ok(false);
        }
        let Some(LiveItem { repo, subject, .. }) = self.live_item(pull)? else { return Ok(false) };
        let Some(head) = &subject.head else { return Ok(false) };
        let place = self.state.workplace(self.config, self.at);
        let is_from_work_branch = !head.in_fork && repo.name == place.repo && head.branch == place.branch;
        let is_named_for_item =
            repo.id == self.state.repo.id && links::issue_in_branch(&head.branch) == Some(self.state.number);
        let is_for_item = is_from_work_branch || is_named_for_item || subject.closes.contains(&self.state.item());
        Ok(!is_for_item || head.in_fork && !self.is_trusted(subject, None))
    }

    fn declare_repos(&mut self, repos: &[RepoName]) -> Reply {
        let repos: std::collections::BTreeSet<_> = repos.iter().cloned().collect();
        if let Some(repo) = repos.iter().find(|repo| !self.config.serves(repo)) {
            return Reply::refused("undeclared-repository", words::not_served(repo));
        }
        if repos.len() > MOST_REPOSITORIES {
            return Reply::refused("too-many", format!("An item can declare {MOST_REPOSITORIES} repositories."));
        }
        log!(self, "graph.repos_declared", repos = repos);
        self.state.repos = repos.into_iter().collect();
        self.look_again(LaneId::Outer);
        Reply::done("declared")
    }

    /// Whoever can push to a repository must not be able to change its process, but should learn that they have not.
    fn look_for_shadow_graph(&mut self) -> Needs<Reply> {
        let path = format!(".the-loop/{}.yaml", self.config.resolve_loop(&self.walk().loop_name));
        let need = Need::Path { repo: self.state.repo.name.clone(), commit: None, path: path.clone() };
        self.state.shadow_graph = self.facts.exists(need)?.then_some(path);
        match self.state.shadow_graph.clone() {
            Some(path) => log!(self, "graph.repository_graph_ignored", path = path),
            None => self.remember(Memory::Brief),
        }
        Ok(Reply::done("looked"))
    }
}
