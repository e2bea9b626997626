//! Which commit the checks and the gates look at.

use super::steps::*;

async fn from_a_fork(setup: Setup, command: &str) -> Thread {
    let world = setup.start().await;
    world.repo.fork("carol/app").push("carol", "cache", &[(&format!("{SPECS}/plan.md"), PLAN)]);
    let pull = world.thread(world.repo.open_pull_request("carol", "carol:cache", "Cache it", ""));
    pull.comment("alice", command).await;
    pull.is_at("work").await;
    pull
}

#[tokio::test(start_paused = true)]
async fn only_a_review_looks_at_the_head_of_a_fork() {
    let reviews = Setup::new(&CONFIG.replace("triage:", "review:")).file("ours.yaml", &graph(PLANS, ASKS));
    assert_eq!(from_a_fork(ours(PLANS, ASKS), "the-loop triage").await.claim().await.status, ClaimStatus::Block);
    let pull = from_a_fork(reviews, "the-loop review").await;
    pull.claim().await;
    pull.is_at("sign-off").await;
}

#[tokio::test(start_paused = true)]
async fn once_the_branch_is_deleted_its_last_head_counts_only_if_it_was_merged() {
    for (is_merged, node) in [(true, "sign-off"), (false, "work")] {
        let (issue, pull) = ours(PLANS, ASKS).in_review().await;
        issue.comment("alice", "the-loop reject").await;
        pull.item.edit("agent", "It leaves the issue open.");
        if is_merged {
            pull.item.merge("alice");
        } else {
            pull.item.close("alice");
        }
        issue.world.repo.delete_branch("alice", BRANCH);
        issue.world.settle().await;
        issue.claim().await;
        issue.is_at(node).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_branch_with_no_artifact_and_no_pull_request_is_still_what_gets_approved() {
    let issue = ours("", ASKS).at_work().await;
    let commit = issue.push("src/cache.rs", "// A cache.").await.parse().ok();
    issue.claim_with(ClaimBody { commit, ..ClaimBody::default() }).await;
    issue.item.comment("alice", "approved");
    issue.push("src/cache.rs", "// Something else.").await;
    issue.hears("the work has changed since the question");
    issue.is_at("sign-off").await;
}

#[tokio::test(start_paused = true)]
async fn a_gate_over_no_work_reads_no_branch() {
    let issue = ours("", ASKS).at_work().await;
    issue.claim().await;
    issue.world.github.take_calls();
    issue.comment("alice", "approved").await;
    issue.is_at("complete").await;
    assert!(issue.world.github.calls().iter().all(|call| !call.path.contains("issue-1")));
}
