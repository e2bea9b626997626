//! What people type in comments, and what it does.

mod callers;
mod choosing;
mod reading;
mod roster;
mod sessions;

use serde_json::{Value, json};
use the_loop_core::bundle::Files;
use the_loop_functions::bundles::{FRESH_FOR, Report, Verdict};

use crate::harness::{Thread, World};

/// A new issue, at the agent's step of the triage graph.
pub async fn at_work(world: &World) -> Thread {
    let issue = world.open_issue("carol", "It crashes").await;
    issue.comment("alice", "the-loop triage").await;
    issue.expect("investigate");
    issue
}

/// A new issue, at the gate of the triage graph.
pub async fn at_gate(world: &World) -> Thread {
    let issue = at_work(world).await;
    issue.claim().await;
    issue.expect("the-loop approve");
    issue
}

/// Replaces the operator's files, whatever items stand on them.
pub async fn reconfigure(world: &World, Files { config, files, .. }: Files) {
    let push = json!({"config": config, "files": files, "force": true});
    let report: Report = world.operator().post("/config/push", &(), &push).await.unwrap();
    assert_eq!(report.verdict, Verdict::Activated, "{report:?}");
    world.pass(FRESH_FOR).await;
}

/// Delivers the webhooks that are waiting, newest first, and lets each be dealt with before the next.
pub async fn deliver_backwards(world: &World) {
    for webhook in world.github.take_webhooks().iter().rev() {
        assert_eq!(world.deliver(webhook).await.status(), 202);
        world.settle().await;
    }
}

/// One field of each of the item's log entries of this type.
pub async fn logged(thread: &Thread, event: &str, field: &str) -> Vec<Value> {
    let entries = thread.events().await.into_iter().filter(|entry| entry.event == event);
    entries.map(|mut entry| entry.fields.remove(field).unwrap_or_default()).collect()
}

pub async fn session(thread: &Thread) -> String {
    thread.status().await.session.unwrap()
}

/// It has no session, no label of ours and no comment of ours.
pub async fn assert_unstarted(thread: &Thread) {
    assert!(logged(thread, "session.spawned", "work_item").await.is_empty());
    assert!(thread.labels().iter().all(|label| !label.starts_with("loop:")));
    thread.expect_silence();
}
