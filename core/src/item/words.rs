//! What the service says to people, kept apart from the logic that picks it.

use super::state::{Limit, Walk};
use crate::comment::inline;
use crate::config::{Config, SpawnPolicy};
use crate::control::Command;
use crate::event::{Check, CheckState};
use crate::graph::{Actor, Node};
use crate::hooks::Gate;
use crate::ids::{ItemRef, Login, RepoName, Sha};
use crate::request::Reply;

pub const AMBIGUOUS: &str = "That comment has more than one command, so none was run. Post the one you mean by itself.";
pub const NO_CHANNELS: &str = "Chat channels are not supported. The operator can set `notifications` instead.";
pub const NO_GATE: &str = "No gate is asking now, so that does not count as an answer. Answer once one asks.";
pub const NOT_STARTED: &str = "The item has not been started.";

/// Why an authorized person's answer does not count.
pub enum Uncounted {
    NotAnApprover,
    WrongThread(ItemRef),
    TooEarly,
    WorkChanged,
    NowMerges,
    ForTheAgent,
    OtherCommit { seen: Sha, shown: Sha },
}

impl Uncounted {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::NotAnApprover => "not-an-approver",
            Self::WrongThread(_) => "wrong-thread",
            Self::TooEarly => "too-early",
            Self::WorkChanged => "work-changed",
            Self::NowMerges => "now-merges",
            Self::ForTheAgent => "for-the-agent",
            Self::OtherCommit { .. } => "other-commit",
        }
    }
}

pub fn uncounted(why: &Uncounted, gate: &Node) -> String {
    let why = match why {
        Uncounted::NotAnApprover => format!("only {} can answer there.", or(&gate.approvers)),
        Uncounted::WrongThread(thread) => format!("it asked on {}. Answer there.", thread.short()),
        Uncounted::TooEarly => "it was written before the question. Read the question, then answer again.".into(),
        Uncounted::WorkChanged => {
            "the work has changed since the question. The checks run again, and then it asks anew.".into()
        }
        Uncounted::NowMerges => "it would now merge, which the question did not say. It asks anew.".into(),
        Uncounted::ForTheAgent => {
            "it went to the agent, which had asked a question. To answer here, say it again.".into()
        }
        Uncounted::OtherCommit { seen, shown } => {
            format!("you reviewed {}, and the question is about {}.", seen.short(), shown.short())
        }
    };
    format!("That does not count at `{}`: {why}", gate.id)
}

/// A command as a person types it, in backticks. None if it is switched off.
pub fn keyword(config: &Config, command: Command) -> Option<String> {
    config.vocabulary.keyword(command).map(|keyword| format!("`{keyword}`"))
}

/// As [`keyword`], or else the operator's way of doing the same.
pub fn command(config: &Config, command: Command) -> String {
    keyword(config, command).unwrap_or_else(|| format!("`the-loop sessions {command}` on the command line"))
}

