//! How each effect is carried out. Every one of them may be repeated after a crash.

use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use secrecy::ExposeSecret;
use serde_json::json;
use the_loop_core::artifact::FileEdit;
use the_loop_core::effect::{Effect, Receipt};
use the_loop_core::event::{Action, Activity, Closure, Event, Kind, Source};
use the_loop_core::facts::File;
use the_loop_core::ids::{ItemRef, RepoName, Sha, TaskId};
use the_loop_core::item::{self, State};
use the_loop_core::request::{Caller, Op, Request, RunReport, Runner};
use the_loop_core::time::Time;

use super::Error;
use super::held::HeldItem;
use super::outbox::WRITES_OF_A_COMMIT;
use super::setback::Snag;
use crate::github::{self, BranchMove, CALL_TIMEOUT};
use crate::store::head::{Lane, Pending};
use crate::store::queue::{self, Waiting};
use crate::transport::{Limits, TransportError};

const MOST_LOST_RACES: usize = 3;
const TRIES_OF_AN_EARLY_MERGE: u32 = 2;
const NOTIFICATION: Limits = Limits { timeout: Duration::from_secs(10), max_response_bytes: 64 * 1024 };
const NOT_AGAIN: &str = "and it may have arrived, so it is not sent again";

type Done = Result<(), Snag>;

