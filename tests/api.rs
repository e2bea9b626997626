//! Who may call what, and what bad calls are told.

use std::collections::BTreeSet;

use http::{Method, Request};
use serde_json::{Value, json};
use the_loop_core::item::{Standing, Summary};
use the_loop_functions::api::{self, Done, PREFIX};
use the_loop_functions::engine::Page;

use crate::harness::{self, OPERATOR, Setup, Thread, WORKER, World, rejection};

async fn triaged(world: &World) -> Thread {
    let issue = harness::triaged(world).await;
    issue.expect("investigate");
    issue
}

async fn call(world: &World, method: Method, path: &str, token: Option<&str>, body: &Value) -> (u16, Value) {
    let mut request = Request::builder().method(method).uri(format!("{PREFIX}{path}")).header("idempotency-key", "k");
    if let Some(token) = token {
        request = request.header("authorization", format!("Bearer {token}"));
    }
    let response = world.send(request.body(body.to_string().into()).unwrap()).await;
    (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
}

/// A call that is right in all but its token.
fn example(path: &str) -> (&'static str, Value) {
    const ITEM: &str = "?ref=octo/app%231";
    match path {
        "/item/comment" | "/item/ask" => (ITEM, json!({"body": "Hello"})),
        // One that passed would end the task.
        "/item/claim" => (ITEM, json!({"node": "sign-off"})),
        "/item/link-pr" => ("?ref=octo/app%231&pr=4", json!({})),
        "/item/repos" => (ITEM, json!({"repos": ["octo/app"]})),
        "/item/force" => (ITEM, json!({"to": "sign-off", "reason": "test"})),
        "/item/skip" => (ITEM, json!({"nodes": ["sign-off"], "reason": "test"})),
        "/item/session" => (ITEM, json!({"action": "pause"})),
        "/config/push" => ("", json!({"config": "{"})),
        "/tasks/lease" => ("", json!({"worker": "test"})),
        "/tasks/exchange" => ("", json!({"task": "github.com~1~1~1", "token": "none"})),
        "/task/upload" => ("?name=notes.md", json!({})),
        _ if path == "/item" || path.starts_with("/item/") => (ITEM, json!({})),
        _ => ("", json!({})),
    }
}

#[tokio::test(start_paused = true)]
async fn every_route_is_tried_with_every_kind_of_token() {
    let mut table = format!("{:24}operator worker run task other ended wrong none\n", "");
    for route in api::routes() {
        table += &format!("{:5}{:19}", route.method.as_str(), route.path);
        let world = Setup::triage().start().await;
        let issues = [triaged(&world).await, triaged(&world).await, triaged(&world).await];
        let [own, other, ended] = [issues[0].take().await, issues[1].take().await, issues[2].take().await];
        issues[2].comment("alice", "the-loop stop").await;
        let wrong = format!("{}0", own.grant.run_token);
        let (query, body) = example(route.path);

        let tokens = [
            ("operator", Some(OPERATOR)),
            ("worker", Some(WORKER)),
            ("run", Some(&*own.grant.run_token)),
            ("task", Some(&*own.grant.task_token)),
            ("other", Some(&*other.grant.task_token)),
            ("ended", Some(&*ended.grant.run_token)),
            ("wrong", Some(&*wrong)),
            ("none", None),
        ];
        // The most powerful go last, since what they do can end the task.
        let mut cells = Vec::new();
        for (name, token) in tokens.into_iter().rev() {
            let rows = world.table.rows();
            let (status, _) = call(&world, route.method.clone(), &format!("{}{query}", route.path), token, &body).await;
            let is_turned_away = matches!(status, 401 | 403);
            assert!(!is_turned_away || world.table.rows() == rows, "{} changed something for {name}", route.path);
            assert!(!matches!(status, 400 | 500..), "{} answered {status} to {name}", route.path);
            let cell = if is_turned_away { status.to_string() } else { "yes".into() };
            cells.insert(0, format!("{cell:width$} ", width = name.len()));
        }
        table += &format!("{}\n", cells.concat().trim_end());
        world.settle().await;
        issues.iter().for_each(|issue| drop(issue.replies()));
    }
    insta::assert_snapshot!(table);
}

#[tokio::test(start_paused = true)]
async fn no_token_is_stored_and_a_task_token_cannot_pass_for_its_runs() {
    let world = Setup::triage().start().await;
    let grant = triaged(&world).await.take().await.grant;
    let stored: String = world.table.rows().into_iter().map(|row| row.body).collect();
    for token in [&grant.run_token, &grant.task_token] {
        assert!(!stored.contains(token.rsplit('.').next().unwrap()));
    }
    let promoted = grant.task_token.replacen("task.", "run.", 1);
    assert_eq!(call(&world, Method::POST, "/task/finish", Some(&promoted), &json!({})).await.0, 401);
}

#[tokio::test(start_paused = true)]
async fn a_tasks_tokens_do_not_reach_a_repository_that_has_taken_the_name_of_theirs() {
    let world = Setup::triage().start().await;
    let run = triaged(&world).await.take().await;
    world.repo.rename("alice", "octo/old");
    let namesake = world.thread(world.github.create_repo("octo/app").open_issue("carol", "Another", ""));
    namesake.item.repo().push("agent", "the-loop/issue-1", &[("a.md", "Text")]);
    namesake.comment("alice", "the-loop triage").await;
    namesake.expect("investigate");
    namesake.take().await;

    let (get, post) = (Method::GET, Method::POST);
    for (method, path) in [(&post, "/item/claim"), (&get, "/item"), (&get, "/task"), (&post, "/task/pull-request")] {
        let (status, answer) = call(&world, method.clone(), path, Some(&run.grant.task_token), &json!({})).await;
        assert_eq!(status, 403, "{path}: {answer}");
    }
    assert_eq!(namesake.node().await, "investigate");
}

#[tokio::test(start_paused = true)]
async fn a_call_repeated_under_one_key_acts_once() {
    let world = Setup::triage().start().await;
    let issue = triaged(&world).await;
    let claim = async || call(&world, Method::POST, "/item/claim?ref=octo/app%231", Some(OPERATOR), &json!({})).await;
    let first = claim().await;
    assert_eq!(first.1["currentNode"], "sign-off");
    assert_eq!(claim().await, first);
    world.settle().await;
    issue.expect("the-loop approve");
}

#[tokio::test(start_paused = true)]
async fn a_bad_call_is_told_what_is_wrong_and_changes_nothing() {
    let world = Setup::triage().start().await;
    triaged(&world).await;
    let (rows, mut told) = (world.table.rows(), String::new());
    for (method, path, body) in [
        (Method::GET, "/nothing", json!({})),
        (Method::GET, "/item/claim", json!({})),
        (Method::GET, "/item", json!({})),
        (Method::GET, "/item?ref=7", json!({})),
        (Method::GET, "/item?ref=octo/gone%231", json!({})),
        (Method::GET, "/item?ref=octo/app%2399", json!({})),
        (Method::GET, "/item?item=octo/app%231", json!({})),
        (Method::GET, "/item/check?ref=octo/app%231&prRepo=octo/lib", json!({})),
        (Method::GET, "/items?standing=asleep", json!({})),
        (Method::GET, "/events?limit=0", json!({})),
        (Method::POST, "/item/force?ref=octo/app%231", json!({"to": "complete"})),
        (Method::POST, "/item/claim?ref=octo/app%231", json!({"commit": "main"})),
        (Method::POST, "/item/claim?ref=octo/app%231", json!({"files": {"../x.md": ""}})),
        (Method::POST, "/item/claim?ref=octo/app%231", json!({"files": {"x.md": "x".repeat((1 << 20) + 1)}})),
    ] {
        let (status, problem) = call(&world, method, path, Some(OPERATOR), &body).await;
        told += &format!("{path}\n  {status} {}\n", problem["message"].as_str().unwrap());
    }
    insta::assert_snapshot!(told);
    assert_eq!(world.table.rows(), rows);
}

#[tokio::test(start_paused = true)]
async fn a_comment_longer_than_github_allows_is_cut_and_posted() {
    let world = Setup::triage().start().await;
    let issue = triaged(&world).await;
    issue.post::<Done>("/item/comment", &json!({"body": "é".repeat(300_000)})).await.unwrap();
    assert!(issue.expect("ééé").chars().count() < 65_536);
}

#[tokio::test(start_paused = true)]
async fn a_commit_that_belongs_to_no_item_leaves_the_event_log_as_it_was() {
    let world = Setup::triage().start().await;
    triaged(&world).await;
    let log = async || call(&world, Method::GET, "/events", Some(OPERATOR), &json!({})).await;
    let before = log().await;
    assert!(before.1["items"][0].is_object());

    let commit = world.repo.push("alice", "main", &[("a.md", "Text")]);
    world.repo.report_check(&commit, "tests", "success");
    world.settle().await;
    assert_eq!(log().await, before);
}

#[tokio::test(start_paused = true)]
async fn the_operator_pauses_lists_and_forces_items() {
    let world = Setup::triage().start().await;
    let (first, second) = (triaged(&world).await, triaged(&world).await);
    first.post::<Done>("/item/session", &json!({"action": "pause"})).await.unwrap();
    first.expect("ran `pause`");
    let paused: Page<Summary> = world.operator().get("/items", &[("standing", "paused")]).await.unwrap();
    assert_eq!(
        Vec::from_iter(paused.items.iter().map(|it| (it.work_item.number, it.standing))),
        [(1, Standing::Paused)]
    );

    let force = async |to| second.post::<Done>("/item/force", &json!({"to": to, "reason": "it was looked at"})).await;
    assert_eq!(rejection(force("nowhere").await).0, 409);
    force("sign-off").await.unwrap();
    assert_eq!(second.node().await, "sign-off");
    assert!(second.replies().concat().contains("it was looked at"));
}

#[tokio::test(start_paused = true)]
async fn the_description_has_every_route_and_every_schema_that_it_refers_to() {
    let world = Setup::triage().start().await;
    let (_, description) = call(&world, Method::GET, "/openapi.json", None, &json!({})).await;
    let manual = include_str!("../docs/api.md");
    for route in api::routes() {
        let operation = &description["paths"][format!("{PREFIX}{}", route.path)][route.method.as_str().to_lowercase()];
        assert_eq!(operation["summary"], route.summary);
        let roles: Vec<_> = route.roles.iter().map(|role| role.name()).collect();
        let row = format!("| `{} {}` | {} | {} |", route.method, route.path, roles.join(", "), route.summary);
        assert!(manual.contains(&row), "docs/api.md lacks\n{row}");
    }
    let text = description.to_string();
    let referred: BTreeSet<_> =
        text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(referred.contains("/components/schemas/ClaimResult"));
    for pointer in referred {
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
    assert_eq!(description["paths"]["/api/v1/task/upload"]["get"]["parameters"][0]["required"], true);
}
