//! A reporter who is not authorized changes their words after an authorized person has read them.

use the_loop_standin::Fault;

use super::*;
use crate::harness::Delivery;

const LEFT_OUT: &str = "`the-loop start` takes it in";

async fn reported(setup: Setup, by: &str) -> Thread {
    let world = setup.start().await;
    let issue = world.thread(world.repo.open_issue(by, "It crashes", "On Mondays."));
    world.settle().await;
    issue
}

/// What the next run is given. It asks a question, so that a comment starts another.
async fn given(issue: &Thread) -> String {
    let run = next_run(&issue.world).await;
    run.ask("Anything else?").await;
    run.finish().await;
    format!("{}\n{}", run.assignment.title, run.assignment.prompt)
}

fn notices(issue: &Thread) -> usize {
    issue.replies().iter().filter(|reply| reply.contains(LEFT_OUT)).count()
}

#[tokio::test(start_paused = true)]
async fn an_edit_is_left_out_with_one_notice_until_an_authorized_person_starts_again() {
    for delivery in Delivery::ALL {
        let issue = reported(with_workers("").by(delivery), "carol").await;
        let remark = issue.comment("carol", "And Tuesdays.").await;
        issue.comment("alice", "the-loop triage").await;
        issue.item.retitle("carol", "New title");
        issue.item.edit("carol", "New description");
        issue.item.edit_comment("carol", remark, "New remark");
        for expected in [1, 0] {
            issue.comment("bob", "Go on").await;
            let given = given(&issue).await;
            assert!(given.contains("It crashes\n\nOn Mondays."), "{delivery:?}: {given}");
            assert!(["New title", "New description", "New remark"].iter().all(|it| !given.contains(it)), "{given}");
            assert_eq!(notices(&issue), expected, "{delivery:?}");
            issue.comment("carol", "the-loop start").await;
        }

        issue.comment("alice", "the-loop start").await;
        issue.expect_silence();
        issue.comment("bob", "Go on").await;
        let given = given(&issue).await;
        assert!(given.contains("New title\n\nNew description") && given.contains("New remark"), "{given}");
        assert_eq!(notices(&issue), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_made_before_we_hear_of_the_start_is_left_out_too() {
    for delivery in Delivery::ALL {
        let issue = reported(with_workers("").by(delivery), "carol").await;
        issue.item.retitle("carol", "It crashes often");
        issue.item.comment("alice", "the-loop triage");
        tokio::time::sleep(MINUTE / 20).await;
        issue.item.edit("carol", "New description");
        issue.world.settle().await;
        issue.expect(LEFT_OUT);
        let given = given(&issue).await;
        assert!(given.contains("It crashes often") && !given.contains("New description"), "{delivery:?}: {given}");
        assert_eq!(notices(&issue), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_at_a_gate_takes_no_edit_in() {
    let issue = reported(with_workers(""), "carol").await;
    issue.comment("alice", "the-loop triage").await;
    reach_the_gate(&issue, None).await;
    issue.item.edit("carol", "New description");
    issue.comment("alice", "the-loop reject").await;
    assert!(given(&issue).await.contains("On Mondays."));
    assert_eq!(notices(&issue), 1);
}

#[tokio::test(start_paused = true)]
async fn what_an_authorized_person_writes_needs_no_taking_in_unless_github_will_not_say_who_wrote_it() {
    for (reporter, tells, is_given) in [("carol", true, true), ("carol", false, false), ("bob", false, true)] {
        let issue = reported(with_workers(""), reporter).await;
        issue.world.github.on_request(move |call| (!tells && call.path == "/graphql").then_some(Fault::Fail(404)));
        issue.comment("alice", "the-loop triage").await;
        issue.item.edit("bob", "New description");
        let given = given(&issue).await;
        assert_eq!([given.contains("New description"), given.contains("On Mondays.")], [is_given, !is_given]);
        assert_eq!(notices(&issue), usize::from(!is_given));
    }
}

#[tokio::test(start_paused = true)]
async fn a_reporters_comment_waits_until_an_authorized_person_has_written_below_it() {
    let issue = reported(with_workers(""), "carol").await;
    issue.comment("alice", "the-loop triage").await;
    issue.comment("carol", "And Tuesdays.").await;
    assert!(!given(&issue).await.contains("Tuesdays"));
    issue.comment("alice", "Go on").await;
    assert!(given(&issue).await.contains("Tuesdays"));
    assert_eq!(notices(&issue), 0);
}
