//! What a step can expect, and how each is looked at.

use std::collections::BTreeSet;

use super::github::PULL_REQUEST;
use super::keys::{Key, Shape, key};
use super::report::Difference;
use super::world::World;
use crate::event::Closure;
use crate::item::{CheckConclusion, Standing};
use crate::request::ClaimStatus;
use crate::yaml::Place;

const NONE: &str = "none";
const NOT_STARTED: &str = "not-started";

pub(super) struct Aspect {
    pub key: Key,
    observe: fn(&World) -> Vec<String>,
}

const fn aspect(name: &'static str, shape: Shape, summary: &'static str, observe: fn(&World) -> Vec<String>) -> Aspect {
    Aspect { key: key(name, shape, summary), observe }
}

pub(super) static ASPECTS: &[Aspect] = &[
    aspect("node", Shape::Name, "Where the item stands.", |world| {
        world.summary().map(|it| it.current_node).into_iter().filter(|it| !it.is_empty()).collect()
    }),
    aspect("loop", Shape::Text, "The loop that it walks.", |world| {
        world.summary().map(|it| it.loop_name).into_iter().filter(|it| !it.is_empty()).collect()
    }),
    aspect(
        "standing",
        Shape::Word(|| Standing::ALL.into_iter().map(Standing::as_str).chain([NOT_STARTED]).collect()),
        "How it stands, as `graph status` says.",
        |world| vec![world.status().map_or(NOT_STARTED, |it| it.summary.standing.as_str()).into()],
    ),
    aspect("labels", Shape::Several(&Shape::Text), "All of its labels, in any order.", |world| {
        world.github.items.get(&world.watched()).map(|it| it.labels.iter().cloned().collect()).unwrap_or_default()
    }),
    aspect("reply", Shape::Phrases, "Words in the comments that the step caused; `false` for none.", |world| {
        world.aftermath.replies.clone()
    }),
    aspect("finding", Shape::Phrases, "Words in what blocks the node; `false` for nothing.", |world| {
        world.status().map(|it| it.findings).unwrap_or_default()
    }),
    aspect("prompt", Shape::Phrases, "Words in the agent's prompt; `false` if it has no task.", |world| {
        world.prompt().into_iter().collect()
    }),
    aspect("notification", Shape::Phrases, "Words in the step's notifications; `false` for none.", |world| {
        world.aftermath.notifications.clone()
    }),
    aspect(
        "claim",
        Shape::Word(|| vec!["pass", "wait", "block", "escalated", "noop", "refused"]),
        "What the step's claim was told.",
        |world| world.aftermath.claim.iter().map(|status| word(*status)).collect(),
    ),
    aspect(
        "pullRequest",
        Shape::Word(|| vec!["open", "merged", "closed"]),
        "What has become of the pull request.",
        |world| {
            let state = world.github.items.get(&PULL_REQUEST).map(|pull| match pull.closure {
                None => "open",
                Some(Closure::Merged) => "merged",
                Some(_) => "closed",
            });
            state.into_iter().map(String::from).collect()
        },
    ),
    aspect(
        "check",
        Shape::Word(|| vec!["pending", "success", "failure", NONE]),
        "The check `the-loop` on the pull request's head.",
        |world| {
            let state = match world.github.head().and_then(|head| head.own_check) {
                Some(CheckConclusion::Pending) => "pending",
                Some(CheckConclusion::Success) => "success",
                Some(CheckConclusion::Failure) => "failure",
                None => NONE,
            };
            vec![state.into()]
        },
    ),
];

fn word(status: ClaimStatus) -> String {
    serde_json::json!(status).as_str().unwrap_or_default().into()
}

pub(super) struct Expectation {
    pub place: Place,
    pub aspect: &'static Aspect,
    pub wanted: Wanted,
}

pub(super) enum Wanted {
    Exactly(BTreeSet<String>),
    /// Each phrase is in one of the texts, wherever their lines break.
    Mentioning(Vec<String>),
}

impl Expectation {
    pub fn difference(&self, world: &World) -> Option<Difference> {
        let actual = (self.aspect.observe)(world);
        let (expected, is_partial) = match &self.wanted {
            Wanted::Exactly(all) if *all == BTreeSet::from_iter(actual.iter().cloned()) => return None,
            Wanted::Exactly(all) => (all.iter().cloned().collect(), false),
            Wanted::Mentioning(phrases) => {
                let flow = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
                let is_missing = |phrase: &&String| !actual.iter().any(|text| flow(text).contains(&flow(phrase)));
                (
                    Some(phrases.iter().filter(is_missing).cloned().collect::<Vec<_>>()).filter(|it| !it.is_empty())?,
                    true,
                )
            }
        };
        Some(Difference { key: self.aspect.key.name, expected, is_partial, actual })
    }
}
