//! Putting files in a checkout, and taking an agent's work out of it.
//!
//! The repository and the agent decide what is in it. So no link is followed, and git never reads its settings.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use the_loop_core::item::Workplace;

use super::folder::{remove, walk};
use super::{Git, Places};

/// Where the prompt tells the agent to write its outcome, question and summary.
const NOTES: &str = ".the-loop-run";
const LONGEST_NOTE: u64 = 1 << 20;
/// All of `.git` that is only data.
const HISTORY: [&str; 4] = ["HEAD", "objects", "packed-refs", "refs"];
const UNFINISHED: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-apply", "rebase-merge"];

pub struct Checkout<'a> {
    pub places: &'a Places,
    pub workplace: &'a Workplace,
}

impl Checkout<'_> {
    /// It need not exist.
    fn path(&self, name: &str) -> Result<PathBuf> {
        let (root, path) = (&self.places.checkout, self.places.checkout.join(name));
        let is_plain =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let has_link = path.ancestors().take_while(|it| it.starts_with(root)).any(Path::is_symlink);
        ensure!(is_plain && !has_link, "{name} is a link, or leads out of the checkout");
        Ok(path)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.path(name)?;
        fs::create_dir_all(path.parent().expect("it is in the checkout"))?;
        fs::write(path, text).with_context(|| format!("cannot write {name}"))
    }

    fn never_committed(&self) -> Vec<&str> {
        [NOTES].into_iter().chain(self.workplace.guest.then_some(&*self.workplace.spec_folder)).collect()
    }

    /// `uploads` are a guest loop's artifacts so far.
    pub fn furnish(&self, uploads: &BTreeMap<String, String>) -> Result<()> {
        // A repository could come with an outcome ready-made.
        remove(&self.places.checkout.join(NOTES))?;
        fs::create_dir(self.path(NOTES)?)?;
        let excluded: String = self.never_committed().iter().map(|name| format!("/{name}/\n")).collect();
        self.write(".git/info/exclude", &excluded)?;
        uploads.iter().try_for_each(|(name, text)| self.write(&format!("{}/{name}", self.workplace.spec_folder), text))
    }

    /// None if it is missing or blank.
    pub fn note(&self, name: &str) -> Result<Option<String>> {
        let (path, mut bytes) = (self.path(&format!("{NOTES}/{name}"))?, Vec::new());
        if path.is_file() {
            File::open(path)?.take(LONGEST_NOTE).read_to_end(&mut bytes)?;
        }
        Ok(Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|text| !text.is_empty()))
    }

    pub fn uploads(&self) -> Result<BTreeMap<String, String>> {
        if !self.workplace.guest {
            return Ok(BTreeMap::new());
        }
        crate::files::artifacts(&self.path(&self.workplace.spec_folder)?)
    }

    /// Moves `.git` out of the checkout, and strips it of hooks, settings and pointers to other repositories.
    fn take_history(&self) -> Result<()> {
        let (git_dir, history) = (self.path(".git")?, &self.places.history);
        ensure!(git_dir.is_dir(), "the agent has removed or replaced .git");
        let is_unfinished = UNFINISHED.iter().any(|name| git_dir.join(name).exists());
        ensure!(!is_unfinished, "the agent has left a merge or a rebase unfinished");
        fs::create_dir(history)?;
        for name in HISTORY.iter().filter(|name| git_dir.join(name).exists()) {
            fs::rename(git_dir.join(name), history.join(name))?;
        }
        walk(history, |_, about| {
            ensure!(about.is_file() || about.is_dir(), "the agent has put a link or a special file in .git");
            Ok(())
        })?;
        remove(&history.join("objects/info"))
    }

    /// The agent's HEAD, plus a commit of what it left uncommitted: some sandboxes do not let an agent commit.
    pub async fn commit(&self, git: &Git, start: &str, message: &str) -> Result<String> {
        self.take_history()?;
        // With `GIT_DIR` set, the current folder is the working tree.
        let git = || git.local(&self.places.checkout).of(&self.places.history);
        let head = git().run(&["rev-parse", "--verify", "HEAD^{commit}"]).await?;
        git().run(&["read-tree", &head]).await?;
        // `git add` would run git inside each submodule, under settings that the agent wrote.
        for which in ["--cached", "--others"] {
            let paths = git().bytes(&["ls-files", "-z", "--exclude-standard", which]).await?;
            git().input(paths).run(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]).await?;
        }
        git().run(&[&["reset", "--quiet", "--no-refresh", start, "--"][..], &self.never_committed()].concat()).await?;
        let tree = git().run(&["write-tree"]).await?;
        if tree == git().run(&["rev-parse", "HEAD^{tree}"]).await? {
            return Ok(head);
        }
        let commit = git().run(&["commit-tree", &tree, "-p", &head, "-m", message]).await?;
        git().run(&["update-ref", "--no-deref", "HEAD", &commit]).await?;
        Ok(commit)
    }

    /// The messages and the added lines of every commit since `start`, once [`Self::commit`] has given `commit`.
    pub async fn additions(&self, git: &Git, start: &str, commit: &str) -> Result<String> {
        let range = format!("{start}..{commit}");
        let log = ["log", "--format=%B", "--text", "--unified=0", "--diff-merges=first-parent", "--patch"];
        // Marks the removed lines as no message would be.
        let arguments = [&log[..], &["--output-indicator-old=\x01", &range, "--"]].concat();
        let log = git.local(&self.places.checkout).of(&self.places.history).run(&arguments).await?;
        Ok(log.split_inclusive('\n').filter(|line| !line.starts_with('\x01') && !line.starts_with("@@ -")).collect())
    }
}
