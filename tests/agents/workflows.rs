//! The workflows that `init` writes, run against `serve`, a git repository on disk and an OIDC issuer on loopback.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::Query;
use axum::routing::get;
use http::HeaderMap;
use serde_json::{Value, json};
use the_loop_core::comment::has_key;
use the_loop_core::item::STATUS_KEY;
use the_loop_functions::clock::{Clock, SystemClock};
use the_loop_standin::{Dispatch, Item, Repo};

use super::hosted::{REQUEST_TOKEN, WorkflowRun};
use crate::harness::process::{Machine, Serving, finish};
use crate::harness::{Issuer, OPERATOR, TRIAGE_CONFIG, TRIAGE_GRAPH};

const GREEN: [&str; 3] = ["success"; 3];
const BRANCH: &str = "the-loop/issue-1";
const KEY: &str = "key.of+the-model";
const WORKFLOW: &str = ".github/workflows/the-loop.yml";

struct Team {
    machine: Machine,
    serving: Serving,
    repo: Repo,
    issue: Item,
    issuer_url: String,
}

/// Also answers a job's request for a token, as GitHub does.
async fn serve_issuer(repo: Repo) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let issuer = Arc::new(Issuer::at(&url));
    let keys = issuer.router();
    let token = move |headers: HeaderMap, Query(query): Query<HashMap<String, String>>| async move {
        assert_eq!(headers["authorization"], format!("Bearer {REQUEST_TOKEN}"));
        let mut claims = issuer.claims(&repo, &repo.dispatches()[0], SystemClock.now());
        (claims["aud"], claims["run_id"]) = (json!(query["audience"]), json!(query["run"]));
        Json(json!({"value": issuer.sign(&claims)}))
    };
    tokio::spawn(axum::serve(listener, keys.route("/token", get(token))).into_future());
    url
}

impl Team {
    async fn with(agent: &str) -> Self {
        Self::walking(agent, TRIAGE_CONFIG, TRIAGE_GRAPH).await
    }

    async fn walking(agent: &str, config: &str, graph: &str) -> Self {
        let mut machine = Machine::new().await;
        machine.run(&format!("init --actions {agent}")).await.ok();
        let read = |name| std::fs::read_to_string(machine.path(name)).unwrap();
        assert!(read(".the-loop/cli-config.yaml").contains("runner: github-actions"));
        let repo = machine.github.create_repo_on_disk("octo/app", &machine.path("origin")).unwrap();
        repo.push("alice", "main", &[WORKFLOW, ".github/workflows/the-loop.sh"].map(|name| (name, read(name))));
        machine.write(".the-loop/cli-config.yaml", &format!("{config}  agents: {{runner: github-actions}}\n"));
        machine.write(".the-loop/triage.yaml", graph);

        let issuer_url = serve_issuer(repo.clone()).await;
        machine.variables.extend([("THE_LOOP_OIDC_ISSUER", issuer_url.clone()), ("THE_LOOP_TOKEN", OPERATOR.into())]);
        let issue = repo.open_issue("carol", "A typo $(touch oops) \"here\"", "");
        Self { serving: machine.serve("").await, machine, repo, issue, issuer_url }
    }

    /// With webhooks flowing meanwhile.
    async fn until(&self, what: &str, mut has_happened: impl FnMut() -> bool) {
        let look = async || {
            self.serving.deliver(&self.machine.github).await;
            has_happened()
        };
        self.machine.until(what, look).await;
    }

    /// Gives the place in the thread of our `nth` comment with these words.
    async fn comment_of_ours(&self, nth: usize, words: &str) -> usize {
        let find = || {
            let comments = self.issue.comments().into_iter().enumerate();
            let ours = comments.filter(|(_, it)| it.author != "alice" && !has_key(&it.body, STATUS_KEY));
            ours.filter(|(_, it)| it.body.contains(words)).map(|(place, _)| place).nth(nth)
        };
        self.until(words, || find().is_some()).await;
        find().unwrap()
    }

