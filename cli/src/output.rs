//! All that the command writes. Nothing that passes through here can drive a terminal, and a closed pipe is no panic.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;
use the_loop_core::diagnostic::{self, Diagnostic};
use the_loop_functions::bundles;
use the_loop_functions::store::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// `--format text|json`, for `#[command(flatten)]`.
#[derive(Args, Clone, Copy, Debug)]
pub struct Report {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

impl Report {
    pub fn print<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        match self.format {
            Format::Text => print(&text(value)),
            Format::Json => json(value),
        }
    }
}

/// The formats of a verb that checks the operator's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

/// The operator's files do not load. As a verb's error, it is shown with its snippets.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.iter().filter(|found| found.is_error()).map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Refused(pub Vec<Diagnostic>);

#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct ReaderGone;

/// Writes a result, ending its last line. Line breaks are kept: see [`line`].
pub fn print(text: &str) -> Result<()> {
    write_out(&lines(text))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    write_json(&serde_json::to_string_pretty(value)?)
}

/// One value of a stream.
pub fn json_line(value: &impl Serialize) -> Result<()> {
    write_json(&serde_json::to_string(value)?)
}

/// Writes diagnostics that are a verb's result, each followed by a blank line.
pub fn diagnostics(found: &[Diagnostic]) -> Result<()> {
    if found.is_empty() { Ok(()) } else { write_out(&(diagnostic::text(found, has_color(io::stdout())) + "\n")) }
}

/// Writes to standard error something that is not the result.
pub fn note(text: &str) {
    write_err(&lines(text));
}

/// Writes to standard error diagnostics that are not the result.
pub fn note_diagnostics(found: &[Diagnostic]) {
    write_err(&diagnostic::text(found, has_color(io::stderr())));
}

pub(crate) fn failure(error: &anyhow::Error) {
    match error.downcast_ref() {
        Some(Refused(found)) => note_diagnostics(found),
        None => note(&format!("error: {error:#}")),
    }
}

/// Someone else's text as part of one line, so that it cannot forge another.
pub fn line(untrusted: &str) -> String {
    untrusted.replace(['\n', '\r', '\t'], " ").replace(diagnostic::drives_a_terminal, "\u{fffd}")
}

/// A line for each live item that a report's files would leave with no node.
pub fn stranded(report: &bundles::Report) -> String {
    let line = |it: &Position| format!("  {} stands on `{}` of `{}`\n", it.work_item.short(), it.node, it.loop_name);
    report.stranded.iter().map(line).collect()
}

/// Aligned columns. Each cell is made a [`line`].
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> =
        [heading.map(line)].into_iter().chain(rows.into_iter().map(|row| row.map(|cell| line(&cell)))).collect();
    // One very long cell should not widen every row.
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count().min(80)).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let aligned = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(aligned).collect()
}

fn lines(text: &str) -> String {
    let is_unsafe = |c| c != '\t' && diagnostic::drives_a_terminal(c);
    text.lines().map(|line| line.replace(is_unsafe, "\u{fffd}") + "\n").collect()
}

/// JSON escapes only the first 32 control characters. Escaping the rest changes no value.
fn write_json(json: &str) -> Result<()> {
    let mut text = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if c != '\n' && diagnostic::drives_a_terminal(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    write_out(&(text + "\n"))
}

fn write_out(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => ReaderGone.into(),
        _ => anyhow::Error::new(error).context("cannot write the result"),
    })
}

fn write_err(text: &str) {
    // There is nowhere left to report a failure.
    _ = io::stderr().write_all(text.as_bytes());
}

fn has_color(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_reordering_marks_never_reach_the_terminal() {
        assert_eq!(lines("a\x1b[2J\u{9b}\u{202e}\rb\r\n\tc"), "a\u{fffd}[2J\u{fffd}\u{fffd}\u{fffd}b\n\tc\n");
    }

    #[test]
    fn a_cell_cannot_forge_a_row() {
        let rows = [["é\nb".to_owned(), "1".into()], ["c".into(), String::new()]];
        assert_eq!(table(["A", "B"], rows), "A    B\né b  1\nc\n");
    }
}
