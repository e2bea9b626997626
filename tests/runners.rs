//! The API as a worker and a GitHub Actions job use it.

use std::time::Duration;

use serde_json::{Value, json};
use the_loop_core::ids::Digest;
use the_loop_core::request::{ClaimStatus, RunReport, Taker};
use the_loop_functions::api::{Grant, Upload};

use crate::harness::{Issuer, Setup, TRIAGE_CONFIG, TRIAGE_GRAPH, rejection, triaged};

#[tokio::test(start_paused = true)]
async fn a_worker_leases_pushes_opens_the_pull_request_claims_and_finishes() {
    let world = Setup::triage().routing("agents: {runner: worker}").start().await;
    assert!(world.lease().await.is_none());
    let issue = triaged(&world).await;
    let run = world.lease().await.unwrap();
    assert_eq!((&*run.assignment.node, &*run.assignment.workplace.branch), ("investigate", "the-loop/issue-1"));
    assert!(world.lease().await.is_none());

    assert_eq!(rejection(run.post::<Value>("/task/pull-request", &json!({})).await), (409, "github-refused".into()));
    run.push(&[("fix.txt", "fixed")]).await;
    let pull = run.open_pull_request().await;
    assert_eq!((pull.item.title(), pull.item.body()), ("It crashes".into(), "Closes octo/app#1".into()));
    assert_eq!(run.open_pull_request().await.item.number(), pull.item.number());
    assert_eq!(issue.status().await.pull_requests[0].item.number, pull.item.number());

    run.heartbeat().await.unwrap();
    assert_eq!(run.claim().await.status, ClaimStatus::Pass);
    issue.expect("the-loop approve");
    assert_eq!(rejection(run.finish_with(RunReport { cost_usd: Some(-1.0), ..RunReport::default() }).await).0, 400);
    run.finish_with(RunReport { cost_usd: Some(1.5), ..RunReport::default() }).await.unwrap();
    assert_eq!(issue.status().await.budget.usd, 1.5);
    assert_eq!(rejection(run.heartbeat().await).0, 401);
}

#[tokio::test(start_paused = true)]
async fn neither_the_reporter_nor_the_agent_can_give_a_pull_request_a_title_that_closes_issues() {
    let world = Setup::triage().routing("agents: {runner: worker}").start().await;
    world.open_issue("carol", "Vec<T> fixes #7").await.comment("alice", "the-loop triage").await;
    let run = world.lease().await.unwrap();
    run.push(&[("fix.txt", "fixed")]).await;
    assert_eq!(rejection(run.post::<Value>("/task/pull-request", &json!({"title": "Fixes #8"})).await).0, 400);
    assert_eq!(run.open_pull_request().await.item.title(), "Vec<T> f\u{200b}ixes #7");
}

#[tokio::test(start_paused = true)]
async fn a_guests_artifacts_go_up_with_one_claim_and_come_back_to_the_next_task() {
    let config = TRIAGE_CONFIG.replace("path: triage.yaml", "path: triage.yaml, guest: true");
    let graph = TRIAGE_GRAPH
        .replace("deliver-assignment]", "deliver-assignment], produces: notes.md, exit: [validate-artifacts]");
    let world = Setup::new(&config).file("triage.yaml", &graph).routing("agents: {runner: worker}").start().await;
    let issue = triaged(&world).await;
    let run = world.lease().await.unwrap();
    assert_eq!(run.claim_files(&[("notes.md", "# Notes\n")]).await.status, ClaimStatus::Pass);
    run.finish().await;
    issue.expect("the-loop approve");
    assert_eq!(world.repo.head("the-loop/issue-1"), None);

    issue.comment("bob", "the-loop reject").await;
    let agent = world.client(&world.lease().await.unwrap().grant.task_token);
    assert_eq!(agent.get::<Upload>("/task/upload", &[("name", "notes.md")]).await.unwrap().text, "# Notes\n");
    assert_eq!(rejection(agent.get::<Upload>("/task/upload", &[("name", "other.md")]).await).0, 404);
}

