//! `the-loop doctor` finds each fault of a deployment, and says how to mend it.

use std::time::Duration;

use serde_json::json;
use the_loop_functions::bundles::Report;
use the_loop_functions::doctor::{Finding, Health};
use the_loop_standin::Fault;

use crate::harness::process::{Machine, finish};
use crate::harness::{Delivery, Setup, TRIAGE_CONFIG, TRIAGE_GRAPH, World};

async fn findings(world: &World) -> Vec<Finding> {
    world.operator().get("/doctor", &()).await.unwrap()
}

/// What is not well, without the times.
async fn complaints(world: &World) -> String {
    let line = |it: Finding| Some(format!("{:?} {}: {} => {}", it.health, it.part, it.detail, it.mend?));
    let lines: Vec<_> = findings(world).await.into_iter().filter_map(line).collect();
    let words = lines.join("\n");
    Vec::from_iter(words.split(' ').map(|word| if word.starts_with("2027-") { "TIME" } else { word })).join(" ")
}

async fn working(setup: Setup) -> World {
    let world = setup.by(Delivery::Both).start().await;
    world.github.note_delivery(202);
    world
}

#[tokio::test(start_paused = true)]
async fn a_working_deployment_has_no_complaint_and_is_not_changed() {
    for setup in [Setup::triage(), Setup::triage().as_app()] {
        let world = working(setup).await;
        let issue = world.open_issue("carol", "It crashes").await;
        issue.comment("alice", "the-loop triage").await;
        issue.expect("investigate");
        world.pass(Duration::from_secs(5)).await;
        world.github.take_calls();

        assert_eq!(complaints(&world).await, "");
        let parts: Vec<_> = findings(&world).await.into_iter().map(|it| it.part).collect();
        assert_eq!(parts.join(" "), "table effects bucket config github deliveries access polling runner");
        assert_eq!(world.github.counts().writes, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn an_app_that_lacks_a_permission_an_event_or_its_deliveries_is_named() {
    let world = working(Setup::triage().as_app()).await;
    world.github.note_delivery(401);
    let mut permissions = json!({"actions": "write", "checks": "read", "contents": "write", "issues": "write"});
    (permissions["metadata"], permissions["pull_requests"]) = ("read".into(), "write".into());
    world.github.submit_manifest(json!({"default_permissions": permissions}));
    let found = complaints(&world).await;
    assert!(found.contains("the last failed at TIME (Invalid HTTP Response: 401); 1 of the last 2 failed"), "{found}");
    assert!(found.contains("rotate-secret"), "{found}");
    assert!(found.contains("Failed access: octo/app: the App lacks checks: write, statuses: read => add"), "{found}");

    world.github.note_delivery(202);
    (permissions["checks"], permissions["statuses"]) = ("write".into(), "write".into());
    let events = ["check_run", "issue_comment", "issues", "pull_request", "pull_request_review_comment", "status"];
    world.github.submit_manifest(json!({"default_permissions": permissions, "default_events": events}));
    let found = complaints(&world).await;
    assert!(
        found.starts_with("Warning access: octo/app: no webhook comes for pull_request_review, push =>"),
        "{found}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_repository_that_cannot_be_reached_does_not_hide_the_others() {
    let setup =
        || Setup::new(&TRIAGE_CONFIG.replace("octo/app", "octo/app, other/gone")).file("triage.yaml", TRIAGE_GRAPH);
    let cases =
        [(setup(), "other/gone: GitHub answered 404"), (setup().as_app(), "other/gone: the App is not installed")];
    for (setup, complaint) in cases {
        let world = working(setup).await;
        let found = complaints(&world).await;
        assert!(found.contains(&format!("Failed access: {complaint}")), "{found}");
        assert!(found.contains("Failed polling: other/gone: never polled to the end; failing since TIME"), "{found}");
        assert!(!found.contains("octo/app"), "{found}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_revoked_token_and_a_silent_github_are_found_although_all_was_well_before() {
    let world = working(Setup::triage()).await;
    assert!(!complaints(&world).await.contains("Failed"));
    world.github.revoke_tokens();
    let found = complaints(&world).await;
    assert!(found.starts_with("Failed github: GitHub refused (401): Bad credentials => replace GH_TOKEN"), "{found}");

    world.github.on_request(|_| Some(Fault::Hang));
    assert!(complaints(&world).await.starts_with("Failed github: GitHub is unavailable"));
}

#[tokio::test(start_paused = true)]
async fn a_poll_that_has_not_begun_or_has_stopped_is_found() {
    let world = Setup::triage().start().await;
    let found = complaints(&world).await;
    assert!(found.contains("Warning polling: octo/app has not been polled yet"), "{found}");
    assert!(found.contains("Warning deliveries: no recent event came by webhook"), "{found}");
    world.poll().await;
    assert!(!complaints(&world).await.contains("polling:"));
    world.pass(Duration::from_secs(600)).await;
    let found = complaints(&world).await;
    assert!(
        found.contains("Failed polling: octo/app: polled at TIME and not since => check that the schedule"),
        "{found}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_missing_workflow_or_secret_and_a_refused_config_are_found() {
    let config = format!("notifications: [{{name: team, urlEnv: TEAM_URL}}]\n{TRIAGE_CONFIG}");
    let setup = Setup::new(&config).file("triage.yaml", TRIAGE_GRAPH).routing("agents: {runner: github-actions}");
    let world = working(setup.as_app()).await;
    let _: Report = world.operator().post("/config/push", &(), &json!({"config": "routing: 7"})).await.unwrap();
    let found = complaints(&world).await;
    assert!(
        found.contains("Warning config: the last change was refused at TIME => `the-loop config status`"),
        "{found}"
    );
    assert!(found.contains("Failed runner: octo/app: no workflow the-loop.yml is active => add"), "{found}");
    assert!(found.contains("Failed secrets: TEAM_URL is not set, and the notification team needs it"), "{found}");

    world.repo.push("alice", "main", &[(".github/workflows/the-loop.yml", "on: workflow_dispatch")]);
    assert!(findings(&world).await.iter().any(|it| it.part == "runner" && it.health == Health::Ok));
}

#[tokio::test(start_paused = true)]
async fn a_missing_worker_token_is_only_a_warning() {
    let setup = Setup::triage().routing("agents: {runner: worker}").secret("THE_LOOP_WORKER_TOKEN", "");
    let found = complaints(&working(setup).await).await;
    assert!(found.contains("Warning runner: THE_LOOP_WORKER_TOKEN is not set, so `the-loop work`"), "{found}");
}

#[tokio::test(start_paused = true)]
async fn what_was_set_aside_is_named_with_the_command_that_retries_it() {
    let world = working(Setup::triage()).await;
    let issue = world.open_issue("carol", "It crashes").await;
    world.github.on_request(|call| call.path.ends_with("/labels").then_some(Fault::Refuse(403, "No labels")));
    issue.comment("alice", "the-loop triage").await;
    world.pass(Duration::from_secs(600)).await;
    issue.replies();
    let found = complaints(&world).await;
    assert!(found.starts_with("Warning effects: "), "{found}");
    assert!(found.contains("No labels") && found.contains("`the-loop graph retry octo/app#1`"), "{found}");
}

#[tokio::test]
async fn the_command_fails_only_when_a_part_does() {
    let machine = Machine::with_triage("").await;
    machine.github.create_repo("octo/app");
    let serving = machine.serve("").await;
    let said = machine.run("doctor").await.ok();
    assert!(said.contains("ok       webhook     it answers") && said.contains("we act as loop-robot"), "{said}");

    let wrong = finish(machine.command("doctor --format json").env("THE_LOOP_TOKEN", "wrong")).await;
    assert_eq!((wrong.code, &wrong.json()[0]["mend"]), (1, &json!("set THE_LOOP_TOKEN to the operator's token")));

    machine.github.revoke_tokens();
    let revoked = machine.run("doctor").await;
    assert!(revoked.code == 1 && revoked.out.contains("to mend: replace GH_TOKEN"), "{revoked:?}");
    serving.kill().await;
}

#[tokio::test(start_paused = true)]
async fn with_no_repositories_listed_an_app_is_checked_where_it_is_installed_and_a_token_polls_nothing() {
    let setup = || Setup::new("routing: {authorizedUsers: [alice]}");
    let found = findings(&working(setup().as_app()).await).await;
    assert!(found.iter().any(|it| it.part == "access" && it.detail.starts_with("octo/app")), "{found:?}");
    assert!(complaints(&working(setup()).await).await.contains("Warning polling: nothing is polled"));
}

#[tokio::test(start_paused = true)]
async fn a_token_that_may_not_read_check_runs_is_found_before_a_step_needs_them() {
    let world = working(Setup::triage()).await;
    world.github.on_request(|call| {
        call.path
            .ends_with("/check-runs")
            .then_some(Fault::Refuse(403, "Resource not accessible by personal access token"))
    });
    let found = complaints(&world).await;
    assert!(found.contains("Failed access: octo/app: the token may not read check runs"), "{found}");
}
