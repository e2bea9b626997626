//! Opening pull requests, following their branches, and merging them.

use crate::api::{Outcome, invalid, refusal};
use crate::json::object;
use crate::model::{At, Pull, State};

const CLOSING_KEYWORDS: [&str; 9] =
    ["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];

impl State {
    /// The open pull requests, in any repository, that come from a branch.
    fn pulls_from(&self, head_repo: usize, branch: &str) -> Vec<At> {
        let items =
            self.repos.iter().enumerate().flat_map(|(repo, it)| it.items.values().map(move |item| (repo, item)));
        let is_from = |pull: &Pull| pull.head_repo == head_repo && pull.branch == branch;
        let open = items.filter(|(_, item)| item.closed_at.is_none() && item.pull.as_ref().is_some_and(is_from));
        open.map(|(repo, item)| (repo, item.number)).collect()
    }

    /// `head` is `BRANCH`, or `OWNER:BRANCH` for a fork's.
    pub fn open_pull(&mut self, repo: usize, by: &str, head: &str, base: &str, title: &str, body: &str) -> Outcome<At> {
        let own = &self.repos[repo];
        let (owner, branch) = head.split_once(':').unwrap_or((own.owner(), head));
        let head_repo = std::iter::once(repo).chain(0..self.repos.len()).find(|it| {
            let other = &self.repos[*it];
            other.owner().eq_ignore_ascii_case(owner) && std::sync::Arc::ptr_eq(&other.objects, &own.objects)
        });
        let head_repo = head_repo.ok_or_else(|| invalid("invalid", "head"))?;
        let head = self.repos[head_repo].branches.get(branch).ok_or_else(|| invalid("invalid", "head"))?.clone();
        let base_head = own.branches.get(base).ok_or_else(|| invalid("invalid", "base"))?.clone();
        if self.pulls_from(head_repo, branch).iter().any(|at| at.0 == repo && self.pull(*at).base == base) {
            return Err(invalid("custom", &format!("A pull request already exists for {owner}:{branch}.")));
        }
        if own.objects.descends_from(&base_head, &head) {
            return Err(invalid("custom", &format!("No commits between {base} and {branch}")));
        }
        let pull = Pull { head_repo, branch: branch.into(), head, base: base.into(), base_head, ..Pull::default() };
        Ok(self.open(repo, by, title, body, Some(pull)))
    }

    pub fn pull_mut(&mut self, at: At) -> &mut Pull {
        self.touch(at).pull.as_mut().expect("the item is a pull request")
    }

    pub fn change_base(&mut self, at: At, by: &str, branch: &str) {
        let head = self.repos[at.0].branches[branch].clone();
        let pull = self.pull_mut(at);
        let (name, sha) =
            (std::mem::replace(&mut pull.base, branch.into()), std::mem::replace(&mut pull.base_head, head));
        let base = object! { ref: object! { from: name }, sha: object! { from: sha } };
        self.announce_item(at, by, "edited", Some(object! { changes: object! { base: base } }));
    }

    /// A pull request moves with its branch, and closes when that is deleted.
    pub(super) fn follow_branch(&mut self, repo: usize, by: &str, branch: &str, head: Option<&str>) {
        for at in self.pulls_from(repo, branch) {
            match head {
                Some(head) => {
                    let before = std::mem::replace(&mut self.pull_mut(at).head, head.into());
                    self.announce_item(at, by, "synchronize", Some(object! { before: before, after: head }));
                }
                None => self.close(at, by, "not_planned"),
            }
        }
    }

    /// Gives the new head of the base branch.
    pub fn merge(&mut self, at: At, by: &str, method: &str, expected_head: Option<&str>) -> Outcome<String> {
        let (repo, item, pull) = (&self.repos[at.0], self.item(at), self.pull(at));
        let not_mergeable = || refusal(405, "Pull Request is not mergeable");
        let base_head = repo.branches.get(&pull.base).filter(|_| item.closed_at.is_none()).ok_or_else(not_mergeable)?;
        if expected_head.is_some_and(|head| head != pull.head) {
            return Err(refusal(409, "Head branch was modified. Review and try the merge again."));
        }
        if !repo.merge_methods.iter().any(|it| it == method) {
            return Err(refusal(405, &format!("Merges by {method} are not allowed on this repository.")));
        }
        let tree = repo.objects.merged_tree(base_head, &pull.head).ok_or_else(not_mergeable)?;
        let parents = [base_head].into_iter().chain((method == "merge").then_some(&pull.head)).cloned().collect();
        let commit = self.write_commit(at.0, by, &format!("{} (#{})", item.title, at.1), &tree, parents);
        let closes = if pull.base == repo.default_branch { self.closed_by(at) } else { Vec::new() };
        if !self.move_branch(at.0, by, &pull.base.clone(), Some(&commit)) {
            return Err(refusal(405, "Base branch was modified. Review and try the merge again."));
        }
        self.pull_mut(at).merged = Some((by.into(), commit.clone()));
        self.log_event(at, by, "merged", None);
        for closed in [at].into_iter().chain(closes) {
            self.close(closed, by, "completed");
        }
        Ok(commit)
    }

    /// The issues that a description names after a closing keyword, as `#7`, `owner/repo#7` or a URL.
    fn closed_by(&self, at: At) -> Vec<At> {
        let description = self.item(at).body.to_ascii_lowercase();
        let words: Vec<_> =
            description.split_whitespace().map(|it| it.trim_matches(['.', ',', ':', '(', ')'])).collect();
        let named = words.windows(2).filter(|pair| CLOSING_KEYWORDS.contains(&pair[0])).filter_map(|pair| {
            let by_url = || pair[1].strip_prefix(&self.web)?.strip_prefix('/')?.split_once("/issues/");
            let (name, number) = pair[1].split_once('#').or_else(by_url)?;
            let repo = if name.is_empty() { at.0 } else { *self.names.get(name)? };
            let issue = self.repos[repo].items.get(&number.parse().ok()?)?;
            issue.pull.is_none().then_some((repo, issue.number))
        });
        named.collect()
    }
}
