//! Branches, files and commits.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Outcome, Reply, Scope, invalid, not_found, refusal};
use crate::git::{Entry, Tree};
use crate::json::{Json, NULL, object};

const MAX_INLINE_BYTES: usize = 1 << 20;

impl Scope<'_> {
    pub(super) fn get_ref(&self, branch: &str) -> Outcome {
        match self.repository().branches.get(branch) {
            Some(head) => Ok(Reply::ok(self.state.git_ref(self.repo, branch, head))),
            None if self.repository().branches.is_empty() => Err(refusal(409, "Git Repository is empty.")),
            None => Err(not_found()),
        }
    }

    pub(super) fn create_ref(&mut self) -> Outcome {
        let branch = self.request.text("ref")?.strip_prefix("refs/heads/").ok_or_else(|| invalid("invalid", "ref"))?;
        if self.repository().branches.contains_key(branch) {
            return Err(refusal(422, "Reference already exists"));
        }
        self.set_ref(branch, |_| true).map(Reply::created)
    }

    pub(super) fn update_ref(&mut self, branch: &str) -> Outcome {
        let (repo, force) = (self.repository(), self.request.body["force"] == true);
        let head = repo.branches.get(branch).ok_or_else(|| refusal(422, "Reference does not exist"))?.clone();
        let objects = repo.objects.clone();
        self.set_ref(branch, |sha| force || objects.descends_from(sha, &head)).map(Reply::ok)
    }

    fn set_ref(&mut self, branch: &str, may_move_to: impl Fn(&str) -> bool) -> Outcome<Json> {
        let sha = self.request.text("sha")?;
        self.repository().objects.commit(sha).ok_or_else(|| refusal(422, "Object does not exist"))?;
        if may_move_to(sha) && self.state.move_branch(self.repo, &self.caller.login(), branch, Some(sha)) {
            Ok(self.state.git_ref(self.repo, branch, sha))
        } else {
            Err(refusal(422, "Update is not a fast forward"))
        }
    }

    fn tree(&self, field: &str) -> Outcome<Tree> {
        self.repository().objects.tree(self.request.text(field)?).ok_or_else(|| invalid("invalid", field))
    }

    pub(super) fn create_tree(&self) -> Outcome {
        let (objects, body) = (&self.repository().objects, &self.request.body);
        let mut tree = if body["base_tree"].is_null() { Tree::new() } else { self.tree("base_tree")? };
        for entry in body["tree"].as_array().ok_or_else(|| invalid("missing_field", "tree"))? {
            let field = |name| entry[name].as_str().ok_or_else(|| invalid("missing_field", name));
            let blob = objects.write_blob(field("content")?.as_bytes());
            tree.insert(field("path")?.into(), Entry { mode: field("mode")?.into(), blob });
        }
        let entries = tree.iter().map(|(path, it)| object! { path: path, mode: it.mode, type: "blob", sha: it.blob });
        Ok(Reply::created(object! { sha: objects.write_tree(&tree), truncated: false, tree: Json::list(entries) }))
    }

    pub(super) fn create_commit(&self) -> Outcome {
        let parents = self.request.body["parents"].as_array().into_iter().flatten();
        let parents = parents.map(|it| it.as_str().filter(|id| self.repository().objects.commit(id).is_some()));
        let parents: Option<Vec<String>> = parents.map(|id| id.map(Into::into)).collect();
        let parents = parents.ok_or_else(|| invalid("invalid", "parents"))?;
        let (message, tree) = (self.request.text("message")?, self.tree("tree")?);
        let sha = self.state.write_commit(self.repo, &self.caller.login(), message, &tree, parents);
        self.state.git_commit(self.repo, &sha).map(Reply::created).ok_or_else(not_found)
    }

    pub(super) fn compare(&self, range: &str) -> Outcome {
        let repo = self.repository();
        let ends = range.split_once("...").and_then(|(base, head)| repo.resolve(base).zip(repo.resolve(head)));
        let (base, head) = ends.ok_or_else(not_found)?;
        let ((mut ahead, shared), (behind, _)) = (repo.objects.ahead(&base, &head), repo.objects.ahead(&head, &base));
        let shared = shared.ok_or_else(|| refusal(404, "No common ancestor"))?;
        let status = match (ahead.is_empty(), behind.is_empty()) {
            (true, true) => "identical",
            (true, false) => "behind",
            (false, true) => "ahead",
            (false, false) => "diverged",
        };
        ahead.reverse();
        let commit = |sha: &String| self.state.commit(self.repo, sha).expect("a history holds only commits");
        let web = format!("{}/compare/{base}...{head}", self.state.web_url(self.repo));
        Ok(self.request.page(&ahead, commit).within(|commits| {
            object! {
                url: format!("{}/compare/{base}...{head}", self.state.api_url(self.repo)), html_url: web,
                permalink_url: web, diff_url: format!("{web}.diff"), patch_url: format!("{web}.patch"),
                base_commit: commit(&base), merge_base_commit: commit(&shared), status: status, ahead_by: ahead.len(),
                behind_by: behind.len(), total_commits: ahead.len(), commits: commits,
            }
        }))
    }

    /// As the `object` media type gives them.
    pub(super) fn contents(&self, path: &str) -> Outcome {
        let repo = self.repository();
        let commit = repo.resolve(self.request.parameter("ref").unwrap_or(&repo.default_branch));
        let commit = commit.ok_or_else(|| refusal(404, "No commit found for the ref"))?;
        let files = repo.objects.files(&commit);
        let describe = |path: &str, size: usize| {
            let url =
                format!("{}/contents/{}", self.state.api_url(self.repo), utf8_percent_encode(path, NON_ALPHANUMERIC));
            let (kind, sha) = files.get(path).map_or(("dir", &commit), |entry| ("file", &entry.blob));
            object! {
                type: kind, size: size, name: path.rsplit('/').next(), path: path, sha: sha, url: url, git_url: NULL,
                html_url: NULL, download_url: NULL, _links: object! { self: url, git: NULL, html: NULL },
            }
        };
        let content = |path: &str| files.get(path).and_then(|entry| repo.objects.blob(&entry.blob));
        if let Some(content) = content(path) {
            let (encoding, inline) =
                if content.len() > MAX_INLINE_BYTES { ("none", &[][..]) } else { ("base64", &*content) };
            let lines: String = inline.chunks(45).map(|line| STANDARD.encode(line) + "\n").collect();
            return Ok(Reply::ok(describe(path, content.len()).and(object! { encoding: encoding, content: lines })));
        }
        let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
        let names = files.keys().filter_map(|file| file.strip_prefix(&folder)?.split('/').next());
        let entries: BTreeMap<_, _> = names.map(|name| (name, format!("{folder}{name}"))).collect();
        if entries.is_empty() {
            return Err(not_found());
        }
        let entries = Json::list(entries.values().map(|path| describe(path, content(path).map_or(0, |it| it.len()))));
        Ok(Reply::ok(describe(path, 0).and(object! { entries: entries })))
    }
}
