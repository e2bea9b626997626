//! A gate before the work, and another after it.

use the_loop_functions::api::{Nothing, Target};

use super::steps::*;

/// `draft` and `go-ahead` come before [`graph`], whose `work` waits for inner loops.
fn two_rounds() -> String {
    let first =
        format!("nodes:\n  - {{id: draft}}\n  - {{id: go-ahead, actor: human, entry: [request-review], {ASKS}}}");
    let edges = "edges:
  - {from: draft, to: go-ahead, on: pass}
  - {from: go-ahead, to: work, on: approved}
  - {from: go-ahead, to: work, on: approved-with-comments}
  - {from: go-ahead, to: draft, on: changes-requested}";
    graph("exit: [await-inner-loops]", ASKS).replace("nodes:", &first).replace("edges:", edges)
}

#[tokio::test(start_paused = true)]
async fn a_push_at_the_last_gate_does_not_reopen_one_from_before_the_work() {
    let issue = with_graph(&two_rounds()).armed("the-loop triage").await;
    issue.open_pull_request().await;
    issue.claim().await;
    issue.comment("alice", "approved").await;
    issue.claim().await;
    issue.is_at("sign-off").await;
    issue.push("src/cache.rs", "// Something else.").await;
    issue.hears("`sign-off` needs your answer");
}

#[tokio::test(start_paused = true)]
async fn only_the_last_gate_waits_for_inner_loops_and_it_asks_nothing_until_they_end() {
    let (world, library) = with_a_library(&two_rounds(), Delivery::Webhooks).await;
    let issue = world.open_issue("carol", "It is slow").await;
    issue.comment("alice", "the-loop triage").await;
    library.push("agent", "cache", &[("src/cache.rs", "// A part.")]);
    let pull = library.open_pull_request("agent", "cache", "A part", "");
    let target = Target { pr: Some(pull.number()), pr_repo: Some(library.name()), ..issue.target() };
    world.operator().post::<Done>("/item/link-pr", &target, &Nothing {}).await.unwrap();
    issue.claim().await;
    issue.hears("`go-ahead` needs your answer");

    issue.force("sign-off").await;
    issue.expect("moved this");
    issue.push("src/cache.rs", "// A cache.").await;
    issue.expect_silence();
    pull.close("alice");
    world.settle().await;
    issue.hears("`sign-off` needs your answer");
}