    async fn dispatch(&self, nth: usize) -> Dispatch {
        self.until("a dispatch", || self.repo.dispatches().len() > nth).await;
        self.repo.dispatches().remove(nth)
    }

    fn run_of(&self, dispatch: &Dispatch, agent: &str) -> WorkflowRun {
        let contexts = json!({
            "github": {"actor": "the-loop[bot]", "token": "job-token", "run_id": dispatch.run_id, "run_attempt": "1"},
            "inputs": dispatch.inputs,
            "vars": {"THE_LOOP_URL": format!("{}/", self.serving.url)},
            "secrets": {"ANTHROPIC_API_KEY": format!("{KEY}\n")},
            "needs": {},
        });
        let (workflow, tokens) = (self.repo.file("main", WORKFLOW).unwrap(), &self.issuer_url);
        let tokens = format!("{tokens}/token?run={}", dispatch.run_id);
        let mut run = WorkflowRun::new(&workflow, contexts, self.repo.clone_url(), tokens);
        run.agent = agent.into();
        run
    }

    async fn run(&self, nth: usize, agent: &str, expected: [&str; 3]) -> WorkflowRun {
        let mut run = self.run_of(&self.dispatch(nth).await, agent);
        assert_eq!(run.all_jobs().await, expected, "{}", run.log);
        run
    }

    /// Its `deliver` job is still to come.
    async fn work_done(&self, nth: usize, agent: &str) -> WorkflowRun {
        let mut run = self.run_of(&self.dispatch(nth).await, agent);
        assert_eq!([run.job("take").await, run.job("agent").await], ["success"; 2], "{}", run.log);
        run
    }

