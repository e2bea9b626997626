//! What cannot succeed is shown, can be retried, and holds up nothing else.

use the_loop_core::decision::Outcome;
use the_loop_core::item::Standing;
use the_loop_core::request::{Caller, Claim, Op};
use the_loop_functions::engine::{Error, LogQuery};
use the_loop_functions::table::{Condition, Row, Table};
use the_loop_standin::{Fault, Item};

use super::rig::*;

/// Its gate reads the work branch before it accepts an answer.
const READING: &str = "
nodes:
  - {id: design, phase: design, produces: design.md, instructions: Design., entry: [deliver-assignment], exit: [validate-artifacts]}
  - {id: approval, actor: human, entry: [request-review], exit: [classify-feedback]}
  - {id: complete, phase: complete, terminal: true}
edges:
  - {from: design, to: approval, on: pass}
  - {from: approval, to: complete, on: approved}
  - {from: approval, to: complete, on: approved-with-comments}
  - {from: approval, to: design, on: changes-requested}
";

async fn with_a_design(rig: &Rig) -> Item {
    let issue = rig.start().await;
    rig.repo.push("agent", "the-loop/issue-1", &[("docs/specs/issue-1/design.md", "# Design\n\nSimple.\n")]);
    rig.settle().await;
    issue
}

async fn at_a_gate_that_cannot_read(rig: &Rig) -> Item {
    let issue = with_a_design(rig).await;
    rig.claim(&issue).await;
    assert_eq!(rig.node(&issue).await, "approval");
    fail(&rig.github, usize::MAX, Fault::Fail(500), |call| !call.is_write());
    issue
}

async fn outcomes(rig: &Rig, comment: u64) -> Vec<Outcome> {
    let log = rig.engine.log(&LogQuery { limit: 1000, ..LogQuery::default() }).await.unwrap().items;
    log.into_iter().filter(|it| it.event_id == format!("comment:{comment}")).map(|it| it.outcome).collect()
}

#[tokio::test(start_paused = true)]
async fn applied_refused_and_failed_are_three_outcomes_each_shown() {
    let rig = Rig::new(READING, "");
    let issue = at_a_gate_that_cannot_read(&rig).await;
    let command = issue.comments()[0].id;
    let strangers = rig.say(&issue, "carol", "the-loop stop").await;
    let approval = rig.say(&issue, "alice", "approved").await;
    let key = rig.key(&issue).await;
    assert_eq!(rig.engine.delayed(&key).await.unwrap()[0].what, format!("the event comment:{approval}"));
    rig.wait(MINUTE * 70).await;

    assert_eq!(outcomes(&rig, command).await, [Outcome::Applied]);
    assert!(matches!(outcomes(&rig, strangers).await[..], [Outcome::Refused(_)]));
    assert!(matches!(&outcomes(&rig, approval).await[..], [Outcome::Failed(error)] if error.contains("500")));
    assert_eq!(issue.reactions_on(approval), ["confused"]);
    assert_eq!(rig.node(&issue).await, "approval", "no failure moves an item");
    assert_eq!(rig.engine.figures().await.unwrap().failures, 1);

    rig.github.on_request(|_| None);
    assert_eq!(rig.engine.retry(&key, None).await.unwrap(), 1);
    assert_eq!((rig.node(&issue).await.as_str(), rig.failures().await.len()), ("complete", 0));
}

#[tokio::test(start_paused = true)]
async fn a_failing_event_holds_up_later_answers_but_not_a_stop() {
    let rig = Rig::new(READING, "");
    let issue = at_a_gate_that_cannot_read(&rig).await;
    rig.say(&issue, "alice", "approved").await;
    let later = rig.say(&issue, "bob", "the-loop reject").await;
    for n in 0..30 {
        issue.comment("carol", &format!("Any news? ({n})"));
    }
    rig.wait(MINUTE).await;
    assert!(rig.engine.figures().await.unwrap().mailbox_age > SECOND * 59);
    rig.say(&issue, "alice", "the-loop stop").await;
    assert_eq!(rig.summary(&issue).await.standing, Standing::Stopped);
    assert_eq!(outcomes(&rig, later).await, []);
}