impl HeldItem<'_> {
    pub async fn perform(&mut self, position: usize, effect: &Effect) -> Done {
        let is_on_thread = matches!(self.head.outbox[position].lane, Lane::Comment | Lane::Status | Lane::Label);
        match self.attempt(position, effect).await {
            Err(Snag::Refused(_)) if is_on_thread && self.close_if_gone().await? => Ok(()),
            done => done,
        }
    }

    /// True if the item was deleted or transferred. Only a webhook announces that, so it may be news.
    pub async fn close_if_gone(&self) -> Result<bool, Snag> {
        let item = self.item();
        let is_gone = self.github.known_item(&item).await == Ok(None);
        if is_gone && self.head.state.as_ref().is_some_and(|state| !state.is_closed()) {
            let closing = Activity { subject: <_>::default(), actor: None, action: Action::Closed(Closure::Abandoned) };
            self.send(&item, format!("gone:{}", self.head.tickets), self.now(), Kind::Thread(Box::new(closing)))
                .await?;
        }
        Ok(is_gone)
    }

    async fn attempt(&mut self, position: usize, effect: &Effect) -> Done {
        let Pending { ticket, lane, queued, ref made, .. } = self.head.outbox[position];
        if made.is_none() && self.head.state.as_ref().is_some_and(|state| !state.wants(effect)) {
            return Ok(());
        }
        match effect {
            Effect::Comment { on, key, body, .. } => self.comment(position, on, key, body).await,
            Effect::SyncStatus => self.show_status(position).await,
            Effect::React { on, comment, reaction } => match self.spend(1, lane).await {
                Ok(()) => Ok(self.github.react(on, comment.as_ref(), reaction).await?),
                // A late reaction is worth less than the write that it would take.
                Err(Snag::Wait(..)) => Ok(()),
                Err(snag) => Err(snag),
            },
            Effect::SyncPhaseLabel => self.sync_phase_label().await,
            Effect::SetLabels { on, add, remove } => {
                self.spend((add.len() + remove.len()).try_into().unwrap_or(u32::MAX), lane).await?;
                for label in add {
                    self.github.add_label(on, label).await?;
                }
                for label in remove {
                    self.github.remove_label(on, label).await?;
                }
                Ok(())
            }
            Effect::SyncCheck { pull_request } => {
                let state = self.head.state.as_ref();
                let report = state.and_then(|state| item::check_report(&self.bundle, state, pull_request));
                let Some(report) = report else { return Ok(()) };
                self.spend(1, lane).await?;
                Ok(self.github.report_check(&pull_request.repo, &report).await?)
            }
            Effect::Commit { repo, branch, message, files } => {
                self.commit_files(position, repo, branch, message, files).await
            }
            Effect::Merge { pull_request } => self.merge(position, pull_request).await,
            Effect::Notify { channel, text } => self.notify(position, channel, text).await,
            Effect::Send { to, id, at, kind } => self.send(to, id.clone(), *at, kind.clone()).await,
            Effect::QueueTask { runner: Runner::Manual, .. } => Ok(()),
            &Effect::QueueTask { ref task, runner, past_daily_limit } => {
                let waiting = Waiting { task: task.clone(), repo: self.head.repo.clone(), ticket, past_daily_limit };
                queue::join(self.table(), runner, &waiting, queued).await?;
                self.admit_if(runner).await
            }
            Effect::ReleaseTask { task } => {
                queue::leave(self.table(), task).await?;
                self.admit_if(self.bundle.config.agents.runner).await
            }
            Effect::DispatchWorkflow { repo, workflow, task } => {
                self.spend(1, lane).await?;
                self.start_workflow(repo, workflow, task).await
            }
            // Halting an agent does not wait for the write budget.
            Effect::CancelRun { repo, run_id } => Ok(self.github.cancel_run(repo, *run_id).await?),
        }
    }

    pub fn absorb(&mut self, receipt: Receipt) {
        if let Some(state) = &mut self.head.state {
            state.absorb(receipt);
        }
    }

    async fn admit_if(&self, runner: Runner) -> Done {
        if runner == Runner::GithubActions {
            self.engine.admit(&self.bundle).await?;
        }
        Ok(())
    }

    /// The new label goes on before the old come off, so the item is never without one.
    async fn sync_phase_label(&mut self) -> Done {
        let Some(labels) = self.head.state.as_ref().map(State::phase_labels) else { return Ok(()) };
        if let Some(label) = labels.add {
            self.change_label(&label, true).await?;
            self.absorb(Receipt::Labelled { added: Some(label), removed: Vec::new() });
        }
        for label in labels.remove {
            self.change_label(&label, false).await?;
            self.absorb(Receipt::Labelled { added: None, removed: vec![label] });
        }
        Ok(())
    }

    /// An unconfirmed change can be repeated at once, but must not land after its own undoing.
    async fn change_label(&mut self, label: &str, adds: bool) -> Done {
        let (on, now) = (self.item(), self.now());
        self.head.label_doubts.retain(|_, (_, until)| *until > now);
        if let Some(&(_, until)) = self.head.label_doubts.get(label).filter(|(added, _)| *added != adds) {
            return Err(Snag::Wait(until, "an earlier try may still arrive".into()));
        }
        self.spend(1, Lane::Label).await?;
        let changed =
            if adds { self.github.add_label(&on, label).await } else { self.github.remove_label(&on, label).await };
        if matches!(changed, Err(github::Error::Uncertain(_))) {
            self.head.label_doubts.insert(label.into(), (adds, self.now() + CALL_TIMEOUT));
        }
        Ok(changed?)
    }

    async fn commit_files(
        &mut self,
        position: usize,
        repo: &RepoName,
        branch: &str,
        message: &str,
        files: &[FileEdit],
    ) -> Done {
        if self.github.repository(repo).await?.default_branch == branch {
            return Err(Snag::Hopeless(format!("the-loop never commits to {branch}, the default branch")));
        }
        for _ in 0..MOST_LOST_RACES {
            if self.head.outbox[position].made.is_none() {
                self.head.outbox[position].made = self.make_commit(repo, branch, message, files).await?;
            }
            let Some((parent, commit)) = self.head.outbox[position].made.clone() else { return Ok(()) };
            // Stored before anybody can see the commit, so that after a crash we still know it for ours.
            self.hold().await?;
            if self.github.move_branch(repo, branch, &commit).await? == BranchMove::Landed {
                self.absorb(Receipt::Committed { parent, commit });
                return Ok(());
            }
            self.head.outbox[position].made = None;
        }
        Err(Snag::Passing(format!("others keep pushing to {branch}")))
    }

    /// The branch's head and a commit on it, unless there is nothing to change.
    async fn make_commit(
        &mut self,
        repo: &RepoName,
        branch: &str,
        message: &str,
        files: &[FileEdit],
    ) -> Result<Option<(Sha, Sha)>, Snag> {
        let Some(parent) = self.github.branch_head(repo, branch).await? else { return Ok(None) };
        let mut changed = Vec::new();
        for edit in files {
            if let File::Text(text) = self.github.file(repo, &parent, &edit.path).await? {
                changed.extend(edit.apply(&text).map(|text| (edit.path.clone(), text)));
            }
        }
        if changed.is_empty() {
            return Ok(None);
        }
        self.spend(WRITES_OF_A_COMMIT, Lane::Commit).await?;
        let commit = self.github.create_commit(repo, &parent, message, &changed).await?;
        Ok(Some((parent, commit)))
    }

    async fn merge(&mut self, position: usize, pull_request: &ItemRef) -> Done {
        let Pending { ticket, ref setback, .. } = self.head.outbox[position];
        let is_early = setback.as_ref().is_none_or(|setback| setback.tries < TRIES_OF_AN_EARLY_MERGE);
        let approved = self.head.state.as_ref().and_then(|state| state.approved_head(pull_request)).cloned();
        let Some(head) = approved else { return Ok(()) };
        self.spend(1, Lane::Merge).await?;
        let merged = async {
            if let Some(base) = self.head.state.as_ref().and_then(|state| state.approved_base(pull_request)) {
                self.github.ensure_base(pull_request, base).await?;
            }
            self.github.merge(pull_request, &head).await
        };
        let why = match merged.await {
            Err(error) if is_early && error.may_be_lag() => return Err(Snag::Passing(error.to_string())),
            Ok(()) => return Ok(()),
            Err(error) if !error.is_refusal() => return Err(error.into()),
            Err(github::Error::Refused { message, .. }) => message,
            Err(not_found) => not_found.to_string(),
        };
        let op = Op::MergeRefused { pull_request: pull_request.clone(), why };
        self.tell_item(format!("merge-refused:{ticket}"), op).await
    }

    /// A refusal ends the run at once, or it would hold its slot while it waited for a job that never comes.
    async fn start_workflow(&self, repo: &RepoName, workflow: &str, task: &TaskId) -> Done {
        let why = match self.github.dispatch_workflow(repo, workflow, task).await {
            Ok(()) => return Ok(()),
            Err(error) if !error.is_refusal() => return Err(error.into()),
            Err(github::Error::Refused { message, .. }) => message,
            Err(_) => "it is not on the default branch, or the-loop may not run it".into(),
        };
        let report = RunReport { error: Some(format!("GitHub would not start {workflow}: {why}")), ..<_>::default() };
        self.tell_item(format!("dispatch-refused:{task}"), Op::Finish { task: task.number, report }).await
    }

    async fn tell_item(&self, id: String, op: Op) -> Done {
        let kind = Kind::Request(Box::new(Request { caller: Caller::Service, pull_request: None, op }));
        self.send(&self.item(), id, self.now(), kind).await
    }

    async fn send(&self, to: &ItemRef, id: String, at: Time, kind: Kind) -> Done {
        let repo = if to.repo == self.head.repo.name {
            self.head.repo.clone()
        } else {
            match self.engine.locate(to).await {
                Err(Error::NotFound(_)) => return Ok(()),
                located => located?.0,
            }
        };
        self.engine.post(&Event { id, repo, number: kind.mailbox(to), at, source: Source::Service, kind }).await?;
        Ok(())
    }

    /// A channel cannot be asked what it has got, so one that may have arrived is left for the operator to retry.
    async fn notify(&mut self, position: usize, channel: &str, text: &str) -> Done {
        if self.head.doubt(position).take().is_some() {
            return Err(Snag::Hopeless(format!("the-loop was interrupted while sending it, {NOT_AGAIN}")));
        }
        let Some(channel) = self.bundle.config.notifications.iter().find(|it| it.name == channel) else {
            return Err(Snag::Hopeless(format!("the config has no notification named {channel}")));
        };
        let (parts, name) = (self.engine.parts(), &channel.url_env);
        let url = parts.secrets.get(name).await.map_err(Error::Unavailable)?;
        let url = url.ok_or_else(|| Snag::Hopeless(format!("the secret {name} is not set")))?;
        let request = http::Request::post(url.expose_secret())
            .header(CONTENT_TYPE, "application/json")
            .body(Bytes::from(json!({"text": text}).to_string()))
            .map_err(|_| Snag::Hopeless(format!("the secret {name} is not a URL")))?;
        *self.head.doubt(position) = Some(self.now());
        let answer = match self.hold().await {
            Ok(()) => Ok(parts.transport.send(request, NOTIFICATION).await),
            Err(error) => Err(error),
        };
        *self.head.doubt(position) = None;
        let answer = answer?.map_err(|error| match error {
            TransportError::NotSent(_) => Snag::Passing(error.to_string()),
            _ => Snag::Hopeless(format!("{error}, {NOT_AGAIN}")),
        });
        match answer?.status().as_u16() {
            200..=299 => Ok(()),
            status @ (408 | 429 | 500..) => Err(Snag::Passing(format!("it answered {status}"))),
            status => Err(Snag::Refused(format!("it answered {status}"))),
        }
    }
}
