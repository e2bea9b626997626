//! Opening, editing, labelling and closing issues and pull requests.

use crate::json::{Json, object};
use crate::model::{At, Event, Issue, Pull, State};

impl State {
    /// The `issues` or `pull_request` webhook.
    pub fn announce_item(&mut self, at: At, by: &str, action: &str, more: Option<Json>) {
        let is_pull = self.item(at).pull.is_some();
        self.announce(if is_pull { "pull_request" } else { "issues" }, at.0, by, |state| {
            let fields = if is_pull {
                object! { action: action, number: at.1, pull_request: state.pull_request(at) }
            } else {
                object! { action: action, issue: state.issue(at) }
            };
            fields.and_maybe(more)
        });
    }

    pub fn log_event(&mut self, (repo, number): At, by: &str, kind: &'static str, label: Option<&str>) {
        let event =
            Event { id: self.new_id(), number, actor: by.into(), kind, label: label.map(Into::into), at: self.now };
        self.repos[repo].events.push(event);
    }

    fn file_item(&mut self, index: usize, item: Issue) -> At {
        let (id, repo) = (self.new_id(), &mut self.repos[index]);
        let number = (repo.items.len() + repo.gone.len() + 1) as u64;
        repo.items.insert(number, Issue { id, number, updated_at: self.now, ..item });
        (index, number)
    }

    pub fn open(&mut self, repo: usize, by: &str, title: &str, body: &str, pull: Option<Pull>) -> At {
        let (author, title, body) = (by.into(), title.into(), body.into());
        let at = self.file_item(repo, Issue { author, title, body, pull, created_at: self.now, ..Issue::default() });
        self.announce_item(at, by, "opened", None);
        at
    }

    pub fn edit(&mut self, at: At, by: &str, body: &str) {
        let from = std::mem::replace(&mut self.touch(at).body, body.into());
        self.touch(at).edited = Some((by.into(), self.now));
        self.announce_item(at, by, "edited", Some(object! { changes: object! { body: object! { from: from } } }));
    }

    pub fn retitle(&mut self, at: At, by: &str, title: &str) {
        let from = std::mem::replace(&mut self.touch(at).title, title.into());
        self.touch(at).renamed = Some((by.into(), self.now));
        self.announce_item(at, by, "edited", Some(object! { changes: object! { title: object! { from: from } } }));
    }

    /// A label that the repository lacks is created.
    pub fn add_label(&mut self, at: At, by: &str, name: &str) {
        let known = &mut self.repos[at.0].labels;
        let name = known.iter().find(|it| it.eq_ignore_ascii_case(name)).cloned().unwrap_or_else(|| name.into());
        known.insert(name.clone());
        if !self.item(at).labels.contains(&name) {
            self.touch(at).labels.push(name.clone());
            self.announce_label(at, by, "labeled", &name);
        }
    }

    /// False if it was not there.
    pub fn remove_label(&mut self, at: At, by: &str, name: &str) -> bool {
        let Some(place) = self.item(at).labels.iter().position(|it| it.eq_ignore_ascii_case(name)) else {
            return false;
        };
        let name = self.touch(at).labels.remove(place);
        self.announce_label(at, by, "unlabeled", &name);
        true
    }

    fn announce_label(&mut self, at: At, by: &str, action: &'static str, name: &str) {
        self.log_event(at, by, action, Some(name));
        self.announce_item(at, by, action, Some(object! { label: self.label(at.0, name) }));
    }

    pub fn close(&mut self, at: At, by: &str, reason: &str) {
        if self.item(at).closed_at.is_none() {
            self.set_state(at, by, "closed", Some(self.now), reason);
        }
    }

    pub fn reopen(&mut self, at: At, by: &str) {
        if self.item(at).closed_at.is_some() {
            self.set_state(at, by, "reopened", None, "reopened");
        }
    }

    fn set_state(&mut self, at: At, by: &str, action: &'static str, closed_at: Option<i64>, reason: &str) {
        let item = self.touch(at);
        (item.closed_at, item.state_reason) = (closed_at, item.pull.is_none().then(|| reason.into()));
        self.log_event(at, by, action, None);
        self.announce_item(at, by, action, None);
    }

    /// Deletes an issue, or moves it with its comments to another repository.
    pub fn remove_item(&mut self, at: At, by: &str, to: Option<usize>) -> Option<At> {
        self.announce_item(at, by, if to.is_some() { "transferred" } else { "deleted" }, None);
        let item = self.item(at).clone();
        let moved = to.map(|to| self.file_item(to, Issue { labels: Vec::new(), ..item.clone() }));
        for id in item.comments {
            if let Some((mut comment, (to, number))) = self.repos[at.0].comments.remove(&id).zip(moved) {
                comment.number = number;
                self.repos[to].comments.insert(id, comment);
            }
        }
        let repo = &mut self.repos[at.0];
        repo.items.remove(&at.1);
        repo.events.retain(|event| event.number != at.1);
        repo.gone.insert(at.1, moved);
        moved.inspect(|moved| self.announce_item(*moved, by, "opened", None))
    }
}
