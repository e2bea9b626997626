//! What opens a gate, what leaves a step, and what must not.

mod answers;
mod artifacts;
mod checks;
mod ci;
mod claims;
mod extensions;
mod forms;
mod heads;
mod merging;
mod optional;
mod remarks;
mod revisions;
mod sequences;
mod showing;
mod steering;
pub mod steps;
mod timing;
