//! The service without its faults: every event is decided at once, and every effect succeeds.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::github::{self, GitHub, ISSUE, PULL_REQUEST};
use super::report::{Record, Walked};
use super::script::{Changes, Given, Step};
use crate::bundle::Bundle;
use crate::comment;
use crate::decision::LogEntry;
use crate::effect::{Effect, Receipt};
use crate::event::{Action, Activity, Check, Closure, CommitEvent, Event, Kind, Source};
use crate::facts::{Fact, Facts, Need, Needs};
use crate::graph::SKIPPED;
use crate::ids::{Digest, Login, Repo, RepoName, Sha};
use crate::item::state::LaneId;
use crate::item::{self, Input, State, Status, Summary};
use crate::request::{Caller, ClaimStatus, Op, Reply, Request};
use crate::time::Time;

/// 2030-01-01.
const START: i64 = 1_893_456_000;
const MOST_EVENTS_A_STEP: usize = 10_000;

/// Why a step cannot be taken, in words for its author.
pub(super) type Done<T = ()> = Result<T, String>;

#[derive(Clone)]
pub(super) struct World<'a> {
    pub bundle: &'a Bundle,
    pub github: GitHub,
    pub now: Time,
    pub uploads: BTreeMap<Digest, String>,
    /// What the service behind each `x-` hook answers.
    pub answers: BTreeMap<String, Result<String, String>>,
    pub aftermath: Aftermath,
    pub walked: Walked,
    states: BTreeMap<u64, State>,
    mail: VecDeque<Event>,
}

/// What has happened since the last action began.
#[derive(Clone, Default)]
pub(super) struct Aftermath {
    pub replies: Vec<String>,
    pub notifications: Vec<String>,
    pub claim: Option<ClaimStatus>,
    log: Vec<String>,
    decided: usize,
}

impl<'a> World<'a> {
    pub fn new(bundle: &'a Bundle, given: &Given) -> Self {
        let config = &bundle.config;
        let name = config.repositories.first().cloned().unwrap_or_else(|| {
            RepoName::parse_on(&config.github.host, "example/app").expect("it is a repository's name")
        });
        let mut world = Self {
            bundle,
            github: GitHub::new(Repo { id: 1, name }, given),
            now: Time::from_seconds(START),
            uploads: BTreeMap::new(),
            answers: BTreeMap::new(),
            aftermath: Aftermath::default(),
            walked: Walked::new(),
            states: BTreeMap::new(),
            mail: VecDeque::new(),
        };
        world.announce(ISSUE, &given.author, Action::Opened);
        world
    }

    /// The issue, unless only the pull request is a work item, as under `the-loop review`.
    pub fn watched(&self) -> u64 {
        self.states.iter().find(|(_, state)| state.summary().is_some()).map_or(ISSUE, |(number, _)| *number)
    }

    pub fn state(&self) -> Option<&State> {
        self.states.get(&self.watched())
    }

    pub fn summary(&self) -> Option<Summary> {
        self.state()?.summary()
    }

    pub fn status(&self) -> Option<Status> {
        item::status(self.bundle, self.state()?)
    }

    pub fn prompt(&self) -> Option<String> {
        let state = self.state()?;
        let task = state.lane.task.as_ref()?.number;
        Some(self.with_facts(|facts| item::assignment(self.bundle, state, task, facts)).ok()??.prompt)
    }

    pub fn record(&self, number: usize, step: &Step) -> Record {
        let Aftermath { log: events, replies, notifications, .. } = self.aftermath.clone();
        let (why, findings) =
            self.status().map_or(("Nothing has started it.".into(), Vec::new()), |it| (it.why, it.findings));
        Record { step: number, action: step.summary.clone(), events, replies, notifications, why, findings }
    }

    fn event(&mut self, number: u64, source: Source, kind: Kind) -> Event {
        let (id, repo) = (format!("event:{}", self.github.new_id()), self.github.repo.clone());
        Event { id, repo, number, at: self.now, source, kind }
    }

