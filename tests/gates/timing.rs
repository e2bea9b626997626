//! Which comments are late enough to be answers, when GitHub's clock cannot tell.

use super::steps::*;

const GOAL: &str = "Goal: Make it fast\nSuccess criteria:\n- p95 under 1 s";

async fn start_of_a_second(world: &World) {
    tokio::time::sleep((world.now().whole_second() + Duration::from_secs(1)).since(world.now())).await;
}

/// Returns as soon as the gate has been entered, in the same second.
async fn just_entered(gate: Setup) -> (Thread, Thread) {
    let issue = gate.at_work().await;
    let pull = issue.open_pull_request().await;
    start_of_a_second(&issue.world).await;
    let operator = issue.world.operator();
    operator.post::<serde_json::Value>("/item/claim", &issue.target(), &ClaimBody::default()).await.unwrap();
    tokio::time::sleep(Duration::from_millis(100)).await;
    (issue, pull)
}

#[tokio::test(start_paused = true)]
async fn in_the_second_of_the_question_a_later_comment_counts_and_a_review_does_not() {
    let (issue, _) = just_entered(ours("", ASKS)).await;
    issue.expect("needs your answer");
    issue.comment("alice", "approved").await;
    issue.is_at("complete").await;

    let (issue, pull) = just_entered(ours("", ASKS)).await;
    issue.expect("needs your answer");
    pull.review("alice", "approved", "").await;
    pull.hears("it was written before the question");
    issue.is_at("sign-off").await;
}

#[tokio::test(start_paused = true)]
async fn a_gate_that_asks_no_question_takes_answers_from_the_second_after_it_was_entered() {
    let (issue, _) = just_entered(with_graph(&graph("", ASKS).replace(", request-review", ""))).await;
    issue.comment("alice", "approved").await;
    issue.hears("it was written before the question");
    issue.comment("alice", "approved").await;
    issue.is_at("complete").await;
}

#[tokio::test(start_paused = true)]
async fn a_goal_that_was_edited_or_that_an_agent_wrote_is_not_taken_from_the_thread() {
    let issue = shipped().start().await.open_issue("carol", "It is slow").await;
    let edited = issue.comment("bob", "Interesting").await;
    issue.item.edit_comment("carol", edited, GOAL);
    issue.comment("alice", &format!("{GOAL}\n\n{}", the_loop_core::comment::MARKER)).await;
    issue.comment("alice", "the-loop contribute").await;
    issue.hears("What is this work for?");
}

#[tokio::test(start_paused = true)]
async fn a_goal_from_an_earlier_walk_is_not_taken_even_from_its_last_moment() {
    let issue = shipped().at_work().await;
    start_of_a_second(&issue.world).await;
    issue.item.comment("alice", GOAL);
    issue.comment("alice", "the-loop cleanup").await;
    issue.comment("alice", "the-loop contribute").await;
    issue.hears("What is this work for?");
}

#[tokio::test(start_paused = true)]
async fn a_return_to_the_goal_asks_for_a_new_one() {
    let issue = shipped().armed(&format!("the-loop contribute\n{GOAL}")).await;
    issue.is_at("phase-selection").await;
    issue.force("goal-definition").await;
    issue.hears("What is this work for?");
    issue.is_at("goal-definition").await;
}

#[tokio::test(start_paused = true)]
async fn a_closing_in_the_second_of_the_start_ends_the_session_even_if_it_is_undone() {
    let issue = ours("", ASKS).start().await.open_issue("carol", "It is slow").await;
    start_of_a_second(&issue.world).await;
    issue.item.comment("alice", "the-loop triage");
    issue.item.close("carol");
    issue.item.reopen("carol");
    for webhook in issue.world.github.take_webhooks() {
        issue.world.deliver(&webhook).await;
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    issue.world.settle().await;
    assert_eq!(issue.standing().await, Standing::Stopped);
    issue.skim();
}

#[tokio::test(start_paused = true)]
async fn each_arrival_at_an_end_is_a_visit_with_a_time_of_its_own() {
    let issue = ours(PLANS, ASKS).at_sign_off().await;
    issue.comment("alice", "approved").await;
    let first = issue.status().await;
    issue.force("complete").await;
    let second = issue.status().await;
    assert!(second.visit > first.visit && second.summary.since > first.summary.since);
    issue.skim();
}
