//! `the-loop graph status` and `the-loop check`.

use std::fmt::Write;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use the_loop_core::comment::plain;
use the_loop_core::item::{CheckResult, NodeState, NodeStatus, Status};
use the_loop_functions::api::{ItemStatus, word};

use crate::Exit;
use crate::output::{self, line};
use crate::verbs::online::{Item, bullets, online};

pub fn status(item: Item) -> Exit {
    online(item.report, async |client| {
        item.report.print(&client.get("/item", &item.target(&client)?).await?, describe)?;
        Ok(ExitCode::SUCCESS)
    })
}

fn describe(ItemStatus { status, delayed, failures }: &ItemStatus) -> String {
    let Status { summary, why, next, findings, nodes, workplace, tasks, budget, pull_requests, .. } = status;
    let mut text = format!("{}  {}\n", summary.work_item.short(), line(&summary.title));
    let mut row = |name: &str, value: String| _ = writeln!(text, "{name:9}{}", line(&value));
    if !summary.loop_name.is_empty() {
        row("loop", summary.loop_name.clone());
        let repeated = nodes.iter().find(|it| it.node == summary.current_node && it.entries > 1);
        let times = repeated.map(|it| format!(" (entered {} times)", it.entries)).unwrap_or_default();
        row("node", format!("{}{times}", summary.current_node));
    }
    row("standing", format!("{} since {}", summary.standing.as_str(), summary.since.whole_second()));
    row("why", plain(why));
    next.iter().for_each(|command| row("next", plain(command)));
    findings.iter().for_each(|finding| row("finding", finding.clone()));
    workplace.iter().for_each(|it| row("branch", format!("{} in {}", it.branch, it.repo)));
    for it in pull_requests {
        let node = it.current_node.as_ref().map(|node| format!(", at {node}")).unwrap_or_default();
        row("pull", format!("{} {} ({}){node}", it.item.short(), it.state, it.head.short()));
    }
    for it in tasks {
        row("task", format!("{} for {}: {} ({})", it.id.number, it.node, it.state, word(it.runner)));
    }
    if budget.runs > 0 {
        let limit = budget.max_usd.map(|usd| format!(" of ${usd:.2}")).unwrap_or_default();
        let (runs, most, usd, unknown) = (budget.runs, budget.max_runs, budget.usd, budget.runs_of_unknown_cost);
        row("budget", format!("{runs} of {most} runs; ${usd:.2}{limit} reported, {unknown} of unknown cost"));
    }
    for it in delayed {
        row("delayed", format!("{} until {}: {}", it.what, it.next_try.whole_second(), it.why));
    }
    for it in failures {
        row("failed", format!("{}: {} (`the-loop graph retry --id {}`)", it.what, it.error, it.id));
    }
    text + "\n" + node_table(nodes, &summary.current_node).as_str()
}

fn node_table(nodes: &[NodeStatus], current: &str) -> String {
    let row = |it: &NodeStatus| {
        let node = format!("{} {}", if it.node == current { '>' } else { ' ' }, it.node);
        [node, word(it.status) + if it.forced { " (forced)" } else { "" }, it.outcome.clone()]
    };
    if nodes.is_empty() { String::new() } else { output::table(["  NODE", "STATUS", "OUTCOME"], nodes.iter().map(row)) }
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    item: Item,
    /// What makes the exit status 1
    #[arg(long, value_enum, default_value = "unmet")]
    fail_on: FailOn,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    /// A node up to the current one does not pass
    Unmet,
    /// One of them is blocked; waiting for a person is fine
    Block,
}

impl Check {
    pub fn run(self) -> Exit {
        let Self { item, fail_on } = self;
        online(item.report, async |client| {
            let result: CheckResult = client.get("/item/check", &item.target(&client)?).await?;
            let current = result.nodes.iter().position(|it| it.node == result.current_node);
            let reached = &result.nodes[..current.map_or(result.nodes.len(), |current| current + 1)];
            item.report.print(&result, |_| {
                let messages: String =
                    reached.iter().map(|it| bullets(&format!("{}: ", it.node), &it.messages)).collect();
                node_table(&result.nodes, &result.current_node) + messages.as_str()
            })?;
            Ok(crate::exit_code(match fail_on {
                FailOn::Unmet => result.ok,
                FailOn::Block => reached.iter().all(|it| it.status != NodeState::Block),
            }))
        })
    }
}
