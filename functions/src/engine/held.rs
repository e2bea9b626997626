//! One instance's hold on one item, from reading its head to giving back the lease.

use std::sync::Arc;
use std::time::Duration;

use the_loop_core::bundle::Bundle;
use the_loop_core::ids::{ItemKey, ItemRef, Repo};
use the_loop_core::time::Time;

use super::dispatch::Slice;
use super::{Engine, Result};
use crate::github::{CALL_TIMEOUT, GitHub};
use crate::store::head::{self, Head, Lane, Lease};
use crate::table::{Row, Table, TableError, Write};

const PAUSES_AFTER_CONFLICT: [u64; 3] = [5, 20, 80];

pub(super) struct HeldItem<'a> {
    pub engine: &'a Engine,
    pub key: &'a ItemKey,
    pub slice: Slice,
    pub bundle: Arc<Bundle>,
    pub github: GitHub,
    /// Ahead of the stored one only by what effects have done, so storing it is always safe.
    pub head: Head,
    /// Rows that go with `head` when it is next stored.
    pub along: Vec<Write>,
    pub is_dirty: bool,
    /// Our lease is known to be stored.
    pub holds_lease: bool,
    /// Doorbells may have gone unanswered because of us.
    pub has_held_lease: bool,
    /// Writes to GitHub that are granted and not yet made.
    pub credit: u32,
    /// An event from GitHub has just given the repository's name.
    pub is_name_fresh: bool,
    stored: Option<Row>,
}

impl<'a> HeldItem<'a> {
    /// None if another holds the lease, or if there is neither a head nor a `repo` to make one for.
    pub async fn open(engine: &'a Engine, key: &'a ItemKey, repo: Option<&Repo>, slice: Slice) -> Result<Option<Self>> {
        let stored = head::get(engine.table(), key).await?;
        let head = stored.as_ref().map(Row::read).transpose()?.or_else(|| repo.cloned().map(Head::new));
        let Some(mut head) = head else { return Ok(None) };
        let (now, abandoned) = (engine.now(), head.lease.take());
        if let Some(lease) = abandoned {
            if lease.until > now && lease.holder != slice.holder && !slice.is_alone {
                return Ok(None);
            }
            tracing::warn!("took over a lease that was not given back");
            doubt_all(&mut head, lease.until.min(now) + CALL_TIMEOUT);
        }
        let bundle = engine.bundle().await?;
        Ok(Some(Self {
            engine,
            key,
            slice,
            github: engine.github(&bundle),
            bundle,
            head,
            along: Vec::new(),
            is_dirty: abandoned.is_some(),
            holds_lease: false,
            has_held_lease: abandoned.is_some(),
            credit: 0,
            is_name_fresh: false,
            stored,
        }))
    }

    pub fn now(&self) -> Time {
        self.engine.now()
    }

    pub fn table(&self) -> &'a dyn Table {
        self.engine.table()
    }

    pub fn item(&self) -> ItemRef {
        self.head.repo.name.item(self.key.number)
    }

    /// Stores `head` and `writes` together. It keeps the lease, or takes it, if an effect can be started now.
    pub async fn commit(&mut self, head: Head, writes: Vec<Write>) -> Result<()> {
        let now = self.now();
        let has_work = self.slice.is_open(now) && head.unblocked().any(|(_, pending)| pending.is_ready(now));
        self.store(head, writes, has_work).await
    }

    /// Stores the head as it is, under our lease.
    pub async fn hold(&mut self) -> Result<()> {
        self.store(self.head.clone(), Vec::new(), true).await
    }

    pub async fn close(&mut self) -> Result<()> {
        if self.is_dirty || self.holds_lease { self.store(self.head.clone(), Vec::new(), false).await } else { Ok(()) }
    }

    async fn store(&mut self, mut head: Head, others: Vec<Write>, leased: bool) -> Result<()> {
        head.lease = leased.then_some(Lease { holder: self.slice.holder, until: self.slice.end });
        let mut writes = vec![head.row(self.key, self.now()).replacing(self.stored.as_ref())];
        writes.extend(self.along.iter().cloned().chain(others));
        // Until the answer is in, we cannot count on the lease, and may have one to give back.
        self.is_dirty |= std::mem::take(&mut self.holds_lease);
        self.has_held_lease |= leased;
        self.stored = Some(self.write_surely(writes).await?);
        self.along.clear();
        (self.head, self.is_dirty, self.holds_lease) = (head, false, leased);
        Ok(())
    }

    /// Gives the head row, which is the first write. An error does not tell whether it was written; the row does.
    async fn write_surely(&self, writes: Vec<Write>) -> Result<Row> {
        let mut written = self.table().write(&writes).await;
        for pause in PAUSES_AFTER_CONFLICT {
            if written == Err(TableError::Conflict) {
                tokio::time::sleep(Duration::from_millis(pause)).await;
                written = self.table().write(&writes).await;
            }
        }
        let Some(Write::Put(row, _)) = writes.into_iter().next() else { unreachable!("the head is put first") };
        match written {
            Ok(()) => Ok(row),
            Err(error @ (TableError::ConditionFailed(_) | TableError::Unavailable(_))) => {
                let found = head::get(self.table(), self.key).await?;
                found.filter(|found| found.revision == row.revision && found.body == row.body).ok_or(error.into())
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// The last holder may have started any effect, and its calls may take until `until` to show.
fn doubt_all(head: &mut Head, until: Time) {
    for position in 0..head.outbox.len() {
        if matches!(head.outbox[position].lane, Lane::Comment | Lane::Status) {
            let doubt = head.doubt(position);
            *doubt = Some(until).max(*doubt);
            head.status_shown = None;
        }
    }
}
