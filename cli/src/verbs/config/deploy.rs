//! `the-loop config push`, `status` and `rollback`.

use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use the_loop_functions::api::{PushBody, RollbackBody, word};
use the_loop_functions::bundles::{self, Activation, Ledger, Verdict};

use crate::Exit;
use crate::operator::ConfigFile;
use crate::output::{self, Format, Report};
use crate::verbs::online::online;

#[derive(Args)]
pub struct Change {
    /// Even if live items stand on a loop or a node that would be dropped
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    report: Report,
}

impl Change {
    pub fn push(self, config: &ConfigFile) -> Exit {
        config.path().context("there is no config to push; run `the-loop init`, or name one with --config")?;
        let files = config.bundle()?.files().clone();
        self.send("/config/push", &PushBody { config: files.config, files: files.files, force: self.force })
    }

    pub fn rollback(self, to: Option<String>) -> Exit {
        self.send("/config/rollback", &RollbackBody { to, force: self.force })
    }

    fn send(&self, path: &str, body: &impl serde::Serialize) -> Exit {
        online(self.report, async |client| {
            let report: bundles::Report = client.post(path, &(), body).await?;
            match self.report.format {
                Format::Json => output::json(&report)?,
                Format::Text => print_report(&report)?,
            }
            Ok(crate::exit_code(report.verdict != Verdict::Refused))
        })
    }
}

fn print_report(report: &bundles::Report) -> anyhow::Result<()> {
    output::diagnostics(&report.diagnostics)?;
    let bundle = report.bundle.short();
    output::print(&match (report.verdict, output::stranded(report).as_str()) {
        (Verdict::Unchanged, _) => format!("{bundle}: nothing changed"),
        (Verdict::Activated, "") => format!("{bundle}: made active"),
        (Verdict::Activated, items) => format!("{bundle}: made active; these items now need `graph force`\n{items}"),
        (Verdict::Refused, "") => format!("{bundle}: refused; nothing changed"),
        (Verdict::Refused, items) => {
            format!("{bundle}: refused, because it drops what live items stand on; `--force` goes ahead\n{items}")
        }
    })
}

pub fn status(report: Report) -> Exit {
    online(report, async |client| {
        let ledger: Ledger = client.get("/config", &()).await?;
        let row = |state: &str, it: &Activation| {
            [it.bundle.short().into(), state.into(), it.at.whole_second().to_string(), word(it.origin)]
        };
        report.print(&ledger, |Ledger { active, earlier, .. }| match active {
            Some(active) => {
                let rows = [row("active", active)].into_iter().chain(earlier.iter().map(|it| row("earlier", it)));
                output::table(["BUNDLE", "STATE", "MADE ACTIVE", "FROM"], rows)
            }
            None => bundles::NoActiveBundle.to_string(),
        })?;
        if let Some(last) = ledger.last_report.filter(|_| report.format == Format::Text) {
            output::print(&format!("\nLast checked at {}, from {}:", last.at.whole_second(), word(last.origin)))?;
            print_report(&last)?;
        }
        Ok(ExitCode::SUCCESS)
    })
}