#[tokio::test(start_paused = true)]
async fn a_refused_comment_is_set_aside_and_posted_when_retried() {
    let rig = Rig::new(GATES, "");
    fail(&rig.github, usize::MAX, Fault::Refuse(403, "Issue is locked"), posting("Gate one?"));
    let issue = rig.start().await;
    assert_eq!(issue.labels(), ["loop:requirements-definition"]);
    rig.wait(MINUTE * 5).await;
    assert_eq!(rig.github.calls().iter().filter(|call| posting("Gate one?")(call)).count(), 3);
    let [failure] = &rig.failures().await[..] else { panic!("not one failure") };
    assert_eq!(failure.what, "a question on octo/app#1");
    assert_eq!(failure.error, "GitHub refused (403): Issue is locked");

    rig.github.on_request(|_| None);
    let key = rig.key(&issue).await;
    assert_eq!(rig.engine.retry(&key, Some(&failure.id)).await.unwrap(), 1);
    assert!(matches!(rig.engine.retry(&key, Some(&failure.id)).await, Err(Error::NotFound(_))));
    assert_eq!(said(&issue, "Gate one?").len(), 1);
    rig.say(&issue, "alice", "approved").await;
    assert_eq!(rig.node(&issue).await, "two");
}

#[tokio::test(start_paused = true)]
async fn an_item_whose_calls_hang_holds_up_no_other() {
    let rig = Rig::new(GATES, "");
    fail(&rig.github, usize::MAX, Fault::Hang, |call| call.path.contains("/issues/1/"));
    let (_, other) = (rig.arm(), rig.arm());
    tokio::time::timeout(SECOND, rig.settle()).await.unwrap_err();
    assert_eq!(said(&other, "Gate one?").len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_row_of_a_later_version_is_left_alone_and_spares_the_batch() {
    let rig = Rig::new(GATES, "");
    let (newer, other) = (rig.start().await, rig.start().await);
    let head = rig.table.rows().into_iter().find(|row| row.key.sort == "head").unwrap();
    let of_later_version = Row { format: head.format + 1, ..head.clone() };
    rig.table.put(of_later_version.clone(), Condition::Always).await.unwrap();
    newer.comment("alice", "approved");
    rig.say(&other, "alice", "approved").await;
    assert_eq!(rig.node(&other).await, "two");
    assert_eq!(rig.table.get(&head.key).await.unwrap(), Some(of_later_version));

    rig.table.put(head, Condition::Always).await.unwrap();
    rig.wait(MINUTE).await;
    assert_eq!(rig.node(&newer).await, "two");
}

#[tokio::test(start_paused = true)]
async fn a_panic_while_deciding_is_a_failed_event() {
    let rig = Rig::new(READING, "");
    let issue = at_a_gate_that_cannot_read(&rig).await;
    rig.github.on_request(|call| if call.is_write() { None } else { panic!("planted by the test") });
    let approval = rig.say(&issue, "alice", "approved").await;
    assert!(matches!(outcomes(&rig, approval).await[..], [Outcome::Failed(_)]));
    rig.github.on_request(|_| None);
    rig.say(&issue, "alice", "approved").await;
    assert_eq!(rig.node(&issue).await, "complete");
}

#[tokio::test(start_paused = true)]
async fn a_request_that_gets_no_answer_in_time_is_still_applied_once() {
    let rig = Rig::new(READING, "");
    let issue = with_a_design(&rig).await;
    let key = rig.key(&issue).await;
    let claim = || {
        rig.engine.request_by_key(
            &key,
            request(Caller::Operator { name: "op".into() }, Op::Claim(Claim::default())),
            "1",
        )
    };
    fail(&rig.github, usize::MAX, Fault::Fail(500), |call| !call.is_write());
    assert!(matches!(claim().await, Err(Error::Pending)));
    rig.github.on_request(|_| None);
    rig.wait(MINUTE).await;
    assert_eq!(rig.node(&issue).await, "approval");
    assert!(matches!(claim().await, Ok(the_loop_core::request::Reply::Claim(result)) if result.moved));
}
