//! Rows as each version of the stored format wrote them. Every later build must carry on from them.
//!
//! `THE_LOOP_WRITE_FORMATS=1 cargo test --workspace --test system formats` writes the fixture of the present format.
//! Once a format has been released, its fixture never changes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use the_loop_core::request::RunReport;
use the_loop_core::time::Time;
use the_loop_functions::engine::{ListQuery, LogQuery};
use the_loop_functions::table::{Condition, FORMAT, Filter, Key, Row, Table};
use the_loop_standin::{Fault, Item};

use crate::engine::rig::*;

const ONE_WORKER: &str = "  agents: {runner: worker, maxConcurrent: 1}";

/// One line of a fixture.
#[derive(Serialize, Deserialize)]
struct Stored {
    key: (String, String),
    revision: u64,
    expires: Option<Time>,
    order: Option<String>,
    due: Option<(String, String)>,
    listed: Option<(String, String, Value)>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    filtered: BTreeMap<Filter, String>,
    body: Value,
}

impl Stored {
    fn of(row: Row) -> Self {
        let json = |text: &str| serde_json::from_str(text).unwrap();
        Self {
            key: (row.key.partition, row.key.sort),
            revision: row.revision,
            expires: row.expires,
            order: row.order,
            due: row.due.map(|place| (place.partition, place.sort)),
            listed: row.listed.map(|(place, card)| (place.partition, place.sort, json(&card))),
            filtered: row.filtered,
            body: json(&row.body),
        }
    }

    fn row(self, format: u32) -> Row {
        Row {
            key: Key::new(self.key.0, self.key.1),
            format,
            revision: self.revision,
            body: self.body.to_string(),
            expires: self.expires,
            order: self.order,
            due: self.due.map(|(partition, sort)| Key::new(partition, sort)),
            listed: self.listed.map(|(partition, sort, card)| (Key::new(partition, sort), card.to_string())),
            filtered: self.filtered,
        }
    }
}

fn fixture(format: u32) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/formats/{format}.jsonl"))
}

/// Leaves a row of every kind: issue 1 has a question set aside and a large comment waiting, issue 2 a running task,
/// and issue 3 a task in line and an unread letter.
async fn play() -> (Rig, [Item; 3]) {
    let rig = Rig::new(WORK, ONE_WORKER);
    let issues = [rig.start().await, rig.start().await, rig.start().await];
    let task = rig.lease().await.unwrap();
    rig.github.on_request(|call| {
        let refused = posting("Good enough?")(call).then_some(Fault::Refuse(403, "Issue is locked"));
        refused.or(posting("Done. Done.")(call).then_some(Fault::Fail(502)))
    });
    rig.claim_and_finish(&task, RunReport { summary: Some("Done. ".repeat(3000)), ..RunReport::default() }).await;
    rig.lease().await.unwrap();
    rig.wait(SECOND * 15).await;
    issues[2].comment("alice", "Mind the tests.");
    rig.deliver().await;
    rig.github.on_request(|_| None);
    (rig, issues)
}

#[tokio::test(start_paused = true)]
async fn the_rows_of_every_format_are_carried_on_from() {
    if std::env::var_os("THE_LOOP_WRITE_FORMATS").is_some() {
        let line = |row| serde_json::to_string(&Stored::of(row)).unwrap() + "\n";
        std::fs::write(fixture(FORMAT), play().await.0.table.rows().into_iter().map(line).collect::<String>()).unwrap();
    }
    for format in 1..=FORMAT {
        // The same GitHub, with nothing in the table but the fixture.
        let (played, [first, _, third]) = play().await;
        let rig = Rig::on(World { table: Default::default(), ..played.world }, bundle(WORK, ONE_WORKER));
        for line in std::fs::read_to_string(fixture(format)).unwrap().lines() {
            rig.table.put(serde_json::from_str::<Stored>(line).unwrap().row(format), Condition::Absent).await.unwrap();
        }
        assert_eq!(rig.engine.list(&ListQuery::default()).await.unwrap().items.len(), 3);
        assert!(rig.engine.log(&LogQuery::default()).await.unwrap().items.len() > 3);
        assert_eq!(rig.lease().await, None, "the running task holds the slot");
        assert_eq!(rig.engine.retry(&rig.key(&first).await, None).await.unwrap(), 1);
        rig.wait(MINUTE * 3).await;

        assert_eq!([said(&first, "Good enough?").len(), said(&first, "Done. Done.").len()], [1, 1]);
        rig.say(&first, "alice", "approved").await;
        assert_eq!(rig.node(&first).await, "complete");
        let task = rig.lease().await.unwrap();
        assert_eq!(task.item.number, third.number());
        assert!(rig.engine.assignment(&task).await.unwrap().unwrap().prompt.contains("Mind the tests."));
        assert_eq!(rig.failures().await, []);
    }
}
