//! Events from GitHub's objects. Webhooks and polling both come through here, so they agree on every id.

use super::wire::{self, MAX_LABEL_CHARS, MAX_NAME_CHARS, MAX_URL_CHARS};
use crate::comment::{self, cut};
use crate::event::{
    Action, Activity, Check, CheckState, Comment, CommentKind, CommitEvent, Event, Kind, ReviewVerdict, Source, Subject,
};
use crate::graph::Phase;
use crate::ids::{Digest, Login, Repo, Sha};
use crate::time::Time;

/// The check that we report ourselves, and so never react to.
pub const OWN_CHECK: &str = "the-loop";
/// What a body may take as JSON, leaving room for the rest of the event in a 400 KB row.
const MAX_BODY_JSON_BYTES: usize = 300_000;
/// The most branches, and the most pull requests, that one commit event names.
const MAX_HEADS: usize = 100;

/// The repository that events happen in, and how we came to hear of them.
#[derive(Clone, Debug)]
pub struct Origin {
    pub repo: Repo,
    pub source: Source,
}

impl Origin {
    /// `action` happened to an issue or pull request. None if it is our own doing: a marked comment or a phase label.
    ///
    /// For the id to match the webhook's, `at` is the item's `created_at` for `Opened`, its `closed_at` for `Closed`,
    /// and the time of the change for `Labeled`, `Reopened` and `Pushed`. The other ids do not depend on it.
    pub fn activity(&self, on: &wire::Issue, actor: Option<Login>, action: Action, at: Time) -> Option<Event> {
        let action = match action {
            Action::Labeled(label) if Phase::owns_label(&label) => return None,
            Action::Labeled(label) => Action::Labeled(cut(&label, MAX_LABEL_CHARS)),
            Action::Commented(comment) if comment::is_own(&comment.body) => return None,
            Action::Commented(comment) => Action::Commented(Comment {
                body: storable(comment.body),
                url: cut(&comment.url, MAX_URL_CHARS),
                ..comment
            }),
            other => other,
        };
        let subject = on.subject(&self.repo);
        let id = identity(on.number, &subject, &action, at)?;
        Some(self.event(id, on.number, at, Kind::Thread(Box::new(Activity { subject, actor, action }))))
    }

    pub fn comment(&self, on: &wire::Issue, comment: wire::Comment) -> Option<Event> {
        let kind = comment.path.map_or(CommentKind::Conversation, |path| CommentKind::Inline {
            path: cut(&path, MAX_URL_CHARS),
            // `line` moves with later pushes.
            line: comment.original_line.or(comment.line),
        });
        let said = Comment { id: comment.id, kind, body: comment.body.unwrap_or_default(), url: comment.html_url };
        self.activity(on, wire::login(comment.user.as_ref()), Action::Commented(said), comment.created_at)
    }

    /// The event for an entry of an item's history. `item` comes as it was after the entry, and leaves as it was before.
    pub fn rewind(&self, item: &mut wire::Issue, entry: &wire::IssueEvent) -> Option<Event> {
        let (actor, at) = (wire::login(entry.actor.as_ref()), entry.created_at);
        match &*entry.event {
            "labeled" => {
                let label = entry.label.as_ref()?;
                let labels = item.labels.get_or_insert_default();
                if labels.iter().all(|it| it.name != label.name) {
                    labels.push(label.clone());
                }
                let event = self.activity(item, actor, Action::Labeled(label.name.clone()), at);
                item.labels.as_mut()?.retain(|it| it.name != label.name);
                event
            }
            "closed" => {
                // GitHub stamps the item and its history separately, and a webhook has only the item's time.
                let closed_at = item.closed_at.take().filter(|closed| closed.seconds().abs_diff(at.seconds()) <= 2);
                if closed_at.is_none() {
                    (item.merged, item.merged_at, item.state_reason) = (None, None, entry.state_reason.clone());
                }
                item.state = Some("closed".into());
                let event =
                    self.activity(item, actor, Action::Closed(item.manner_of_closing()), closed_at.unwrap_or(at));
                item.state = Some("open".into());
                event
            }
            "reopened" => {
                item.state = Some("open".into());
                let event = self.activity(item, actor, Action::Reopened, at);
                item.state = Some("closed".into());
                event
            }
            _ => None,
        }
    }

    /// None for a draft or a dismissed review.
    pub fn review(&self, on: &wire::PullRequest, review: wire::Review) -> Option<Event> {
        let verdict = match review.state.to_ascii_lowercase().as_str() {
            "approved" => ReviewVerdict::Approved,
            "changes_requested" => ReviewVerdict::ChangesRequested,
            "commented" => ReviewVerdict::Commented,
            _ => return None,
        };
        let kind = CommentKind::Review { verdict, commit: review.commit_id };
        let said = Comment { id: review.id, kind, body: review.body.unwrap_or_default(), url: review.html_url };
        self.activity(on, wire::login(review.user.as_ref()), Action::Commented(said), review.submitted_at?)
    }

