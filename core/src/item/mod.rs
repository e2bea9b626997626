//! One issue or pull request: its state, and what each event does to it.
//!
//! `dispatch` says who an event is for and whether its author may be heard, `runtime` moves a walk through its graph,
//! `agents` hands out the work, and `show` describes the result. All of them act on one [`turn::Turn`].

#[macro_use]
pub(crate) mod turn;

mod agents;
mod dispatch;
pub(crate) mod runtime;
pub(crate) mod said;
mod show;
pub(crate) mod state;
#[cfg(test)]
mod tests;
mod view;
pub(crate) mod words;

pub use dispatch::{Input, decide};
pub(crate) use show::step_brief;
pub use show::{STATUS_KEY, assignment, check, check_report, status, status_comment};
pub use state::{PhaseLabels, State};
pub use view::*;
