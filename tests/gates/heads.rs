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
    assert_eq!(pull.check_state(), "none");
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

#[tokio::test(start_paused = true)]
async fn an_unseen_push_to_any_of_the_pull_requests_voids_an_approval() {
    let issue = ours("", ASKS).at_work().await;
    let (first, repo) = (issue.open_pull_request().await, &issue.world.repo);
    repo.push("bob", "docs", &[("README.md", "One")]);
    let second = issue.world.thread(repo.open_pull_request("bob", "docs", "Describe it", "Closes #1"));
    issue.world.settle().await;
    issue.claim().await;
    repo.push("bob", "docs", &[("README.md", "Two")]);
    issue.world.github.take_webhooks();
    issue.comment("alice", "approved").await;
    issue.hears("the work has changed since the question");
    assert_eq!(issue.logged("graph.work_changed").await, 1);

    issue.comment("alice", "approved").await;
    for pull in [first, second] {
        assert_eq!((pull.item.is_merged(), pull.check_state().as_str()), (true, "success"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_question_asked_anew_links_the_artifacts_that_are_there_now() {
    let issue = ours("produces: plan.md|bug.md, exit: [validate-artifacts]", ASKS).at_sign_off().await;
    let repo = &issue.world.repo;
    repo.set_branch("agent", BRANCH, &repo.head("main").unwrap());
    issue.push(&format!("{SPECS}/bug.md"), PLAN).await;
    let question = issue.hears("The work has changed");
    assert!(question.contains("bug.md") && !question.contains("plan.md"), "{question}");
}

#[tokio::test(start_paused = true)]
async fn a_guest_puts_no_check_on_a_pull_request() {
    let issue = shipped().armed("the-loop contribute").await;
    assert_eq!(issue.open_pull_request().await.check_state(), "none");
    issue.skim();
}

#[tokio::test(start_paused = true)]
async fn a_push_does_not_outdate_a_question_that_is_not_about_the_work() {
    let issue = shipped().armed("the-loop start").await;
    issue.hears("Which steps does this need?");
    issue.open_pull_request().await;
    issue.comment("alice", "the-loop execute").await;
    issue.expect("The steps are set");
    issue.is_at("requirements-definition").await;
}