    /// `branch` has a new head. GitHub gives a push no time of its own. Only a forced push can return to an earlier
    /// head, and it must not pass for a repeat of the first push, so its id also names the head that it `dropped`.
    pub fn push(&self, branch: &str, sha: Sha, dropped: Option<Sha>, now: Time) -> Event {
        let branch = cut(branch, MAX_NAME_CHARS);
        let dropped = dropped.map(|head| format!(":{head}")).unwrap_or_default();
        let id = format!("push:{sha}:{}{dropped}", short_digest(&branch));
        self.commit(id, now, CommitEvent { sha, branches: vec![branch], pull_requests: Vec::new(), check: None })
    }

    /// None while it runs, and for our own check. `branch` is for a caller that knows it: the REST API leaves it out.
    pub fn check_run(&self, run: &wire::CheckRun, branch: Option<&str>, now: Time) -> Option<Event> {
        let branch = branch.or(run.check_suite.as_ref().and_then(|suite| suite.head_branch.as_deref()));
        let commit = CommitEvent {
            sha: run.head_sha.clone(),
            branches: branch.map(|name| cut(name, MAX_NAME_CHARS)).into_iter().collect(),
            pull_requests: run.pull_requests_in(&self.repo),
            check: Some(finished(run.check())?),
        };
        // An app can finish one run again with another conclusion.
        let conclusion = cut(run.conclusion.as_deref().unwrap_or_default(), MAX_LABEL_CHARS);
        let id = format!("check:{}:{conclusion}:{}", run.id, run.completed_at.unwrap_or_default().seconds());
        Some(self.commit(id, run.completed_at.unwrap_or(now), commit))
    }

    /// As [`Self::check_run`], for a status of the commit `sha`.
    pub fn status(&self, status: &wire::Status, sha: Sha, branch: Option<&str>, now: Time) -> Option<Event> {
        // GitHub lists the branches that contain the commit, not only those that end in it.
        let tips = status.branches.iter().filter(|tip| tip.commit.as_ref().is_none_or(|commit| commit.sha == sha));
        let names = branch.into_iter().chain(tips.map(|tip| tip.name.as_str()));
        let branches = names.map(|name| cut(name, MAX_NAME_CHARS)).collect();
        let commit = CommitEvent { sha, branches, pull_requests: Vec::new(), check: Some(finished(status.check())?) };
        Some(self.commit(format!("status:{}", status.id), status.updated_at.unwrap_or(now), commit))
    }

    fn commit(&self, id: String, at: Time, mut commit: CommitEvent) -> Event {
        commit.branches.truncate(MAX_HEADS);
        commit.pull_requests.truncate(MAX_HEADS);
        self.event(id, 0, at, Kind::Commit(Box::new(commit)))
    }

    fn event(&self, id: String, number: u64, at: Time, kind: Kind) -> Event {
        Event { id, repo: self.repo.clone(), number, at, source: self.source.clone(), kind }
    }
}

fn finished(check: Check) -> Option<Check> {
    (check.state != CheckState::Running && check.name != OWN_CHECK).then_some(check)
}

fn identity(number: u64, subject: &Subject, action: &Action, at: Time) -> Option<String> {
    let second = at.seconds();
    Some(match action {
        Action::Commented(Comment { id, kind, .. }) => match kind {
            CommentKind::Conversation => format!("comment:{id}"),
            CommentKind::Inline { .. } => format!("review-comment:{id}"),
            CommentKind::Review { .. } => format!("review:{id}"),
        },
        Action::Opened => format!("opened:{number}"),
        Action::Closed(_) => format!("closed:{number}:{second}"),
        Action::Reopened => format!("reopened:{number}:{second}"),
        Action::Labeled(label) => format!("labeled:{number}:{second}:{}", short_digest(&label.to_lowercase())),
        // A forced push can return to an earlier head, so the head alone would pass for a repeat.
        Action::Pushed => format!("pushed:{number}:{second}:{}", subject.head.as_ref()?.sha),
        // Polling cannot date an edit, and all that matters about one is the base and what it closes afterwards.
        Action::Edited => {
            let base = subject.head.as_ref().and_then(|head| head.base.clone());
            let facts: Vec<_> = subject.closes.iter().map(ToString::to_string).chain(base).collect();
            format!("edited:{number}:{}", short_digest(&facts.join(" ")))
        }
    })
}

/// Keeps ids short, and free of characters that people chose.
fn short_digest(text: &str) -> String {
    Digest::of(text).as_str()[..16].to_owned()
}

/// The body, if it fits. Otherwise its beginning in a fence, where it is neither a command nor a verdict: the part
/// that was dropped might have taken either back.
fn storable(body: String) -> String {
    let json_bytes = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..0x20 => 6,
        _ => 1,
    };
    if body.bytes().map(json_bytes).sum::<usize>() <= MAX_BODY_JSON_BYTES {
        return body;
    }
    let beginning = comment::fenced(&cut(&body, comment::MAX_CHARS));
    format!("This comment was too long to keep whole. It begins:\n\n{beginning}")
}
