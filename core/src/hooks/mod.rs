//! The built-in hooks, a file each. One that is missing from [`ALL`] is reported by the compiler as dead code.

mod context;
mod declaration;
pub(crate) mod extension;
mod gate;
mod preview;

pub mod await_inner_loops;
pub mod choose;
pub mod claimed_outcome;
pub mod classify_adhoc_reply;
pub mod classify_feedback;
pub mod classify_goal;
pub mod classify_phase_selection;
pub mod classify_review_brief;
pub mod deliver_assignment;
pub mod enforces_boundaries_from;
pub mod lint_artifacts;
pub mod lock_artifacts;
pub mod log_entry;
pub mod merge_pull_requests;
pub mod notify;
pub mod post_comment;
pub mod post_goal_request;
pub mod post_phase_selection;
pub mod post_review_brief;
pub mod publish_artifact;
pub mod record_feedback;
pub mod request_review;
pub mod set_labels;
pub mod set_phase_label;
pub mod validate_artifacts;
pub mod verify_tests;

pub(crate) use context::{Artifact, Behaviour, Context, Mode, Verdict};
pub use declaration::{Declaration, Kind, Misuse, Outcomes, Param, Params, Stands, Usage};
pub(crate) use gate::{Gate, Reading};
pub(crate) use preview::Preview;

/// What every operator's hook, and no built-in one, is named with.
pub const EXTENSION_PREFIX: &str = "x-";

/// In the order that the docs list them.
pub static ALL: &[&Declaration] = &[
    &set_phase_label::HOOK,
    &set_labels::HOOK,
    &deliver_assignment::HOOK,
    &request_review::HOOK,
    &post_comment::HOOK,
    &post_phase_selection::HOOK,
    &post_goal_request::HOOK,
    &post_review_brief::HOOK,
    &publish_artifact::HOOK,
    &notify::HOOK,
    &merge_pull_requests::HOOK,
    &log_entry::HOOK,
    &validate_artifacts::HOOK,
    &lint_artifacts::HOOK,
    &enforces_boundaries_from::HOOK,
    &verify_tests::HOOK,
    &await_inner_loops::HOOK,
    &claimed_outcome::HOOK,
    &classify_feedback::HOOK,
    &record_feedback::HOOK,
    &lock_artifacts::HOOK,
    &choose::HOOK,
    &classify_adhoc_reply::HOOK,
    &classify_phase_selection::HOOK,
    &classify_goal::HOOK,
    &classify_review_brief::HOOK,
];

pub fn find(name: &str) -> Option<&'static Declaration> {
    ALL.iter().copied().find(|hook| hook.name == name)
}
