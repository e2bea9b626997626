//! `the-loop init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde::Serialize;
use the_loop_core::config::{self, Config};
use the_loop_core::{graph, scenario};

use crate::Exit;
use crate::operator::USUAL_PATH;
use crate::output::{self, Refused, Report};

/// Written as they are, by their path from the folder being set up.
const STARTERS: &[(&str, &str)] = &[
    (".the-loop/graphs/change.yaml", include_str!("../../starter/graphs/change.yaml")),
    (".the-loop/scenarios/change.yaml", include_str!("../../starter/scenarios/change.yaml")),
];

#[derive(Clone, Copy, ValueEnum)]
enum Agent {
    /// Claude Code, by anthropics/claude-code-action
    Claude,
    /// Codex, by openai/codex-action
    Codex,
}

impl Agent {
    fn files(self) -> [(&'static str, &'static str); 2] {
        let workflow = match self {
            Self::Claude => include_str!("../../starter/workflows/claude.yml"),
            Self::Codex => include_str!("../../starter/workflows/codex.yml"),
        };
        [
            (".github/workflows/the-loop.yml", workflow),
            // In this folder, a token that may not change workflows cannot change it either.
            (".github/workflows/the-loop.sh", include_str!("../../starter/workflows/the-loop.sh")),
        ]
    }

    fn secret(self) -> &'static str {
        match self {
            Self::Claude => "ANTHROPIC_API_KEY",
            Self::Codex => "OPENAI_API_KEY",
        }
    }
}

#[derive(Args)]
pub struct Init {
    /// The folder to set up [default: this one]
    folder: Option<PathBuf>,
    /// A GitHub login that may give commands and answer gates; repeat for more
    #[arg(long = "user", value_name = "LOGIN")]
    users: Vec<String>,
    /// A repository to serve; repeat for more
    #[arg(long = "repo", value_name = "OWNER/REPO")]
    repos: Vec<String>,
    /// Also write a workflow that runs this agent on GitHub Actions
    #[arg(long, value_name = "AGENT")]
    actions: Option<Agent>,
    #[command(flatten)]
    report: Report,
}

#[derive(Default, Serialize)]
struct Outcome {
    created: Vec<PathBuf>,
    /// They were there already.
    kept: Vec<PathBuf>,
}

impl Init {
    pub fn run(self) -> Exit {
        let generated = [
            (USUAL_PATH, self.config()?),
            (".the-loop/schemas/config.json", format!("{:#}\n", config::schema())),
            (".the-loop/schemas/graph.json", format!("{:#}\n", graph::schema())),
            (".the-loop/schemas/scenario.json", format!("{:#}\n", scenario::schema())),
        ];
        let folder = self.folder.clone().unwrap_or_default();
        let mut outcome = Outcome::default();
        let fixed = STARTERS.iter().copied().chain(self.actions.into_iter().flat_map(Agent::files));
        let fixed = fixed.map(|(name, text)| (name, text.to_owned()));
        for (name, text) in generated.into_iter().chain(fixed) {
            let path = folder.join(name);
            let is_new = create(&path, &text).with_context(|| format!("cannot write `{}`", path.display()))?;
            if is_new { outcome.created.push(path) } else { outcome.kept.push(path) }
        }
        self.report.print(&outcome, |outcome| self.text(outcome, &folder.join(USUAL_PATH)))?;
        Ok(ExitCode::SUCCESS)
    }

    /// Nobody is authorized unless named: a sample login would be some stranger's.
    fn config(&self) -> Result<String> {
        let filled = |key: &str, values: &[String]| format!("{key}: {}", serde_json::Value::from(values));
        let runner = if self.actions.is_some() { "runner: github-actions" } else { "runner: manual" };
        let text = include_str!("../../starter/cli-config.yaml")
            .replacen("runner: manual", runner, 1)
            .replacen("authorizedUsers: []", &filled("authorizedUsers", &self.users), 1)
            .replacen("repositories: []", &filled("repositories", &self.repos), 1);
        Config::parse(USUAL_PATH, &text).map_err(Refused)?;
        Ok(text)
    }

    fn text(&self, outcome: &Outcome, config: &Path) -> String {
        let shown = |path: &Path| output::line(&path.display().to_string());
        let mut lines: Vec<_> = outcome.created.iter().map(|path| format!("created {}", shown(path))).collect();
        lines.extend(outcome.kept.iter().map(|path| format!("kept    {} (already there)", shown(path))));
        lines.push(String::new());
        if self.users.is_empty() && outcome.created.iter().any(|path| path == config) {
            lines.push(format!("Put your GitHub login under `authorizedUsers` in {}.", shown(config)));
        }
        if self.repos.is_empty() && outcome.created.iter().any(|path| path == config) {
            lines.push(format!("List what to serve under `repositories` in {}.", shown(config)));
        }
        if let Some(agent) = self.actions {
            if outcome.kept.iter().any(|path| path == config) {
                lines.push(format!("See that `routing.agents.runner` is `github-actions` in {}.", shown(config)));
            }
            lines.push("Commit .github/workflows to the default branch of each repository.".into());
            lines.push(format!("There, set the Actions variable THE_LOOP_URL and the secret {}.", agent.secret()));
        }
        let place = self.folder.as_ref().map_or(String::new(), |folder| format!(" in {}", shown(folder)));
        lines.push(format!("Run `the-loop graph test`{place} to try the process."));
        lines.push(
            "Then start it with `the-loop serve`, or give it to a deployment with `the-loop config push`.".into(),
        );
        lines.join("\n")
    }
}

/// False if something is there already.
fn create(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map(fs::create_dir_all).transpose()?;
    match File::create_new(path) {
        // Half a file would be kept by the next run.
        Ok(mut file) => file.write_all(text.as_bytes()).inspect_err(|_| _ = fs::remove_file(path)).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
