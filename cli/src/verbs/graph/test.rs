//! `the-loop graph test`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use the_loop_core::diagnostic::{Diagnostic, github_annotations};
use the_loop_core::scenario::{self, Coverage, Played, Record, Report, Verdict};
use the_loop_functions::bundles::folder;

use crate::operator::{ConfigFile, USUAL_PATH};
use crate::output::{self, CheckFormat, Refused};
use crate::{Exit, exit_code, files};

#[derive(Args)]
pub struct Test {
    /// Scenario files, or folders of them [default: the folder `scenarios` beside the config]
    paths: Vec<PathBuf>,
    /// Fail if one of your own loops has an edge that no scenario took
    #[arg(long)]
    all_edges: bool,
    /// Show what every step brought about
    #[arg(long, short)]
    verbose: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: CheckFormat,
}

impl Test {
    pub fn run(self, config: &ConfigFile) -> Exit {
        let (report, mistakes) = self.play(config).unwrap_or_else(|Refused(found)| (Report::default(), found));
        let has_passed = mistakes.is_empty() && report.has_passed();
        match self.format {
            CheckFormat::Text => {
                self.print(&report)?;
                output::diagnostics(&mistakes)?;
            }
            CheckFormat::Json => output::json(&json!({
                "status": if has_passed { "ok" } else { "error" },
                "scenarios": report.scenarios,
                "coverage": report.coverage,
                "diagnostics": mistakes,
            }))?,
            CheckFormat::Github => {
                let failures = report.scenarios.iter().flat_map(|it| &it.failure).flat_map(|it| &it.diagnostics);
                output::print(&github_annotations(&failures.cloned().chain(mistakes).collect::<Vec<_>>()))?;
            }
        }
        Ok(exit_code(has_passed))
    }

    /// Also gives the loops that `--all-edges` finds fault with.
    fn play(&self, config: &ConfigFile) -> Result<(Report, Vec<Diagnostic>), Refused> {
        let bundle = config.bundle()?;
        let own_loops = if self.all_edges { bundle.config.graphs.clone() } else { Vec::new() };
        let usual = [folder::resolve(&config.path().unwrap_or(USUAL_PATH.into()), "scenarios")];
        let mut files = Vec::new();
        for given in if self.paths.is_empty() { &usual[..] } else { &self.paths } {
            for path in files_at(given).map_err(Refused)? {
                files.push((path.display().to_string(), folder::text(&path).map_err(Refused)?));
            }
        }
        let report = scenario::play(bundle, &files).map_err(Refused)?;
        let gaps =
            report.coverage.iter().filter(|it| report.has_passed() && !it.untaken.is_empty()).filter_map(|coverage| {
                let graph = own_loops.iter().find(|graph| graph.name == coverage.loop_name)?;
                Some(Diagnostic::error(
                    "untaken-edge",
                    &graph.path,
                    format!("no scenario took {}", untaken(coverage, ", ")),
                ))
            });
        let gaps = config.locate(&gaps.collect::<Vec<_>>());
        Ok((report, gaps))
    }

    fn print(&self, report: &Report) -> anyhow::Result<()> {
        if report.scenarios.is_empty() {
            return Ok(());
        }
        for of_file in report.scenarios.chunk_by(|a, b| a.file == b.file) {
            output::print(&output::line(&of_file[0].file))?;
            of_file.iter().try_for_each(|played| self.print_scenario(played))?;
        }
        let count = |status| report.scenarios.iter().filter(|it| it.status == status).count();
        let mut text = format!("\n{} passed, {} failed", count(Verdict::Passed), count(Verdict::Failed));
        text.extend(Some(count(Verdict::Skipped)).filter(|count| *count > 0).map(|count| format!(", {count} skipped")));
        // A scenario that stopped early would only add noise.
        for coverage in report.coverage.iter().filter(|_| report.has_passed()) {
            let Coverage { loop_name, shipped, edges, untaken: missed } = coverage;
            text += &format!("\n{loop_name}: {} of {edges} edges taken", edges - missed.len());
            if (1..*edges).contains(&missed.len()) && (self.verbose || !shipped) {
                text += &format!("; not taken:\n  {}", untaken(coverage, "\n  "));
            }
        }
        output::print(&text)
    }

    fn print_scenario(&self, played: &Played) -> anyhow::Result<()> {
        let status = match played.status {
            Verdict::Passed => "ok",
            Verdict::Failed => "FAILED",
            Verdict::Skipped => "skipped",
        };
        let mut text = format!("  {status:7} {}\n", output::line(&played.name));
        if self.verbose {
            text.extend(played.steps.iter().map(|record| transcript(record, record.action != "expect")));
        }
        output::print(&text)?;
        if let Some(failure) = &played.failure {
            output::print("\n")?;
            output::diagnostics(&failure.diagnostics)?;
            if let Some(last) = played.steps.last().filter(|_| !self.verbose) {
                output::print(&(transcript(last, true) + "\n"))?;
            }
        }
        Ok(())
    }
}

/// A file itself, or the YAML files in and below a folder, by name.
fn files_at(path: &Path) -> Result<Vec<PathBuf>, Vec<Diagnostic>> {
    let refusal = |code, why: String| Diagnostic::error(code, &path.display().to_string(), why);
    if path.exists() && !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut found = Vec::new();
    if path.exists() {
        found = files::under(path).map_err(|error| vec![refusal("unreadable-file", error.to_string())])?;
    }
    found.retain(|file| {
        file.extension().is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"))
    });
    if found.is_empty() {
        let none = refusal("no-scenarios", format!("there is no scenario file at `{}`", path.display()));
        return Err(vec![none.with_help("`the-loop init` writes one to start from")]);
    }
    Ok(found)
}

fn untaken(coverage: &Coverage, between: &str) -> String {
    let edges = coverage.untaken.iter().map(|edge| format!("{} -{}-> {}", edge.from, edge.on, edge.to));
    edges.collect::<Vec<_>>().join(between)
}

fn transcript(record: &Record, has_details: bool) -> String {
    let heading = format!("    {}. {}\n", record.step, output::line(&record.action).trim_end());
    let labelled = |label: &str, text: &String| {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let labels = [label].into_iter().chain(std::iter::repeat(""));
        labels.zip(lines).map(|(label, line)| format!("       {label:8} {}\n", output::line(line))).collect::<String>()
    };
    let parts = [
        ("log", &record.events[..]),
        ("reply", &record.replies),
        ("notified", &record.notifications),
        ("now", std::slice::from_ref(&record.why)),
        ("finding", &record.findings),
    ];
    let details = parts.into_iter().flat_map(|(label, texts)| texts.iter().map(move |text| labelled(label, text)));
    [heading].into_iter().chain(details.filter(|_| has_details)).collect()
}
