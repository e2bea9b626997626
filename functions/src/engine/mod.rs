//! Carries out core's decisions. Any number of engines may share one table, and any of them may die at any line.
//!
//! This file is the way in; `dispatch`, `requests`, `reads`, `queue` and `sweep` hold the rest of [`Engine`]'s methods.

mod comments;
mod deciding;
mod dispatch;
mod effects;
mod fetch;
mod held;
mod outbox;
mod queue;
mod reads;
mod requests;
mod setback;
mod sweep;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use async_trait::async_trait;
use the_loop_core::bundle::Bundle;
use the_loop_core::event::Event;
use the_loop_core::ids::ItemKey;
use the_loop_core::time::Time;

pub use self::dispatch::SLICE;
pub use self::reads::Delayed;
pub use self::sweep::Figures;
use crate::blobs::Blobs;
use crate::clock::Clock;
use crate::github::{self, GitHub};
use crate::secrets::Secrets;
use crate::store::{self, WriteBudget};
pub use crate::store::{Failure, ListQuery, LogQuery, LogRecord, Page};
use crate::table::{Table, TableError};
use crate::transport::Transport;

/// Where the active bundle comes from. It is asked once per dispatch, so it should remember its answer.
#[async_trait]
pub trait BundleSource: Send + Sync {
    async fn active(&self) -> anyhow::Result<Arc<Bundle>>;
}

/// A bundle that never changes.
#[async_trait]
impl BundleSource for Arc<Bundle> {
    async fn active(&self) -> anyhow::Result<Arc<Bundle>> {
        Ok(self.clone())
    }
}

/// Asks for [`Engine::dispatch`] to be called soon. A ring may be lost or repeated.
pub type Doorbell = Arc<dyn Fn(ItemKey) + Send + Sync>;

#[derive(Clone)]
pub struct Parts {
    pub table: Arc<dyn Table>,
    pub blobs: Arc<dyn Blobs>,
    /// The engine applies the active bundle's settings to it.
    pub github: GitHub,
    /// For `x-` hooks and notifications.
    pub transport: Arc<dyn Transport>,
    pub secrets: Secrets,
    pub clock: Arc<dyn Clock>,
    pub bundles: Arc<dyn BundleSource>,
    /// None on Lambda, where the table's stream rings. Whoever gives one also sweeps every second.
    pub doorbell: Option<Doorbell>,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    parts: Parts,
    budget: WriteBudget,
    last_stamp: AtomicI64,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} was not found")]
    NotFound(String),
    /// The request is stored and will be applied. Asking again under the same id gives its answer.
    #[error("the request is stored and will be carried out, but has no answer yet; `the-loop graph status` says why")]
    Pending,
    /// Nothing was changed.
    #[error("the item is busy; try again")]
    Busy,
    /// Trying again will not help. A request that ends so has been set aside.
    #[error("{0}")]
    Failed(String),
    #[error("there is no active configuration: {0:#}")]
    NoBundle(anyhow::Error),
    /// Blobs or secrets.
    #[error("{0:#}")]
    Unavailable(anyhow::Error),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    GitHub(#[from] github::Error),
}

impl Engine {
    pub fn new(parts: Parts) -> Self {
        Self(Arc::new(Shared { parts, budget: WriteBudget::default(), last_stamp: AtomicI64::new(0) }))
    }

    pub fn parts(&self) -> &Parts {
        &self.0.parts
    }

    pub fn now(&self) -> Time {
        self.parts().clock.now()
    }

    pub async fn bundle(&self) -> Result<Arc<Bundle>> {
        self.parts().bundles.active().await.map_err(Error::NoBundle)
    }

    /// The client under this bundle's settings.
    pub fn github(&self, bundle: &Bundle) -> GitHub {
        self.parts().github.with_settings((&bundle.config).into())
    }

    /// [`store::post`], and a ring if the event is new.
    pub async fn post(&self, event: &Event) -> Result<bool> {
        let is_new = store::post(self.table(), event, self.stamp(Time::default())).await?;
        if is_new {
            self.ring(&event.key());
        }
        Ok(is_new)
    }

    fn table(&self) -> &dyn Table {
        &*self.parts().table
    }

    fn ring(&self, key: &ItemKey) {
        if let Some(doorbell) = &self.parts().doorbell {
            doorbell(key.clone());
        }
    }

    /// About now, but later than `after` and than every stamp this engine has given.
    fn stamp(&self, after: Time) -> Time {
        let least = self.now().0.as_microsecond().max(after.0.as_microsecond() + 1);
        let next = |last: i64| least.max(last + 1);
        let last = self.0.last_stamp.update(Ordering::Relaxed, Ordering::Relaxed, next);
        Time::default() + std::time::Duration::from_micros(next(last).unsigned_abs())
    }
}
