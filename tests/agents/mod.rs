//! Agents' tasks: what they are told, what bounds them, and running them on GitHub Actions.

mod budgets;
mod ci;
mod deadlines;
mod edits;
mod hosted;
mod identity;
mod misled;
mod prompts;
mod runs;
mod sessions;
mod tasks;
mod workflows;

use std::time::Duration;

use the_loop_core::item::Standing;
use the_loop_core::request::{ClaimStatus, RunReport};

use crate::harness::{Run, Setup, Thread, World, triaged};

const MINUTE: Duration = Duration::from_secs(60);

/// `limits` are more keys of `routing.agents`.
fn with_workers(limits: &str) -> Setup {
    Setup::triage().routing(&format!("agents: {{runner: worker, {limits}}}"))
}

async fn next_run(world: &World) -> Run {
    world.lease().await.expect("no task is waiting")
}

async fn expect_no_task(world: &World) {
    assert_eq!(world.lease().await.map(|run| run.assignment.prompt), None);
}

/// The next run does the step, and the gate asks.
async fn reach_the_gate(issue: &Thread, cost_usd: Option<f64>) {
    let run = next_run(&issue.world).await;
    assert_eq!(run.claim().await.status, ClaimStatus::Pass);
    run.finish_with(RunReport { cost_usd, ..RunReport::default() }).await.unwrap();
    issue.expect("the-loop approve");
}

async fn standing(issue: &Thread) -> Standing {
    issue.status().await.summary.standing
}

/// Of each task, oldest first.
async fn task_states(issue: &Thread) -> Vec<String> {
    issue.status().await.tasks.into_iter().map(|task| task.state).collect()
}

/// The part of the prompt that earlier runs have not seen.
fn news(run: &Run) -> &str {
    run.assignment.prompt.split_once("**New since the last run**").map_or("", |(_, news)| news)
}
