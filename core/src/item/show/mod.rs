//! What an item shows of itself. Nothing here changes its walk or causes an effect.

mod check;
mod explain;
mod prompt;
mod pull_check;
mod status;
mod step;

pub use check::check;
pub(super) use explain::update_standing;
pub use prompt::assignment;
pub use pull_check::check_report;
pub use status::{STATUS_KEY, status, status_comment};
pub(crate) use step::step_brief;
