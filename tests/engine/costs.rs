//! What things cost in requests, capacity units and rows. `docs/performance.md` quotes these figures.

use the_loop_core::event::Event;
use the_loop_functions::engine::ListQuery;
use the_loop_functions::poll::Mailboxes;
use the_loop_functions::store;
use the_loop_functions::table::{Condition, Key, Row, Table, Usage};
use the_loop_standin::{Counts, Item};

use super::rig::*;

/// What storing and dispatching one comment takes, with the webhooks that our own writes cause.
async fn cost_of(rig: &Rig, issue: &Item, by: &str, body: &str) -> Usage {
    tokio::time::sleep(MINUTE).await;
    issue.comment(by, body);
    rig.table.take_usage();
    rig.github.take_calls();
    rig.settle().await;
    rig.table.take_usage()
}

fn comment_event(rig: &Rig, issue: &Item, by: &str, body: &str) -> Event {
    issue.comment(by, body);
    rig.reduce(&rig.github.take_webhooks().pop().unwrap()).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_webhook_is_one_write_and_a_repeat_is_not_new() {
    let rig = Rig::new(GATES, "");
    let event = comment_event(&rig, &rig.arm(), "alice", "hello");
    assert!(store::post(&*rig.table, &event, rig.engine.now()).await.unwrap());
    assert_eq!(rig.table.take_usage(), Usage { requests: 1, read_units: 0, write_units: 3 });
    let [row] = &rig.table.rows()[..] else { panic!("not one row") };
    assert!(row.key.sort.starts_with(store::MAIL_PREFIX));
    assert_eq!(store::mailbox_of(&row.key.partition), Some(event.key()));
    rig.engine.dispatch(&event.key(), rig.deadline()).await.unwrap();
    assert!(!store::post(&*rig.table, &event, rig.engine.now()).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn from_gate_to_gate_takes_five_writes_to_github_and_no_read() {
    let rig = Rig::new(GATES, "");
    let issue = rig.start().await;
    let usage = cost_of(&rig, &issue, "alice", "approved").await;
    assert_eq!(rig.github.counts(), Counts { reads: 0, writes: 5, not_modified: 0 });
    assert_eq!(usage, Usage { requests: 7, read_units: 4, write_units: 29 });
    assert_eq!(rig.node(&issue).await, "two");
}

#[tokio::test(start_paused = true)]
async fn a_strangers_comment_costs_little_and_leaves_nothing_lasting() {
    let rig = Rig::new(GATES, "");
    let (live, unknown) = (rig.start().await, rig.repo.open_issue("carol", "Hello", ""));
    rig.settle().await;
    rig.table.expire(rig.engine.now() + MINUTE * 60 * 25);
    let before = rig.table.rows();
    for issue in [&live, &unknown] {
        let usage = cost_of(&rig, issue, "carol", "the-loop go").await;
        assert_eq!((usage, rig.github.calls().len()), (Usage { requests: 4, read_units: 3, write_units: 8 }, 0));
    }
    rig.table.expire(rig.engine.now() + MINUTE * 60 * 25);
    assert_eq!(rig.table.rows(), before);
}

#[tokio::test(start_paused = true)]
async fn an_idle_sweep_reads_nine_empty_pages() {
    let rig = Rig::new(GATES, "");
    rig.start().await;
    rig.table.take_usage();
    rig.engine.sweep(rig.deadline()).await.unwrap();
    rig.settle().await;
    assert_eq!(rig.table.take_usage(), Usage { requests: 9, read_units: 9, write_units: 0 });
}

#[tokio::test(start_paused = true)]
async fn looking_for_heads_to_poll_reads_only_the_items_that_have_one() {
    let rig = Rig::new(GATES, "");
    let issue = rig.start().await;
    rig.repo.push("alice", "fix", &[("a.txt", "a")]);
    rig.repo.open_pull_request("alice", "fix", "A fix", &format!("Closes #{}", issue.number()));
    rig.settle().await;
    let requests = async || {
        rig.table.take_usage();
        assert_eq!(rig.engine.watches().await.unwrap().values().flatten().count(), 1);
        rig.table.take_usage().requests
    };
    let alone = requests().await;
    for _ in 0..5 {
        rig.start().await;
    }
    assert_eq!(requests().await, alone);
}

#[tokio::test(start_paused = true)]
async fn after_ten_thousand_events_the_next_costs_what_it_does_on_a_new_item() {
    let rig = Rig::new(GATES, "");
    let (old, new) = (rig.start().await, rig.start().await);
    let events = [("carol", "Any news?"), ("bob", "the-loop pause"), ("carol", "approved"), ("bob", "the-loop resume")];
    let events = events.map(|(by, body)| comment_event(&rig, &old, by, body));
    for (n, event) in events.iter().cycle().take(10_000).enumerate() {
        tokio::time::advance(SECOND).await;
        rig.engine.post(&Event { id: format!("copy:{n}"), at: rig.engine.now(), ..event.clone() }).await.unwrap();
    }
    rig.settle().await;
    rig.wait(MINUTE * 120).await;
    assert_eq!(rig.table.rows().into_iter().find(|row| row.due.is_some() || row.bytes() > 8 * 1024), None);
    let [on_old, on_new] = [cost_of(&rig, &old, "carol", "Hm.").await, cost_of(&rig, &new, "carol", "Hm.").await];
    assert_eq!(on_old, on_new);
    let [on_old, on_new] =
        [cost_of(&rig, &old, "alice", "approved").await, cost_of(&rig, &new, "alice", "approved").await];
    assert_eq!((on_old, rig.node(&old).await.as_str()), (on_new, "two"));
}

#[tokio::test(start_paused = true)]
async fn a_list_page_of_ten_thousand_items_reads_only_its_own_rows() {
    let rig = Rig::new(GATES, "");
    rig.start().await;
    let head = rig.table.rows().into_iter().find(|row| row.key.sort == "head").unwrap();
    let (place, card) = head.listed.clone().unwrap();
    for n in 0..10_000 {
        let listed = Some((Key::new(&place.partition, format!("{}{n}", place.sort)), card.clone()));
        let copy = Row { key: Key::new(format!("{}{n}", head.key.partition), "head"), listed, ..head.clone() };
        rig.table.put(copy, Condition::Absent).await.unwrap();
    }
    let mut query = ListQuery { limit: 50, ..ListQuery::default() };
    for _ in 0..3 {
        rig.table.take_usage();
        let page = rig.engine.list(&query).await.unwrap();
        let usage = rig.table.take_usage();
        assert_eq!((page.items.len(), usage.requests), (50, 1));
        assert!(usage.read_units <= 10, "{usage:?}");
        query.after = page.next;
    }
}
