//! Finds the work that no doorbell announces: retries, timers, leases of the dead, and rings that were lost.

use std::collections::BTreeSet;
use std::time::Duration;

use the_loop_core::time::Time;

use super::dispatch::Slice;
use super::held::HeldItem;
use super::{Engine, Result, SLICE};
use crate::store::{due, failures};

const MOST_FAILURES_COUNTED: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Figures {
    /// How long the oldest unread event has waited. Zero until one has waited ten seconds.
    pub mailbox_age: Duration,
    /// Events and effects that are set aside, counted up to a hundred.
    pub failures: usize,
}

impl Engine {
    /// Rings for every item that is due, or where there is no doorbell dispatches them until `deadline`.
    pub async fn sweep(&self, deadline: Time) -> Result<()> {
        let admitted = async { self.admit(&*self.bundle().await?).await }.await;
        let keys = due::by(self.table(), self.now()).await?.into_iter().map(|due| due.item);
        if self.parts().doorbell.is_some() {
            keys.collect::<BTreeSet<_>>().iter().for_each(|key| self.ring(key));
        } else {
            self.dispatch_all(keys, deadline).await;
        }
        admitted
    }

    /// Only for the one process that has the table to itself, before it dispatches anything.
    /// It also rings for all the work that the last process left.
    pub async fn drop_leases(&self) -> Result<()> {
        let due = due::by(self.table(), self.now() + SLICE).await?;
        for key in due.into_iter().map(|due| due.item).collect::<BTreeSet<_>>() {
            let slice = Slice::alone(self.now());
            let dropped = async {
                match HeldItem::open(self, &key, None, slice).await? {
                    Some(mut item) => item.close().await,
                    None => Ok(()),
                }
            };
            if let Err(error) = dropped.await {
                tracing::error!(item = %key, %error, "could not drop a lease");
            }
            self.ring(&key);
        }
        Ok(())
    }

    pub async fn figures(&self) -> Result<Figures> {
        let now = self.now();
        let oldest = due::by(self.table(), now).await?.into_iter().find_map(|due| due.unread_since);
        let failures = failures::list(self.table(), None, None, MOST_FAILURES_COUNTED).await?.items.len();
        Ok(Figures { mailbox_age: oldest.map_or(Duration::ZERO, |since| now.since(since)), failures })
    }
}
