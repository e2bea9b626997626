//! The check on a pull request by which branch protection can enforce the process.

use crate::bundle::Bundle;
use crate::comment::cut;
use crate::ids::ItemRef;
use crate::item::{CheckConclusion, CheckReport, State};

/// Success only for the very head that a person approved, once no gate is left. A guest reports nothing.
pub fn check_report(bundle: &Bundle, state: &State, pull_request: &ItemRef) -> Option<CheckReport> {
    let (index, pull) =
        state.pulls.iter().enumerate().find(|(_, pull)| pull.item == *pull_request && pull.is_open())?;
    let walk = &state.lane(pull.lane_id(index)).walk;
    if !walk.is_started() || walk.is_guest || walk.is_review || !bundle.config.graph_enabled {
        return None;
    }
    let (conclusion, title) = match (&pull.approved, walk.end) {
        _ if walk.is_cleared && pull.is_approved() => {
            (CheckConclusion::Success, "Approved, with every gate passed".into())
        }
        (Some(_), Some(_)) if pull.is_retargeted() => {
            (CheckConclusion::Failure, "The approval was for another base branch".into())
        }
        (Some(approved), Some(_)) if !pull.is_approved() => {
            (CheckConclusion::Failure, format!("The approval was for {}, not for this head", approved.short()))
        }
        (_, Some(_)) => {
            (CheckConclusion::Failure, format!("The loop ended at {} with no approval of this head", walk.node))
        }
        // Naming the step would cost a write to GitHub at every one.
        (_, None) => (CheckConclusion::Pending, format!("{} has gates left to pass", state.item().short())),
    };
    Some(CheckReport {
        head: pull.head.sha.clone(),
        conclusion,
        title: cut(&title, 140),
        details_url: state.item().url(),
    })
}