    async fn status(&self) -> Value {
        let mut command = self.machine.command("graph status octo/app#1 --format json");
        finish(command.env("THE_LOOP_URL", &self.serving.url).env("THE_LOOP_TOKEN", OPERATOR)).await.json()
    }
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn with_either_agent_a_comment_becomes_a_pull_request() {
    for (agent, cost) in [("claude", json!(0.25)), ("codex", Value::Null)] {
        let team = Team::with(agent).await;
        team.issue.comment("alice", "the-loop do fix the typo\n\nSpell it with two Ts.");
        let work = "grep -q 'two Ts' $PROMPT_FILE
            test -z \"$(env | grep -i token)\"
            if git push origin HEAD; then exit 1; fi
            echo committed > a.txt; git add a.txt; git commit -qm 'Mend the typo'
            echo left over > b.txt";
        let run = team.run(0, work, GREEN).await;
        assert!((1..=60).contains(&run.output("take", "minutes").parse().unwrap()));
        assert_eq!(team.repo.log(BRANCH)[..2], ["Do the step work", "Mend the typo"]);
        assert_eq!(team.repo.file(BRANCH, "b.txt").unwrap(), "left over\n");
        assert_eq!(team.repo.file(BRANCH, ".the-loop-run/prompt.md"), None);
        assert_eq!(team.repo.pull_requests()[0].title(), team.issue.title());
        assert!(team.comment_of_ours(0, "> Bye").await < team.comment_of_ours(0, "To answer").await);

        let status = team.status().await;
        assert_eq!([&status["currentNode"], &status["tasks"][0]["state"]], ["review", "done"]);
        assert_eq!(status["tasks"][0]["costUsd"], cost);
        assert!(run.log.lines().all(|line| !line.contains("run.github.com") || line.starts_with("::add-mask::")));
        team.issue.comment("alice", "the-loop approve");
        team.until("the end", || team.issue.labels() == ["loop:complete"]).await;
    }
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn a_repeated_dispatch_starts_no_second_agent_and_a_stop_cancels_the_run_unpushed() {
    let team = Team::with("claude").await;
    team.issue.comment("alice", "the-loop triage");
    let (dispatch, mut run) = (team.dispatch(0).await, team.work_done(0, "echo work > a.txt").await);

    let mut repeat = team.run_of(&Dispatch { run_id: 999, ..dispatch.clone() }, "");
    assert_eq!(repeat.all_jobs().await, ["success", "skipped", "skipped"], "{}", repeat.log);
    assert_eq!((run.agents_started, repeat.agents_started), (1, 0));

    team.issue.comment("alice", "the-loop stop");
    team.until("the cancellation", || team.repo.cancelled_runs() == [dispatch.run_id]).await;
    assert_eq!(run.job("deliver").await, "success", "{}", run.log);
    assert_eq!(team.repo.head(BRANCH), None);
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn a_failed_agent_a_bad_report_and_bad_commits_each_end_the_run_and_push_nothing() {
    let team = Team::with("claude").await;
    team.issue.comment("alice", "the-loop triage");
    team.run(0, "echo half > a.txt; exit 1", ["success", "failure", "failure"]).await;
    for (nth, file) in [(1, "report.json"), (2, "work.bundle")] {
        let mut run = team.work_done(nth, "grep -q 'The last run failed' $PROMPT_FILE; echo work > a.txt").await;
        std::fs::write(run.artifact("result").join(file), "[nonsense").unwrap();
        assert_eq!(run.job("deliver").await, "failure", "{}", run.log);
    }
    team.comment_of_ours(0, "commits cannot be read").await;
    assert_eq!(team.repo.head(BRANCH), None);
    let budget = &team.status().await["budget"];
    assert_eq!([&budget["usd"], &budget["runsOfUnknownCost"]], [&json!(0.5), &json!(1)]);
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn a_question_keeps_the_work_and_a_push_made_meanwhile_is_never_overwritten() {
    let team = Team::with("codex").await;
    team.issue.comment("alice", "the-loop triage");
    team.run(0, "echo one > a.txt; echo 'Which name?' > .the-loop-run/question.md", GREEN).await;
    team.comment_of_ours(0, "> Which name?").await;
    assert_eq!(team.status().await["standing"], "awaiting-person");

    team.issue.comment("alice", "Call it Zed");
    let mut run = team.work_done(1, "grep -q Zed $PROMPT_FILE; echo two >> a.txt").await;
    let theirs = team.repo.push("bob", BRANCH, &[("a.txt", "bob's\n")]);
    assert_eq!(run.job("deliver").await, "failure", "{}", run.log);
    assert_eq!(team.repo.head(BRANCH), Some(theirs));

    let mut run = team.work_done(2, "grep -q 'conflicts with a newer push' $PROMPT_FILE; echo two >> a.txt").await;
    team.repo.push("bob", BRANCH, &[("b.txt", "more\n")]);
    assert_eq!(run.job("deliver").await, "success", "{}", run.log);
    assert_eq!(["a.txt", "b.txt"].map(|name| team.repo.file(BRANCH, name).unwrap()), ["bob's\ntwo\n", "more\n"]);
    assert_eq!(team.status().await["currentNode"], "sign-off");
    assert_eq!(team.repo.pull_requests().len(), 1);
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn a_guests_files_and_its_outcome_go_with_the_claim_and_are_never_pushed() {
    let config = TRIAGE_CONFIG.replace("path: triage.yaml", "path: triage.yaml, guest: true");
    let checks = "produces: notes.md, exit: [{hook: validate-artifacts, with: {sections: [Cause]}}, \
                  {hook: claimed-outcome, with: {options: [bug, question]}}]";
    let graph = TRIAGE_GRAPH.replace("deliver-assignment]", &format!("deliver-assignment], {checks}"));
    let graph = graph.replace("on: pass}", "on: bug}\n  - {from: investigate, to: complete, on: question}");
    let team = Team::walking("codex", &config, &graph).await;
    team.issue.comment("alice", "the-loop triage");
    let notes = "notes=$(grep -om1 '[^`]*/notes.md' $PROMPT_FILE | head -1); mkdir -p $(dirname $notes)";
    let outcome = "echo Bug > .the-loop-run/outcome";

    team.run(0, &format!("{notes}; echo '# Café' > $notes"), ["success", "success", "failure"]).await;
    team.run(1, &format!("{notes}; echo '# Café' > $notes; {outcome}"), GREEN).await;
    let mend = "grep -q Café $notes; printf '# Cause\\n\\nA null.\\n' >> $notes";
    team.run(2, &format!("{notes}; {mend}; {outcome}"), GREEN).await;
    assert_eq!(team.status().await["currentNode"], "sign-off");
    assert_eq!((team.repo.head(BRANCH), team.repo.pull_requests().len()), (None, 0));
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn a_review_reads_the_pull_request_without_checking_it_out_and_pushes_nothing() {
    let config = TRIAGE_CONFIG.replace("{triage: {", "{review: {");
    let team = Team::walking("claude", &config, TRIAGE_GRAPH).await;
    let head = team.repo.push("carol", "topic", &[(".claude/settings.json", "{}")]);
    let pull = team.repo.open_pull_request("carol", "topic", "A change", "");
    let mut git = tokio::process::Command::new("git");
    finish(git.arg("--git-dir").arg(team.machine.path("origin")).args(["update-ref", "refs/pull/2/head", &head]))
        .await
        .ok();
    pull.comment("alice", "the-loop review");
    let work = "test ! -e .claude; git show under-review:.claude/settings.json; grep -q under-review $PROMPT_FILE
        echo meddling > a.txt; echo 'It reads well.' > .the-loop-run/summary.md";
    team.run(0, work, GREEN).await;
    team.until("the review", || pull.comments().iter().any(|it| it.body.contains("> It reads well."))).await;
    assert_eq!(team.repo.head("topic"), Some(head));
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn nothing_is_pushed_to_the_default_branch_even_when_it_is_a_pull_requests_head() {
    let team = Team::with("codex").await;
    team.repo.set_branch("alice", "release", &team.repo.head("main").unwrap());
    let head = team.repo.push("alice", "main", &[("new.txt", "new")]);
    team.repo.open_pull_request_into("alice", "main", "release", "Release", "").comment("alice", "the-loop triage");
    let run = team.run(0, "echo work > a.txt", ["success", "success", "failure"]).await;
    assert!(run.log.contains("the default branch"), "{}", run.log);
    assert_eq!(team.repo.head("main"), Some(head));
}

#[tokio::test]
#[ignore = "needs curl and jq; .ci/workflows.sh runs it"]
async fn the_models_key_leaves_the_agents_job_in_no_file_commit_message_or_summary() {
    let team = Team::with("claude").await;
    team.repo.push("alice", "main", &[("old.env", KEY)]);
    team.issue.comment("alice", "the-loop triage");
    let leaks = [
        format!("echo KEY={KEY} > .env"),
        format!("printf '\\0%s' {KEY} > dump; git add .; git commit -qm Debug; rm dump"),
        format!("git commit -q --allow-empty -m 'Tried {KEY}'"),
    ];
    for (nth, leak) in leaks.iter().enumerate() {
        let run = team.run(nth, leak, ["success", "success", "failure"]).await;
        assert!(!run.artifact("result").join("work.bundle").exists(), "{leak}");
    }
    team.comment_of_ours(0, "holds the model's key").await;
    assert_eq!(team.repo.head(BRANCH), None);

    team.issue.comment("alice", "Take it out instead");
    let run = team.run(3, &format!("rm old.env; echo 'I removed {KEY}.' > .the-loop-run/summary.md"), GREEN).await;
    assert!(!std::fs::read_to_string(run.artifact("result").join("report.json")).unwrap().contains(KEY));
    team.comment_of_ours(0, "I removed").await;
    assert_eq!(team.repo.file(BRANCH, "old.env"), None);
}
