//! Comments, each posted once although GitHub has no way to make a repeat harmless.

use the_loop_core::effect::{Posted, Receipt};
use the_loop_core::ids::{Digest, ItemRef};
use the_loop_core::item::{STATUS_KEY, State};

use super::held::HeldItem;
use super::setback::Snag;
use crate::github::{CALL_TIMEOUT, Error};
use crate::store::head::{Lane, Pending};

impl HeldItem<'_> {
    pub async fn comment(&mut self, position: usize, on: &ItemRef, key: &str, body: &str) -> Result<(), Snag> {
        let comment = match self.find_if_in_doubt(position, on, key).await? {
            Some(found) => found,
            None => self.create(position, on, body).await?,
        };
        self.absorb(Receipt::Posted { key: key.into(), comment });
        Ok(())
    }

    pub async fn show_status(&mut self, position: usize) -> Result<(), Snag> {
        let Some(body) = self.new_status() else { return Ok(()) };
        let on = self.item();
        self.head.status_shown = None;
        let known = self.head.state.as_ref().and_then(State::status_comment_id);
        let mut shown = self.edit(known, &body).await?;
        if shown.is_none() {
            // GitHub would post a new one on the issue that a transferred one has become.
            if known.is_some() && self.close_if_gone().await? {
                return Ok(());
            }
            let found = self.find_if_in_doubt(position, &on, STATUS_KEY).await?;
            shown = self.edit(found.map(|comment| comment.id), &body).await?;
        }
        let comment_id = match shown {
            Some(id) => id,
            None => self.create(position, &on, &body).await?.id,
        };
        self.absorb(Receipt::StatusShown { comment_id });
        (self.head.status_shown, self.head.status_doubt) = (Some(Digest::of(&body)), None);
        Ok(())
    }

    /// None if there is no such comment, or is none any more.
    async fn edit(&mut self, id: Option<u64>, body: &str) -> Result<Option<u64>, Snag> {
        let Some(id) = id else { return Ok(None) };
        self.spend(1, Lane::Status).await?;
        match self.github.edit_comment(&self.head.repo.name, id, body).await {
            Err(Error::NotFound) => Ok(None),
            edited => Ok(edited.map(|()| Some(id))?),
        }
    }

    /// None only if the comment is certain not to exist, now or later.
    async fn find_if_in_doubt(&mut self, position: usize, on: &ItemRef, key: &str) -> Result<Option<Posted>, Snag> {
        let Some(until) = *self.head.doubt(position) else { return Ok(None) };
        let Pending { lane, queued, .. } = self.head.outbox[position];
        let is_conclusive = self.now() >= until;
        match self.github.find_comment(on, key, (lane == Lane::Comment).then_some(queued)).await? {
            None if !is_conclusive => Err(Snag::Wait(until, "an earlier try may still arrive".into())),
            found => Ok(found),
        }
    }

    async fn create(&mut self, position: usize, on: &ItemRef, body: &str) -> Result<Posted, Snag> {
        self.spend(1, self.head.outbox[position].lane).await?;
        let now = self.now();
        // The process may have been frozen, and a successor waits only for calls begun under the lease.
        if now >= self.slice.end {
            return Err(Snag::Wait(now, "the lease ran out".into()));
        }
        // Set before the call, which may be abandoned just after it was sent.
        *self.head.doubt(position) = Some(now + CALL_TIMEOUT * 2);
        let created = self.github.create_comment(on, body).await;
        *self.head.doubt(position) = matches!(created, Err(Error::Uncertain(_))).then(|| self.now() + CALL_TIMEOUT);
        Ok(created?)
    }
}
