//! Changing the operator's files while the service runs.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use the_loop_core::bundle::Files;
use the_loop_core::diagnostic::Diagnostic;
use the_loop_core::ids::Digest;
use the_loop_functions::blobs::Blobs;
use the_loop_functions::bundles::{Bundles, Change, FRESH_FOR, Ledger, Report, Source, Verdict};
use the_loop_functions::engine::BundleSource;

use crate::harness::{Setup, TRIAGE_CONFIG, TRIAGE_GRAPH, World, rejection, triaged};

fn version(name: &str) -> Files {
    let noted = |text| format!("{text}# {name}\n");
    Files::new("cli-config.yaml", noted(TRIAGE_CONFIG)).with("triage.yaml", &noted(TRIAGE_GRAPH))
}

async fn push(world: &World, Files { config, files, .. }: Files, force: bool) -> Report {
    world
        .operator()
        .post("/config/push", &(), &json!({"config": config, "files": files, "force": force}))
        .await
        .unwrap()
}

async fn roll_back(world: &World, body: Value) -> anyhow::Result<Report> {
    world.operator().post("/config/rollback", &(), &body).await
}

async fn active(world: &World) -> Digest {
    let ledger: Ledger = world.operator().get("/config", &()).await.unwrap();
    let id = ledger.active.unwrap().bundle;
    assert_eq!(another_function(world).active().await.unwrap().id(), id);
    id
}

fn another_function(world: &World) -> Bundles {
    Bundles::new(world.blobs.clone(), world.engine().parts().clock.clone())
}

#[tokio::test(start_paused = true)]
async fn a_broken_push_changes_nothing_and_leaves_a_report() {
    let world = Setup::triage().start().await;
    let before = active(&world).await;
    let typo = version("typo").with("triage.yaml", &TRIAGE_GRAPH.replace("actor", "actr"));
    for (files, file, code) in [
        (typo, "triage.yaml", "unknown-key"),
        (Files::new("", TRIAGE_CONFIG), "cli-config.yaml", "unreadable-file"),
        (Files::new("", "routing: {authorisedUsers: [alice]}"), "cli-config.yaml", "unknown-key"),
        (Files::new("", "repositories: [octo/app]"), "cli-config.yaml", "nobody-authorized"),
    ] {
        let report = push(&world, files, true).await;
        assert_eq!(report.verdict, Verdict::Refused);
        assert!(report.diagnostics.iter().any(|it| it.file == file && it.code == code), "{report:?}");
        assert_eq!(world.api().bundles.ledger().await.unwrap().last_report, Some(report));
        assert_eq!(active(&world).await, before);
    }

    let issue = world.open_issue("carol", "It crashes").await;
    issue.comment("alice", "the-loop triage").await;
    issue.expect("investigate");
    assert_eq!(issue.status().await.summary.loop_name, "team-triage");
}

#[tokio::test(start_paused = true)]
async fn dropping_a_graph_or_a_node_with_a_live_item_on_it_is_refused_by_name_unless_forced() {
    let world = Setup::triage().start().await;
    let (issue, closed) = (triaged(&world).await, triaged(&world).await);
    closed.close("alice").await;
    issue.comment("alice", "the-loop pause").await;
    drop((issue.replies(), closed.replies()));
    let renaming = |from, to| version("renamed").with("triage.yaml", &TRIAGE_GRAPH.replace(from, to));
    let no_graph = || Files::new("", "routing: {authorizedUsers: [alice]}");

    for files in [no_graph(), renaming("investigate", "look")] {
        let report = push(&world, files, false).await;
        assert_eq!(report.verdict, Verdict::Refused);
        let named = json!([{"workItem": "github:octo/app#1", "loop": "team-triage", "node": "investigate"}]);
        assert_eq!(json!(report.stranded), named);
    }
    assert_eq!(push(&world, renaming("sign-off", "approve"), false).await.verdict, Verdict::Activated);

    let forced = push(&world, renaming("investigate", "look"), true).await;
    assert_eq!((forced.verdict, forced.stranded.len()), (Verdict::Activated, 1));
    assert_eq!(push(&world, no_graph(), false).await.verdict, Verdict::Activated);
}

/// A bucket whose files arrive some time after they are asked for.
struct Slow<'a>(&'a Mutex<Files>, Duration);

