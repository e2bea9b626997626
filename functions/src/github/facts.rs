//! Answers to core's needs.

use serde::Deserialize;
use the_loop_core::event::{Check, CheckState};
use the_loop_core::facts::{Fact, LiveItem, Need, Thread, ThreadComment};
use the_loop_core::ids::{ItemRef, RepoName, Sha};
use the_loop_core::payload::{OWN_CHECK, wire};

use super::call::{Call, PAGE_SIZE};
use super::comments::comments_of;
use super::error::found;
use super::{Error, GitHub, Result};

/// A page of a commit's latest check runs.
#[derive(Deserialize)]
pub(crate) struct CheckRuns<Run = wire::CheckRun> {
    pub check_runs: Vec<Run>,
}

impl CheckRuns {
    pub fn call<'a>(repo: &'a RepoName, commit: &Sha) -> Call<'a> {
        Call::get(repo, &format!("/commits/{commit}/check-runs")).with("filter", "latest")
    }
}

/// A page of a commit's latest statuses.
#[derive(Deserialize)]
pub(crate) struct Statuses {
    pub statuses: Vec<wire::Status>,
}

impl Statuses {
    pub fn call<'a>(repo: &'a RepoName, commit: &Sha) -> Call<'a> {
        Call::get(repo, &format!("/commits/{commit}/status"))
    }
}

/// What the issues API adds to an item.
#[derive(Deserialize)]
struct Placed {
    #[serde(default)]
    repository_url: String,
    #[serde(default)]
    comments: usize,
}

/// An item of a repository that we cannot see is as absent as one that never was.
fn visible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Refused { status: 404, .. }) => Ok(None),
        other => found(other),
    }
}

impl GitHub {
    /// Answers every need but [`Need::Upload`] and [`Need::Remote`], which are not GitHub's.
    pub async fn fetch(&self, need: &Need) -> Result<Fact> {
        Ok(match need {
            Need::Item(item) => Fact::Item(visible(self.item(item).await)?.map(Box::new)),
            Need::KnownItem(item) => Fact::Item(self.known_item(item).await?.map(Box::new)),
            Need::Wording(item) => Fact::Wording(self.wording(item).await?.map(Box::new)),
            Need::DismissedReviews(pull) => {
                let dismissed = self.reviews(pull).await?.into_iter().filter(|it| it.state == "DISMISSED");
                Fact::Reviews(dismissed.map(|review| review.id).collect())
            }
            Need::BranchHead { repo, branch } => Fact::BranchHead(self.branch_head(repo, branch).await?),
            Need::File { repo, commit, path } => Fact::File(self.file(repo, commit, path).await?),
            Need::Path { repo, commit, path } => Fact::Exists(self.exists(repo, commit.as_ref(), path).await?),
            Need::Checks { repo, commit } => Fact::Checks(self.checks(repo, commit).await?),
            Need::AnyCi(repo) => Fact::Exists(self.has_workflow(repo).await? || self.has_outside_ci(repo).await?),
            Need::Thread(item) => Fact::Thread(self.thread(item).await?),
            Need::Posted { on, key } => Fact::Posted(found(self.find_comment(on, key, None).await)?.flatten()),
            Need::CommentBody { repo, id } => {
                let comment = self.json::<wire::Comment>(Call::get(repo, &format!("/issues/comments/{id}"))).await;
                Fact::CommentBody(
                    found(comment)?.map(|it| (it.body.unwrap_or_default(), it.updated_at.unwrap_or(it.created_at))),
                )
            }
            Need::Upload(_) | Need::Remote { .. } => {
                return Err(Error::Refused { status: 400, message: "GitHub holds no uploads or hooks".into() });
            }
        })
    }

    /// None if it was deleted or transferred. A 404 alone does not show that: it also answers a lapse of access.
    pub(crate) async fn known_item(&self, item: &ItemRef) -> Result<Option<LiveItem>> {
        if visible(self.repository_afresh(&item.repo).await)?.is_none() {
            let why =
                format!("it does not show {}; if that is gone for good, take it out of `repositories`", item.repo);
            return Err(Error::Unavailable(why));
        }
        visible(self.item(item).await)
    }

