//! `the-loop graph take` and `the-loop graph complete`: the two ends of an agent's step.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use the_loop_core::ids::Sha;
use the_loop_core::item::Workplace;
use the_loop_core::request::ClaimResult;
use the_loop_functions::api::{Briefing, ClaimBody, Grant, ItemStatus, Nothing, Target, word};

use crate::client::{Client, URL};
use crate::output::{self, Format};
use crate::verbs::online::{Item, bullets, online};
use crate::{Exit, checkout, files};

pub fn take(item: Item) -> Exit {
    online(item.report, async |client| {
        let grant: Grant = client.post("/item/take", &item.target(&client)?, &Nothing {}).await?;
        let briefing: Briefing = client.with_token(&grant.task_token)?.get("/task", &()).await?;
        if item.report.format == Format::Json {
            let mut taken = json!(briefing);
            (taken["token"], taken["url"]) = (json!(grant.task_token), json!(client.url()));
            output::json(&taken)?;
        } else {
            // The prompt alone is the result, so that it can be piped to an agent.
            output::print(&briefing.assignment.prompt)?;
            let (url, token) = (client.url(), grant.task_token);
            output::note(&format!("\nGive the agent these:\nexport {URL}='{url}' THE_LOOP_TOKEN='{token}'"));
        }
        Ok(ExitCode::SUCCESS)
    })
}

#[derive(Args)]
pub struct Complete {
    #[command(flatten)]
    item: Item,
    /// The node that is done [default: the task's, else the current one]
    #[arg(long)]
    node: Option<String>,
    /// The `visit` in `graph status --format json`, which rises with every step [default: the current one]
    #[arg(long, value_name = "NUMBER")]
    visit: Option<u32>,
    /// The head of the work branch [default: HEAD if that branch is checked out, else its head on GitHub]
    #[arg(long, value_name = "SHA")]
    commit: Option<Sha>,
    /// The outcome, at a step that asks for one
    #[arg(long)]
    outcome: Option<String>,
}

impl Complete {
    pub fn run(self) -> Exit {
        let Self { item, node, visit, commit, outcome } = self;
        online(item.report, async |client| {
            let target = item.target(&client)?;
            let mut claim = ClaimBody { node, visit, commit, outcome, ..ClaimBody::default() };
            if let Some(workplace) = fill_in_step(&client, &target, &mut claim).await? {
                claim.commit = claim.commit.or_else(|| checkout::head_of(&workplace.branch));
                if workplace.guest {
                    claim.files = files::artifacts(&checkout::root().join(&workplace.spec_folder))?;
                }
            }
            item.report.print(&client.post("/item/claim", &target, &claim).await?, describe)?;
            Ok(ExitCode::SUCCESS)
        })
    }
}

/// Names the step as it is now, so that a claim which is held up cannot complete a later one.
async fn fill_in_step(client: &Client, target: &Target, claim: &mut ClaimBody) -> Result<Option<Workplace>> {
    if client.is_for_a_task() {
        return Ok(Some(client.get::<Briefing>("/task", &()).await?.assignment.workplace));
    }
    let status = client.get::<ItemStatus>("/item", target).await?.status;
    if target.pr.is_some() {
        return Ok(None);
    }
    if *claim.node.get_or_insert_with(|| status.summary.current_node.clone()) == status.summary.current_node {
        claim.visit.get_or_insert(status.visit);
    }
    Ok(status.workplace)
}

fn describe(result: &ClaimResult) -> String {
    let reason = if result.reason.is_empty() { String::new() } else { format!(" ({})", result.reason) };
    let place = if result.moved { "now at" } else { "still at" };
    let verdict = format!("{}: {}{reason}; {place} {}", result.node, word(result.status), result.current_node);
    output::line(&verdict) + bullets("- ", &result.messages).as_str()
}
