//! The table in memory and the table on the SDK keep the same contract.

use the_loop_core::time::Time;
use the_loop_embedded::Embedded;
use the_loop_functions::table::Condition::{Absent, Always, Revision};
use the_loop_functions::table::{DynamoTable, Filter, Index, Key, MemoryTable, Query, Row, Table, TableError, Write};

fn row(partition: &str, sort: &str) -> Row {
    Row::new(Key::new(partition, sort), &sort)
}

async fn bodies(table: &dyn Table, query: Query) -> Vec<String> {
    table.query(&query).await.unwrap().iter().map(|row| row.read().unwrap()).collect()
}

async fn conforms(table: &dyn Table) {
    conditions_hold(table).await;
    transactions_are_all_or_nothing(table).await;
    queries_page_both_ways(table).await;
    indexes_follow_their_rows(table).await;
    limits_are_enforced(table).await;
    unreadable_rows_are_kept(table).await;
}

async fn conditions_hold(table: &dyn Table) {
    let first = Row { expires: Some(Time::from_seconds(4_000_000_000)), ..row("c", "é") };
    assert_eq!(table.put(first.clone(), Revision(1)).await, Err(TableError::ConditionFailed(0)));
    table.put(first.clone(), Absent).await.unwrap();
    assert_eq!(table.get(&first.key).await, Ok(Some(first.clone())));
    assert_eq!(table.put(first.clone(), Absent).await, Err(TableError::ConditionFailed(0)));

    let replace = [row("c", "é").replacing(Some(&first))];
    table.write(&replace).await.unwrap();
    assert_eq!(table.write(&replace).await, Err(TableError::ConditionFailed(0)));
    assert_eq!(table.delete(first.key.clone(), Revision(1)).await, Err(TableError::ConditionFailed(0)));
    table.delete(first.key.clone(), Revision(2)).await.unwrap();
    table.delete(first.key.clone(), Always).await.unwrap();
    assert_eq!(table.get(&first.key).await, Ok(None));
}

async fn transactions_are_all_or_nothing(table: &dyn Table) {
    let everything = || Query::prefix(Index::Primary, "t", "", 10);
    table.put(row("t", "old"), Absent).await.unwrap();
    let swap =
        |revision| [Write::Put(row("t", "new"), Absent), Write::Delete(Key::new("t", "old"), Revision(revision))];
    assert_eq!(table.write(&swap(9)).await, Err(TableError::ConditionFailed(1)));
    assert_eq!(bodies(table, everything()).await, ["old"]);
    table.write(&swap(1)).await.unwrap();
    assert_eq!(bodies(table, everything()).await, ["new"]);
    assert!(table.write(&[Write::Put(row("t", "x"), Always), Write::Put(row("t", "x"), Always)]).await.is_err());
}

async fn queries_page_both_ways(table: &dyn Table) {
    for sort in ["a", "b#1", "b#2", "b#é", "c"] {
        table.put(row("q", sort), Absent).await.unwrap();
    }
    let page = |after: Option<&str>, descending| Query {
        after: after.map(String::from),
        descending,
        ..Query::prefix(Index::Primary, "q", "b#", 2)
    };
    assert_eq!(bodies(table, page(None, false)).await, ["b#1", "b#2"]);
    assert_eq!(bodies(table, page(Some("b#2"), false)).await, ["b#é"]);
    assert_eq!(bodies(table, page(None, true)).await, ["b#é", "b#2"]);
    assert_eq!(bodies(table, page(Some("b#2"), true)).await, ["b#1"]);
    assert_eq!(bodies(table, page(Some(""), false)).await, ["b#1", "b#2"]);
    assert_eq!(bodies(table, page(Some("z"), false)).await, [""; 0]);
    assert_eq!(bodies(table, Query { to: "c".into(), limit: 9, ..page(Some("b#2"), false) }).await, ["b#é", "c"]);

    // DynamoDB ends a page at a megabyte, whatever the limit.
    for n in 0..6 {
        table.put(Row::new(Key::new("big", n.to_string()), &"x".repeat(300_000)), Absent).await.unwrap();
    }
    assert_eq!(bodies(table, Query::prefix(Index::Primary, "big", "", 10)).await.len(), 6);
}

