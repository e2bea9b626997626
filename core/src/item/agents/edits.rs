//! A reporter can rewrite an item at any time. Agents get only what an authorized person saw or wrote.

use crate::comment::as_shown;
use crate::facts::{Edit, Need, Needs, ThreadComment, Wording};
use crate::ids::Digest;
use crate::item::state::Seen;
use crate::item::turn::Turn;
use crate::item::words;
use crate::time::Time;

pub(crate) const LONGEST_DESCRIPTION: usize = 16_000;

impl Turn<'_> {
    /// Whoever starts an item has read it as it was at that time, which may be well before we hear of it.
    pub(crate) fn vouch_for_wording(&mut self, at: Time) -> Needs<()> {
        let seen = self.state.seen.get_or_insert(Seen::new(at));
        seen.at = seen.at.max(at);
        self.sort_edits(&[])
    }

    /// Before a run is given its prompt.
    pub(crate) fn look_for_edits(&mut self) -> Needs<()> {
        let item = self.state.item();
        let is_unheard =
            self.live_item(&item)?.is_some_and(|it| !self.state.hears(self.config, it.subject.author.as_ref()));
        self.sort_edits(if is_unheard { &self.facts.thread(Need::Thread(item))?.comments } else { &[] })
    }

    /// Takes in what may be taken in, and says once what may not.
    fn sort_edits(&mut self, comments: &[ThreadComment]) -> Needs<()> {
        let item = self.state.item();
        let Some(live) = self.live_item(&item)? else { return Ok(()) };
        let reporter = live.subject.author.as_ref();
        if self.state.hears(self.config, reporter) {
            self.state.seen = None;
            return Ok(());
        }
        let mut seen = self.state.seen.clone().unwrap_or(Seen::new(self.state.closure_changed));
        let current = (live.subject.title.clone(), as_shown(&live.description, LONGEST_DESCRIPTION));
        let is_outdated = |seen: &Seen| (&seen.title, &seen.description) != (&current.0, &current.1);
        if self.state.was_seen(live.updated_at) {
            (seen.title, seen.description) = current.clone();
        } else if is_outdated(&seen)
            && let Some(wording) = self.facts.wording(Need::Wording(item.clone()))?
        {
            self.take_in(wording, &mut seen);
        }

        let theirs = comments.iter().filter(|comment| comment.author.as_ref() == reporter);
        let last_edit = theirs.filter_map(|comment| comment.edited_at).max().filter(|at| !self.state.was_seen(*at));
        let left_out = (is_outdated(&seen) || last_edit.is_some())
            .then(|| Digest::of(serde_json::json!([current, last_edit]).to_string()));
        if left_out.is_some() && left_out != seen.told {
            log!(self, "session.edit_left_out");
            self.post_on(item, &words::edit_left_out(self.config), false);
        }
        self.state.seen = Some(Seen { told: left_out, ..seen });
        Ok(())
    }

    fn take_in(&self, Wording { title, description }: &Wording, seen: &mut Seen) {
        let counts = |edit: &Edit| self.state.was_seen(edit.at) || self.state.hears(self.config, edit.by.as_ref());
        if title.1.as_ref().is_none_or(counts) {
            seen.title.clone_from(&title.0);
        }
        if description.1.as_ref().is_none_or(counts) {
            seen.description = as_shown(&description.0, LONGEST_DESCRIPTION);
        }
    }
}