    pub fn announce(&mut self, number: u64, actor: &Login, action: Action) {
        let Some(subject) = self.github.subject(number) else { return };
        let activity = Activity { subject, actor: Some(actor.clone()), action };
        let event = self.event(number, Source::Poll, Kind::Thread(Box::new(activity)));
        self.mail.push_back(event);
    }

    /// A push, or else the result of a check.
    pub fn announce_commit(&mut self, sha: Sha, check: Option<Check>) {
        let pull_requests = Vec::from_iter(self.github.has_open_pull_request().then_some(PULL_REQUEST));
        let commit = CommitEvent { sha, branches: vec![self.github.branch()], pull_requests, check };
        let event = self.event(0, Source::Poll, Kind::Commit(Box::new(commit)));
        self.mail.push_back(event);
    }

    pub fn push(&mut self, changes: Changes) -> Sha {
        let sha = self.github.commit(changes);
        self.announce_commit(sha.clone(), None);
        if self.github.has_open_pull_request() {
            self.announce(PULL_REQUEST, &own_login(), Action::Pushed);
        }
        sha
    }

    pub fn close(&mut self, number: u64, by: &Login, closure: Closure) {
        self.github.items.entry(number).and_modify(|item| item.closure = Some(closure));
        self.announce(number, by, Action::Closed(closure));
    }

    pub fn request(&mut self, caller: Caller, op: Op) -> Done<Reply> {
        let kind = Kind::Request(Box::new(Request { caller, pull_request: None, op }));
        let event = self.event(self.watched(), Source::Api, kind);
        self.decide(&event)?.ok_or_else(|| "the request got no answer".into())
    }

    /// Reads all mail and fires each timer, in order, until `duration` has passed and nothing is left to do.
    pub fn pass(&mut self, duration: Duration) -> Done {
        let until = self.now + duration;
        loop {
            let timers = self.states.iter().filter_map(|(number, state)| Some((state.wake_at()?, *number)));
            let event = match (self.mail.pop_front(), timers.min().filter(|(at, _)| *at <= until)) {
                (Some(event), _) => event,
                (None, Some((at, number))) => {
                    self.now = self.now.max(at);
                    self.event(number, Source::Service, Kind::Tick)
                }
                (None, None) => break,
            };
            self.decide(&event)?;
        }
        self.now = until;
        Ok(())
    }

    fn decide(&mut self, event: &Event) -> Done<Option<Reply>> {
        self.aftermath.decided += 1;
        if self.aftermath.decided > MOST_EVENTS_A_STEP {
            return Err(format!("the item is still busy after {MOST_EVENTS_A_STEP} events; wait for less time"));
        }
        let (bundle, state, now) = (self.bundle, self.states.get(&event.number), self.now);
        let decision = self.with_facts(|facts| item::decide(&Input { bundle, state, event, now, facts }))?;
        self.states.extend(decision.state.map(|state| (event.number, state)));
        self.note(event.number, &decision.log);
        for effect in decision.effects {
            let state = self.states.get(&event.number);
            if state.is_none_or(|state| state.wants(&effect))
                && let Some(receipt) = self.perform(event.number, effect)
            {
                self.states.entry(event.number).and_modify(|state| state.absorb(receipt));
            }
        }
        Ok(decision.reply)
    }

    fn with_facts<T>(&self, ask: impl Fn(&Facts) -> Needs<T>) -> Done<T> {
        let mut facts = Facts::default();
        loop {
            let need = match ask(&facts) {
                Ok(answer) => return Ok(answer),
                Err(need) => *need,
            };
            let fact = match &need {
                Need::Upload(digest) => Fact::File(github::file(self.uploads.get(digest))),
                Need::Remote { hook, .. } => Fact::Remote(self.answers.get(hook).cloned().ok_or_else(|| {
                    format!("this calls a service; put a step such as `{{service: {hook}, answer: pass}}` before it")
                })?),
                _ => self.github.fetch(&need).ok_or_else(|| format!("a scenario cannot supply {need:?}"))?,
            };
            facts.insert(need, fact);
        }
    }

