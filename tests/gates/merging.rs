//! From the last approval to the merge.

use the_loop_core::effect::Effect;

use super::steps::*;

/// `sign-off` leads to the merge by way of a node with these keys.
fn with_a_last_step(keys: &str) -> Setup {
    let graph = graph(PLANS, ASKS)
        .replace("to: complete", "to: last")
        .replace("edges:", &format!("  - {{id: last, {keys}}}\nedges:\n  - {{from: last, to: complete, on: pass}}"));
    with_graph(&graph)
}

fn merges_tried(issue: &Thread) -> usize {
    issue.world.github.calls().iter().filter(|call| call.path.ends_with("/merge")).count()
}

#[tokio::test(start_paused = true)]
async fn an_approval_carries_through_a_later_step_to_the_merge() {
    let (issue, pull) = with_a_last_step("actor: agent").in_review().await;
    issue.comment("alice", "approved").await;
    assert_eq!((pull.item.is_merged(), pull.check_state().as_str()), (false, "pending"));
    issue.claim().await;
    issue.is_at("complete").await;
    assert!(pull.item.is_merged());
}

#[tokio::test(start_paused = true)]
async fn a_cleanup_between_the_approval_and_the_end_fails_the_check_without_blaming_the_head() {
    let (issue, pull) = with_a_last_step("actor: agent").in_review().await;
    issue.comment("alice", "approved").await;
    issue.comment("alice", "the-loop cleanup").await;
    let check = pull.own_check().unwrap();
    assert_eq!(check.state, "failure");
    assert!(check.title.unwrap().starts_with("The loop ended at"));
    issue.skim();
}

#[tokio::test(start_paused = true)]
async fn what_one_gate_commits_does_not_outdate_the_question_of_the_next() {
    let two_gates = graph(PLANS, RECORDS)
        .replace("to: complete", "to: last")
        .replace("edges:", &format!("  - {{id: last, actor: human, entry: [request-review], {ASKS}}}\nedges:"))
        + "  - {from: last, to: complete, on: approved}\n  - {from: last, to: complete, on: approved-with-comments}\n  \
           - {from: last, to: work, on: changes-requested}";
    let (issue, pull) = with_graph(&two_gates).in_review().await;
    let first_seen = pull.item.head();
    issue.comment("alice", "approved").await;
    issue.hears("`last` needs your answer");
    assert_ne!(pull.item.head(), first_seen);
    issue.comment("bob", "approved").await;
    assert!(pull.item.is_merged());
    issue.skim();
}

#[tokio::test(start_paused = true)]
async fn a_merge_is_tried_again_while_github_may_be_lagging_and_a_plain_refusal_is_reported_at_once() {
    for (message, tries) in [("Pull Request is not mergeable", 3), ("Merging is switched off", 1)] {
        let (issue, _) = ours(PLANS, ASKS).in_review().await;
        issue.world.github.on_request(move |call| call.path.ends_with("/merge").then_some(Fault::Refuse(405, message)));
        issue.comment("alice", "approved").await;
        issue.world.pass(5 * MINUTE).await;
        assert!(issue.hears("GitHub would not merge").contains(message));
        assert_eq!(merges_tried(&issue), tries, "{message}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_merge_outlasts_an_outage_unless_the_gate_asks_again_meanwhile() {
    for asks_again in [false, true] {
        let (issue, pull) = ours(PLANS, ASKS).in_review().await;
        issue.world.github.on_request(|call| call.path.ends_with("/merge").then_some(Fault::Fail(503)));
        issue.comment("alice", "approved").await;
        issue.world.pass(2 * MINUTE).await;
        if asks_again {
            issue.force("sign-off").await;
            issue.hears("needs your answer");
        }
        let state = issue.world.engine().state(&issue.item.reference().parse().unwrap()).await.unwrap().unwrap();
        assert_eq!(state.wants(&Effect::Merge { pull_request: pull.item.reference().parse().unwrap() }), !asks_again);
        issue.world.github.on_request(|_| None);
        issue.world.pass(30 * MINUTE).await;
        assert_eq!(pull.item.is_merged(), !asks_again);
    }
}

#[tokio::test(start_paused = true)]
async fn an_end_that_is_no_success_fails_the_check_of_an_approved_head() {
    let dropped = graph("", ASKS)
        .replace("to: complete", "to: last")
        .replace("edges:", "  - {id: last, exit: [{hook: claimed-outcome, with: {options: [ship, drop]}}]}\nedges:")
        .replace("edges:", "  - {id: dropped, terminal: true}\nedges:")
        + "  - {from: last, to: complete, on: ship}\n  - {from: last, to: dropped, on: drop}";
    let (issue, pull) = with_graph(&dropped).in_review().await;
    issue.comment("alice", "approved").await;
    issue.claim_with(ClaimBody { outcome: Some("drop".into()), ..ClaimBody::default() }).await;
    issue.is_at("dropped").await;
    assert_eq!((pull.item.is_merged(), pull.check_state().as_str()), (false, "failure"));
}

#[tokio::test(start_paused = true)]
async fn a_pull_request_that_was_closed_is_not_merged_or_checked() {
    let (issue, pull) = ours(PLANS, ASKS).in_review().await;
    pull.close("bob").await;
    issue.comment("alice", "approved").await;
    issue.is_at("complete").await;
    assert_eq!((merges_tried(&issue), pull.check_state().as_str()), (0, "pending"));
}
