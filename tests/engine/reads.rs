//! Finding items, lists and the log.

use the_loop_core::item::Standing;
use the_loop_functions::engine::{ListQuery, LogQuery};
use the_loop_standin::Fault;

use super::rig::*;

#[tokio::test(start_paused = true)]
async fn an_item_is_found_under_both_names_of_a_renamed_repository() {
    let rig = Rig::new(GATES, "");
    let issue = rig.start().await;
    let old = reference(&issue);
    rig.repo.rename("alice", "octo/renamed");
    assert_eq!(rig.node(&issue).await, "one");
    rig.say(&issue, "alice", "approved").await;
    assert_eq!(issue.labels(), ["loop:design"]);
    fail(&rig.github, usize::MAX, Fault::Fail(500), |_| true);
    assert_eq!(rig.engine.state(&old).await.unwrap().unwrap().item(), reference(&issue));
}

#[tokio::test(start_paused = true)]
async fn what_we_have_never_heard_of_has_no_state() {
    let rig = Rig::new(GATES, "");
    for item in ["octo/app#9", "octo/nothing#1"] {
        assert_eq!(rig.engine.state(&item.parse().unwrap()).await.unwrap(), None);
    }
}

#[tokio::test(start_paused = true)]
async fn lists_page_through_the_standings_and_positions_are_those_of_live_items() {
    let rig = Rig::new(GATES, "");
    for answers in [&["approved"; 2][..], &[], &["the-loop pause"], &["approved"], &[]] {
        let issue = rig.start().await;
        for answer in answers {
            rig.say(&issue, "alice", answer).await;
        }
        tokio::time::sleep(SECOND).await;
    }
    let numbers = async |mut query: ListQuery| {
        let mut numbers = Vec::new();
        loop {
            let page = rig.engine.list(&query).await.unwrap();
            numbers.extend(page.items.iter().map(|summary| summary.work_item.number));
            let Some(next) = page.next else { return numbers };
            query.after = Some(next);
        }
    };
    let all = ListQuery { limit: 2, ..ListQuery::default() };
    assert_eq!(numbers(all.clone()).await, [2, 4, 5, 3, 1]);
    assert_eq!(numbers(ListQuery { loop_name: Some("ours".into()), ..all.clone() }).await, [2, 4, 5, 3, 1]);
    assert_eq!(numbers(ListQuery { standings: vec![Standing::Paused], ..all.clone() }).await, [3]);
    assert_eq!(numbers(ListQuery { repo: "octo/other".parse().ok(), ..all.clone() }).await, [0; 0]);
    assert_eq!(numbers(ListQuery { after: Some("nonsense".into()), ..all }).await, [0; 0]);
}

#[tokio::test(start_paused = true)]
async fn following_the_log_gives_every_record_once_and_in_order() {
    let rig = Rig::new(GATES, "");
    let issues = [rig.start().await, rig.start().await];
    let (mut query, mut followed) = (LogQuery { following: true, limit: 2, ..LogQuery::default() }, Vec::new());
    for round in 0..20 {
        if let Some(issue) = issues.get(round / 2) {
            issue.comment("alice", "approved");
        }
        rig.wait(SECOND).await;
        followed.extend(rig.engine.log(&query).await.unwrap().items);
        query.after = followed.last().map(|record| record.cursor.clone());
    }
    let mut all = rig.engine.log(&LogQuery { newest_first: true, ..LogQuery::default() }).await.unwrap().items;
    all.reverse();
    assert_eq!(followed, all);
    all.retain(|record| record.work_item.number == 2);
    assert!(all.iter().filter(|record| record.outcome == the_loop_core::decision::Outcome::Applied).count() >= 3);
    let of_second = LogQuery { item: Some(rig.key(&issues[1]).await), ..LogQuery::default() };
    assert_eq!(rig.engine.log(&of_second).await.unwrap().items, all);
}
