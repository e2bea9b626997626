//! From an event to its stored decision.

use std::time::Duration;

use the_loop_core::control::Command;
use the_loop_core::decision::{Decision, Memory, Outcome};
use the_loop_core::effect::Effect;
use the_loop_core::event::{Event, Kind, Source};
use the_loop_core::ids::TaskId;
use the_loop_core::item::{self, Input, State};
use the_loop_core::request::{Op, Reply, SessionAction};
use the_loop_core::time::Time;
use tracing::Instrument;

use super::held::HeldItem;
use super::setback::{Snag, guarded};
use super::{Error, Result};
use crate::store::failures::SetAside;
use crate::store::head::{Head, Setback};
use crate::store::mail::{self, Letter, Settled};
use crate::store::{LogRecord, log, names, queue};
use crate::table::TableError;

/// How far behind a held letter a `stop` is looked for.
const MOST_PAGES: usize = 40;
/// A timer has nobody to send it again, so one that was set aside still gets a try this often.
const FAILED_TIMER_PAUSE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct MailLeft {
    /// A letter has to wait, and the rest wait behind it.
    pub is_held: bool,
    pub retry_at: Option<Time>,
    pub has_more: bool,
}

impl HeldItem<'_> {
    pub async fn read_mail(&mut self, mut letters: Vec<Letter>, mut next_page: Option<String>) -> Result<MailLeft> {
        let mut left = MailLeft::default();
        for _ in 0..MOST_PAGES {
            for letter in &letters {
                if !self.slice.is_open(self.now()) {
                    return Ok(MailLeft { has_more: true, is_held: true, ..left });
                }
                left.is_held |= self.head.is_full();
                if left.is_held && !self.cannot_wait(&letter.event) {
                    continue;
                }
                let retry_at = match &letter.setback {
                    Some(setback) if setback.until > self.now() => Some(setback.until),
                    _ => self.read(letter).instrument(span(&letter.event)).await?,
                };
                left.is_held |= retry_at.is_some();
                left.retry_at = left.retry_at.into_iter().chain(retry_at).min();
            }
            if !left.is_held || next_page.is_none() {
                break;
            }
            (letters, next_page) = mail::unread(self.table(), self.key, next_page).await?;
        }
        // A timeout must not fire ahead of an answer that is still on the next page.
        let has_more = !left.is_held && next_page.is_some();
        Ok(MailLeft { has_more, is_held: left.is_held || has_more, ..left })
    }

    /// What only halts work, or keeps a run alive, may pass a held letter. An answer to a gate never does.
    fn cannot_wait(&self, event: &Event) -> bool {
        match &event.kind {
            Kind::Request(request) => matches!(
                request.op,
                Op::Heartbeat { .. } | Op::Control { action: SessionAction::Stop | SessionAction::Pause, .. }
            ),
            Kind::Thread(activity) | Kind::Relayed { activity, .. } => activity.comment().is_some_and(|comment| {
                let command = self.bundle.config.vocabulary.parse(&comment.body).command;
                matches!(command, Some(Command::Stop | Command::Pause))
            }),
            _ => false,
        }
    }

    /// Gives the time of the next try, if the letter needs one.
    async fn read(&mut self, letter: &Letter) -> Result<Option<Time>> {
        let Some(snag) = self.apply(&letter.event, Some(letter)).await? else { return Ok(None) };
        match snag.setback(letter.setback.as_ref(), self.now()) {
            Ok(setback) => {
                let until = setback.until;
                self.table().write(&[letter.postpone(setback)]).await?;
                Ok(Some(until))
            }
            Err(error) => self.fail(letter, error).await.map(|()| None),
        }
    }

    pub async fn tick(&mut self) -> Result<()> {
        let (repo, number, at) = (self.head.repo.clone(), self.key.number, self.now());
        let event = Event { id: "timer".into(), repo, number, at, source: Source::Service, kind: Kind::Tick };
        let Some(snag) = self.apply(&event, None).instrument(span(&event)).await? else { return Ok(()) };
        let (mut head, mut writes) = (self.head.clone(), Vec::new());
        head.timer_setback = Some(snag.setback(self.head.timer_setback.as_ref(), self.now()).unwrap_or_else(|why| {
            writes.extend(self.set_aside(&mut head, &SetAside::Timer, "the timer".into(), why.clone()));
            let tries = self.head.timer_setback.as_ref().map_or(0, |setback| setback.tries) + 1;
            Setback { tries, until: self.now() + FAILED_TIMER_PAUSE, why }
        }));
        self.commit(head, writes).await
    }

    async fn apply(&mut self, event: &Event, letter: Option<&Letter>) -> Result<Option<Snag>> {
        self.is_name_fresh |= matches!(event.source, Source::Webhook { .. } | Source::Poll);
        let decision = match guarded(self.engine, self.slice.cut_off, self.decide(event)).await {
            Ok(decision) => decision,
            Err(snag) => return Ok(Some(snag)),
        };
        match self.record(event, letter, decision).await {
            Err(error @ Error::Table(TableError::TooLarge(_))) => Ok(Some(error.into())),
            stored => stored.map(|()| None),
        }
    }

    async fn decide(&self, event: &Event) -> std::result::Result<Decision, Snag> {
        if event.kind == Kind::Tick && !self.is_name_fresh {
            self.check_name().await?;
        }
        let (bundle, state, now) = (&*self.bundle, self.head.state.as_ref(), self.now());
        let decided = self.engine.with_facts(bundle, |facts| item::decide(&Input { bundle, state, event, now, facts }));
        let mut decision = decided.await?;
        decision.state = decision.state.filter(|new| Some(new) != state);
        if event.kind == Kind::Tick && decision.state.is_none() {
            return Err(Snag::Passing("the timer is due but changes nothing".into()));
        }
        // Storing the state asks these of it, and a panic then could not be put down to this event.
        std::hint::black_box(decision.state.as_ref().map(|new| (new.summary(), new.positions(), new.wake_at())));
        let is_refused = decision.outcome != Outcome::Applied || matches!(decision.reply, Some(Reply::Refused { .. }));
        if is_refused {
            decision.effects.extend(self.unused_slot(event, decision.state.as_ref().or(state)));
        }
        Ok(decision)
    }

    /// GitHub is called by name, and while a timer ran the name may have passed to another repository.
    async fn check_name(&self) -> std::result::Result<(), Snag> {
        let name = &self.head.repo.name;
        match self.github.repository(name).await {
            Ok(found) if found.repo.id != self.key.repo_id => {
                Err(Snag::Hopeless(format!("{name} is now another repository; comment on the item under its new name")))
            }
            _ => Ok(()),
        }
    }

    /// Frees the slot that came with a turn which the item did not take.
    fn unused_slot(&self, event: &Event, state: Option<&State>) -> Option<Effect> {
        let Kind::Request(request) = &event.kind else { return None };
        let (Op::Admit { task: number } | Op::Take { task: number, .. }) = request.op else { return None };
        let task = state.and_then(|state| state.task(number));
        let is_under_way = task.is_some_and(|task| matches!(&*task.state, "dispatched" | "running"));
        (event.id.starts_with(queue::EVENT_PREFIX) && !is_under_way)
            .then(|| Effect::ReleaseTask { task: TaskId { item: self.key.clone(), number } })
    }

    /// State, "event seen", effects and log, all in one write.
    async fn record(&mut self, event: &Event, letter: Option<&Letter>, decision: Decision) -> Result<()> {
        let Decision { state, effects, log: entries, outcome, memory, reply } = decision;
        let (now, stamp) = (self.now(), self.engine.stamp(self.head.stamp));
        // Every push and check of a busy repository would crowd its items out of the log.
        let record = (!entries.is_empty() && event.number > 0).then(|| LogRecord {
            cursor: String::new(),
            at: stamp,
            work_item: event.item(),
            event_id: event.id.clone(),
            delivery: delivery(event).map(String::from),
            outcome: outcome.clone(),
            entries,
        });
        let settled = Settled { outcome: outcome.clone(), reply };
        let mut writes = Vec::from_iter(match letter {
            Some(letter) => Some(letter.settle(settled, record.as_ref(), memory, now)),
            None => record.map(|record| log::append(self.key, &record, memory)),
        });
        if state.is_none() && effects.is_empty() {
            self.table().write(&writes).await?;
        } else {
            let mut head = Head { stamp, repo: event.repo.clone(), ..self.head.clone() };
            if let Some(state) = state {
                if head.state.as_ref().is_none_or(|old| old.repo() != state.repo()) {
                    names::remember(self.table(), state.repo()).await?;
                }
                // A pointless effect that keeps failing would hold up those behind it.
                head.outbox.retain(|it| it.made.is_some() || it.effect.as_ref().is_none_or(|it| state.wants(it)));
                (head.repo, head.state, head.timer_setback) = (state.repo().clone(), Some(state), None);
            }
            writes.extend(effects.into_iter().filter_map(|effect| head.enqueue(self.key, effect, stamp)));
            self.commit(head, writes).await?;
        }
        tracing::info!(?outcome, "settled");
        Ok(())
    }

    async fn fail(&mut self, letter: &Letter, error: String) -> Result<()> {
        let (event, now, mut head) = (&letter.event, self.now(), self.head.clone());
        let settled = Settled { outcome: Outcome::Failed(error.clone()), reply: None };
        let mut writes = vec![letter.settle(settled, None, Memory::Month, now)];
        let what = format!("the event {}", event.id);
        writes.extend(self.set_aside(&mut head, &SetAside::Event(event.clone()), what, error));
        let effects = self.error_reaction(event).into_iter().chain(self.unused_slot(event, self.head.state.as_ref()));
        writes.extend(effects.filter_map(|effect| head.enqueue(self.key, effect, now)));
        self.commit(head, writes).await
    }

    fn error_reaction(&self, event: &Event) -> Option<Effect> {
        let (on, activity) = match &event.kind {
            Kind::Thread(activity) => (event.item(), activity),
            Kind::Relayed { from, number, activity } => (from.name.item(*number), activity),
            _ => return None,
        };
        let (config, comment) = (&self.bundle.config, activity.comment()?);
        let reaction = config.reactions.error.clone()?;
        let comment = Some((comment.id, comment.kind.clone()));
        config.is_authorized(activity.actor.as_ref()?).then_some(Effect::React { on, comment, reaction })
    }
}

fn delivery(event: &Event) -> Option<&str> {
    match &event.source {
        Source::Webhook { delivery, .. } => Some(delivery),
        _ => None,
    }
}

fn span(event: &Event) -> tracing::Span {
    tracing::info_span!("event", work_item = %event.item(), id = event.id, delivery = delivery(event))
}
