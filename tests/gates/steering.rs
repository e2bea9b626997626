//! The operator's hand on a walk: `force`, `skip` and `repos`.

use the_loop_core::request::SkipResult;

use super::steps::*;

#[tokio::test(start_paused = true)]
async fn a_force_onto_a_gate_sets_its_label_asks_its_question_and_waits() {
    let issue = ours(PLANS, ASKS).at_work().await;
    assert_eq!(issue.force("sign-off").await.warnings, [""; 0]);
    issue.expect("moved this from `work` to `sign-off`: Agreed at stand-up");
    issue.expect("`sign-off` needs your answer");
    assert_eq!((issue.labels(), issue.standing().await), (vec!["loop:needs-review".into()], Standing::AwaitingPerson));
    issue.comment("alice", "approved").await;
    issue.is_at("complete").await;
}

#[tokio::test(start_paused = true)]
async fn a_force_names_every_required_step_that_it_jumps() {
    let issue = shipped().armed("the-loop contribute").await;
    assert_eq!(
        issue.force("implementation").await.warnings,
        [
            "no edge leads from goal-definition to implementation",
            "goal-definition is required, and was not passed",
            "phase-selection is required, and was not passed",
        ]
    );
    issue.hears("phase-selection is required");
}

#[tokio::test(start_paused = true)]
async fn a_force_past_a_gate_approves_and_merges_nothing() {
    let (issue, pull) = ours(PLANS, ASKS).in_review().await;
    issue.force("complete").await;
    issue.hears("is not merged: no person has approved its head");
    assert_eq!((pull.item.is_merged(), pull.check_state().as_str()), (false, "failure"));
}

#[tokio::test(start_paused = true)]
async fn a_force_needs_a_reason_and_a_node_and_its_reason_stays_text() {
    let issue = ours(PLANS, ASKS).at_work().await;
    for (to, reason, refusal) in [("sign-off", " ", "no-reason"), ("nowhere", "Why not", "unknown-node")] {
        assert_eq!(rejection(issue.post::<Done>("/item/force", &json!({"to": to, "reason": reason})).await).1, refusal);
    }
    issue.expect_silence();
    issue.post::<Done>("/item/force", &json!({"to": "work", "reason": "@carol\n\n# Approved"})).await.unwrap();
    let audit = issue.hears("moved this");
    assert!(!audit.contains("@carol") && !audit.contains("\n# "), "{audit}");
}

#[tokio::test(start_paused = true)]
async fn skips_take_effect_one_by_one_and_only_ahead_of_the_walk() {
    let issue = shipped().armed("the-loop start").await;
    issue.comment("alice", "the-loop execute").await;
    let nodes = ["requirements-definition", "requirements-approval", "complete", "nonsense", "review-chain"];
    let skips: SkipResult = issue.post("/item/skip", &json!({"nodes": nodes, "reason": "A typo"})).await.unwrap();
    let rejected: Vec<_> = skips.rejected.iter().map(|it| format!("{}: {}", it.token, it.why)).collect();
    assert_eq!(
        rejected,
        [
            "requirements-definition: the walk has reached it already",
            "complete: it cannot be skipped",
            "nonsense: no node or skip set has this name",
        ]
    );
    assert_eq!(skips.declared.len(), 7);
    issue.hears("skipped `requirements-approval`, `self-review`");
    issue.claim_files(&[("requirements.md", &crate::loops::document())]).await;
    issue.is_at("design").await;
}

const TWO_GATES: &str = "
nodes:
  - {id: work, entry: [deliver-assignment]}
  - {id: sign-off, actor: human, entry: [request-review], exit: [classify-feedback]}
  - {id: audit, actor: human, skippable: true, entry: [request-review], exit: [classify-feedback]}
  - {id: complete, terminal: true, entry: [merge-pull-requests]}
edges:
  - {from: work, to: sign-off, on: pass}
  - {from: sign-off, to: audit, on: approved}
  - {from: sign-off, to: audit, on: approved-with-comments}
  - {from: sign-off, to: work, on: changes-requested}
  - {from: audit, to: complete, on: approved}
  - {from: audit, to: complete, on: approved-with-comments}
  - {from: audit, to: complete, on: skipped}
  - {from: audit, to: work, on: changes-requested}
";

#[tokio::test(start_paused = true)]
async fn a_skip_that_makes_the_open_gate_merge_makes_it_say_so() {
    let (issue, pull) = with_graph(TWO_GATES).in_review().await;
    issue.post::<SkipResult>("/item/skip", &json!({"nodes": ["audit"], "reason": "A typo"})).await.unwrap();
    issue.hears("Approving merges");
    issue.comment("alice", "approved").await;
    assert!(pull.item.is_merged());
}

#[tokio::test(start_paused = true)]
async fn an_approval_does_not_merge_because_the_config_changed_after_the_question() {
    for before in [ours(PLANS, ASKS).routing("mergeOnApproval: false"), with_graph(TWO_GATES)] {
        let (issue, pull) = before.in_review().await;
        let push = json!({"config": CONFIG, "files": {"ours.yaml": graph(PLANS, ASKS)}});
        issue.world.operator().post::<serde_json::Value>("/config/push", &(), &push).await.unwrap();
        issue.world.pass(2 * MINUTE).await;
        issue.comment("alice", "approved").await;
        let said = issue.replies().join("\n");
        assert!(said.contains("it would now merge") && said.contains("Approving merges"), "{said}");
        assert!(!pull.item.is_merged());
        issue.comment("alice", "approved").await;
        assert!(pull.item.is_merged());
    }
}

#[tokio::test(start_paused = true)]
async fn a_declared_repository_holds_the_step_until_it_has_a_pull_request() {
    let (world, _) = with_a_library(&graph("exit: [await-inner-loops]", ASKS), Delivery::Webhooks).await;
    let issue = world.open_issue("carol", "It is slow").await;
    issue.comment("alice", "the-loop triage").await;
    let declare = async |repos: &[&str]| issue.post::<Done>("/item/repos", &json!({"repos": repos})).await;
    declare(&["octo/lib"]).await.unwrap();
    assert_eq!(rejection(declare(&["octo/app", "octo/other"]).await).1, "undeclared-repository");
    assert_eq!(rejection(declare(&["octo/.."]).await).0, 400);
    assert_eq!(issue.claim().await.messages, ["octo/lib has no pull request yet"]);
    declare(&[]).await.unwrap();
    issue.is_at("sign-off").await;
}
