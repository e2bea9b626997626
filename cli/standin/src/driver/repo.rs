//! A repository, as its people see it.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Item;
use crate::StandIn;
use crate::git::{Disk, Memory, Objects, Tree};
use crate::json::object;
use crate::model::{Check, Dispatch, State};

#[derive(Clone)]
pub struct Repo {
    pub(super) github: StandIn,
    pub(super) index: usize,
}

impl StandIn {
    /// `name` is `OWNER/NAME`. Its default branch is `main`, with one commit that holds a `README.md`.
    pub fn create_repo(&self, name: &str) -> Repo {
        self.found(name, Arc::new(Memory::default()), None)
    }

    /// The same, kept as a bare repository in `folder`. A push to [`Repo::clone_url`] gives the usual webhooks.
    pub fn create_repo_on_disk(&self, name: &str, folder: &Path) -> io::Result<Repo> {
        let disk = Arc::new(Disk::create(folder, "main")?);
        Ok(self.found(name, disk.clone(), Some(disk)))
    }

    fn found(&self, name: &str, objects: Arc<dyn Objects>, disk: Option<Arc<Disk>>) -> Repo {
        let mut state = self.state();
        let readme = Tree::from([("README.md".into(), objects.plain_file(format!("# {name}\n").as_bytes()))]);
        let index = state.add_repository(name, objects, disk);
        let owner = state.repos[index].owner().to_owned();
        let commit = state.write_commit(index, &owner, "Begin", &readme, Vec::new());
        let was_muted = std::mem::replace(&mut state.outbox.muted, true);
        assert!(state.move_branch(index, &owner, "main", Some(&commit)), "the folder already holds a repository");
        state.outbox.muted = was_muted;
        Repo { github: self.clone(), index }
    }
}

impl Repo {
    pub fn id(&self) -> u64 {
        self.github.state().repos[self.index].id
    }

    pub fn name(&self) -> String {
        self.github.state().repos[self.index].name.clone()
    }

    pub fn clone_url(&self) -> String {
        self.github.state().clone_url(self.index)
    }

    /// Renames it or moves it to another owner. The old name redirects until a new repository takes it.
    pub fn rename(&self, by: &str, name: &str) {
        let mut state = self.github.state();
        state.names.insert(name.to_ascii_lowercase(), self.index);
        state.repos[self.index].name = name.into();
        state.announce("repository", self.index, by, |_| object! { action: "renamed" });
    }

    /// A fork named `OWNER/NAME`, with the branches that this has now.
    pub fn fork(&self, name: &str) -> Repo {
        let mut state = self.github.state();
        let (objects, branches) = (state.repos[self.index].objects.clone(), state.repos[self.index].branches.clone());
        let index = state.add_repository(name, objects, None);
        (state.repos[index].is_fork, state.repos[index].branches) = (true, branches);
        Repo { github: self.github.clone(), index }
    }

    /// Of `merge`, `squash` and `rebase`.
    pub fn allow_merges(&self, methods: &[&str]) {
        self.github.state().repos[self.index].merge_methods = methods.iter().map(|it| it.to_string()).collect();
    }

    pub fn item(&self, number: u64) -> Item {
        Item { repo: self.clone(), number }
    }

    /// Open and closed, by number.
    pub fn pull_requests(&self) -> Vec<Item> {
        let state = self.github.state();
        state.repos[self.index].items.values().filter(|it| it.pull.is_some()).map(|it| self.item(it.number)).collect()
    }

    pub fn open_issue(&self, by: &str, title: &str, body: &str) -> Item {
        self.item(self.github.state().open(self.index, by, title, body, None).1)
    }

    /// Into the default branch. `head` is `BRANCH`, or `OWNER:BRANCH` for a fork's, and must have a commit of its own.
    pub fn open_pull_request(&self, by: &str, head: &str, title: &str, body: &str) -> Item {
        let base = self.github.state().repos[self.index].default_branch.clone();
        self.open_pull_request_into(by, head, &base, title, body)
    }

    pub fn open_pull_request_into(&self, by: &str, head: &str, base: &str, title: &str, body: &str) -> Item {
        let opened = self.github.state().open_pull(self.index, by, head, base, title, body);
        self.item(opened.expect("the pull request can be opened").1)
    }

