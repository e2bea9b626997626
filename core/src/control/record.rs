//! What is kept of a command once it has been obeyed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Time;

/// The last control command applied to an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ControlRecord {
    /// A built-in name; `start` for an operator's word.
    pub command: String,
    /// `comment` or `cli`.
    pub source: String,
    pub actor: String,
    pub requested_at: Time,
    /// The comment's URL.
    pub note: String,
    /// Pins the choice against a rebinding between arming and spawn.
    #[serde(rename = "loop", default, skip_serializing_if = "String::is_empty")]
    pub loop_name: String,
}
