//! The API's routes.

mod accounts;
mod apps;
mod checks;
mod exchange;
mod git;
mod graphql;
mod issues;
mod pulls;

use percent_encoding::percent_decode_str;

pub use self::apps::Registration;
use self::exchange::not_found;
pub use self::exchange::{Outcome, Reply, Request, http_date, invalid, refusal};
use crate::auth::Caller;
use crate::json::object;
use crate::model::{At, State};

/// A request beneath one repository.
struct Scope<'a> {
    state: &'a mut State,
    request: &'a Request,
    caller: &'a Caller,
    repo: usize,
}

/// A write gets 307, so that it is repeated as it was.
fn moved(request: &Request, path: &str) -> Reply {
    let query = request.raw_query();
    let url = format!("{}{path}{}{query}", request.root, if query.is_empty() { "" } else { "?" });
    let status = if request.method == "GET" { 301 } else { 307 };
    Reply::new(status, object! { message: "Moved Permanently", url: url }).header("location", url)
}

/// What follows the first `parts` parts of the path, still encoded.
fn rest_of_path(request: &Request, parts: usize) -> String {
    request.path.split('/').skip(parts + 1).flat_map(|part| ["/", part]).collect()
}

impl State {
    pub fn route(&mut self, caller: &Caller, request: &Request) -> Outcome {
        if request.prefix.is_empty() && self.api.ends_with("/api/v3") {
            return Err(not_found());
        }
        let parts: Vec<_> =
            request.path.split('/').skip(1).map(|it| percent_decode_str(it).decode_utf8_lossy()).collect();
        let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
        let (repo, rest) = match parts[..] {
            ["graphql"] if request.method == "POST" && request.prefix != "/api/v3" => {
                return self.graphql(caller, request);
            }
            ["repositories", id, ref rest @ ..] => (self.repos.iter().position(|it| it.id.to_string() == id), rest),
            ["repos", owner, name, ref rest @ ..] => {
                let name = format!("{owner}/{name}").to_ascii_lowercase();
                let index = *self.names.get(&name).ok_or_else(not_found)?;
                let repo = &self.repos[index];
                if !repo.name.eq_ignore_ascii_case(&name) {
                    return Err(moved(request, &format!("/repositories/{}{}", repo.id, rest_of_path(request, 3))));
                }
                (Some(index), rest)
            }
            _ => return self.account_route(caller, request, &parts),
        };
        let repo = repo.ok_or_else(not_found)?;
        match rest {
            ["installation"] => self.installation_of(caller, repo),
            _ if caller.sees(self.repos[repo].owner()) => Scope { state: self, request, caller, repo }.route(rest),
            _ => Err(not_found()),
        }
    }
}

impl Scope<'_> {
    fn route(&mut self, parts: &[&str]) -> Outcome {
        match (self.request.method.as_str(), parts) {
            ("GET", []) => Ok(Reply::ok(self.state.full_repository(self.repo))),
            ("POST", ["labels"]) => self.create_label(),

            ("GET", ["issues"]) => self.list_issues(),
            ("GET", ["issues", "events"]) => Ok(self.list_events()),
            ("GET", [list @ ("issues" | "pulls"), "comments"]) => self.list_all_comments(list),
            ("GET", [list @ ("issues" | "pulls"), "comments", id]) => self.get_comment(list, id),
            ("PATCH", ["issues", "comments", id]) => self.edit_comment(id),
            ("POST", [list @ ("issues" | "pulls"), "comments", id, "reactions"]) => self.react_to_comment(list, id),
            ("GET", ["issues", number]) => Ok(Reply::ok(self.state.issue(self.item(number)?))),
            ("GET", ["issues", number, "comments"]) => {
                self.list_comments(&self.state.item(self.item(number)?).comments)
            }
            ("POST", ["issues", number, "comments"]) => self.create_comment(self.item(number)?),
            ("POST", ["issues", number, "reactions"]) => self.react_to_item(self.item(number)?),
            ("GET", ["issues", number, "labels"]) => Ok(Reply::ok(self.state.labels(self.item(number)?))),
            ("POST", ["issues", number, "labels"]) => self.add_labels(self.item(number)?),
            ("DELETE", ["issues", number, "labels", name]) => self.remove_label(self.item(number)?, name),

            ("GET", ["pulls"]) => Ok(self.list_pulls()),
            ("POST", ["pulls"]) => self.create_pull(),
            ("GET", ["pulls", number]) => Ok(Reply::ok(self.state.pull_request(self.pull(number)?))),
            ("GET", ["pulls", number, "reviews"]) => Ok(self.list_reviews(self.pull(number)?)),
            ("GET", ["pulls", number, "comments"]) => {
                self.list_comments(&self.state.pull(self.pull(number)?).inline_comments)
            }
            ("PUT", ["pulls", number, "merge"]) => self.merge(self.pull(number)?),

            ("GET", ["contents", path @ ..]) => self.contents(&path.join("/")),
            ("GET", ["compare", range @ ..]) => self.compare(&range.join("/")),
            ("GET", ["git", "ref", "heads", branch @ ..]) => self.get_ref(&branch.join("/")),
            ("POST", ["git", "refs"]) => self.create_ref(),
            ("PATCH", ["git", "refs", "heads", branch @ ..]) => self.update_ref(&branch.join("/")),
            ("GET", ["git", "commits", sha]) => {
                self.state.git_commit(self.repo, sha).map(Reply::ok).ok_or_else(not_found)
            }
            ("POST", ["git", "commits"]) => self.create_commit(),
            ("POST", ["git", "trees"]) => self.create_tree(),

            ("GET", ["commits", name @ .., "check-runs"]) => self.list_check_runs(&name.join("/")),
            ("GET", ["commits", name @ .., "status"]) => self.combined_status(&name.join("/")),
            ("POST", ["check-runs"]) => self.create_check_run(),
            ("POST", ["statuses", sha]) => self.create_status(sha),
            ("GET", ["actions", "workflows"]) => Ok(self.list_workflows()),
            ("POST", ["actions", "workflows", file, "dispatches"]) => self.dispatch(file),
            ("POST", ["actions", "runs", id, "cancel"]) => self.cancel_run(id),
            _ => Err(not_found()),
        }
    }

    fn repository(&self) -> &crate::model::Repository {
        &self.state.repos[self.repo]
    }

    fn item(&self, number: &str) -> Outcome<At> {
        let number = number.parse().map_err(|_| not_found())?;
        match self.repository().gone.get(&number) {
            Some(None) => Err(refusal(410, "This issue was deleted")),
            Some(Some((repo, number))) => {
                let rest = rest_of_path(self.request, if self.request.path.starts_with("/repos/") { 5 } else { 4 });
                Err(moved(self.request, &format!("/repositories/{}/issues/{number}{rest}", self.state.repos[*repo].id)))
            }
            None if self.repository().items.contains_key(&number) => Ok((self.repo, number)),
            None => Err(not_found()),
        }
    }

    fn pull(&self, number: &str) -> Outcome<At> {
        self.item(number).ok().filter(|at| self.state.item(*at).pull.is_some()).ok_or_else(not_found)
    }
}
