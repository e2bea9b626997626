//! The clock and the keys by which a job's token is judged.

use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use serde_json::json;
use the_loop_functions::api::Grant;
use the_loop_standin::Fault;

use super::*;
use crate::harness::{Issuer, rejection};

const SECOND: Duration = Duration::from_secs(1);

/// A task that waits for its job.
struct Site {
    issue: Thread,
    issuer: Issuer,
    keys: Arc<Mutex<Keys>>,
}

#[derive(Default)]
struct Keys {
    are_withdrawn: bool,
    fetches: usize,
}

impl Site {
    async fn new(fault: Option<Fault>) -> Self {
        let (issuer, keys) = (Issuer::at("https://token.actions.githubusercontent.com"), Arc::<Mutex<Keys>>::default());
        let shared = keys.clone();
        let watch = move |request: Request, next: Next| {
            let is_emptied = request.uri().path() == "/keys" && {
                let mut keys = shared.lock().unwrap();
                keys.fetches += 1;
                keys.are_withdrawn
            };
            async move { if is_emptied { r#"{"keys": []}"#.into_response() } else { next.run(request).await } }
        };
        let setup = Setup::triage().routing("agents: {runner: github-actions, timeoutMinutes: 300}");
        let world = setup.elsewhere(issuer.router().layer(from_fn(watch))).start().await;
        world.repo.push("alice", "main", &[(".github/workflows/the-loop.yml", "on: workflow_dispatch")]);
        world.github.on_request(move |call| fault.filter(|_| call.path.ends_with("/dispatches")));
        let issue = world.open_issue("carol", "It crashes").await;
        issue.comment("alice", "the-loop triage").await;
        world.pass(5 * SECOND).await;
        // Tokens are dated in whole seconds.
        tokio::time::sleep((world.now().whole_second() + SECOND).since(world.now())).await;
        Self { issue, issuer, keys }
    }

    /// Whether a token is accepted that has this claim set to so many seconds from now.
    async fn accepts(&self, claim: &str, seconds: i64) -> bool {
        let world = &self.issue.world;
        let dispatch = world.repo.dispatches().remove(0);
        let mut claims = self.issuer.claims(&world.repo, &dispatch, world.now());
        claims[claim] = json!(world.now().seconds() + seconds);
        let body = json!({"task": dispatch.inputs["task"], "token": self.issuer.sign(&claims)});
        let answer = world.client("none").post::<Grant>("/tasks/exchange", &(), &body).await;
        answer.is_ok() || {
            assert_eq!(rejection(answer).0, 401);
            false
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_issuers_clock_may_be_a_minute_off_and_no_more() {
    for (claim, limit, beyond) in [("nbf", 60, 61), ("exp", -60, -61)] {
        let site = Site::new(None).await;
        assert!(!site.accepts(claim, beyond).await, "{claim}");
        assert!(site.accepts(claim, limit).await, "{claim}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_withdrawn_key_is_trusted_for_an_hour_at_most_and_an_unknown_one_is_asked_for_twice_a_minute() {
    let site = Site::new(None).await;
    let start = tokio::time::Instant::now();
    for (second, are_withdrawn, is_accepted, fetches) in [
        (0, true, false, 1),
        (29, false, false, 1),
        (30, false, true, 2),
        (3629, true, true, 2),
        (3630, true, false, 3),
    ] {
        tokio::time::advance(start + second * SECOND - tokio::time::Instant::now()).await;
        site.keys.lock().unwrap().are_withdrawn = are_withdrawn;
        assert_eq!(site.accepts("exp", 300).await, is_accepted, "after {second} s");
        assert_eq!(site.keys.lock().unwrap().fetches, fetches, "after {second} s");
    }
}

#[tokio::test(start_paused = true)]
async fn a_job_that_github_was_slow_to_take_is_not_started_after_a_stop() {
    let Site { issue, .. } = Site::new(Some(Fault::Fail(503))).await;
    issue.comment("alice", "the-loop stop").await;
    issue.world.github.on_request(|_| None);
    issue.world.pass(5 * MINUTE).await;
    assert_eq!(issue.world.repo.dispatches().len(), 0);
}
