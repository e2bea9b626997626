//! As much of GitHub as a scenario needs: one issue, its work branch, and that branch's pull request.

use std::collections::{BTreeMap, BTreeSet};

use super::script::{Changes, Given};
use crate::comment;
use crate::effect::Posted;
use crate::event::{Check, CheckState, Closure, Head, Subject};
use crate::facts::{Fact, File, LiveItem, Need, Thread, ThreadComment};
use crate::ids::{Digest, Login, Repo, Sha};
use crate::item::{CheckConclusion, State};
use crate::time::Time;

pub(super) const ISSUE: u64 = 7;
pub(super) const PULL_REQUEST: u64 = 8;

#[derive(Clone)]
pub(super) struct GitHub {
    pub repo: Repo,
    pub items: BTreeMap<u64, Item>,
    /// The work branch, oldest first.
    pub commits: Vec<Commit>,
    /// By path from the repository's root: each commit that changed the file, and its text from then on.
    files: BTreeMap<String, BTreeMap<usize, Option<String>>>,
    given: Given,
    last_id: u64,
}

#[derive(Clone)]
pub(super) struct Item {
    author: Login,
    pub labels: BTreeSet<String>,
    pub closure: Option<Closure>,
    pub comments: Vec<ThreadComment>,
}

impl Item {
    pub fn opened_by(author: &Login) -> Self {
        Self { author: author.clone(), labels: BTreeSet::new(), closure: None, comments: Vec::new() }
    }
}

#[derive(Clone)]
pub(super) struct Commit {
    pub sha: Sha,
    pub checks: BTreeMap<String, CheckState>,
    pub own_check: Option<CheckConclusion>,
}

impl GitHub {
    pub fn new(repo: Repo, given: &Given) -> Self {
        let issue = Item { labels: given.labels.iter().cloned().collect(), ..Item::opened_by(&given.author) };
        Self {
            repo,
            items: [(ISSUE, issue)].into(),
            commits: Vec::new(),
            files: BTreeMap::new(),
            given: given.clone(),
            last_id: 0,
        }
    }

    pub fn branch(&self) -> String {
        State::own_branch(ISSUE)
    }

    pub fn head(&self) -> Option<&Commit> {
        self.commits.last()
    }

    pub fn has_open_pull_request(&self) -> bool {
        self.items.get(&PULL_REQUEST).is_some_and(|pull| pull.closure.is_none())
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn comment(&mut self, number: u64, author: &Login, at: Time, body: &str) -> Posted {
        let id = self.new_id();
        let comment = ThreadComment { id, author: Some(author.clone()), at, edited_at: None, body: body.into() };
        self.items.entry(number).and_modify(|item| item.comments.push(comment));
        Posted { id, at }
    }

    /// `changes` are by path from the repository's root.
    pub fn commit(&mut self, changes: Changes) -> Sha {
        for (path, text) in changes {
            self.files.entry(path).or_default().insert(self.commits.len(), text);
        }
        let digest = Digest::of(self.commits.len().to_string());
        let sha: Sha = digest.as_str()[..40].parse().expect("a digest is hex");
        self.commits.push(Commit { sha: sha.clone(), checks: BTreeMap::new(), own_check: None });
        sha
    }

    fn position(&self, sha: &Sha) -> Option<usize> {
        self.commits.iter().rposition(|commit| commit.sha == *sha)
    }

    pub fn text(&self, commit: &Sha, path: &str) -> Option<&String> {
        self.files.get(path)?.range(..=self.position(commit)?).next_back()?.1.as_ref()
    }

    pub fn subject(&self, number: u64) -> Option<Subject> {
        let (item, is_pull_request) = (self.items.get(&number)?, number == PULL_REQUEST);
        let head = self.head().filter(|_| is_pull_request);
        Some(Subject {
            title: self.given.title.clone(),
            author: Some(item.author.clone()),
            labels: item.labels.iter().cloned().collect(),
            closed: item.closure.is_some(),
            is_pull_request,
            head: head.map(|head| Head { branch: self.branch(), sha: head.sha.clone(), in_fork: false, base: None }),
            closes: Vec::new(),
        })
    }

    /// None for what GitHub is never asked.
    pub fn fetch(&self, need: &Need) -> Option<Fact> {
        let comments = || self.items.values().flat_map(|item| &item.comments);
        Some(match need {
            Need::Item(item) | Need::KnownItem(item) => Fact::Item(self.subject(item.number).map(|subject| {
                let (closure, description) = (self.items[&item.number].closure, self.given.description.clone());
                Box::new(LiveItem {
                    repo: self.repo.clone(),
                    subject,
                    closure,
                    description,
                    updated_at: Time::default(),
                })
            })),
            Need::Wording(_) => Fact::Wording(None),
            Need::DismissedReviews(_) => Fact::Reviews(Vec::new()),
            Need::BranchHead { branch, .. } => {
                Fact::BranchHead(self.head().filter(|_| *branch == self.branch()).map(|head| head.sha.clone()))
            }
            Need::File { commit, path, .. } => Fact::File(file(self.text(commit, path))),
            Need::Path { commit, path, .. } => {
                let folder = format!("{path}/");
                let mut within = self.files.keys().filter(|it| *it == path || it.starts_with(&folder));
                Fact::Exists(commit.as_ref().is_some_and(|commit| within.any(|it| self.text(commit, it).is_some())))
            }
            Need::Checks { commit, .. } => {
                let checks = self.position(commit).into_iter().flat_map(|at| &self.commits[at].checks);
                Fact::Checks(checks.map(|(name, &state)| Check { name: name.clone(), state, url: None }).collect())
            }
            Need::AnyCi(_) => Fact::Exists(self.given.has_ci),
            Need::Thread(item) => Fact::Thread(self.items.get(&item.number).map_or(Thread::default(), |item| Thread {
                title: self.given.title.clone(),
                author: Some(item.author.clone()),
                description: self.given.description.clone(),
                comments: item.comments.clone(),
            })),
            Need::Posted { key, .. } => Fact::Posted(
                comments().find(|it| comment::has_key(&it.body, key)).map(|it| Posted { id: it.id, at: it.at }),
            ),
            Need::CommentBody { id, .. } => {
                Fact::CommentBody(comments().find(|it| it.id == *id).map(|it| (it.body.clone(), it.at)))
            }
            Need::Upload(_) | Need::Remote { .. } => return None,
        })
    }
}

pub(super) fn file(text: Option<&String>) -> File {
    text.map_or(File::Missing, |text| File::from_bytes(text.clone().into_bytes()))
}
