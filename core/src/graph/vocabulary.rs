//! The words that have a fixed meaning in a graph.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The outcome of an exit chain that declares none.
pub const PASS: &str = "pass";
/// The outcome of a node that a person chose to skip.
pub const SKIPPED: &str = "skipped";
/// The outcome of a node whose `timeout` ran out.
pub const TIMEOUT: &str = "timeout";

/// The node that the cleanup operation enters.
pub const CLEANUP: &str = "cleanup";
/// The id, or the `stage`, of a successful end.
pub const COMPLETE: &str = "complete";
/// A terminal node that only a force reaches.
pub const ESCALATED: &str = "escalated";

/// Declares an enum whose values are written as fixed words.
macro_rules! vocabulary {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant),)*];

            pub fn as_str(self) -> &'static str {
                Self::WORDS[self as usize].0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

vocabulary! {
    /// The closed set behind the `loop:<phase>` labels, in the order of a full walk.
    Phase {
        Selection = "phase-selection",
        Brainstorming = "brainstorming",
        RequirementsDefinition = "requirements-definition",
        Design = "design",
        TestPlanning = "test-planning",
        TasksBreakdown = "tasks-breakdown",
        Implementation = "implementation",
        Verification = "verification",
        NeedsReview = "needs-review",
        Complete = "complete",
        Cleanup = "cleanup",
    }
}

impl Phase {
    pub const LABEL_PREFIX: &str = "loop:";

    pub fn label(self) -> String {
        format!("{}{self}", Self::LABEL_PREFIX)
    }

    /// Whether the label is one of those kept for phases. GitHub ignores case in labels.
    pub(crate) fn owns_label(label: &str) -> bool {
        label.get(..Self::LABEL_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(Self::LABEL_PREFIX))
    }
}

vocabulary! {
    /// Who acts at a node.
    #[derive(Default)]
    Actor {
        /// Left only after a claim.
        #[default]
        Agent = "agent",
        /// Parked on entry.
        Human = "human",
        /// Needs nobody: its exit chain runs by itself.
        Code = "code",
    }
}

vocabulary! {
    #[derive(Default)]
    Session {
        #[default]
        New = "new",
        /// The gate belongs with the session that wrote the artifact.
        Inherit = "inherit",
    }
}

vocabulary! {
    /// One of a node's two chains.
    Boundary {
        Entry = "entry",
        Exit = "exit",
    }
}
