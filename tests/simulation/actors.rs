//! Everybody around the service: people, agents, GitHub's deliveries, the stream and the schedule.

use std::sync::Arc;

use the_loop_core::event::Event;
use the_loop_core::ids::{Digest, TaskId};
use the_loop_core::request::{Caller, Claim, Op, Reply, RunReport, Taker};
use the_loop_functions::engine::{Engine, SLICE};
use the_loop_functions::table::{Condition, Key, Write};
use the_loop_functions::{poll, store};
use the_loop_standin::Item;
use tokio::time::sleep;

use super::Run;
use super::faults::Instance;
use crate::engine::rig::{SECOND, request, said};

pub const QUESTION: &str = "Your verdict?";

/// What alice will do on one issue.
#[derive(Clone)]
pub struct Plan {
    pub issue: Item,
    /// One for each question, until she loses interest. True approves.
    pub answers: Vec<bool>,
    pub stops: bool,
}

impl Plan {
    pub fn draw(run: &Run) -> Self {
        let mut plan =
            Self { issue: run.world.repo.open_issue("carol", "A thing", ""), answers: Vec::new(), stops: false };
        for _ in 0..run.pick(0..6) {
            if plan.gate() != "complete" {
                plan.answers.push(run.pick(0..5) > 0);
            }
        }
        plan.stops = plan.gate() != "complete" && run.pick(0..5) == 0;
        plan
    }

    /// Where her answers lead, and so where the item must end.
    pub fn gate(&self) -> &'static str {
        self.answers.iter().fold("plan", |gate, approves| match (gate, approves) {
            ("plan", false) => "plan",
            ("plan", true) | ("review" | "sign-off", false) => "review",
            ("review", true) => "sign-off",
            _ => "complete",
        })
    }
}

impl Run {
    /// The run is not over before `task` is.
    pub fn meanwhile(self: &Arc<Self>, task: impl Future<Output = ()> + Send + 'static) {
        self.seen().busy += 1;
        let run = self.clone();
        tokio::spawn(async move {
            task.await;
            run.seen().busy -= 1;
        });
    }

    /// One invocation, on a warm instance if there is one. None if it died.
    async fn invoke<T, F: Future<Output = T>>(self: &Arc<Self>, work: impl FnOnce(Engine) -> F) -> Option<T> {
        let warm = self.warm.lock().unwrap().pop();
        let instance = warm.unwrap_or_else(|| Instance::new(self));
        let done = instance.invoke(work(instance.engine.clone())).await?;
        self.warm.lock().unwrap().push(instance);
        Some(done)
    }

    /// The table's stream: it rings for new mail, and shows us each outcome as it is written.
    pub fn stream(self: &Arc<Self>, writes: &[Write]) {
        for write in writes {
            let Write::Put(row, condition) = write else { continue };
            let Some(key) = store::mailbox_of(&row.key.partition) else { continue };
            if !row.key.sort.starts_with(store::MAIL_PREFIX) {
                continue;
            }
            if row.due.is_none() {
                *self.seen().outcomes.entry(row.key.clone()).or_default() += 1;
            }
            if *condition == Condition::Absent && !self.befalls("doorbell dropped", 100) {
                let run = self.clone();
                self.meanwhile(async move {
                    sleep(run.millis(0..500)).await;
                    run.invoke(|engine| async move { engine.dispatch_all([key], engine.now() + SLICE).await }).await;
                });
            }
        }
    }

    /// Delivers the webhooks and starts the Actions jobs that GitHub has come to owe.
    pub fn pass_on_news(self: &Arc<Self>) {
        for event in self.world.github.take_webhooks().iter().filter_map(|webhook| self.world.reduce(webhook)) {
            if self.befalls("webhook repeated", 100) {
                self.meanwhile(deliver(self.clone(), event.clone()));
            }
            if !self.befalls("webhook dropped", 100) {
                self.meanwhile(deliver(self.clone(), event));
            }
        }
        let dispatches = self.world.repo.dispatches();
        let started = std::mem::replace(&mut self.seen().jobs_started, dispatches.len());
        for dispatch in &dispatches[started..] {
            self.meanwhile(job(self.clone(), dispatch.inputs["task"].parse().unwrap(), dispatch.run_id));
        }
    }

