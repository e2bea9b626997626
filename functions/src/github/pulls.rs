//! Pull requests: opening, reporting on and merging them.

use http::Method;
use serde::Deserialize;
use serde_json::json;
use the_loop_core::ids::{ItemRef, RepoName, Sha};
use the_loop_core::item::{CheckConclusion, CheckReport};
use the_loop_core::payload::{OWN_CHECK, wire};

use super::call::Call;
use super::error::found;
use super::{Error, GitHub, Result};

#[derive(Deserialize)]
struct Numbered {
    number: u64,
}

impl GitHub {
    /// The open pull request of `branch`, made against the default branch if there is none. Safe to repeat.
    pub async fn open_pull_request(&self, repo: &RepoName, branch: &str, title: &str, body: &str) -> Result<ItemRef> {
        let repository = self.repository(repo).await?;
        let repo = &repository.repo.name;
        let existing = async || {
            let call =
                Call::get(repo, "/pulls").with("state", "open").with("head", format!("{}:{branch}", repo.owner()));
            Ok(self.json::<Vec<Numbered>>(call).await?.into_iter().next())
        };
        let pull_request = match existing().await? {
            Some(open) => open,
            None => {
                let new = json!({"title": title, "body": body, "head": branch, "base": repository.default_branch});
                match self.json(Call::post(repo, "/pulls", new)).await {
                    Err(error) if error.says("already exists") => existing().await?.ok_or(error)?,
                    created => created?,
                }
            }
        };
        Ok(repo.item(pull_request.number))
    }

    pub(crate) async fn reviews(&self, pull_request: &ItemRef) -> Result<Vec<wire::Review>> {
        let call = Call::get(&pull_request.repo, &format!("/pulls/{}/reviews", pull_request.number));
        Ok(found(self.pages::<Vec<wire::Review>>(call).await)?.into_iter().flatten().flatten().collect())
    }

    /// A merge can name the head that it expects, but not the base. So this goes just before it.
    pub(crate) async fn ensure_base(&self, pull_request: &ItemRef, base: &str) -> Result<()> {
        let call = Call::get(&pull_request.repo, &format!("/pulls/{}", pull_request.number));
        let pull: wire::PullRequest = self.json(call).await?;
        if pull.merged == Some(true) || pull.base.is_some_and(|it| it.name == base) {
            return Ok(());
        }
        Err(Error::Refused { status: 409, message: format!("its base is no longer {base}, which was approved") })
    }

    /// Merges only if the head is still `head`. Being merged already is success, so it is safe to repeat.
    pub async fn merge(&self, pull_request: &ItemRef, head: &Sha) -> Result<()> {
        #[derive(Deserialize)]
        struct Pull {
            merged: bool,
        }
        let (repo, path) = (&pull_request.repo, format!("/pulls/{}", pull_request.number));
        let mut refusal = Error::Refused { status: 405, message: "the repository allows no way of merging".into() };
        for method in self.repository(repo).await?.merge_methods {
            let call = Call::to(Method::PUT, repo, &format!("{path}/merge"));
            match self.send(&call.body(json!({"sha": head, "merge_method": method}))).await {
                Ok(_) => return Ok(()),
                Err(error) if error.says("base branch was modified") || error.says("already in progress") => {
                    return Err(Error::Unavailable("another merge was under way".into()));
                }
                Err(error @ Error::Refused { .. }) => refusal = error,
                Err(error) => return Err(error),
            }
            // A branch's rules can forbid a method that the repository's settings allow.
            if !refusal.says("are not allowed") {
                break;
            }
        }
        if self.json::<Pull>(Call::get(repo, &path)).await?.merged { Ok(()) } else { Err(refusal) }
    }

    /// A check run from an App; a token cannot make one, and sets a commit status. The newest report is the one
    /// that counts, and a finished run cannot be reopened, so each call adds one. Safe to repeat.
    pub async fn report_check(&self, repo: &RepoName, report: &CheckReport) -> Result<()> {
        let CheckReport { head, conclusion, title, details_url } = report;
        let state = match conclusion {
            CheckConclusion::Pending => "pending",
            CheckConclusion::Success => "success",
            CheckConclusion::Failure => "failure",
        };
        let call = if self.is_app() {
            let output = json!({"title": title, "summary": format!("See {details_url}")});
            let mut run = json!({"name": OWN_CHECK, "head_sha": head, "details_url": details_url, "output": output});
            if *conclusion == CheckConclusion::Pending {
                run["status"] = "in_progress".into();
            } else {
                (run["status"], run["conclusion"]) = ("completed".into(), state.into());
            }
            Call::post(repo, "/check-runs", run)
        } else {
            // GitHub refuses a description with a character of four bytes, such as an emoji.
            let description: String = title.chars().filter(|c| c.len_utf8() < 4).take(140).collect();
            let status =
                json!({"context": OWN_CHECK, "state": state, "description": description, "target_url": details_url});
            Call::post(repo, &format!("/statuses/{head}"), status)
        };
        self.send(&call).await.map(drop)
    }
}
