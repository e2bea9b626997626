//! An approval is for the work that the gate showed.

use super::steps::*;

#[tokio::test(start_paused = true)]
async fn the_question_links_the_very_commit_and_says_how_to_answer() {
    let issue = ours(PLANS, ASKS).at_work().await;
    let pull = issue.open_pull_request().await;
    issue.claim_files(&[("plan.md", PLAN)]).await;
    let head = pull.item.head();
    insta::assert_snapshot!(issue.reply().replace(&head, "COMMIT").replace(&head[..7], "HEAD"));
}

#[tokio::test(start_paused = true)]
async fn an_approval_overtaken_by_a_push_leaves_the_gate_shut_and_says_why() {
    for delivery in Delivery::ALL {
        let (issue, pull) = ours(PLANS, ASKS).by(delivery).in_review().await;
        issue.item.comment("alice", "approved");
        issue.push("src/cache.rs", "// Something else.").await;
        let said = issue.replies().join("\n");
        assert!(said.contains("@alice That does not count at `sign-off`"), "{delivery:?}: {said}");
        assert_eq!(said.matches("The work has changed since the last question").count(), 1, "{said}");
        issue.is_at("sign-off").await;
        assert!(!pull.item.is_merged());

        issue.comment("alice", "approved").await;
        assert!(pull.item.is_merged());
    }
}

#[tokio::test(start_paused = true)]
async fn a_push_that_we_never_heard_of_is_found_before_an_approval_counts() {
    let issue = ours(PLANS, ASKS).at_sign_off().await;
    issue.world.repo.push("agent", BRANCH, &[("src/cache.rs", "// Unseen.")]);
    issue.world.github.take_webhooks();
    issue.comment("alice", "approved").await;
    issue.hears("the work has changed since the question");
    issue.is_at("sign-off").await;
}

#[tokio::test(start_paused = true)]
async fn an_artifact_that_appears_after_the_question_is_not_approved_unseen() {
    let issue = ours("", RECORDS).at_work().await;
    issue.claim().await;
    issue.world.repo.push("agent", BRANCH, &[(&format!("{SPECS}/plan.md"), PLAN)]);
    issue.world.github.take_webhooks();
    issue.comment("alice", "approved").await;
    issue.is_at("sign-off").await;
    assert_eq!(issue.artifact("plan.md"), PLAN);
}

#[tokio::test(start_paused = true)]
async fn a_rejection_counts_whatever_has_been_pushed() {
    let (issue, _) = ours(PLANS, ASKS).in_review().await;
    issue.item.comment("alice", "Changes requested: it leaks");
    issue.push("src/cache.rs", "// Something else.").await;
    issue.is_at("work").await;
}

#[tokio::test(start_paused = true)]
async fn a_review_of_another_commit_can_reject_but_not_approve() {
    let (issue, pull) = ours(PLANS, ASKS).in_review().await;
    let earlier = pull.item.head();
    let shown = issue.push("src/cache.rs", "// Something else.").await;
    // As from a browser tab that still has the earlier commit.
    let review_earlier = async |verdict, words| {
        issue.world.repo.set_branch("agent", BRANCH, &earlier);
        pull.item.review("alice", verdict, words);
        issue.world.repo.set_branch("agent", BRANCH, &shown);
        issue.world.settle().await;
    };
    review_earlier("approved", "").await;
    pull.hears(&format!("you reviewed {}, and the question is about {}", &earlier[..7], &shown[..7]));
    issue.is_at("sign-off").await;
    review_earlier("commented", "Please fix the key").await;
    issue.is_at("work").await;
}

#[tokio::test(start_paused = true)]
async fn a_push_cancels_the_approvals_so_far() {
    let (issue, _) = ours(PLANS, &format!("quorum: 2, {ASKS}")).in_review().await;
    issue.comment("alice", "approved").await;
    issue.push("src/cache.rs", "// Something else.").await;
    issue.comment("bob", "approved").await;
    issue.is_at("sign-off").await;
}

#[tokio::test(start_paused = true)]
async fn a_push_that_breaks_an_artifact_sends_the_work_back() {
    let issue = ours(PLANS, ASKS).at_sign_off().await;
    issue.push(&format!("{SPECS}/plan.md"), "## Plan\n\nCache it.").await;
    assert!(issue.hears("is back at `work`").contains("has no section \"Risks\""));
    issue.comment("alice", "the-loop approve").await;
    issue.is_at("work").await;
}

#[tokio::test(start_paused = true)]
async fn a_gate_takes_no_approval_while_ci_runs_on_a_new_push() {
    let (issue, pull) = ours(TESTS, ASKS).in_review().await;
    let commit = issue.world.repo.push("agent", BRANCH, &[("src/cache.rs", "// Something else.")]);
    issue.world.repo.report_check(&commit, "test", "pending");
    issue.world.settle().await;
    issue.comment("alice", "approved").await;
    issue.hears("the work has changed since the question");
    assert_eq!(issue.standing().await, Standing::Waiting);

    issue.world.repo.report_check(&commit, "test", "success");
    issue.world.settle().await;
    issue.hears("needs your answer");
    issue.comment("alice", "approved").await;
    assert!(pull.item.is_merged());
}

