//! What the programs under test call: the stand-in GitHub, and a DynamoDB.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use the_loop_embedded::Embedded;
use the_loop_functions::table::DynamoTable;
use the_loop_standin::{Repo, StandIn};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// GitHub's URL, and a token for it.
    Connect {},
    /// Gives its id. With a folder, git can clone it.
    CreateRepo {
        repo: String,
        folder: Option<PathBuf>,
    },
    OpenIssue {
        repo: String,
        by: String,
        body: String,
    },
    OpenPull {
        repo: String,
        by: String,
        branch: String,
        body: String,
    },
    Comment {
        repo: String,
        number: u64,
        by: String,
        body: String,
    },
    Push {
        repo: String,
        by: String,
        branch: String,
        path: String,
        text: String,
    },
    Labels {
        repo: String,
        number: u64,
    },
    Comments {
        repo: String,
        number: u64,
    },
    SubmitManifest {
        manifest: Value,
    },
    SetWebhooks {
        on: bool,
    },
    TakeWebhooks {},
    TakeCalls {},
    CreateTable {
        name: String,
    },
    Dynamo {
        operation: String,
        body: String,
    },
}

pub struct World {
    github: StandIn,
    url: String,
    repos: HashMap<String, Repo>,
    database: Embedded,
}

impl World {
    pub async fn start() -> Result<Self> {
        let github = StandIn::new(Timestamp::now);
        github.set_hourly_limit(u32::MAX.into());
        Ok(Self { url: github.listen().await?, github, repos: HashMap::new(), database: Embedded::in_memory()? })
    }

    pub async fn obey(&mut self, order: Order) -> Result<Value> {
        let Self { github, url, repos, database } = self;
        Ok(match order {
            Order::Connect {} => json!([url, github.token_for("looper")]),
            Order::CreateRepo { repo, folder: Some(folder) } => {
                let created = github.create_repo_on_disk(&repo, &folder)?;
                json!(repos.entry(repo).or_insert(created).id())
            }
            Order::CreateRepo { repo, folder: None } => {
                json!(repos.entry(repo).or_insert_with_key(|it| github.create_repo(it)).id())
            }
            Order::OpenIssue { repo, by, body } => json!(repos[&repo].open_issue(&by, "A report", &body).number()),
            Order::OpenPull { repo, by, branch, body } => {
                json!(repos[&repo].open_pull_request(&by, &branch, "A change", &body).number())
            }
            Order::Comment { repo, number, by, body } => json!(repos[&repo].item(number).comment(&by, &body)),
            Order::Push { repo, by, branch, path, text } => json!(repos[&repo].push(&by, &branch, &[(&*path, text)])),
            Order::Labels { repo, number } => json!(repos[&repo].item(number).labels()),
            Order::Comments { repo, number } => {
                repos[&repo].item(number).comments().into_iter().map(|it| json!([it.author, it.body])).collect()
            }
            Order::SubmitManifest { manifest } => json!(github.submit_manifest(manifest)),
            Order::SetWebhooks { on } => json!(github.set_webhooks(on)),
            Order::TakeWebhooks {} => (github.take_webhooks().into_iter())
                .map(|it| json!([it.event, it.delivery, String::from_utf8_lossy(&it.body)]))
                .collect(),
            Order::TakeCalls {} => {
                github.take_calls().into_iter().map(|it| json!([it.method, it.path, it.status])).collect()
            }
            Order::CreateTable { name } => json!(DynamoTable::create(database.client(), name).await.map(drop)?),
            Order::Dynamo { operation, body } => {
                let (status, answer) = database.exchange(&operation, body.as_bytes());
                json!([status, String::from_utf8(answer)?])
            }
        })
    }
}
