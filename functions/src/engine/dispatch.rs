//! Working one item off: its mail, then its outbox and timer, for a bounded time.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{StreamExt, stream};
use the_loop_core::ids::ItemKey;
use the_loop_core::time::Time;
use tracing::Instrument;

use super::held::HeldItem;
use super::setback::unless_it_panics;
use super::{Engine, Error, Result};
use crate::store::mail;
use crate::table::TableError;

/// The longest that one item is worked on at a time, and so the longest that a lease lasts.
pub const SLICE: Duration = Duration::from_secs(60);
const ITEMS_AT_ONCE: usize = 32;
/// Where the sweep comes only once a minute, dispatch itself waits for what is due this soon.
const LINGER: Duration = Duration::from_secs(5);
const MOST_LOST_RACES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub holder: u64,
    /// No step starts after this. The rest of the slice is for the last step to finish.
    last_start: Time,
    /// A step still running is abandoned, which leaves time to store that.
    pub cut_off: Time,
    pub end: Time,
    /// No other instance exists, so a lease is a dead one's.
    pub is_alone: bool,
}

impl Slice {
    pub fn new(now: Time, deadline: Time) -> Self {
        let length = deadline.since(now).min(SLICE);
        let (last_start, cut_off, end) = (now + length / 3, now + length * 19 / 20, now + length);
        Self { holder: fastrand::u64(..), last_start, cut_off, end, is_alone: false }
    }

    pub fn alone(now: Time) -> Self {
        Self { is_alone: true, ..Self::new(now, now + SLICE) }
    }

    pub fn is_open(&self, now: Time) -> bool {
        now < self.last_start
    }
}

/// What a pass leaves to do.
#[derive(Clone, Copy, Default)]
pub(super) struct Left {
    /// Work that could be done at once.
    pub work: bool,
    /// Mail may have come whose doorbell met our lease.
    pub unheard: bool,
    pub due: Option<Time>,
}

impl Engine {
    /// Does what the item has to do now, unless another instance is at it. It returns by `deadline`.
    /// After an error nothing is lost: the sweep comes back to the item.
    pub async fn dispatch(&self, key: &ItemKey, deadline: Time) -> Result<()> {
        self.work(key, deadline, self.parts().doorbell.is_none()).await
    }

    /// Dispatches the items side by side. One that fails is logged, and left to the sweep.
    pub async fn dispatch_all(&self, keys: impl IntoIterator<Item = ItemKey>, deadline: Time) {
        let mut seen = BTreeSet::new();
        let keys: Vec<_> = keys.into_iter().filter(|key| seen.insert(key.clone())).collect();
        let dispatch = |key| async move {
            if let Err(error) = self.dispatch(&key, deadline).await {
                tracing::error!(item = %key, %error, "dispatch failed; the sweep will try again");
            }
        };
        stream::iter(keys).for_each_concurrent(ITEMS_AT_ONCE, dispatch).await;
    }

    pub(super) async fn work(&self, key: &ItemKey, deadline: Time, lingers: bool) -> Result<()> {
        let now = self.now();
        let slice = Slice::new(now, deadline);
        let passes =
            Box::pin(self.passes(key, slice, lingers)).instrument(tracing::info_span!("dispatch", item = %key));
        tokio::time::timeout(slice.end.since(now), unless_it_panics(passes)).await.unwrap_or(Err(Error::Busy))
    }

    async fn passes(&self, key: &ItemKey, slice: Slice, lingers: bool) -> Result<()> {
        let (mut left, mut lost_races) = (Left { work: true, ..Left::default() }, 0);
        loop {
            let now = self.now();
            if !left.work && !left.unheard {
                let Some(due) = left.due.filter(|&due| lingers && due <= now + LINGER && slice.is_open(due)) else {
                    return Ok(());
                };
                tokio::time::sleep(due.since(now).max(Duration::from_millis(10))).await;
                left.work = true;
            }
            if !slice.is_open(self.now()) {
                self.ring(key);
                return Ok(());
            }
            left = match self.pass(key, slice, left).await {
                Err(Error::Table(TableError::ConditionFailed(_) | TableError::Conflict))
                    if lost_races < MOST_LOST_RACES =>
                {
                    lost_races += 1;
                    Left { work: true, ..left }
                }
                other => other?,
            };
        }
    }

    async fn pass(&self, key: &ItemKey, slice: Slice, before: Left) -> Result<Left> {
        // Mail first: then the head has seen every letter that is no longer there.
        let (letters, next_page) = mail::unread(self.table(), key, None).await?;
        if letters.is_empty() && !before.work {
            return Ok(Left { unheard: false, ..before });
        }
        let repo = letters.first().map(|letter| &letter.event.repo);
        let Some(mut item) = HeldItem::open(self, key, repo, slice).await? else {
            return Ok(Left::default());
        };
        let worked = async {
            item.land_commit_in_flight().await?;
            let mail = item.read_mail(letters, next_page).await?;
            let is_interrupted = item.work_outbox(!mail.is_held).await?;
            Ok::<_, Error>((mail, is_interrupted))
        };
        let worked = worked.await;
        let closed = item.close().await;
        let (mail, is_interrupted) = worked?;
        closed?;
        let timer = item.head.timer().filter(|_| !mail.is_held);
        Ok(Left {
            work: mail.has_more || is_interrupted,
            unheard: item.has_held_lease,
            due: [mail.retry_at, timer, item.head.next_effect_at()].into_iter().flatten().min(),
        })
    }
}
