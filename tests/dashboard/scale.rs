//! Lists in a large installation.

use the_loop_functions::table::{Condition, Key, Row, Table};

use super::browser::{Browser, waiting};
use crate::harness::{Setup, TRIAGE_CONFIG, TRIAGE_GRAPH, World};

const ITEM_LINK: &str = "class=\"title\" href=\"";

/// Copies of the only item, in every list that it is in, and ahead of any later item.
async fn multiply(world: &World, copies: usize) {
    let is_an_items =
        |row: &Row| row.listed.as_ref().is_some_and(|(place, _)| place.partition.starts_with("standing#"));
    for row in world.table.rows().into_iter().filter(is_an_items) {
        let (place, card) = row.listed.clone().unwrap();
        for n in 0..copies {
            let card = card.replace("octo/app#1", &format!("octo/app#{}", n + 100));
            let listed = Some((Key::new(&place.partition, format!("{}{n}", place.sort)), card));
            let key = Key::new(format!("{}-{n}", row.key.partition), &row.key.sort);
            world.table.put(Row { key, listed, ..row.clone() }, Condition::Absent).await.unwrap();
        }
    }
}

#[tokio::test(start_paused = true)]
async fn with_ten_thousand_items_a_list_page_reads_only_about_the_rows_that_it_shows() {
    let config = TRIAGE_CONFIG.replace("[octo/app]", "[octo/app, octo/rare]");
    let world = Setup::new(&config).file("triage.yaml", TRIAGE_GRAPH).start().await;
    waiting(&world, "One of many").await;
    multiply(&world, 9_999).await;
    let in_rare_repo = world.thread(world.github.create_repo("octo/rare").open_issue("carol", "Elsewhere", ""));
    in_rare_repo.comment("alice", "the-loop triage").await;
    in_rare_repo.claim().await;
    let in_rare_loop = world.open_issue("carol", "Otherwise").await;
    in_rare_loop.comment("alice", "the-loop start").await;
    in_rare_repo.replies();
    in_rare_loop.replies();

    let browser = Browser::logged_in(&world).await;
    let open = async |link: &str, rows: usize| {
        world.table.take_usage();
        let page = browser.get(link).await;
        let usage = world.table.take_usage();
        assert_eq!(page.values(ITEM_LINK).len(), rows, "{link}");
        // A unit is about six rows. The login and each standing cost one, even when there is nothing to read.
        assert!(usage.requests <= 11 && usage.read_units <= 11 + rows / 6, "{link}: {usage:?}");
        page
    };
    for first in ["items", "items?repo=octo/app&loop=team-triage&standing=awaiting-person"] {
        let (mut link, mut seen) = (first.to_owned(), std::collections::BTreeSet::new());
        for _ in 0..3 {
            let page = open(&link, 50).await;
            seen.extend(page.values(ITEM_LINK));
            link = page.values("rel=\"next\" href=\"").remove(0);
        }
        assert_eq!(seen.len(), 150);
    }
    open("items?repo=octo/rare", 1).await.says("Elsewhere");
    open("items?loop=pdlc-work-item-loop", 1).await.says("Otherwise");
    open("items?repo=octo/app&loop=pdlc-work-item-loop", 1).await.says("Otherwise");
    open("items?repo=octo/rare&loop=pdlc-work-item-loop", 0).await;
    open("items?standing=paused", 0).await;
    open("overview", 100).await.says("100+ Awaiting a person");

    in_rare_repo.comment("alice", "the-loop pause").await;
    open("items?repo=octo/rare&standing=paused", 1).await;
    open("items?repo=octo/rare&standing=awaiting-person", 0).await;
}