    /// Commits `(path, content)` pairs and gives the commit. A new `branch` starts from the default one.
    pub fn push(&self, by: &str, branch: &str, files: &[(&str, impl AsRef<[u8]>)]) -> String {
        let mut state = self.github.state();
        let repo = &state.repos[self.index];
        let parent = repo.branches.get(branch).or(repo.branches.get(&repo.default_branch));
        let mut tree = parent.map(|parent| repo.objects.files(parent)).unwrap_or_default();
        tree.extend(files.iter().map(|(path, content)| (path.to_string(), repo.objects.plain_file(content.as_ref()))));
        let commit = state.write_commit(self.index, by, "Change files", &tree, parent.into_iter().cloned().collect());
        self.move_branch(&mut state, by, branch, Some(&commit));
        commit
    }

    /// Creates `branch` at `commit`, or forces it there.
    pub fn set_branch(&self, by: &str, branch: &str, commit: &str) {
        self.move_branch(&mut self.github.state(), by, branch, Some(commit));
    }

    pub fn delete_branch(&self, by: &str, branch: &str) {
        self.move_branch(&mut self.github.state(), by, branch, None);
    }

    fn move_branch(&self, state: &mut State, by: &str, branch: &str, to: Option<&str>) {
        assert!(state.move_branch(self.index, by, branch, to), "git would not move {branch}");
    }

    pub fn head(&self, branch: &str) -> Option<String> {
        self.github.state().repos[self.index].branches.get(branch).cloned()
    }

    /// A file's text at a branch or commit.
    pub fn file(&self, at: &str, path: &str) -> Option<String> {
        let repo = &self.github.state().repos[self.index];
        let content = repo.objects.blob(&repo.objects.files(&repo.resolve(at)?).get(path)?.blob)?;
        Some(String::from_utf8_lossy(&content).into_owned())
    }

    /// The messages of a branch's commits, newest first.
    pub fn log(&self, branch: &str) -> Vec<String> {
        let repo = &self.github.state().repos[self.index];
        let history = repo.resolve(branch).map(|head| repo.objects.history(&head)).unwrap_or_default();
        history.iter().filter_map(|id| repo.objects.commit(id)).map(|commit| commit.message).collect()
    }

    /// A check run of GitHub Actions. `state` is `pending`, or a conclusion, which finishes a pending run of the name.
    pub fn report_check(&self, commit: &str, name: &str, state: &str) {
        self.report_check_as("github-actions", commit, name, state);
    }

    pub fn report_check_as(&self, app_slug: &str, commit: &str, name: &str, state: &str) {
        self.report(false, &format!("{app_slug}[bot]"), commit, name, state);
    }

    /// A commit status. `state` is `pending`, `success`, `failure` or `error`.
    pub fn report_status(&self, commit: &str, context: &str, state: &str) {
        self.report(true, "ci[bot]", commit, context, state);
    }

    fn report(&self, is_status: bool, by: &str, commit: &str, name: &str, state: &str) {
        let earlier = self.checks(commit).into_iter().rfind(|it| it.name == name && it.reporter == by);
        let check = Check {
            id: earlier.map_or(0, |it| it.id),
            is_status,
            commit: commit.into(),
            name: name.into(),
            state: state.into(),
            url: Some(format!("https://ci.example.com/{commit}")),
            reporter: by.into(),
            ..Check::default()
        };
        self.github.state().report(self.index, check);
    }

    /// Every check run and status of a commit, oldest first.
    pub fn checks(&self, commit: &str) -> Vec<Check> {
        self.github.state().repos[self.index].checks.iter().filter(|it| it.commit == commit).cloned().collect()
    }

    /// A workflow can be dispatched once its file is in `.github/workflows` on the default branch.
    pub fn dispatches(&self) -> Vec<Dispatch> {
        self.github.state().repos[self.index].dispatches.clone()
    }

    pub fn cancelled_runs(&self) -> Vec<u64> {
        self.github.state().repos[self.index].cancelled_runs.clone()
    }
}
