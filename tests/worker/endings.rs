//! However a run ends, nothing of its agent is left running.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Child;

use super::rig::{ASKS, BRANCH, Site};

/// The first run commits, starts a child that ignores SIGTERM, and waits. Later runs just work.
const LINGERS: &str = r#"echo hello > greeting.txt && git add . && git commit -qm Greet
[ ! -e "$OUT/pids" ] || exit 0
(trap '' TERM; exec sleep 600) &
echo $$ $! > "$OUT/pids"
wait_for go"#;

fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

async fn until_started(site: &Site) {
    assert!(site.out("pids").await.split_whitespace().all(is_running));
}

async fn until_ended(site: &Site) {
    let pids = site.out("pids").await;
    site.machine.until("the agent's processes end", async || !pids.split_whitespace().any(is_running)).await;
}

async fn leap(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

fn terminate(worker: &Child) {
    kill_process(Pid::from_raw(worker.id().unwrap().cast_signed()).unwrap(), Signal::TERM).unwrap();
}

#[tokio::test]
async fn stop_ends_the_agents_process_group_and_pushes_nothing() {
    let site = Site::new().await;
    let (_worker, issue) = (site.worker(LINGERS), site.issue("the-loop do"));
    until_started(&site).await;
    issue.comment("alice", "the-loop stop");
    until_ended(&site).await;
    site.until_logged("the run has ended").await;
    site.until_tasks(&issue, &["cancelled"]).await;
    assert_eq!(site.repo.head(BRANCH), None);
}

#[tokio::test]
async fn an_agent_that_ends_after_a_stop_but_before_the_next_heartbeat_pushes_nothing() {
    let site = Site::new().await;
    let _worker = site.worker_command("--heartbeat 30", LINGERS).spawn().unwrap();
    let issue = site.issue("the-loop do");
    until_started(&site).await;
    issue.comment("alice", "the-loop stop");
    site.until_tasks(&issue, &["cancelled"]).await;
    site.let_go("go");
    site.until_logged("the run has ended").await;
    assert_eq!(site.repo.head(BRANCH), None);
}

#[tokio::test]
async fn a_timeout_ends_the_agents_process_group_and_the_step_is_tried_again() {
    let site = Site::on_the_tests_clock(1).await;
    let (_worker, issue) = (site.worker(LINGERS), site.issue("the-loop do"));
    until_started(&site).await;
    // Less than the silence that would also end it.
    leap(61).await;
    until_ended(&site).await;
    site.until_reply(&issue, ASKS).await;
    assert_eq!(site.status(&issue).await.unwrap().tasks[0].state, "timed-out");
}

#[tokio::test]
async fn a_killed_worker_takes_its_agent_with_it_and_another_worker_does_the_step() {
    let site = Site::on_the_tests_clock(60).await;
    let (mut worker, issue) = (site.worker(LINGERS), site.issue("the-loop do"));
    until_started(&site).await;
    worker.kill().await.unwrap();
    until_ended(&site).await;

    // A heartbeat that was on its way can put off the end once.
    while site.status(&issue).await.unwrap().tasks[0].state == "running" {
        leap(121).await;
    }
    let _worker = site.worker(LINGERS);
    site.until_tasks(&issue, &["timed-out", "done"]).await;
    site.until_reply(&issue, ASKS).await;
    assert_eq!(site.repo.log(BRANCH), ["Greet", "Begin"]);
}

#[tokio::test]
async fn one_signal_lets_the_run_finish_and_takes_no_other() {
    let site = Site::new().await;
    let (mut worker, issue) = (site.worker(LINGERS), site.issue("the-loop do"));
    until_started(&site).await;
    terminate(&worker);
    site.until_logged("taking no new task").await;
    let other = site.issue("the-loop do");
    site.until_tasks(&other, &["queued"]).await;
    site.let_go("go");
    assert!(worker.wait().await.unwrap().success());
    until_ended(&site).await;
    site.until_tasks(&issue, &["done"]).await;
    site.until_tasks(&other, &["queued"]).await;
}

#[tokio::test]
async fn a_second_signal_ends_the_agent_and_frees_its_step_at_once() {
    let site = Site::new().await;
    let (mut worker, issue) = (site.worker(LINGERS), site.issue("the-loop do"));
    until_started(&site).await;
    terminate(&worker);
    site.until_logged("taking no new task").await;
    terminate(&worker);
    assert!(worker.wait().await.unwrap().success());
    until_ended(&site).await;
    site.until_tasks(&issue, &["failed", "queued"]).await;
}

#[tokio::test]
async fn an_agent_that_has_used_up_its_comments_is_still_claimed_for_and_summarized() {
    let site = Site::new().await;
    let _worker =
        site.worker(r#"while "$0" comment -m Busy; do :; done; touch done; echo All done > .the-loop-run/summary.md"#);
    let issue = site.issue("the-loop do");
    site.until_tasks(&issue, &["done"]).await;
    site.until_reply(&issue, "All done").await;
}
