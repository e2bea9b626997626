//! What the verbs that call the service share.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use serde::de::DeserializeOwned;
use the_loop_functions::api::{Done, Target};

use crate::client::{Client, Rejected, variable};
use crate::output::{self, Format, Report};
use crate::{Exit, checkout};

/// The service understood, and changed nothing.
const REFUSED: u8 = 2;
const MAX_TEXT_BYTES: u64 = 4 << 20;

/// Runs a verb against the service. With `--format json`, a refusal is a result too.
pub fn online(report: Report, verb: impl AsyncFnOnce(Client) -> Exit) -> Exit {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let error = match runtime.block_on(verb(Client::from_environment()?)) {
        Err(error) => error,
        done => return done,
    };
    let Some(rejected) = error.downcast_ref::<Rejected>() else { return Err(error) };
    if report.format == Format::Json {
        output::json(&rejected.problem)?;
    }
    output::failure(&error);
    Ok(if rejected.status == 409 { ExitCode::from(REFUSED) } else { ExitCode::FAILURE })
}

/// A REF as the service takes it. Only it can tell what `issue-7` is to a task's token.
pub fn reference(client: &Client, text: &str) -> Result<String> {
    match text.strip_prefix("issue-").and_then(|number| number.parse().ok()) {
        Some(number) if !client.is_for_a_task() => {
            let repo = checkout::origin().with_context(|| {
                format!("`{text}` needs a checkout whose `origin` is on GitHub; write OWNER/REPO#{number}")
            })?;
            Ok(repo.item(number).url())
        }
        _ => Ok(text.into()),
    }
}

#[derive(Args)]
pub struct Item {
    /// OWNER/REPO#7, a URL, or issue-7 inside a checkout; a task's token needs none
    #[arg(value_name = "REF")]
    pub item: Option<String>,
    /// The number of one of its pull requests, for that one's inner loop
    #[arg(long, value_name = "NUMBER")]
    pub pr: Option<u64>,
    /// That pull request's repository, if it is not the item's
    #[arg(long, value_name = "OWNER/REPO", requires = "pr")]
    pub pr_repo: Option<String>,
    /// Your name in the log [default: $USER]
    #[arg(long, value_name = "NAME")]
    pub actor: Option<String>,
    #[command(flatten)]
    pub report: Report,
}

impl Item {
    pub fn target(&self, client: &Client) -> Result<Target> {
        ensure!(self.item.is_some() || client.is_for_a_task(), "name the item, as OWNER/REPO#NUMBER");
        Ok(Target {
            item: self.item.as_deref().map(|text| reference(client, text)).transpose()?,
            pr: self.pr,
            pr_repo: self.pr_repo.clone(),
            actor: self.actor.clone().or_else(|| variable("USER")),
        })
    }

    /// Posts to a route of the item, and prints the answer.
    pub fn post<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        text: impl FnOnce(&T) -> String,
        has_succeeded: impl FnOnce(&T) -> bool,
    ) -> Exit {
        online(self.report, async |client| {
            let answer = client.post(path, &self.target(&client)?, body).await?;
            self.report.print(&answer, text)?;
            Ok(crate::exit_code(has_succeeded(&answer)))
        })
    }

    pub fn act(&self, path: &str, body: &impl Serialize) -> Exit {
        let text = |done: &Done| output::line(&done.message) + bullets("warning: ", &done.warnings).as_str();
        self.post(path, body, text, |_| true)
    }
}

/// Each on a new line.
pub fn bullets(mark: &str, lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n{mark}{}", output::line(line))).collect()
}

#[derive(Args)]
pub struct Text {
    /// The text, in Markdown [default: standard input]
    #[arg(long, short = 'm', visible_alias = "question", allow_hyphen_values = true)]
    body: Option<String>,
    /// Read the text from a file
    #[arg(long, value_name = "FILE", visible_alias = "question-file", conflicts_with = "body")]
    body_file: Option<PathBuf>,
}

impl Text {
    pub fn read(self) -> Result<String> {
        let source: Box<dyn Read> = match (self.body, self.body_file.filter(|path| path.as_os_str() != "-")) {
            (Some(body), _) => return Ok(body),
            (_, Some(path)) => {
                Box::new(std::fs::File::open(&path).with_context(|| format!("cannot read {}", path.display()))?)
            }
            _ if io::stdin().is_terminal() => bail!("give the text with --body or --body-file, or on standard input"),
            _ => Box::new(io::stdin()),
        };
        let mut bytes = Vec::new();
        source.take(MAX_TEXT_BYTES).read_to_end(&mut bytes).context("cannot read the text")?;
        Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
    }
}
