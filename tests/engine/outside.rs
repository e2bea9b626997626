//! Calls to servers other than GitHub: the operator's hooks and notifications.

use the_loop_core::request::{Caller, Op, RunReport};

use super::rig::*;

const REMOTE: &str = r#"  graph:
    hooks:
      modules: [{url: "http://127.0.0.1/hook", hooks: [x-licence], secretEnv: HOOK_KEY}]
      attach: [{hook: x-licence, node: work, loops: [ours]}]"#;
const TEAM: &str = "notifications: [{name: team, urlEnv: TEAM_URL}]";

#[tokio::test(start_paused = true)]
async fn a_remote_hook_is_called_with_a_signature_and_only_its_pass_passes() {
    let pass = r#"{"status": "pass"}"#;
    for (answer, node) in [(Some((200, pass)), "review"), (Some((500, pass)), "work"), (None, "work")] {
        let rig = Rig::new(WORK, REMOTE);
        *rig.elsewhere.answer.lock().unwrap() = answer;
        let issue = rig.start().await;
        rig.claim(&issue).await;
        assert_eq!(rig.node(&issue).await, node);
        let call = rig.elsewhere.requests.lock().unwrap().remove(0);
        assert_eq!(call.headers()["X-The-Loop-Signature-256"], the_loop_standin::sign(HOOK_KEY, call.body()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_notification_is_retried_without_holding_up_the_question() {
    let rig = Rig::new(&GATES.replacen("entry: [", "entry: [notify, ", 1), TEAM);
    *rig.elsewhere.answer.lock().unwrap() = Some((503, ""));
    let issue = rig.start().await;
    assert_eq!(said(&issue, "Gate one?").len(), 1);
    *rig.elsewhere.answer.lock().unwrap() = Some((200, "ok"));
    rig.wait(MINUTE).await;
    let requests = rig.elsewhere.requests.lock().unwrap();
    let body: serde_json::Value = serde_json::from_slice(requests[1].body()).unwrap();
    assert_eq!((requests.len(), requests[1].uri().path()), (2, "/team"));
    assert!(body["text"].as_str().unwrap().contains("octo/app/issues/1"), "{body}");
}

fn notifications(rig: &Rig) -> Vec<String> {
    let text =
        |body: &[u8]| serde_json::from_slice::<serde_json::Value>(body).unwrap()["text"].as_str().unwrap().into();
    rig.elsewhere.requests.lock().unwrap().iter().map(|request| text(request.body())).collect()
}

#[tokio::test(start_paused = true)]
async fn a_notification_that_may_have_arrived_is_sent_again_only_by_the_operator() {
    for crashes in [true, false] {
        let rig = Rig::new(&GATES.replacen("entry: [", "entry: [notify, ", 1), TEAM);
        let issue = rig.arm();
        let patience = if crashes { SECOND * 5 } else { MINUTE };
        assert_eq!(tokio::time::timeout(patience, rig.settle()).await.is_err(), crashes);
        *rig.elsewhere.answer.lock().unwrap() = Some((200, "ok"));
        rig.wait(MINUTE * 5).await;
        assert_eq!((notifications(&rig).len(), said(&issue, "Gate one?").len()), (1, 1), "{crashes}");
        assert!(rig.failures().await[0].error.contains("it may have arrived"));

        rig.engine.retry(&rig.key(&issue).await, None).await.unwrap();
        rig.wait(MINUTE).await;
        assert_eq!((notifications(&rig).len(), rig.failures().await), (2, vec![]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_spent_budget_and_runs_that_keep_failing_are_each_notified_once() {
    for (runs, why) in [(2, "Paused: this item has had its 2 agent runs."), (9, "Its runs keep failing.")] {
        let rig = Rig::new(WORK, &format!("  agents: {{runner: worker, maxRunsPerItem: {runs}}}\n{TEAM}"));
        *rig.elsewhere.answer.lock().unwrap() = Some((200, "ok"));
        rig.start().await;
        while let Some(task) = rig.lease().await {
            let report = RunReport { error: Some("it broke".into()), ..RunReport::default() };
            rig.ask(&task.item, Caller::Service, Op::Finish { task: task.number, report }).await;
            rig.wait(SECOND).await;
        }
        rig.wait(MINUTE * 30).await;
        assert_eq!(notifications(&rig), [format!("https://github.com/octo/app/issues/1 needs a person. {why}")]);
    }
}
