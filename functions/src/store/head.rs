//! An item's head row: its state, lease and outbox, which change together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use the_loop_core::decision::Memory;
use the_loop_core::effect::Effect;
use the_loop_core::ids::{Digest, ItemKey, Repo, Sha};
use the_loop_core::item::State;
use the_loop_core::time::Time;

use super::{Result, due, expiry, lists, partition};
use crate::table::{Condition, Key, Row, Table, TableError, Write, to_json};

/// An effect is kept in the head while the outbox is this small, or if the effect itself is.
const INLINE_OUTBOX_BYTES: usize = 16 * 1024;
const INLINE_EFFECT_BYTES: usize = 1024;
const MOST_REACTIONS: usize = 25;
/// Mail waits while the outbox is this long.
const FULL_OUTBOX: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Head {
    /// As the latest event named it.
    pub repo: Repo,
    pub state: Option<State>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lease: Option<Lease>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outbox: Vec<Pending>,
    /// How many effects there have been.
    pub tickets: u64,
    /// Of the latest log record, so that the next sorts after it whatever the clocks say.
    pub stamp: Time,
    /// What the status comment is known to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_shown: Option<Digest>,
    /// The status comment's [`Pending::doubt`], which outlives any one effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_doubt: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timer_setback: Option<Setback>,
    /// For each phase label whose change GitHub did not confirm: whether it was added, and until when that may land.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub label_doubts: BTreeMap<String, (bool, Time)>,
}

/// Also the mark of an attempt: until it ends, its holder may start any effect of the outbox stored with it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub holder: u64,
    pub until: Time,
}

/// Why something is not tried again before `until`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Setback {
    pub tries: u32,
    pub until: Time,
    pub why: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pending {
    pub ticket: u64,
    pub lane: Lane,
    /// None if it has a row of its own.
    pub effect: Option<Effect>,
    pub queued: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setback: Option<Setback>,
    /// The comment may have been posted, or may still appear until this time. A notification may have been sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Time>,
    /// The parent and the id of the commit that was made for it, which may be on the branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made: Option<(Sha, Sha)>,
}

/// What an effect must wait for. One that fails holds up only those that depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Lane {
    Comment,
    Label,
    Commit,
    Check,
    Merge,
    Start,
    Release,
    Message,
    Free,
    Reaction,
    Status,
}

impl Lane {
    fn of(effect: &Effect) -> Self {
        match effect {
            Effect::Comment { .. } => Self::Comment,
            Effect::SyncPhaseLabel | Effect::SetLabels { .. } => Self::Label,
            Effect::Commit { .. } => Self::Commit,
            Effect::SyncCheck { .. } => Self::Check,
            Effect::Merge { .. } => Self::Merge,
            Effect::QueueTask { .. } | Effect::DispatchWorkflow { .. } => Self::Start,
            Effect::ReleaseTask { .. } => Self::Release,
            Effect::Send { .. } => Self::Message,
            Effect::Notify { .. } | Effect::CancelRun { .. } => Self::Free,
            Effect::React { .. } => Self::Reaction,
            Effect::SyncStatus => Self::Status,
        }
    }

    pub fn is_cosmetic(self) -> bool {
        matches!(self, Self::Reaction | Self::Status)
    }

    fn waits_for(self, other: Self, other_is_earlier: bool) -> bool {
        match (self, other) {
            // Branch protection may require our check, however late it was asked for.
            (Self::Merge, Self::Check) => true,
            // A comment can be a person's assignment, so it is a start too.
            (Self::Comment | Self::Merge | Self::Start, Self::Commit) | (Self::Start, Self::Release) => {
                other_is_earlier
            }
            (Self::Comment | Self::Label | Self::Commit | Self::Message, _) => other == self && other_is_earlier,
            _ => false,
        }
    }
}

impl Pending {
    pub fn ready_at(&self) -> Time {
        self.setback.as_ref().map_or(self.queued, |setback| setback.until)
    }

    pub fn is_ready(&self, now: Time) -> bool {
        self.setback.as_ref().is_none_or(|setback| setback.until <= now)
    }
}

fn row_key(key: &ItemKey) -> Key {
    Key::new(partition(key), "head")
}

fn effect_key(key: &ItemKey, ticket: u64) -> Key {
    Key::new(partition(key), format!("effect#{ticket}"))
}

