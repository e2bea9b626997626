//! An agent that does an attacker's bidding.

use the_loop_functions::api::{Done, Nothing, Target};

use super::*;
use crate::harness::rejection;

async fn asked_at_the_gate(world: &World) -> Thread {
    let issue = triaged(world).await;
    reach_the_gate(&issue, None).await;
    issue.comment("alice", "What about the logs?").await;
    let run = next_run(world).await;
    run.ask("May I use tabs?").await;
    run.finish().await;
    issue.expect("May I use tabs?");
    issue
}

#[tokio::test(start_paused = true)]
async fn plain_words_that_answer_the_agents_question_do_not_open_the_gate() {
    let world = with_workers("").start().await;
    let issue = asked_at_the_gate(&world).await;

    issue.comment("alice", "approved").await;
    issue.expect("it went to the agent");
    assert_eq!(issue.node().await, "sign-off");
    let run = next_run(&world).await;
    assert!(news(&run).contains("approved"));
    run.finish().await;

    issue.comment("alice", "approved").await;
    assert_eq!(standing(&issue).await, Standing::Complete);
}

#[tokio::test(start_paused = true)]
async fn the_command_opens_the_gate_whatever_the_agent_has_asked() {
    let world = with_workers("").start().await;
    let issue = asked_at_the_gate(&world).await;
    issue.comment("alice", "the-loop approve").await;
    assert_eq!(standing(&issue).await, Standing::Complete);
}

#[tokio::test(start_paused = true)]
async fn a_task_links_a_forks_pull_request_only_if_its_author_is_authorized() {
    let world = with_workers("").start().await;
    let issue = triaged(&world).await;
    let agent = world.client(&next_run(&world).await.grant.task_token);
    let link = async |author: &str| {
        world.repo.fork(&format!("{author}/app")).push(author, "fix", &[("a", "1")]);
        let pull = world.repo.open_pull_request(author, &format!("{author}:fix"), "Fix", "Fixes #1");
        world.github.take_webhooks();
        agent.post::<Done>("/item/link-pr", &Target { pr: Some(pull.number()), ..issue.target() }, &Nothing {}).await
    };
    assert_eq!(rejection(link("carol").await).1, "untrusted");
    assert!(link("bob").await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_task_links_no_pull_request_that_is_about_something_else() {
    let world = with_workers("").start().await;
    let issue = triaged(&world).await;
    let agent = world.client(&next_run(&world).await.grant.task_token);
    for (author, branch, description, refusal) in [
        ("bob", "experiment", "", Some("untrusted")),
        ("dave", "issue-99", "Fixes #99, like #1", Some("untrusted")),
        ("agent", "fix", "Fixes #1", None),
        ("agent", "issue-1-docs", "", None),
    ] {
        world.repo.push(author, branch, &[("a", branch)]);
        let target = Target {
            pr: Some(world.repo.open_pull_request(author, branch, "A", description).number()),
            ..issue.target()
        };
        let answer = agent.post::<Done>("/item/link-pr", &target, &Nothing {}).await;
        assert_eq!(answer.is_err().then(|| rejection(answer).1).as_deref(), refusal, "{branch}");
    }
    assert_eq!(issue.status().await.pull_requests.len(), 2);
}