#[tokio::test(start_paused = true)]
async fn a_task_cannot_fill_the_bucket_with_claims_that_are_refused() {
    let world = Setup::triage().routing("agents: {runner: worker}").start().await;
    let issue = triaged(&world).await;
    let run = world.lease().await.unwrap();
    let upload = async |n: u32| run.post::<Value>("/item/claim", &json!({"files": {"a.md": n.to_string()}})).await;
    for n in 0..20 {
        assert_eq!(upload(n).await.unwrap()["reason"], "bad-upload");
    }
    assert_eq!(rejection(upload(20).await), (409, "too-many".into()));
    let is_stored = async |text| world.engine().parts().blobs.upload(&Digest::of(text)).await.unwrap().is_some();
    assert_eq!([is_stored("19").await, is_stored("20").await], [true, false]);
    run.claim().await;
    issue.expect("the-loop approve");
}

#[tokio::test(start_paused = true)]
async fn only_the_dispatched_workflow_on_the_default_branch_gets_the_task_and_only_one_run_of_it() {
    let issuer = Issuer::at("https://token.actions.githubusercontent.com");
    let world = Setup::triage().routing("agents: {runner: github-actions}").elsewhere(issuer.router()).start().await;
    world.repo.push("alice", "main", &[(".github/workflows/the-loop.yml", "on: workflow_dispatch")]);
    let issue = triaged(&world).await;
    world.pass(Duration::from_secs(5)).await;
    let dispatch = world.repo.dispatches().remove(0);
    let right = issuer.claims(&world.repo, &dispatch, world.now());
    let exchange = async |token: String| {
        let body = json!({"task": dispatch.inputs["task"], "token": token});
        world.client("none").post::<Grant>("/tasks/exchange", &(), &body).await
    };

    for (claim, value, status) in [
        ("iss", json!("https://issuer.example.com"), 401),
        ("aud", json!("the-loop:github.com~1~2~1"), 401),
        ("aud", Value::Null, 401),
        ("exp", json!(world.now().seconds() - 100), 401),
        ("nbf", json!(world.now().seconds() + 100), 401),
        ("run_id", json!(""), 401),
        ("run_attempt", json!("2"), 403),
        ("repository_id", json!("999999"), 403),
        ("ref", json!("refs/heads/topic"), 403),
        ("workflow_ref", json!("octo/app/.github/workflows/ci.yml@refs/heads/main"), 403),
        ("workflow_ref", json!("octo/app/.github/workflows/the-loop.yml@refs/heads/topic"), 403),
        ("event_name", json!("pull_request_target"), 403),
    ] {
        let mut claims = right.clone();
        claims[claim] = value;
        assert_eq!(rejection(exchange(issuer.sign(&claims)).await).0, status, "{claims}");
    }
    let (good, other) = (issuer.sign(&right), issuer.sign(&json!({})));
    let (signed, signature) = (good.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    for token in [format!("{signed}.{signature}"), format!("{signed}."), "junk".into()] {
        assert_eq!(rejection(exchange(token).await).0, 401);
    }

    let run = world.run(exchange(good.clone()).await.unwrap()).await;
    assert_eq!(issue.status().await.tasks[0].taker, Some(Taker::Workflow { run_id: dispatch.run_id }));
    let mut another_run = right.clone();
    another_run["run_id"] = json!("999999");
    assert_eq!(rejection(exchange(issuer.sign(&another_run)).await).0, 409);

    // A later job of the same run gets tokens of its own, in place of the first's, and no more time.
    let (first, run) = (run, world.run(exchange(good).await.unwrap()).await);
    assert_eq!(run.assignment.deadline, first.assignment.deadline);
    assert_eq!(rejection(first.heartbeat().await).0, 401);
    assert_eq!(run.claim().await.status, ClaimStatus::Pass);
    issue.expect("the-loop approve");
}
