//! The `sessions` verbs, and an agent's own, run as programs.

use serde_json::json;

use crate::harness::OPERATOR;
use crate::harness::process::{Machine, finish};

#[tokio::test]
async fn the_operator_steers_a_session_and_its_agent_speaks_from_the_command_line() {
    let mut machine = Machine::with_triage("").await;
    machine.variables.push(("THE_LOOP_TOKEN", OPERATOR.into()));
    let repo = machine.github.create_repo("octo/app");
    let issue = repo.open_issue("carol", "It crashes", "");
    let serving = machine.serve("").await;
    let run = async |token: &str, line: &str| {
        finish(machine.command(line).env("THE_LOOP_URL", &serving.url).env("THE_LOOP_TOKEN", token)).await
    };
    let listed = async |flags| run(OPERATOR, &format!("sessions list --format json {flags}")).await.json();

    assert_eq!(run(OPERATOR, "sessions resume octo/app#1").await.code, 2);
    assert_eq!(run(OPERATOR, "sessions start octo/app#1 --command nonsense").await.code, 2);
    for (verb, standing) in [
        ("start --command triage", "working"),
        ("pause", "paused"),
        ("resume", "working"),
        ("stop", "stopped"),
        ("start", "working"),
    ] {
        run(OPERATOR, &format!("sessions {verb} octo/app#1")).await.ok();
        let item = &listed("").await[0];
        assert_eq!([&item["standing"], &item["loop"]], [standing, "team-triage"], "{verb}");
    }

    let taken = run(OPERATOR, "graph take octo/app#1 --format json").await.json();
    let (token, prompt) = (taken["token"].as_str().unwrap(), taken["prompt"].as_str().unwrap());
    repo.push("agent", "fix", &[("fix.txt", "fixed")]);
    repo.open_pull_request("agent", "fix", "Fix it", "Fixes #1");
    let link = prompt.split('`').find_map(|code| code.strip_prefix("the-loop sessions link-pr")).unwrap();
    assert!(run(token, &format!("sessions link-pr {}", link.replace("NUMBER", "2"))).await.ok().contains("#2"));
    run(token, "comment --body Halfway").await.ok();
    run(token, "ask --body Which?").await.ok();
    assert_eq!(listed("").await[0]["standing"], "awaiting-person");
    assert_eq!(run(token, "sessions stop").await.code, 1);
    let has = |words| issue.comments().iter().any(|it| it.body.contains(words));
    machine.until("what the agent said", async || has("> Halfway") && has("> Which?")).await;

    run(OPERATOR, "sessions cleanup octo/app#1").await.ok();
    assert_eq!(listed("").await, json!([]));
    assert_eq!(listed("--all").await[0]["standing"], "closed");
    assert_eq!(run(token, "comment --body Late").await.code, 1);
}