#[tokio::test(start_paused = true)]
async fn after_a_rejection_earlier_results_lapse_and_the_checks_run_again() {
    let with_tests = graph("", ASKS)
        .replace("{from: work, to: sign-off", "{from: work, to: test, on: pass}\n  - {from: test, to: sign-off")
        .replace("edges:", "  - {id: test, actor: code, exit: [{hook: verify-tests, with: {checks: [unit]}}]}\nedges:");
    let issue = with_graph(&with_tests).at_work().await;
    for (code, result, node) in [("// One.", "success", "sign-off"), ("// Two.", "failure", "test")] {
        let commit = issue.push("src/cache.rs", code).await;
        issue.world.repo.report_check(&commit, "unit", result);
        issue.claim().await;
        issue.is_at(node).await;
        issue.comment("alice", "the-loop reject").await;
    }
    issue.is_at("test").await;
    assert_eq!(issue.standing().await, Standing::Escalated);
}

#[tokio::test(start_paused = true)]
async fn a_pull_request_opened_during_the_gate_is_not_merged_on_an_earlier_question() {
    let issue = ours(PLANS, ASKS).at_sign_off().await;
    let pull = issue.world.repo.open_pull_request("agent", BRANCH, "Cache it", "Closes #1");
    issue.comment("alice", "approved").await;
    issue.skim();
    assert!(!pull.is_merged());
}

#[tokio::test(start_paused = true)]
async fn a_push_between_the_approval_and_the_merge_is_not_merged() {
    let (issue, pull) = ours(PLANS, ASKS).in_review().await;
    let mut repo = Some(issue.world.repo.clone());
    issue.world.github.on_request(move |call| {
        repo.take_if(|_| call.path.ends_with("/merge"))?.push("agent", BRANCH, &[("src/cache.rs", "// Late.")]);
        None
    });
    issue.comment("alice", "approved").await;
    issue.world.pass(5 * MINUTE).await;
    issue.hears("GitHub would not merge");
    assert_eq!((pull.item.is_merged(), pull.check_state().as_str()), (false, "failure"));
}

#[tokio::test(start_paused = true)]
async fn our_own_commit_is_part_of_what_was_approved() {
    for delivery in Delivery::ALL {
        let (issue, pull) = ours(PLANS, RECORDS).by(delivery).in_review().await;
        issue.comment("alice", "approved").await;
        issue.expect_silence();
        assert!(pull.item.is_merged(), "{delivery:?}");
        assert!(issue.world.repo.file("main", &format!("{SPECS}/plan.md")).unwrap().contains("status: approved"));
    }
}

#[tokio::test(start_paused = true)]
async fn while_github_cannot_be_read_an_approval_waits() {
    let issue = ours(PLANS, ASKS).at_sign_off().await;
    issue.world.github.on_request(|call| (call.method == "GET").then_some(Fault::Fail(503)));
    issue.comment("alice", "approved").await;
    issue.world.pass(MINUTE).await;
    issue.expect_silence();
    issue.is_at("sign-off").await;

    issue.world.github.on_request(|_| None);
    issue.world.pass(10 * MINUTE).await;
    issue.is_at("complete").await;
}

#[tokio::test(start_paused = true)]
async fn an_approval_does_not_merge_into_another_branch_than_the_question_was_about() {
    let (issue, pull) = ours(PLANS, ASKS).in_review().await;
    issue.world.repo.push("alice", "release", &[("VERSION", "1")]);
    pull.item.change_base("agent", "release");
    issue.world.github.take_webhooks();
    issue.comment("alice", "approved").await;
    issue.hears("the work has changed since the question");
    assert!(!pull.item.is_merged());

    issue.comment("alice", "approved").await;
    assert!(pull.item.is_merged());
}

#[tokio::test(start_paused = true)]
async fn a_change_of_base_between_the_approval_and_the_merge_is_not_merged_and_fails_the_check() {
    for delivery in Delivery::ALL {
        let (issue, pull) = ours(PLANS, ASKS).by(delivery).in_review().await;
        issue.world.repo.push("alice", "release", &[("VERSION", "1")]);
        let mut item = Some(pull.item.clone());
        issue.world.github.on_request(move |call| {
            item.take_if(|_| call.body["state"] == "success")?.change_base("agent", "release");
            None
        });
        issue.comment("alice", "approved").await;
        issue.world.pass(5 * MINUTE).await;
        issue.hears("its base is no longer main");
        assert_eq!((pull.item.is_merged(), pull.check_state().as_str()), (false, "failure"), "{delivery:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dismissed_review_no_longer_counts_towards_a_quorum() {
    for delivery in Delivery::ALL {
        let (issue, pull) = ours(PLANS, &format!("quorum: 2, {ASKS}")).by(delivery).in_review().await;
        let review = pull.item.review("alice", "approved", "");
        issue.world.settle().await;
        pull.item.dismiss_review("dana", review);
        pull.review("bob", "approved", "").await;
        pull.hears("The review by alice was dismissed");
        issue.is_at("sign-off").await;

        pull.review("alice", "approved", "").await;
        assert!(pull.item.is_merged(), "{delivery:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pull_request_whose_repository_answers_404_for_a_while_is_waited_for() {
    let (world, library) = with_a_library(&graph("", ASKS), Delivery::Webhooks).await;
    let issue = world.open_issue("carol", "It is slow").await;
    issue.comment("alice", "the-loop triage").await;
    library.push("alice", "fix", &[("a", "1")]);
    let pull = world.thread(library.open_pull_request("alice", "fix", "Mend it", "Fixes octo/app#1"));
    world.settle().await;
    issue.claim().await;
    issue.is_at("sign-off").await;

    world.github.on_request(|call| call.path.contains("octo/lib").then_some(Fault::Fail(404)));
    issue.comment("alice", "approved").await;
    world.pass(MINUTE).await;
    issue.expect_silence();
    assert_eq!(issue.status().await.pull_requests[0].state, "open");

    world.github.on_request(|_| None);
    world.pass(10 * MINUTE).await;
    assert!(pull.item.is_merged());
}
