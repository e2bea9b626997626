//! An issue or pull request, as its people see it.

use std::sync::MutexGuard;

use super::Repo;
use crate::model::{At, Comment, Review, State};

#[derive(Clone)]
pub struct Item {
    pub(super) repo: Repo,
    pub(super) number: u64,
}

impl Item {
    fn state(&self) -> MutexGuard<'_, State> {
        self.repo.github.state()
    }

    fn at(&self) -> At {
        (self.repo.index, self.number)
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    /// `OWNER/NAME#7`.
    pub fn reference(&self) -> String {
        format!("{}#{}", self.repo.name(), self.number)
    }

    /// Gives the comment's id.
    pub fn comment(&self, by: &str, body: &str) -> u64 {
        self.state().add_comment(self.at(), by, body, None)
    }

    pub fn edit_comment(&self, by: &str, id: u64, body: &str) {
        self.state().edit_comment(self.repo.index, id, by, body);
    }

    pub fn delete_comment(&self, by: &str, id: u64) {
        self.state().delete_comment(self.repo.index, id, by);
    }

    /// Replaces the description.
    pub fn edit(&self, by: &str, body: &str) {
        self.state().edit(self.at(), by, body);
    }

    pub fn retitle(&self, by: &str, title: &str) {
        self.state().retitle(self.at(), by, title);
    }

    pub fn label(&self, by: &str, name: &str) {
        self.state().add_label(self.at(), by, name);
    }

    pub fn unlabel(&self, by: &str, name: &str) {
        self.state().remove_label(self.at(), by, name);
    }

    /// An issue as completed, a pull request without merging.
    pub fn close(&self, by: &str) {
        self.state().close(self.at(), by, "completed");
    }

    pub fn close_as_not_planned(&self, by: &str) {
        self.state().close(self.at(), by, "not_planned");
    }

    pub fn reopen(&self, by: &str) {
        self.state().reopen(self.at(), by);
    }

    pub fn delete(&self, by: &str) {
        self.state().remove_item(self.at(), by, None);
    }

    pub fn transfer(&self, by: &str, to: &Repo) -> Item {
        to.item(self.state().remove_item(self.at(), by, Some(to.index)).expect("it has a new place").1)
    }

    /// Reviews the present head as `approved`, `changes_requested` or `commented`. Gives the review's id.
    pub fn review(&self, by: &str, verdict: &str, body: &str) -> u64 {
        self.state().add_review(self.at(), by, verdict, body)
    }

    pub fn edit_review(&self, by: &str, id: u64, body: &str) {
        let mut state = self.state();
        let edit = (by.to_owned(), state.now);
        state.change_review(self.at(), id, by, "edited", |review| {
            review.body = body.into();
            review.edits.push(edit);
        });
    }

    pub fn dismiss_review(&self, by: &str, id: u64) {
        self.state().change_review(self.at(), id, by, "dismissed", |review| review.state = "dismissed".into());
    }

    pub fn comment_on_line(&self, by: &str, path: &str, line: u64, body: &str) -> u64 {
        self.state().add_comment(self.at(), by, body, Some((path, line)))
    }

    pub fn change_base(&self, by: &str, branch: &str) {
        self.state().change_base(self.at(), by, branch);
    }

    /// Gives the new head of the base branch. Into the default branch, it closes the issues that it says it does.
    pub fn merge(&self, by: &str) -> String {
        let mut state = self.state();
        let method = state.repos[self.repo.index].merge_methods[0].clone();
        state.merge(self.at(), by, &method, None).expect("the pull request can be merged")
    }

    pub fn title(&self) -> String {
        self.state().item(self.at()).title.clone()
    }

    pub fn body(&self) -> String {
        self.state().item(self.at()).body.clone()
    }

    /// In the order that they were added.
    pub fn labels(&self) -> Vec<String> {
        self.state().item(self.at()).labels.clone()
    }

    /// The conversation, oldest first.
    pub fn comments(&self) -> Vec<Comment> {
        let state = self.state();
        state.item(self.at()).comments.iter().map(|id| state.repos[self.repo.index].comments[id].clone()).collect()
    }

    /// Those on the item itself, such as `eyes`.
    pub fn reactions(&self) -> Vec<String> {
        self.state().item(self.at()).reactions.iter().map(|(_, content)| content.clone()).collect()
    }

    pub fn reactions_on(&self, comment: u64) -> Vec<String> {
        let state = self.state();
        state.repos[self.repo.index].comments[&comment].reactions.iter().map(|(_, content)| content.clone()).collect()
    }

    pub fn is_open(&self) -> bool {
        self.state().item(self.at()).closed_at.is_none()
    }

    pub fn is_merged(&self) -> bool {
        self.state().pull(self.at()).merged.is_some()
    }

    /// A pull request's head commit.
    pub fn head(&self) -> String {
        self.state().pull(self.at()).head.clone()
    }

    pub fn branch(&self) -> String {
        self.state().pull(self.at()).branch.clone()
    }

    pub fn reviews(&self) -> Vec<Review> {
        self.state().pull(self.at()).reviews.clone()
    }
}