async fn indexes_follow_their_rows(table: &dyn Table) {
    let indexed = |sort: &str, place: &str| Row {
        order: Some(place.into()),
        due: Some(Key::new("due", place)),
        listed: Some((Key::new("list", place), format!("\"card of {sort}\""))),
        filtered: Filter::ALL.map(|filter| (filter, format!("{filter:?} {sort}"))).into(),
        ..row("i", sort)
    };
    table.write(&[Write::Put(indexed("a", "2"), Absent), Write::Put(indexed("b", "1"), Absent)]).await.unwrap();
    let ordered = table.query(&Query::prefix(Index::Order, "i", "", 10)).await.unwrap();
    assert_eq!(ordered, [indexed("b", "1"), indexed("a", "2")]);
    assert_eq!(bodies(table, Query::prefix(Index::List, "list", "", 10)).await, ["card of b", "card of a"]);
    for filter in Filter::ALL {
        let of_a = Query::prefix(Index::Filtered(filter), format!("{filter:?} a"), "", 10);
        assert_eq!(bodies(table, of_a.clone()).await, ["card of a"]);
        assert_eq!(bodies(table, Query { after: Some("2".into()), ..of_a }).await, [""; 0]);
    }

    table.write(&[Write::Put(indexed("a", "0"), Always), Write::Put(row("i", "b"), Always)]).await.unwrap();
    assert_eq!(bodies(table, Query::prefix(Index::Order, "i", "", 10)).await, ["a"]);
    let due = table.query(&Query::prefix(Index::Due, "due", "", 10)).await.unwrap();
    let due: Vec<_> = due.into_iter().map(|row| (row.key, row.due, row.body)).collect();
    assert_eq!(due, [(Key::new("i", "a"), Some(Key::new("due", "0")), String::new())]);
}

async fn limits_are_enforced(table: &dyn Table) {
    let sized = |n: usize, bytes| Row {
        order: Some(n.to_string()),
        ..Row::new(Key::new("l", n.to_string()), &"x".repeat(bytes))
    };
    table.put(sized(0, 409_000), Always).await.unwrap();
    let many = |count, bytes| (0..count).map(|n| Write::Put(sized(n, bytes), Always)).collect::<Vec<_>>();
    table.write(&many(100, 1)).await.unwrap();
    for writes in
        [many(1, 410_000), many(101, 1), many(11, 400_000), vec![Write::Put(row("l", &"k".repeat(1025)), Always)]]
    {
        assert!(matches!(table.write(&writes).await, Err(TableError::TooLarge(_))));
    }
}

async fn unreadable_rows_are_kept(table: &dyn Table) {
    for bad in [Row { format: 2, ..row("u", "newer") }, Row { body: "{".into(), ..row("u", "torn") }] {
        table.put(bad.clone(), Absent).await.unwrap();
        let stored = table.get(&bad.key).await.unwrap().unwrap();
        assert!(matches!(stored.read::<String>(), Err(TableError::Unreadable { .. })));
        assert_eq!(stored, bad);
    }
}

#[tokio::test]
async fn the_table_in_memory_conforms() {
    conforms(&MemoryTable::default()).await;
}

#[tokio::test]
async fn the_table_on_the_sdk_conforms() {
    conforms(&DynamoTable::create(Embedded::in_memory().unwrap().client(), "the-loop").await.unwrap()).await;
}

#[tokio::test]
async fn rows_on_disk_last_until_they_expire() {
    let folder = tempfile::tempdir().unwrap();
    let open = async || {
        let embedded = Embedded::open(folder.path()).unwrap();
        (DynamoTable::create(embedded.client(), "the-loop").await.unwrap(), embedded)
    };
    {
        let (table, _) = open().await;
        table.put(row("p", "kept"), Absent).await.unwrap();
        table.put(Row { expires: Some(Time::from_seconds(1_790_000_000)), ..row("p", "old") }, Absent).await.unwrap();
    }
    let (table, embedded) = open().await;
    assert_eq!(embedded.sweep_ttl().await.unwrap(), 1);
    assert_eq!(bodies(&table, Query::prefix(Index::Primary, "p", "", 10)).await, ["kept"]);
}
