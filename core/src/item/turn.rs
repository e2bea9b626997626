//! One decision in the making: a copy of the state, and everything that is to be stored and done with it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::said::Said;
use super::state::{Lane, LaneId, Session, State, Step, Walk};
use crate::bundle::Bundle;
use crate::comment;
use crate::config::Config;
use crate::decision::{LogEntry, Memory, Outcome};
use crate::effect::Effect;
use crate::event::Kind;
use crate::facts::{Facts, LiveItem, Need, Needs};
use crate::graph::{Graph, Node};
use crate::ids::{Digest, ItemRef};
use crate::request::{Caller, Op, Request};
use crate::time::Time;

/// Adds an entry to the item's event log.
macro_rules! log {
    ($turn:expr, $event:expr $(, $field:ident = $value:expr)* $(,)?) => {{
        let fields = vec![$((stringify!($field), serde_json::json!($value))),*];
        $turn.record($event, fields)
    }};
}
pub(crate) use log;

/// How a comment is acknowledged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reaction {
    Seen,
    Done,
    Refused,
}

pub(crate) struct Turn<'a> {
    pub bundle: &'a Bundle,
    pub config: &'a Config,
    pub facts: &'a Facts,
    pub now: Time,
    pub state: State,
    /// The lane that the turn is working on.
    pub at: LaneId,
    /// The comment that caused the turn, if its author may be heard.
    pub said: Option<Said>,
    pub reaction: Option<Reaction>,
    pub effects: Vec<Effect>,
    pub log: Vec<LogEntry>,
    pub outcome: Outcome,
    memory: Option<Memory>,
    event_id: &'a str,
    keys_made: u32,
}

impl<'a> Turn<'a> {
    pub fn new(bundle: &'a Bundle, facts: &'a Facts, now: Time, state: State, event_id: &'a str) -> Self {
        Self {
            bundle,
            config: &bundle.config,
            facts,
            now,
            state,
            at: LaneId::Outer,
            said: None,
            reaction: None,
            effects: Vec::new(),
            log: Vec::new(),
            outcome: Outcome::Applied,
            memory: None,
            event_id,
            keys_made: 0,
        }
    }

    pub fn lane(&mut self) -> &mut Lane {
        self.state.lane_mut(self.at)
    }

    pub fn walk(&self) -> &Walk {
        &self.state.lane(self.at).walk
    }

    pub fn walk_mut(&mut self) -> &mut Walk {
        &mut self.lane().walk
    }

    pub fn step(&mut self) -> &mut Step {
        &mut self.walk_mut().step
    }

    pub fn place(&self) -> Option<(&'a Graph, &'a Node)> {
        self.state.place(self.bundle, self.at)
    }

    pub fn for_each_lane(&mut self, mut act: impl FnMut(&mut Self) -> Needs<()>) -> Needs<()> {
        for lane in self.state.lanes().collect::<Vec<_>>() {
            self.at = lane;
            act(self)?;
        }
        Ok(())
    }

    pub fn is_served(&self) -> bool {
        let mut names = self.state.served_as.iter().chain([&self.state.repo.name]);
        self.config.routing_enabled && names.any(|name| self.config.serves(name))
    }

    /// Whether the item may move and its agents run.
    pub fn is_running(&self) -> bool {
        let is_armed = self.state.control.is_some() || !self.config.requires_start();
        self.state.session == Some(Session::Active) && is_armed && self.is_served()
    }

    pub fn live_item(&self, item: &ItemRef) -> Needs<Option<&'a LiveItem>> {
        Ok(self.facts.item(Need::Item(item.clone()))?.as_deref())
    }

    /// For an item that has been seen to exist, and that a passing 404 must not end.
    pub fn known_item(&self, item: &ItemRef) -> Needs<Option<&'a LiveItem>> {
        match self.live_item(item)? {
            None if item.repo == self.state.repo.name || self.config.serves(&item.repo) => {
                Ok(self.facts.item(Need::KnownItem(item.clone()))?.as_deref())
            }
            live => Ok(live),
        }
    }

    pub fn record(&mut self, event: &str, fields: Vec<(&str, Value)>) {
        let inner = (self.at != LaneId::Outer).then(|| ("pull_request", self.state.thread(self.at).to_string().into()));
        let fields = inner.into_iter().chain(fields).chain([("work_item", self.state.item().to_string().into())]);
        let said = fields.filter(|(_, value)| !value.is_null() && value != "");
        let fields: BTreeMap<_, _> = said.map(|(name, value)| (name.to_owned(), value)).collect();
        self.log.push(LogEntry { at: self.now, event: event.into(), fields });
    }

    /// The longest that any part of the turn asks for holds.
    pub fn remember(&mut self, at_least: Memory) {
        self.memory = self.memory.max(Some(at_least));
    }

    pub fn memory(&self) -> Memory {
        self.memory.unwrap_or(Memory::Month)
    }

    /// The event changes nothing, on purpose.
    pub fn drop_event(&mut self, reason: &str) {
        log!(self, "dispatch.dropped", reason = reason);
        self.outcome = Outcome::Refused(reason.into());
    }

    /// As [`Self::drop_event`], for what is none of our business and so leaves nothing lasting.
    pub fn ignore_event(&mut self, reason: &str) {
        log!(self, "routing.dropped", reason = reason);
        self.outcome = Outcome::Refused(reason.into());
        self.remember(Memory::Brief);
    }

    /// Unlike a counter's, no key comes again if the item's state is ever started afresh.
    pub fn new_key(&mut self) -> String {
        self.keys_made += 1;
        let seed = format!("{} {} {} {}", self.state.item(), self.event_id, self.now.millis(), self.keys_made);
        Digest::of(seed).as_str()[..16].to_owned()
    }

    /// Returns the comment's key.
    pub fn post_on(&mut self, on: ItemRef, text: &str, is_question: bool) -> String {
        let key = self.new_key();
        self.effects.push(Effect::Comment { on, key: key.clone(), body: comment::finish(text, &key), is_question });
        key
    }

    /// On the lane's own thread.
    pub fn post(&mut self, text: &str) {
        self.post_on(self.state.thread(self.at), text, false);
    }

    /// Answers the turn's comment where it was written.
    pub fn reply(&mut self, text: &str) {
        if let Some(said) = &self.said {
            self.post_on(said.on.clone(), &format!("@{} {text}", said.author), false);
        }
    }

    pub fn react(&mut self, on: ItemRef, comment: (u64, crate::event::CommentKind), reaction: Reaction) {
        let reactions = &self.config.reactions;
        let name = match reaction {
            Reaction::Seen => &reactions.started,
            Reaction::Done => &reactions.completed,
            Reaction::Refused => &reactions.error,
        };
        self.effects.extend(name.clone().map(|reaction| Effect::React { on, comment: Some(comment), reaction }));
    }

    /// `text` is plain. A channel that lists no events gets the `notify` hook's, but not every change of phase.
    pub fn notify(&mut self, event: &str, text: &str) {
        let channels = self.config.notifications.iter().filter(|channel| channel.wants(event));
        for channel in channels.filter(|channel| !event.starts_with("phase.") || !channel.events.is_empty()) {
            self.effects.push(Effect::Notify { channel: channel.name.clone(), text: comment::slack(text) });
        }
    }

    pub fn send(&mut self, to: ItemRef, kind: Kind) {
        let id = format!("message:{}", self.new_key());
        self.effects.push(Effect::Send { to, id, at: self.now, kind });
    }

    pub fn request(&mut self, to: ItemRef, op: Op) {
        self.send(to, Kind::Request(Box::new(Request { caller: Caller::Service, pull_request: None, op })));
    }
}
