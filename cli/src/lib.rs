//! Makes coding agents follow a team's own process on GitHub.

mod checkout;
pub mod client;
mod demo;
mod files;
mod local;
pub mod operator;
pub mod output;
mod rotation;
pub mod serve;
mod shutdown;
mod stack;
mod verbs;
mod work;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::operator::ConfigFile;

/// What a shell reports for a program whose reader went away.
const BROKEN_PIPE: u8 = 141;

/// What a verb returns. An error is printed to standard error, and exits with 1.
pub type Exit = anyhow::Result<ExitCode>;

/// Makes coding agents follow a team's own process on GitHub
#[derive(Parser)]
#[command(name = "the-loop", version)]
struct Cli {
    #[command(flatten)]
    config: ConfigFile,
    #[command(subcommand)]
    verb: verbs::Verb,
}

pub fn main() -> ExitCode {
    let Cli { config, verb } = Cli::parse();
    match verb.run(&config) {
        Ok(code) => code,
        Err(error) if error.is::<output::ReaderGone>() => ExitCode::from(BROKEN_PIPE),
        Err(error) => {
            output::failure(&error);
            ExitCode::FAILURE
        }
    }
}

/// Runs a verb that needs the network, with logs on standard error. Offline verbs pay for neither.
pub fn block_on(verb: impl Future<Output = Exit>) -> Exit {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,the_loop=info".into());
    let logs = tracing_subscriber::fmt().with_env_filter(filter).log_internal_errors(false);
    logs.with_writer(io::stderr).with_ansi(io::stderr().is_terminal()).init();
    tokio::runtime::Runtime::new()?.block_on(verb)
}

/// Otherwise any program of this user's, such as an agent, could read our environment and memory through /proc.
fn hide_secrets() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    Ok(())
}

pub fn exit_code(has_succeeded: bool) -> ExitCode {
    if has_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