pub(crate) async fn get(table: &dyn Table, key: &ItemKey) -> Result<Option<Row>> {
    table.get(&row_key(key)).await
}

pub(crate) async fn effect(table: &dyn Table, key: &ItemKey, pending: &Pending) -> Result<Effect> {
    if let Some(effect) = &pending.effect {
        return Ok(effect.clone());
    }
    let key = effect_key(key, pending.ticket);
    table.get(&key).await?.ok_or(TableError::Unreadable { key, why: "it is missing".into() })?.read()
}

impl Head {
    pub fn new(repo: Repo) -> Self {
        Self {
            repo,
            state: None,
            lease: None,
            outbox: Vec::new(),
            tickets: 0,
            stamp: Time::default(),
            status_shown: None,
            status_doubt: None,
            timer_setback: None,
            label_doubts: BTreeMap::new(),
        }
    }

    pub fn row(&self, key: &ItemKey, now: Time) -> Row {
        let key = row_key(key);
        let due =
            self.lease.map(|lease| lease.until).or_else(|| self.next_effect_at().into_iter().chain(self.timer()).min());
        // Left to expire rather than deleted, so that nobody who read it long ago meets the same revision again.
        let is_empty = self.state.is_none() && self.outbox.is_empty();
        let (due, expires) = (due.map(|at| due::place(at, &key)), expiry(Memory::Brief, now).filter(|_| is_empty));
        lists::file(Row { due, expires, ..Row::new(key, self) }, self.state.as_ref())
    }

    /// The effects that wait for no other, with their positions.
    pub fn unblocked(&self) -> impl Iterator<Item = (usize, &Pending)> {
        let all = || self.outbox.iter().enumerate();
        all().filter(move |(at, it)| !all().any(|(other_at, other)| it.lane.waits_for(other.lane, other_at < *at)))
    }

    pub fn next_effect_at(&self) -> Option<Time> {
        self.unblocked().map(|(_, pending)| pending.ready_at()).min()
    }

    /// When the next tick is due. None comes before our own commit has landed.
    pub fn timer(&self) -> Option<Time> {
        if self.is_full() || self.outbox.iter().any(|pending| pending.lane == Lane::Commit) {
            return None;
        }
        let wake_at = self.state.as_ref()?.wake_at()?;
        Some(self.timer_setback.as_ref().map_or(wake_at, |setback| wake_at.max(setback.until)))
    }

    pub fn is_full(&self) -> bool {
        self.outbox.len() >= FULL_OUTBOX
    }

    /// Adds the effect to the outbox. A large one is left to the write that this returns.
    pub fn enqueue(&mut self, key: &ItemKey, effect: Effect, queued: Time) -> Option<Write> {
        let lane = Lane::of(&effect);
        let is_repeat = effect.converges() && self.outbox.iter().any(|it| it.effect.as_ref() == Some(&effect));
        let reactions = self.outbox.iter().filter(|it| it.lane == Lane::Reaction).count();
        if is_repeat || (lane == Lane::Reaction && reactions >= MOST_REACTIONS) {
            return None;
        }
        self.tickets += 1;
        let bytes = to_json(&effect).len();
        let fits = bytes <= INLINE_EFFECT_BYTES || bytes + to_json(&self.outbox).len() <= INLINE_OUTBOX_BYTES;
        let own_row = (!fits).then(|| Write::Put(Row::new(effect_key(key, self.tickets), &effect), Condition::Always));
        let (ticket, effect) = (self.tickets, fits.then_some(effect));
        self.outbox.push(Pending { ticket, lane, effect, queued, setback: None, doubt: None, made: None });
        own_row
    }

    /// Takes an effect out of the outbox. The write removes its row, if it has one.
    pub fn dequeue(&mut self, key: &ItemKey, position: usize) -> Option<Write> {
        let pending = self.outbox.remove(position);
        pending.effect.is_none().then(|| Write::Delete(effect_key(key, pending.ticket), Condition::Always))
    }

    pub fn doubt(&mut self, position: usize) -> &mut Option<Time> {
        match &mut self.outbox[position] {
            Pending { lane: Lane::Status, .. } => &mut self.status_doubt,
            pending => &mut pending.doubt,
        }
    }
}