    /// Asks until there is an answer, as the command line does.
    async fn ask(self: &Arc<Self>, task: &TaskId, caller: Caller, op: Op) -> Reply {
        loop {
            let (request, id) = (request(caller.clone(), op.clone()), task.to_string());
            match self.invoke(|engine| async move { engine.request_by_key(&task.item, request, &id).await }).await {
                Some(Ok(reply)) => return reply,
                _ => sleep(SECOND * 2).await,
            }
        }
    }
}

async fn deliver(run: Arc<Run>, event: Event) {
    let most_delay = if run.befalls("webhook late", 100) { 90_000 } else { 1_000 };
    sleep(run.millis(0..most_delay)).await;
    let row = Key::new(format!("item#{}", event.key()), format!("{}{}", store::MAIL_PREFIX, event.id));
    let post = |engine: Engine| async move { store::post(&*engine.parts().table, &event, engine.now()).await };
    if let Some(Ok(_)) = run.invoke(post).await {
        run.seen().acknowledged.insert(row);
    }
}

/// Polling replays nothing from before it first saw the repository, so that must come first.
pub async fn first_poll(run: &Arc<Run>) {
    let parts = run.world.parts(run.bundle.clone(), run.world.table.clone(), Arc::new(run.api.clone()));
    let engine = Engine::new(parts);
    poll::cycle(&engine, engine.now() + SLICE).await.unwrap();
    sleep(SECOND * 2).await;
}

pub async fn every_minute(run: Arc<Run>) {
    let poll_and_sweep = |engine: Engine| async move {
        let deadline = engine.now() + SLICE;
        _ = futures::join!(poll::cycle(&engine, deadline), engine.sweep(deadline));
    };
    run.invoke(poll_and_sweep).await;
}

/// Each question gets one answer from alice, sometimes sent twice. carol approves of everything.
pub async fn people(run: Arc<Run>, Plan { issue, answers, stops }: Plan) {
    let say = |by, body| {
        issue.comment(by, body);
        run.pass_on_news();
    };
    say("alice", "the-loop go");
    for asked in 1..=answers.len() + 1 {
        let answer = answers.get(asked - 1);
        if stops && answer.is_none() {
            sleep(run.millis(1_000..30_000)).await;
            return say("alice", "the-loop stop");
        }
        // No question comes after the end, or after agents have failed too often.
        for _ in 0..if answer.is_some() { 500 } else { 20 } {
            sleep(run.millis(1_000..8_000)).await;
            if said(&issue, QUESTION).len() >= asked {
                say("carol", "approved");
                let times = answer.map_or(0, |_| 1 + run.pick(0..4) / 3);
                (0..times)
                    .for_each(|_| say("alice", if answer == Some(&true) { "approved" } else { "the-loop reject" }));
                break;
            }
        }
    }
}

pub async fn worker(run: Arc<Run>) {
    loop {
        sleep(run.millis(5_000..30_000)).await;
        let lease = |engine: Engine| async move { engine.lease_task("worker", &Digest::of("token")).await };
        if let Some(Ok(Some(task))) = run.invoke(lease).await {
            run.meanwhile(agent(run.clone(), task));
        }
    }
}

async fn job(run: Arc<Run>, task: TaskId, run_id: u64) {
    sleep(run.millis(0..20_000)).await;
    let take = Op::Take { task: task.number, token: Digest::of(run_id.to_string()), taker: Taker::Workflow { run_id } };
    if let Reply::Task(_) = run.ask(&task, Caller::Service, take).await {
        agent(run, task).await;
    }
}

async fn agent(run: Arc<Run>, task: TaskId) {
    *run.seen().agent_starts.entry(task.clone()).or_default() += 1;
    sleep(run.millis(0..10_000)).await;
    run.ask(&task, Caller::Task(task.number), Op::Claim(Claim::default())).await;
    run.ask(&task, Caller::Service, Op::Finish { task: task.number, report: RunReport::default() }).await;
}
