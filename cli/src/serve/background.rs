//! What Lambda's triggers do, as tasks of one process: the doorbell, the sweep and the poll.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use the_loop_core::ids::ItemKey;
use the_loop_functions::engine::{Doorbell, Engine, SLICE};
use the_loop_functions::poll;
use tokio::runtime::{self, Handle, Runtime};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

const DISPATCHES_AT_ONCE: usize = 64;
const BETWEEN_SWEEPS: Duration = Duration::from_secs(1);
const LONGEST_POLL: Duration = Duration::from_secs(50);

/// GitHub never resends a delivery that it gave up on, whereas stored mail can wait. So dispatches have threads of their
/// own, which leave a core for storing.
pub static DISPATCH_THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build().expect("threads can be started")
});

pub struct Rings(mpsc::UnboundedReceiver<ItemKey>);

/// The doorbell goes in the engine's parts, and the rings to [`Background::start`].
pub fn doorbell() -> (Doorbell, Rings) {
    let (sender, receiver) = mpsc::unbounded_channel();
    // Nobody listens during a shutdown, and the next start finds the mail.
    (Arc::new(move |key| _ = sender.send(key)), Rings(receiver))
}

/// Dropping it ends all work at once, as a crash would.
pub struct Background {
    timers: JoinSet<()>,
    dispatcher: JoinSet<()>,
    stop: oneshot::Sender<()>,
}

impl Background {
    /// The engine must be the only one on its table. Dispatches run on `threads`.
    pub async fn start(engine: &Engine, rings: Rings, threads: &Handle) -> anyhow::Result<Self> {
        engine.drop_leases().await?;
        let (stop, stopped) = oneshot::channel();
        let mut background = Self { timers: JoinSet::new(), dispatcher: JoinSet::new(), stop };
        background.dispatcher.spawn_on(answer_rings(engine.clone(), rings, stopped), threads);
        background.spawn(sweep(engine.clone()));
        Ok(background)
    }

    pub fn poll(&mut self, engine: &Engine) {
        self.spawn(keep_polling(engine.clone()));
    }

    /// For work that may be cut off at any point.
    pub fn spawn(&mut self, work: impl Future<Output = ()> + Send + 'static) {
        self.timers.spawn(work);
    }

    /// Lets the dispatches under way end, and begins no other.
    pub async fn stop(mut self) {
        self.timers.shutdown().await;
        drop(self.stop);
        self.dispatcher.join_next().await;
    }
}

/// One dispatch at a time for each item, in the order rung. Any number of rings during one make one more.
async fn answer_rings(engine: Engine, Rings(mut rings): Rings, mut stopped: oneshot::Receiver<()>) {
    // Of each item that is waiting or being dispatched: whether it has rung since its dispatch began.
    let mut has_rung = HashMap::new();
    let (mut waiting, mut running) = (VecDeque::new(), JoinSet::new());
    loop {
        while running.len() < DISPATCHES_AT_ONCE
            && let Some(key) = waiting.pop_front()
        {
            has_rung.insert(ItemKey::clone(&key), false);
            running.spawn(dispatch(engine.clone(), key));
        }
        tokio::select! {
            biased;
            _ = &mut stopped => return drop(running.join_all().await),
            Some(ended) = running.join_next() => {
                let key = ended.expect("the engine makes an error of a dispatch's panic");
                match has_rung.get(&key) {
                    Some(true) => waiting.push_back(key),
                    _ => drop(has_rung.remove(&key)),
                }
            }
            Some(key) = rings.recv() => {
                if has_rung.insert(key.clone(), true).is_none() {
                    waiting.push_back(key);
                }
            }
        }
    }
}

async fn dispatch(engine: Engine, item: ItemKey) -> ItemKey {
    if let Err(error) = engine.dispatch(&item, engine.now() + SLICE).await {
        tracing::warn!(%item, %error, "a dispatch failed, and will be tried again");
    }
    item
}

async fn sweep(engine: Engine) {
    loop {
        tokio::time::sleep(BETWEEN_SWEEPS).await;
        if let Err(error) = engine.sweep(engine.now() + SLICE).await {
            tracing::warn!(%error, "a sweep failed");
        }
    }
}

async fn keep_polling(engine: Engine) {
    loop {
        if let Err(error) = poll::cycle(&engine, engine.now() + LONGEST_POLL).await {
            tracing::warn!(error = format!("{error:#}"), "a poll failed");
        }
        let seconds = engine.bundle().await.map_or(60, |bundle| bundle.config.polling.interval_seconds.min(60));
        tokio::time::sleep(Duration::from_secs(seconds.into())).await;
    }
}