pub fn names(names: &[impl AsRef<str>]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

/// Each line stays text.
pub fn bullets(lines: &[String]) -> String {
    lines.iter().map(|line| format!("- {}\n", inline(line))).collect()
}

fn or(people: &[Login]) -> String {
    people.iter().map(Login::as_str).collect::<Vec<_>>().join(" or ")
}

/// Who must answer, if the gate says. It mentions them, so that they are notified.
pub fn awaited(gate: &Node) -> Option<String> {
    let people = gate.approvers.iter().map(|login| format!("@{login}")).collect::<Vec<_>>().join(", ");
    match (gate.approvers.len(), gate.quorum) {
        (0, 1) => None,
        (0, quorum) => Some(format!("{quorum} people must agree.")),
        (1, _) => Some(format!("This is for {people}.")),
        (_, 1) => Some(format!("This is for one of {people}.")),
        (_, quorum) => Some(format!("{quorum} of {people} must agree.")),
    }
}

pub fn how_to_answer(config: &Config, node: &Node) -> Vec<String> {
    Gate::of(node)
        .map_or_else(|| vec!["Comment to go on.".into()], |(gate, params)| (gate.how_to_answer)(config, params))
}

pub fn not_an_answer(gate: &Node, how: &[String]) -> String {
    format!("That is not an answer to `{}`, or it comes with a condition.\n\n- {}", gate.id, how.join("\n- "))
}

pub fn did_you_mean(keyword: &str) -> String {
    format!("Did you mean `{keyword}`? Nothing was done. Post it as a new comment: an edit does not count.")
}

pub fn not_running(config: &Config, is_paused: bool) -> String {
    let (standing, way_on) = if is_paused { ("paused", Command::Resume) } else { ("not running", Command::Start) };
    format!("That does not count, because the item is {standing}. {} comes first.", command(config, way_on))
}

pub fn nothing_to_resume(config: &Config) -> String {
    format!("Nothing here is paused. {} starts an item, or carries on after a stop.", command(config, Command::Start))
}

pub fn keeps_its_loop(config: &Config, running: &str) -> String {
    let cleanup = command(config, Command::Cleanup);
    format!("This item is walking `{running}`, and stays on it. To change loops, end this walk with {cleanup} first.")
}

pub fn edit_left_out(config: &Config) -> String {
    format!(
        "The title, the description or a comment of the reporter's has been edited since the start. The agent is not \
         given that edit until an authorized person has read it: {} takes it in, from the next run on.",
        command(config, Command::Start)
    )
}

pub fn review_dismissed(reviewer: &Login, gate: &Node) -> String {
    format!("The review by {reviewer} was dismissed, so it no longer counts at `{}`.", gate.id)
}

pub fn not_for_a_task_to_link(item: &ItemRef) -> String {
    format!(
        "A task can link a pull request only if it comes from the work branch or says that it closes {}, and never \
         one from a stranger's fork. The operator can link any.",
        item.short()
    )
}

pub fn spawn_policy(config: &Config) -> String {
    match config.spawn_policy {
        SpawnPolicy::Labeled => {
            format!("An item needs {} to start. Label it, then try again.", names(&config.auto_execute_labels))
        }
        _ => "Nothing can start while `routing.spawnOnUnmatched` is `never`.".into(),
    }
}

pub fn name_someone(config: &Config, command: Command) -> String {
    format!("Name someone on the same line: `{} @login`.", config.vocabulary.keyword(command).unwrap_or_default())
}

pub fn not_served(repo: &RepoName) -> String {
    format!("{repo} is not in `repositories`, or `routing.enabled` is off.")
}

pub fn task_is_over() -> Reply {
    Reply::refused("task-ended", "The task has ended.")
}

pub fn operator(name: &str) -> String {
    match inline(&crate::comment::cut(name, 40)) {
        name if name.is_empty() || name == "operator" => "The operator".into(),
        name => format!("The operator ({name})"),
    }
}

pub fn command_echo(name: &str, word: &str) -> String {
    if name == crate::request::DASHBOARD {
        return format!("The operator ran `{word}` from the dashboard.");
    }
    format!("{} ran `{word}` from the command line.", operator(name))
}

pub fn budget_spent(config: &Config, limit: Limit) -> String {
    let agents = &config.agents;
    let spent = match limit {
        Limit::Runs => format!("this item has had its {} agent runs", agents.max_runs_per_item),
        Limit::Dollars => format!(
            "this item has used its ${:.2}, counting each run that reported no cost as the dearest",
            agents.max_usd_per_item.unwrap_or_default()
        ),
        Limit::RunsToday => format!("today's {} agent runs, over all items, are used", agents.max_runs_per_day),
    };
    format!("Paused: {spent}.")
}

pub fn how_to_grant(config: &Config) -> String {
    format!("{} grants more.", command(config, Command::Resume))
}

pub fn how_to_retry(config: &Config) -> String {
    format!("Comment with advice, or {}, for another try.", command(config, Command::Resume))
}

pub fn runs_keep_failing(config: &Config, why: &str) -> String {
    format!("The agent's last three runs failed. The last said: {why}\n\n{}", how_to_retry(config))
}

pub fn ci_keeps_failing(config: &Config, check: &Check) -> String {
    let (name, tries) = (inline(&check.name), config.ci.max_attempts);
    format!(
        "The check {name} still fails after {tries} attempts to fix it, so it no longer goes to the agent. Please take a look."
    )
}

pub fn check_result(check: &Check, commit: &Sha, attempt: Option<(usize, usize)>) -> String {
    let result = match check.state {
        CheckState::Failed => "failed. Find the cause first, and never disable a test",
        CheckState::Passed => "passed",
        CheckState::Cancelled | CheckState::Running => "did not finish",
    };
    let attempt = attempt.map(|(attempt, most)| format!(" This is attempt {attempt} of {most}.")).unwrap_or_default();
    format!("A check on {} {result}.{attempt}", commit.short())
}

pub fn check_details(check: &Check) -> String {
    format!("{} {}", check.name, check.url.as_deref().unwrap_or_default()).trim_end().into()
}

pub fn adrift(config: &Config, walk: &Walk) -> String {
    let (node, graph) = (&walk.node, config.resolve_loop(&walk.loop_name));
    format!(
        "This item stands on `{node}` of `{}`, and the operator's `{graph}` has no such step, so it cannot move. \
         The operator can restore the graph, or run `the-loop graph force`.",
        walk.loop_name
    )
}

pub fn waited_too_long(config: &Config, node: &Node, reason: &str) -> String {
    let resume = command(config, Command::Resume);
    format!("`{}` has waited for a day: {}. Once that is mended, {resume} looks again.", node.id, inline(reason))
}

pub fn blocked_for_good(config: &Config, node: &Node, findings: &[String]) -> String {
    format!("`{}` needs a person. Its checks do not pass:\n\n{}\n{}", node.id, bullets(findings), how_to_retry(config))
}

pub fn sent_back(gate: &Node, to: &Node, findings: &[String]) -> String {
    format!("The work changed while `{}` was asking, and is back at `{}`:\n\n{}", gate.id, to.id, bullets(findings))
}

pub fn name_an_outcome(options: &[&str]) -> String {
    match options {
        [] => "This step has no outcomes to choose from.".into(),
        _ => format!("Name the outcome with `--outcome`: one of {}.", options.join(", ")),
    }
}

pub fn timed_out(config: &Config, node: &Node) -> String {
    format!("`{}` ran out of time, and needs a person. {}", node.id, way_on(config, node, how_to_retry(config)))
}

pub fn reminder(config: &Config, node: &Node) -> String {
    format!("A reminder: this is still at `{}`. {}", node.id, way_on(config, node, String::new()))
}

fn way_on(config: &Config, node: &Node, for_an_agent: String) -> String {
    match node.actor {
        Actor::Human => {
            format!("{}\n\n- {}", awaited(node).unwrap_or_default(), how_to_answer(config, node).join("\n- "))
        }
        _ => for_an_agent,
    }
}
