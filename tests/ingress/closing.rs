//! Closing and reopening.

use std::time::Duration;

use the_loop_core::item::Standing;

use super::{open_pull, pulls};
use crate::commands::{assert_unstarted, at_gate, at_work, deliver_backwards, logged, session};
use crate::harness::{Delivery, Setup, TRIAGE_CONFIG, TRIAGE_GRAPH, rejection};

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test(start_paused = true)]
async fn anybodys_closing_ends_the_run_and_the_roster_and_only_an_authorized_persons_cleans_up() {
    for (closer, label) in [("alice", "loop:cleanup"), ("carol", "loop:implementation")] {
        for delivery in Delivery::ALL {
            let world = Setup::triage().routing("agents: {runner: worker}").by(delivery).start().await;
            let issue = world.open_issue("carol", "It crashes").await;
            issue.comment("alice", "the-loop do").await;
            issue.comment("alice", "the-loop add-collaborator @dave").await;
            let run = world.lease().await.unwrap();

            issue.close(closer).await;
            let status = issue.status().await;
            assert_eq!(
                (status.summary.standing, status.control, status.collaborators),
                (Standing::Closed, None, vec![])
            );
            assert_eq!(issue.labels(), [label], "{delivery:?}");
            assert_eq!(rejection(run.heartbeat().await).0, 401);

            issue.comment("alice", "the-loop cleanup").await;
            assert_eq!(issue.labels(), ["loop:cleanup"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_log_says_how_an_item_ended_and_an_unknown_item_leaves_no_record() {
    let world = Setup::triage().start().await;
    let (finished, unplanned, cut_short) = (at_gate(&world).await, at_work(&world).await, at_work(&world).await);
    let unknown = world.open_issue("carol", "Another").await;
    finished.comment("bob", "approved").await;
    unplanned.item.close_as_not_planned("alice");
    for issue in [&finished, &cut_short, &unknown] {
        issue.close("alice").await;
    }
    for (issue, outcome) in [(&finished, "completed"), (&unplanned, "cancelled"), (&cut_short, "closed-externally")] {
        assert_eq!(logged(issue, "work_item.ended", "outcome").await, [outcome]);
    }
    assert_eq!(finished.labels(), ["loop:complete"]);
    assert!(world.engine().state(&unknown.item.reference().parse().unwrap()).await.unwrap().is_none());
}

#[tokio::test(start_paused = true)]
async fn a_reopened_item_needs_a_new_start_and_its_old_one_is_never_replayed() {
    for delivery in Delivery::ALL {
        let world = Setup::triage().by(delivery).start().await;
        let issue = at_gate(&world).await;
        issue.close("carol").await;
        issue.comment("alice", "the-loop triage").await;
        issue.expect("Reopen it first");

        issue.item.reopen("carol");
        world.restart().await;
        world.pass(5 * MINUTE).await;
        assert_eq!(issue.status().await.summary.standing, Standing::Stopped, "{delivery:?}");

        issue.comment("alice", "the-loop triage").await;
        assert_eq!([issue.node().await, session(&issue).await], ["sign-off", "active"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_start_that_arrives_after_the_closing_starts_nothing() {
    let world = Setup::triage().start().await;
    let issue = world.open_issue("carol", "It crashes").await;
    issue.item.comment("alice", "the-loop triage");
    tokio::time::sleep(MINUTE).await;
    issue.item.close("bob");
    deliver_backwards(&world).await;
    issue.expect("is closed");
    assert_unstarted(&issue).await;
}

#[tokio::test(start_paused = true)]
async fn a_start_in_the_very_second_of_the_closing_does_not_revive_the_item() {
    let world = Setup::triage().start().await;
    let issue = at_work(&world).await;
    issue.item.comment("alice", "the-loop triage");
    issue.item.close("alice");
    deliver_backwards(&world).await;
    issue.expect("is closed");
    assert_eq!(issue.status().await.summary.standing, Standing::Closed);
}

#[tokio::test(start_paused = true)]
async fn a_closing_that_arrives_after_the_reopening_and_a_start_ends_nothing() {
    let world = Setup::triage().start().await;
    let issue = world.open_issue("carol", "It crashes").await;
    issue.item.close("alice");
    tokio::time::sleep(MINUTE).await;
    issue.item.reopen("alice");
    issue.item.comment("alice", "the-loop triage");
    deliver_backwards(&world).await;
    issue.expect("investigate");
    assert_eq!(session(&issue).await, "active");
}

#[tokio::test(start_paused = true)]
async fn deleting_or_transferring_an_issue_ends_its_run() {
    for is_transfer in [false, true] {
        let world = Setup::triage().routing("agents: {runner: worker}").routing("announce: {enabled: false}");
        let world = world.start().await;
        let issue = world.repo.open_issue("carol", "It crashes", "");
        issue.comment("alice", "the-loop triage");
        world.settle().await;
        let run = world.lease().await.unwrap();
        if is_transfer {
            issue.transfer("alice", &world.github.create_repo("octo/other"));
        } else {
            issue.delete("alice");
        }
        world.settle().await;
        assert_eq!(rejection(run.heartbeat().await).0, 401);
    }
}

#[tokio::test(start_paused = true)]
async fn an_issue_that_is_gone_ends_at_our_next_write_and_leaves_no_failure() {
    for (is_transfer, delivery) in [false, true].into_iter().flat_map(|it| Delivery::ALL.map(|by| (it, by))) {
        let world = Setup::triage().routing("agents: {runner: worker}").by(delivery).start().await;
        let issue = world.repo.open_issue("carol", "It crashes", "");
        issue.comment("alice", "the-loop triage");
        world.settle().await;
        let (run, reference) = (world.lease().await.unwrap(), issue.reference().parse().unwrap());
        world.pass(MINUTE / 6).await;
        if is_transfer {
            issue.transfer("alice", &world.github.create_repo("octo/other"));
        } else {
            issue.delete("alice");
        }
        _ = run.post::<serde_json::Value>("/item/ask", &serde_json::json!({"body": "Which?"})).await;
        world.pass(MINUTE).await;

        let state = world.engine().state(&reference).await.unwrap().unwrap();
        assert_eq!(state.summary().unwrap().standing, Standing::Closed, "{is_transfer} {delivery:?}");
        assert_eq!(world.engine().failures(None, None, 0).await.unwrap().items, []);
    }
}

#[tokio::test(start_paused = true)]
async fn a_repository_that_answers_404_for_a_while_ends_no_item() {
    let world = Setup::triage().start().await;
    let issue = at_work(&world).await;
    world.github.on_request(|_| Some(the_loop_standin::Fault::Fail(404)));
    issue.comment("alice", "the-loop pause").await;
    world.pass(MINUTE).await;
    world.github.on_request(|_| None);
    assert_eq!(session(&issue).await, "paused");
}

#[tokio::test(start_paused = true)]
async fn closing_or_merging_a_pull_request_keeps_its_issue_going_even_under_the_same_number() {
    let config = TRIAGE_CONFIG.replace("[octo/app]", "[octo/app, octo/lib]");
    let world = Setup::new(&config).file("triage.yaml", TRIAGE_GRAPH).start().await;
    let (issue, lib) = (at_work(&world).await, world.github.create_repo("octo/lib"));
    lib.push("alice", "fix", &[("a", "1")]);
    let namesake = world.thread(lib.open_pull_request("alice", "fix", "Mend it", "Fixes Octo/App#1"));
    let neighbour = open_pull(&world, "alice", "issue-1-tidy", "").await;

    namesake.close("alice").await;
    neighbour.item.merge("alice");
    world.settle().await;
    let mut pulls = pulls(&issue).await;
    pulls.sort();
    assert_eq!(pulls, ["1 closed", "2 merged"]);
    assert_eq!(session(&issue).await, "active");
}

#[tokio::test(start_paused = true)]
async fn a_pull_request_whose_own_loop_was_stopped_still_learns_that_it_closed() {
    let world = Setup::triage().start().await;
    world.open_issue("carol", "It crashes").await;
    let pull = open_pull(&world, "alice", "fix", "Fixes #1").await;
    pull.comment("alice", "the-loop review").await;
    pull.reply();
    pull.comment("alice", "the-loop stop").await;
    pull.close("alice").await;
    assert_eq!(pull.status().await.summary.standing, Standing::Closed);
}

#[tokio::test(start_paused = true)]
async fn a_closing_ends_the_session_even_if_the_item_is_open_again_when_we_hear_of_it() {
    let world = Setup::triage().start().await;
    let issue = at_work(&world).await;
    issue.item.close("carol");
    tokio::time::sleep(MINUTE).await;
    issue.item.reopen("carol");
    world.settle().await;
    assert_eq!(issue.status().await.summary.standing, Standing::Stopped);
}

#[tokio::test(start_paused = true)]
async fn an_item_that_is_closed_before_any_walk_has_no_known_outcome() {
    let world = Setup::triage().start().await;
    let issue = world.open_issue("carol", "It crashes").await;
    issue.comment("alice", "the-loop add-collaborator @dave").await;
    issue.close("alice").await;
    assert_eq!(logged(&issue, "work_item.ended", "outcome").await, ["unknown"]);
}

#[tokio::test(start_paused = true)]
async fn a_reopening_that_we_missed_is_learnt_from_an_authorized_persons_later_comment() {
    let world = Setup::triage().start().await;
    let issue = at_work(&world).await;
    issue.item.comment("alice", "In the second of the closing");
    issue.item.close("carol");
    deliver_backwards(&world).await;
    issue.comment("alice", "While it is closed").await;
    issue.item.reopen("carol");
    world.github.take_webhooks();
    for (author, standing) in [("carol", Standing::Closed), ("alice", Standing::Stopped)] {
        issue.comment(author, "It is back").await;
        assert_eq!(issue.status().await.summary.standing, standing);
    }
}