#[async_trait]
impl Source for Slow<'_> {
    async fn read(&self) -> anyhow::Result<Result<Files, Vec<Diagnostic>>> {
        let files = self.0.lock().unwrap().clone();
        tokio::time::sleep(self.1).await;
        Ok(Ok(files))
    }
}

#[tokio::test(start_paused = true)]
async fn racing_checks_end_on_the_files_as_they_were_last_written() {
    // In the second race the files are put back as they were, so the quick check has nothing to activate.
    for last in ["newer", "first"] {
        let world = Setup::triage().start().await;
        push(&world, version("first"), false).await;
        let bucket = Mutex::new(version("stale"));
        let check = async |delay| {
            let source = Slow(&bucket, Duration::from_secs(delay));
            another_function(&world).publish(Change::Notice(&source), false, &*world.table).await.unwrap()
        };
        tokio::join!(check(10), async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            *bucket.lock().unwrap() = version(last);
            check(1).await
        });
        assert_eq!(active(&world).await, version(last).digest());
    }
}

#[tokio::test(start_paused = true)]
async fn racing_pushes_end_on_one_whole_bundle() {
    let world = Setup::triage().start().await;
    let versions = ["a", "b", "c"].map(version);
    let reports = futures::future::join_all(versions.clone().map(|files| push(&world, files, false))).await;
    assert!(reports.iter().all(|report| report.verdict == Verdict::Activated));
    assert!(versions.map(|files| files.digest()).contains(&active(&world).await));
    assert_eq!(world.api().bundles.ledger().await.unwrap().earlier.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn each_rollback_goes_further_back_and_a_late_notice_does_not_undo_it() {
    let world = Setup::triage().start().await;
    assert_eq!(rejection(roll_back(&world, json!({})).await), (404, "not-found".into()));
    let (first, bundles) = (active(&world).await, world.api().bundles);
    push(&world, version("second"), false).await;
    let third = Ok(version("third"));
    bundles.publish(Change::Notice(&third), false, &*world.table).await.unwrap();

    roll_back(&world, json!({})).await.unwrap();
    bundles.publish(Change::Notice(&third), false, &*world.table).await.unwrap();
    assert_eq!(active(&world).await, version("second").digest());
    roll_back(&world, json!({})).await.unwrap();
    assert_eq!(active(&world).await, first);

    roll_back(&world, json!({"to": version("second").digest().as_str()[..8]})).await.unwrap();
    assert_eq!(active(&world).await, version("second").digest());
    bundles.publish(Change::Sync(&third), false, &*world.table).await.unwrap();
    assert_eq!(active(&world).await, version("third").digest());
}

#[tokio::test(start_paused = true)]
async fn a_warm_function_compiles_once_sees_a_new_bundle_within_seconds_and_outlasts_a_damaged_store() {
    let world = Setup::triage().start().await;
    let warm = another_function(&world);
    let first = warm.active().await.unwrap();
    tokio::time::sleep(FRESH_FOR).await;
    assert!(Arc::ptr_eq(&first, &warm.active().await.unwrap()));

    push(&world, version("new"), false).await;
    tokio::time::sleep(FRESH_FOR).await;
    assert_eq!(warm.active().await.unwrap().id(), version("new").digest());

    world.blobs.put("bundles/ledger.json", "{".into()).await.unwrap();
    tokio::time::sleep(FRESH_FOR).await;
    assert_eq!(warm.active().await.unwrap().id(), version("new").digest());
}

#[tokio::test(start_paused = true)]
async fn a_ledger_and_a_bundle_of_the_first_format_still_open() {
    let world = Setup::triage().start().await;
    let ledger = r#"{"format":1,"value":{"revision":1,"earlier":[],"lastSynced":null,
        "active":{"bundle":"ab","at":"2027-01-04T09:00:00Z","origin":"push"},
        "lastReport":{"at":"2027-01-04T09:00:00Z","origin":"push","verdict":"activated","bundle":"ab",
            "diagnostics":[],"stranded":[]}}}"#;
    let bundle = r#"{"format":1,"value":{"configName":"c","config":"routing: {authorizedUsers: [dora]}","files":{}}}"#;
    world.blobs.put("bundles/ledger.json", ledger.into()).await.unwrap();
    world.blobs.put("bundles/ab.json", bundle.into()).await.unwrap();
    assert_eq!(json!(another_function(&world).active().await.unwrap().config.authorized_users), json!(["dora"]));
}
