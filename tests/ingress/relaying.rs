//! Whether a pull request hears its own events, or its issue does.

use the_loop_core::decision::Memory;
use the_loop_core::item::{Input, decide};
use the_loop_core::payload;

use super::open_pull;
use crate::commands::{at_work, logged};
use crate::harness::Setup;

#[tokio::test(start_paused = true)]
async fn a_label_starts_the_pull_request_itself_when_the_issue_in_its_branch_name_does_not_exist() {
    let world = Setup::new("routing: {authorizedUsers: [alice], control: {requireStartCommand: false}}").start().await;
    let pull = open_pull(&world, "carol", "issue-285-tidy", "").await;
    pull.label("alice", "the-loop: auto-execute").await;
    pull.expect("Which steps does this need?");
}

#[tokio::test(start_paused = true)]
async fn a_command_on_a_pull_request_that_was_once_reviewed_is_for_its_issue_alone() {
    let world = Setup::triage().start().await;
    let issue = at_work(&world).await;
    let pull = open_pull(&world, "alice", "fix", "Fixes #1").await;
    for command in ["the-loop review", "the-loop cleanup", "the-loop triage"] {
        pull.comment("alice", command).await;
    }
    assert_eq!(logged(&pull, "graph.started", "name").await, ["pdlc-review-loop"]);
    pull.replies();
    issue.replies();
}

#[tokio::test(start_paused = true)]
async fn a_strangers_comment_is_remembered_only_briefly() {
    let world = Setup::triage().start().await;
    let pull = open_pull(&world, "alice", "fix", "Fixes #9").await;
    let bundle = world.engine().bundle().await.unwrap();
    for (author, memory) in [("carol", Memory::Brief), ("alice", Memory::Month)] {
        pull.item.comment(author, "A remark");
        let webhook = world.github.take_webhooks().remove(0);
        let event = payload::reduce(webhook.event, "", &webhook.body, world.now()).unwrap().unwrap();
        let input = Input { bundle: &bundle, state: None, event: &event, now: world.now(), facts: &Default::default() };
        assert_eq!(decide(&input).unwrap().memory, memory);
    }
}

#[tokio::test(start_paused = true)]
async fn an_issue_that_nobody_started_takes_no_pull_request() {
    let world = Setup::triage().start().await;
    let issue = world.open_issue("carol", "It crashes").await;
    open_pull(&world, "alice", "fix", "Fixes #1").await;
    assert!(logged(&issue, "graph.pull_request_linked", "via").await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_pull_requests_events_count_whoever_causes_them_once_its_issue_has_taken_it() {
    let world = Setup::triage().start().await;
    let (started, unstarted) = (at_work(&world).await, world.open_issue("carol", "Another").await);
    let dropped_before = logged(&started, "routing.dropped", "reason").await;
    started.label("carol", "bug").await;
    let (taken, untaken) =
        (open_pull(&world, "alice", "fix", "Fixes #1").await, open_pull(&world, "alice", "other", "Fixes #2").await);
    started.comment("alice", "the-loop stop").await;
    taken.close("carol").await;
    untaken.close("alice").await;
    assert_eq!(logged(&started, "routing.dropped", "reason").await, dropped_before);
    assert_eq!(logged(&unstarted, "routing.dropped", "reason").await.last().unwrap(), "no-work-item");
}
