//! An instance of the service whose every call may go wrong, and which may freeze or die at any of them.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use the_loop_functions::engine::Engine;
use the_loop_functions::table::{Condition, Key, Query, Row, Table, TableError, Write};
use the_loop_functions::transport::{Limits, Transport, TransportError};
use tokio::time::sleep;

use super::Run;

pub struct Instance {
    pub engine: Engine,
    fate: Arc<Fate>,
}

struct Fate {
    run: Arc<Run>,
    is_dead: AtomicBool,
    freeze: Mutex<Option<Duration>>,
    /// The last answer for each partition of an index that lags.
    stale: Mutex<BTreeMap<String, Vec<Row>>>,
}

impl Instance {
    pub fn new(run: &Arc<Run>) -> Self {
        let fate = Fate { run: run.clone(), is_dead: false.into(), freeze: None.into(), stale: Mutex::default() };
        let fate = Arc::new(fate);
        Self { engine: Engine::new(run.world.parts(run.bundle.clone(), fate.clone(), fate.clone())), fate }
    }

    /// None if the instance died. While it is frozen, not even its timeouts fire.
    pub async fn invoke<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        loop {
            let step = std::future::poll_fn(|context| match work.as_mut().poll(context) {
                _ if self.fate.is_dead.load(Ordering::Relaxed) => Poll::Ready(Ok(None)),
                Poll::Ready(done) => Poll::Ready(Ok(Some(done))),
                Poll::Pending => {
                    self.fate.freeze.lock().unwrap().take().map_or(Poll::Pending, |it| Poll::Ready(Err(it)))
                }
            });
            match step.await {
                Ok(done) => return done,
                Err(freeze) => sleep(freeze).await,
            }
        }
    }
}

impl Fate {
    async fn maybe_die(&self) {
        if self.is_dead.load(Ordering::Relaxed) || self.run.befalls("crash", 8) {
            self.is_dead.store(true, Ordering::Relaxed);
            std::future::pending::<()>().await;
        }
    }

    async fn before_call(&self) {
        self.maybe_die().await;
        sleep(self.run.millis(0..20)).await;
    }

    async fn after_call(&self) {
        self.maybe_die().await;
        if self.run.befalls("freeze", 4) {
            *self.freeze.lock().unwrap() = Some(self.run.millis(5_000..150_000));
            tokio::task::yield_now().await;
        }
    }

    async fn reach_table(&self) -> Result<(), TableError> {
        self.before_call().await;
        if self.run.befalls("table down", 15) { Err(TableError::Unavailable("simulated".into())) } else { Ok(()) }
    }
}

#[async_trait]
impl Table for Fate {
    async fn get(&self, key: &Key) -> Result<Option<Row>, TableError> {
        self.reach_table().await?;
        let row = self.run.world.table.get(key).await;
        self.after_call().await;
        row
    }

    async fn query(&self, query: &Query) -> Result<Vec<Row>, TableError> {
        self.reach_table().await?;
        let mut rows = self.run.world.table.query(query).await?;
        if query.index.schema().is_global() {
            let earlier = self.stale.lock().unwrap().insert(query.partition.clone(), rows.clone());
            if self.run.befalls("stale index", 100) {
                rows = earlier.unwrap_or_default();
            }
        } else {
            self.after_call().await;
        }
        Ok(rows)
    }

    async fn write(&self, writes: &[Write]) -> Result<(), TableError> {
        self.reach_table().await?;
        if self.run.befalls("conflict", 30) {
            return Err(TableError::Conflict);
        }
        let written = self.run.world.table.write(writes).await;
        if written.is_ok() {
            self.run.stream(writes);
        }
        self.after_call().await;
        if self.run.befalls("write unconfirmed", 25) {
            return Err(TableError::Unavailable("simulated".into()));
        }
        // The SDK repeats a single write whose answer it lost, and then reports what the repeat met.
        let is_conditional =
            |write: &Write| !matches!(write, Write::Put(_, it) | Write::Delete(_, it) if *it == Condition::Always);
        if matches!(writes, [write] if is_conditional(write)) && self.run.befalls("write repeated", 15) {
            return Err(TableError::ConditionFailed(0));
        }
        written
    }
}

#[async_trait]
impl Transport for Fate {
    async fn send(&self, request: Request<Bytes>, limits: Limits) -> Result<Response<Bytes>, TransportError> {
        self.before_call().await;
        let run = self.run.clone();
        let status = |status: u16| Response::builder().status(status);
        if run.befalls("rate limit", 15) {
            return Ok(status(403).header("retry-after", "60").body(Bytes::new()).unwrap());
        }
        if run.befalls("GitHub down", 40) {
            return Ok(status(502).body(Bytes::new()).unwrap());
        }
        let is_late = request.method() != "GET" && run.befalls("write lands late", 40);
        let act = async move {
            let answer = run.api.send(request, limits).await;
            run.pass_on_news();
            answer
        };
        if is_late {
            let delay = self.run.millis(0..9_000);
            tokio::spawn(async move {
                sleep(delay).await;
                act.await
            });
            return Err(TransportError::Uncertain("the connection broke"));
        }
        let answer = act.await;
        self.after_call().await;
        if self.run.befalls("answer lost", 30) {
            sleep(limits.timeout).await;
            return Err(TransportError::Uncertain("timed out"));
        }
        answer
    }
}