    fn note(&mut self, number: u64, log: &[LogEntry]) {
        self.aftermath.log.extend(log.iter().filter_map(describe));
        let Some((graph, _)) = self.states.get(&number).and_then(|it| it.place(self.bundle, LaneId::Outer)) else {
            return;
        };
        let edges = log.iter().filter_map(|entry| {
            let field = |name: &str| entry.fields.get(name)?.as_str().map(String::from);
            match entry.event.as_str() {
                "graph.advanced" => field("node").zip(field("outcome")),
                "graph.node_skipped" => field("node").zip(Some(SKIPPED.to_owned())),
                _ => None,
            }
        });
        self.walked.entry(graph.name().into()).or_default().extend(edges);
    }

    fn perform(&mut self, number: u64, effect: Effect) -> Option<Receipt> {
        match effect {
            Effect::Comment { on, key, body, .. } => {
                self.aftermath.replies.push(comment::visible(&body).into());
                let comment = self.github.comment(on.number, &own_login(), self.now, &body);
                return Some(Receipt::Posted { key, comment });
            }
            Effect::SyncPhaseLabel => {
                let labels = self.states.get(&number)?.phase_labels();
                self.relabel(number, labels.add.as_slice(), &labels.remove);
                return Some(Receipt::Labelled { added: labels.add, removed: labels.remove });
            }
            Effect::SetLabels { on, add, remove } => self.relabel(on.number, &add, &remove),
            Effect::SyncCheck { pull_request } => {
                let report = item::check_report(self.bundle, self.states.get(&number)?, &pull_request)?;
                self.github.commits.iter_mut().find(|it| it.sha == report.head)?.own_check = Some(report.conclusion);
            }
            Effect::Commit { files, .. } => {
                let head = self.github.head()?;
                let edited = files
                    .iter()
                    .filter_map(|it| Some((it.path.clone(), Some(it.apply(self.github.text(&head.sha, &it.path)?)?))));
                let (parent, changes) = (head.sha.clone(), edited.collect::<Changes>());
                return (!changes.is_empty()).then(|| Receipt::Committed { parent, commit: self.push(changes) });
            }
            Effect::Merge { pull_request } => {
                let approved = self.states.get(&number)?.approved_head(&pull_request)?;
                if self.github.has_open_pull_request() && self.github.head()?.sha == *approved {
                    self.close(PULL_REQUEST, &own_login(), Closure::Merged);
                }
            }
            Effect::Notify { channel, text } => self.aftermath.notifications.push(format!("{channel}: {text}")),
            Effect::Send { to, id, at, kind } => {
                let (repo, number) = (self.github.repo.clone(), kind.mailbox(&to));
                self.mail.push_back(Event { id, repo, number, at, source: Source::Service, kind });
            }
            // The scenario plays the agent, and looks at neither reactions nor the status comment.
            Effect::QueueTask { .. }
            | Effect::ReleaseTask { .. }
            | Effect::DispatchWorkflow { .. }
            | Effect::CancelRun { .. }
            | Effect::React { .. }
            | Effect::SyncStatus => {}
        }
        None
    }

    fn relabel(&mut self, number: u64, add: &[String], remove: &[String]) {
        if let Some(item) = self.github.items.get_mut(&number) {
            item.labels.extend(add.iter().cloned());
            item.labels.retain(|label| !remove.contains(label));
        }
    }
}

fn own_login() -> Login {
    Login::new("the-loop[bot]")
}

/// None for the plumbing between mailboxes and runners, which says nothing about the process.
fn describe(entry: &LogEntry) -> Option<String> {
    const PLUMBING: [&str; 3] = ["task.", "routing.relayed", "graph.assignment_delivered"];
    const ADDRESSES: [&str; 6] = ["work_item", "pull_request", "comment", "commit", "head", "task"];
    let is_for_nobody = entry.fields.get("reason").is_some_and(|it| it == "no-work-item" || it == "ci-not-actionable");
    if is_for_nobody || PLUMBING.iter().any(|start| entry.event.starts_with(start)) {
        return None;
    }
    let fields = entry.fields.iter().filter(|(name, _)| !ADDRESSES.contains(&name.as_str()));
    let fields =
        fields.map(|(name, value)| format!(" {name}={}", value.as_str().map_or(value.to_string(), String::from)));
    Some([entry.event.clone()].into_iter().chain(fields).collect())
}