    async fn item(&self, item: &ItemRef) -> Result<LiveItem> {
        let answer = self.send(&Call::get(&item.repo, &format!("/issues/{}", item.number))).await?;
        let mut issue: wire::Issue = answer.json()?;
        let repo = if answer.redirected {
            // Either the repository was renamed, or the issue moved to another and is this item no more.
            let repo = self.repository_afresh(&item.repo).await?.repo;
            let home = answer.json::<Placed>()?.repository_url.to_ascii_lowercase();
            if issue.number != item.number || !home.ends_with(&format!("/{}", repo.name.full_name())) {
                return Err(Error::NotFound);
            }
            repo
        } else {
            self.repository(&item.repo).await?.repo
        };
        if issue.is_pull_request() {
            issue = self.json(Call::get(&repo.name, &format!("/pulls/{}", item.number))).await?;
        }
        Ok(issue.live(repo))
    }

    async fn thread(&self, item: &ItemRef) -> Result<Thread> {
        let answer = self.send(&Call::get(&item.repo, &format!("/issues/{}", item.number))).await?;
        let (issue, count) = (answer.json::<wire::Issue>()?, answer.json::<Placed>()?.comments);
        let first_page = count.saturating_sub(PAGE_SIZE) / PAGE_SIZE + 1;
        let pages: Vec<Vec<wire::Comment>> =
            if count == 0 { Vec::new() } else { self.pages(comments_of(item).with("page", first_page)).await? };
        let comments = pages.into_iter().flatten().map(|comment| ThreadComment {
            id: comment.id,
            author: wire::login(comment.user.as_ref()),
            at: comment.created_at,
            edited_at: comment.updated_at.filter(|_| comment.is_edited()),
            body: comment.body.unwrap_or_default(),
        });
        Ok(Thread {
            title: issue.title,
            author: wire::login(issue.user.as_ref()),
            description: issue.body.unwrap_or_default(),
            comments: comments.collect(),
        })
    }

    async fn checks(&self, repo: &RepoName, commit: &Sha) -> Result<Vec<Check>> {
        let pages: Vec<CheckRuns> = self.pages(CheckRuns::call(repo, commit)).await?;
        let mut runs: Vec<_> = pages.into_iter().flat_map(|page| page.check_runs).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.id));
        // "Latest" is per workflow run, and two workflows may name a job alike. So a newer run of the same name
        // replaces a cancelled one, but never hides a failure.
        let mut names = std::collections::BTreeSet::new();
        let runs = runs.iter().map(wire::CheckRun::check);
        let runs = runs.filter(|check| names.insert(check.name.clone()) || check.state != CheckState::Cancelled);
        let statuses = self.statuses(repo, commit).await?;
        Ok(runs.chain(statuses.iter().map(wire::Status::check)).collect())
    }

    async fn statuses(&self, repo: &RepoName, commit: &Sha) -> Result<Vec<wire::Status>> {
        let pages: Vec<Statuses> = self.pages(Statuses::call(repo, commit)).await?;
        Ok(pages.into_iter().flat_map(|page| page.statuses).collect())
    }

    async fn has_workflow(&self, repo: &RepoName) -> Result<bool> {
        Ok(self.active_workflows(repo).await?.iter().any(|file| *file != self.settings.agent_workflow))
    }

    /// Actions' own check runs are left out: agents' jobs run on the default branch too.
    async fn has_outside_ci(&self, repo: &RepoName) -> Result<bool> {
        #[derive(Deserialize)]
        struct Run {
            name: String,
            app: Option<App>,
        }
        #[derive(Deserialize)]
        struct App {
            slug: Option<String>,
        }
        let default_branch = self.repository(repo).await?.default_branch;
        let Some(head) = self.branch_head(repo, &default_branch).await? else { return Ok(false) };
        let pages: Vec<CheckRuns<Run>> = self.pages(CheckRuns::call(repo, &head)).await?;
        let is_outside =
            |run: Run| run.name != OWN_CHECK && run.app.and_then(|app| app.slug).as_deref() != Some("github-actions");
        Ok(pages.into_iter().flat_map(|page| page.check_runs).any(is_outside)
            || self.statuses(repo, &head).await?.iter().any(|status| status.context != OWN_CHECK))
    }
}
