//! A node's `remindAfter` and `timeout`.

use the_loop_core::item::Standing;

use super::*;
use crate::harness::{TRIAGE_GRAPH, rejection};

const HOUR: Duration = Duration::from_secs(3600);

async fn world_where(node: &str, keys: &str, more_edges: &str) -> World {
    let graph = TRIAGE_GRAPH.replace(&format!("{{id: {node},"), &format!("{{id: {node}, {keys},")) + more_edges;
    with_workers("").file("triage.yaml", &graph).start().await
}

#[tokio::test(start_paused = true)]
async fn a_gate_reminds_once_then_escalates_and_can_still_be_answered() {
    let world = world_where("sign-off", "approvers: [bob], remindAfter: 2h, timeout: 8h", "").await;
    let issue = triaged(&world).await;
    reach_the_gate(&issue, None).await;
    world.pass(HOUR).await;
    issue.expect_silence();
    world.restart().await;
    world.pass(6 * HOUR).await;
    assert!(issue.expect("A reminder").contains("@bob"));
    issue.expect_silence();

    world.pass(48 * HOUR).await;
    issue.expect("ran out of time");
    assert_eq!((issue.node().await.as_str(), standing(&issue).await), ("sign-off", Standing::Escalated));
    issue.comment("bob", "the-loop approve").await;
    assert_eq!(issue.labels(), ["loop:complete"]);
}

#[tokio::test(start_paused = true)]
async fn a_reminder_does_not_go_to_the_repository_that_took_the_name() {
    let world = world_where("sign-off", "remindAfter: 2h", "").await;
    let issue = triaged(&world).await;
    reach_the_gate(&issue, None).await;
    world.repo.rename("alice", "octo/private");
    let namesake = world.github.create_repo("octo/app").open_issue("carol", "Unrelated", "");
    world.pass(3 * HOUR).await;
    assert_eq!(namesake.comments().len(), 0);
    let failures = world.engine().failures(None, None, 0).await.unwrap().items;
    assert!(failures[0].error.contains("octo/app is now another repository"), "{failures:?}");

    issue.comment("carol", "Any news?").await;
    world.pass(2 * HOUR).await;
    issue.expect("A reminder");
}

#[tokio::test(start_paused = true)]
async fn a_timeout_takes_its_edge_and_ends_the_run() {
    let edge = "  - {from: investigate, to: sign-off, on: timeout}\n";
    let world = world_where("investigate", "timeout: 1m", edge).await;
    let issue = triaged(&world).await;
    let run = next_run(&world).await;
    world.pass(MINUTE).await;
    issue.expect("moves on to `sign-off`");
    issue.expect("the-loop approve");
    assert_eq!(rejection(run.heartbeat().await).0, 401);
    assert_eq!(task_states(&issue).await, ["cancelled"]);
}

#[tokio::test(start_paused = true)]
async fn an_agents_step_that_timed_out_gets_a_new_deadline_with_its_new_try() {
    let world = world_where("investigate", "timeout: 1h", "").await;
    let issue = triaged(&world).await;
    for words in ["Try again", "the-loop resume"] {
        world.pass(2 * HOUR).await;
        issue.expect("ran out of time");
        expect_no_task(&world).await;
        issue.comment("alice", words).await;
    }
    reach_the_gate(&issue, None).await;
    world.pass(2 * HOUR).await;
}

#[tokio::test(start_paused = true)]
async fn no_deadline_passes_during_a_pause() {
    let world = world_where("sign-off", "timeout: 2h", "  - {from: sign-off, to: investigate, on: timeout}\n").await;
    let issue = triaged(&world).await;
    reach_the_gate(&issue, None).await;
    issue.comment("alice", "the-loop pause").await;
    world.pass(5 * HOUR).await;
    issue.comment("alice", "the-loop resume").await;
    world.pass(HOUR).await;
    issue.expect_silence();
    world.pass(HOUR).await;
    issue.expect("moves on to `investigate`");
}
