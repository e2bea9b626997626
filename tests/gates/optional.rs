//! A gate that asks only if there is something to review.

use super::steps::*;

fn when_there_is_a_plan() -> Setup {
    let gate = "exit: [{hook: classify-feedback, with: {whenPresent: plan.md}}]";
    with_graph(&(graph("produces: plan.md", gate) + "  - {from: sign-off, to: complete, on: pass}"))
}

#[tokio::test(start_paused = true)]
async fn with_nothing_to_review_nobody_is_asked_and_nothing_is_merged() {
    let issue = when_there_is_a_plan().at_work().await;
    let pull = issue.open_pull_request().await;
    issue.claim().await;
    assert!(issue.reply().contains("is not merged"));
    issue.is_at("complete").await;
    assert_eq!((pull.item.is_merged(), pull.check_state().as_str()), (false, "failure"));
}

#[tokio::test(start_paused = true)]
async fn dropping_the_artifact_does_not_get_round_a_review_that_has_begun() {
    for is_sent_back in [false, true] {
        let issue = when_there_is_a_plan().at_sign_off().await;
        if is_sent_back {
            issue.comment("alice", "the-loop reject").await;
        }
        issue.world.repo.set_branch("agent", BRANCH, &issue.world.repo.head("main").unwrap());
        issue.world.settle().await;
        if is_sent_back {
            issue.claim().await;
        }
        issue.hears("`sign-off` needs your answer");
        issue.is_at("sign-off").await;
    }
}
