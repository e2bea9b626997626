//! What each kind of caller may ask of an item, and when.

use the_loop_core::request::{Caller, Op, Reply, Request, RunReport};
use the_loop_functions::api::{Done, Nothing, Target};

use super::*;
use crate::harness::{Run, Setup, TRIAGE_CONFIG, TRIAGE_GRAPH, rejection};

async fn running(agents: &str) -> (Thread, Run) {
    let world = Setup::triage().routing(&format!("agents: {{runner: worker, {agents}}}")).start().await;
    let issue = world.open_issue("carol", "It crashes").await;
    issue.comment("alice", "the-loop triage").await;
    (issue, world.lease().await.unwrap())
}

/// Why the item refuses a request that is past the API's own check of the token.
async fn refusal(run: &Run, caller: Caller, op: Op) -> String {
    let request = Request { caller, pull_request: None, op };
    match run.world.engine().request_by_key(&run.grant.task.item, request, "once").await.unwrap() {
        Reply::Refused { reason, .. } => reason,
        reply => panic!("it was not refused: {reply:?}"),
    }
}

#[tokio::test(start_paused = true)]
async fn neither_an_agent_nor_the_operator_keeps_a_run_alive_or_reports_its_cost() {
    let (_, run) = running("").await;
    let task = run.grant.task.number;
    for caller in [Caller::Task(task), Caller::Operator { name: "olga".into() }] {
        for op in [Op::Heartbeat { task }, Op::Finish { task, report: RunReport::default() }] {
            assert_eq!(refusal(&run, caller.clone(), op).await, "forbidden");
        }
    }
    run.heartbeat().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_request_that_is_overtaken_by_the_end_of_its_task_is_refused() {
    let (issue, run) = running("").await;
    issue.comment("alice", "the-loop stop").await;
    let late = Op::Comment { body: "One more thing".into() };
    assert_eq!(refusal(&run, Caller::Task(run.grant.task.number), late).await, "task-ended");
}

#[tokio::test(start_paused = true)]
async fn a_tasks_token_is_good_until_its_deadline_and_not_at_it() {
    let (_, run) = running("timeoutMinutes: 1").await;
    let (task, deadline) = (&run.grant.task, run.assignment.deadline.unwrap());
    let state = run.world.engine().state_by_key(&task.item).await.unwrap().unwrap();
    assert!(state.task_token(task.number, deadline - std::time::Duration::from_millis(1)).is_some());
    assert!(state.task_token(task.number, deadline).is_none());
}

#[tokio::test(start_paused = true)]
async fn in_a_repository_that_is_served_no_more_work_can_only_be_brought_to_an_end() {
    let (issue, run) = running("").await;
    let config = TRIAGE_CONFIG.replace("octo/app", "octo/other") + "  agents: {runner: worker}";
    reconfigure(&issue.world, Files::new("cli-config.yaml", config).with("triage.yaml", TRIAGE_GRAPH)).await;
    let force = issue.post::<Done>("/item/force", &json!({"to": "complete", "reason": "Tidying"})).await;
    assert_eq!(rejection(force).1, "undeclared-repository");
    assert_eq!(rejection(run.post::<Done>("/item/comment", &json!({"body": "Hi"})).await).1, "undeclared-repository");

    run.heartbeat().await.unwrap();
    issue.post::<Done>("/item/session", &json!({"action": "stop"})).await.unwrap();
    assert_eq!(rejection(run.heartbeat().await).0, 401);
    issue.replies();
}

#[tokio::test(start_paused = true)]
async fn nothing_is_posted_on_an_item_that_nobody_started_and_no_empty_text_on_any() {
    let (started, _) = running("").await;
    let unstarted = started.world.open_issue("carol", "Another").await;
    for path in ["/item/comment", "/item/ask"] {
        for (issue, body, reason) in [(&unstarted, "Hello", "not-started"), (&started, " \n", "empty")] {
            assert_eq!(rejection(issue.post::<Done>(path, &json!({"body": body})).await).1, reason);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn no_pull_request_is_linked_to_a_review() {
    let world = Setup::triage().start().await;
    let issue = world.open_issue("carol", "Is it safe?").await;
    issue.comment("alice", "the-loop review").await;
    issue.replies();
    world.repo.push("bob", "fix", &[("a", "1")]);
    let target = Target { pr: Some(world.repo.open_pull_request("bob", "fix", "Fix", "").number()), ..issue.target() };
    assert_eq!(rejection(world.operator().post::<Done>("/item/link-pr", &target, &Nothing {}).await).1, "read-only");
}

#[tokio::test(start_paused = true)]
async fn the_client_tells_a_tasks_tokens_from_lasting_ones() {
    let (_, Run { world, grant, .. }) = running("").await;
    let tokens = [&grant.run_token, &grant.task_token, "operator-token", "run.not-a-task.secret"];
    assert_eq!(tokens.map(|token| world.client(token).is_for_a_task()), [true, true, false, false]);
}
