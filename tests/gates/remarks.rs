//! Telling an answer from a remark, and who gets to hear of each.

use super::steps::*;
use crate::commands::logged;

#[tokio::test(start_paused = true)]
async fn while_paused_only_what_was_plainly_an_answer_is_told_that_it_does_not_count() {
    let (ad_hoc, review) = (shipped().armed("the-loop do").await, shipped().at_work().await);
    for issue in [&ad_hoc, &review] {
        issue.claim().await;
        issue.comment("alice", "the-loop pause").await;
        issue.skim();
        issue.comment("alice", "I am away until Monday").await;
        issue.comment("carol", "the-loop approve").await;
        issue.expect_silence();
    }
    for (issue, words) in [(&ad_hoc, "done"), (&ad_hoc, "the-loop reject"), (&review, "Changes requested")] {
        issue.comment("alice", words).await;
        issue.hears("the item is paused");
    }
}

#[tokio::test(start_paused = true)]
async fn an_approving_review_has_comments_only_if_its_text_says_more_than_that_it_approves() {
    for (text, outcome) in [("", "approved"), ("LGTM", "approved"), ("The key is long.", "approved-with-comments")] {
        let (issue, pull) = ours(PLANS, ASKS).in_review().await;
        pull.review("alice", "approved", text).await;
        assert_eq!(logged(&issue, "graph.answered", "outcome").await, [outcome]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_approving_review_before_any_gate_asks_is_told_that_it_does_not_count() {
    let issue = ours("", ASKS).at_work().await;
    let pull = issue.open_pull_request().await;
    pull.review("alice", "commented", "The key is long.").await;
    pull.expect_silence();
    pull.review("alice", "approved", "").await;
    pull.hears("No gate is asking now");
}

#[tokio::test(start_paused = true)]
async fn a_bare_approval_that_opens_no_gate_costs_no_run() {
    let issue = ours("", &format!("approvers: [bob], {ASKS}")).routing("agents: {runner: worker}").at_work().await;
    let run = issue.world.lease().await.unwrap();
    run.claim().await;
    run.finish().await;
    for (words, starts_a_run) in [("LGTM", false), ("What about the logs?", true)] {
        issue.comment("alice", words).await;
        assert_eq!(issue.world.lease().await.is_some(), starts_a_run, "{words}");
    }
    issue.is_at("sign-off").await;
}

#[tokio::test(start_paused = true)]
async fn one_persons_doubt_takes_back_nobody_elses_approval() {
    let issue = ours(PLANS, &format!("quorum: 2, {ASKS}")).at_sign_off().await;
    for (author, words) in [("alice", "approved"), ("bob", "Hold on, I missed something"), ("dana", "approved")] {
        issue.comment(author, words).await;
    }
    issue.is_at("complete").await;
}

#[tokio::test(start_paused = true)]
async fn a_gate_that_a_script_judges_hears_only_its_approvers() {
    let graph = "
nodes:
  - {id: work}
  - {id: sign-off, actor: human, approvers: [bob], exit: [x-any]}
  - {id: complete, terminal: true}
edges: [{from: work, to: sign-off, on: pass}, {from: sign-off, to: complete, on: pass}]";
    let setup = with_graph(graph).routing("graph: {hooks: {modules: [{path: rules.rhai}]}}");
    let setup = setup.file("rules.rhai", "fn x_any(ctx) { pass() }");
    let issue = setup.at_sign_off().await;
    for (author, node) in [("alice", "sign-off"), ("bob", "complete")] {
        issue.comment(author, "Go ahead").await;
        issue.is_at(node).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_approval_with_remarks_that_is_counted_starts_no_run_of_its_own() {
    let issue = ours("", &format!("quorum: 2, {ASKS}")).routing("agents: {runner: worker}").at_work().await;
    let run = issue.world.lease().await.unwrap();
    run.claim().await;
    run.finish().await;
    issue.comment("alice", "Approved. Nit: the key is long.").await;
    assert_eq!(logged(&issue, "graph.answered", "outcome").await, ["approved-with-comments"]);
    assert!(issue.world.lease().await.is_none());
    issue.is_at("sign-off").await;
}

#[tokio::test(start_paused = true)]
async fn no_remark_starts_a_run_until_the_opening_gates_have_passed() {
    let issue = shipped().routing("agents: {runner: worker}").armed("the-loop start").await;
    issue.comment("alice", "What would you skip?").await;
    assert!(issue.world.lease().await.is_none());
    issue.is_at("phase-selection").await;
}
