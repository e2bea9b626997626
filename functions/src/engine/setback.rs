//! What happens when a step fails: wait, try again a bounded number of times, then set it aside for all to see.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;
use the_loop_core::comment::cut;
use the_loop_core::decision::{LogEntry, Memory, Outcome};
use the_loop_core::time::Time;

use super::held::HeldItem;
use super::{Engine, Error, Result};
use crate::clock::finish_by;
use crate::github;
use crate::store::failures::{self, SetAside};
use crate::store::head::{Head, Setback};
use crate::store::{Failure, LogRecord, log, mail};
use crate::table::{TableError, Write};

/// The seconds before each further try: eight tries in under an hour.
const PAUSES: [u64; 7] = [1, 10, 30, 120, 300, 900, 1800];
/// GitHub can refuse what it has only just been told of, so even a refusal is tried again.
const TRIES_OF_A_REFUSAL: u32 = 3;
const LONGEST_REASON: usize = 500;

/// Why a step did not finish.
pub(super) enum Snag {
    /// Not the step's fault, so it does not count as a try.
    Wait(Time, String),
    /// The table failed, which is not the step's fault either.
    Table(TableError),
    Passing(String),
    Refused(String),
    Hopeless(String),
}

impl From<Error> for Snag {
    fn from(error: Error) -> Self {
        let why = error.to_string();
        match error {
            Error::GitHub(github::Error::RateLimited { until }) => Self::Wait(until, why),
            Error::GitHub(error) if error.is_refusal() => Self::Refused(why),
            Error::NotFound(_) => Self::Refused(why),
            Error::Failed(_) | Error::Table(TableError::TooLarge(_) | TableError::Unreadable { .. }) => {
                Self::Hopeless(why)
            }
            Error::Table(error) => Self::Table(error),
            _ => Self::Passing(why),
        }
    }
}

impl From<github::Error> for Snag {
    fn from(error: github::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<TableError> for Snag {
    fn from(error: TableError) -> Self {
        Error::from(error).into()
    }
}

impl Snag {
    /// When to try again, or else the error to set the step aside with.
    pub fn setback(self, before: Option<&Setback>, now: Time) -> std::result::Result<Setback, String> {
        let tries = before.map_or(0, |setback| setback.tries);
        let soon = now + Duration::from_secs(PAUSES[0]);
        let (why, most_tries) = match self {
            Self::Wait(until, why) => return Ok(Setback { tries, until: until.max(soon), why }),
            Self::Table(error) => {
                return Ok(Setback { tries, until: soon, why: cut(&error.to_string(), LONGEST_REASON) });
            }
            Self::Passing(why) => (why, u32::MAX),
            Self::Refused(why) => (why, TRIES_OF_A_REFUSAL),
            Self::Hopeless(why) => (why, 1),
        };
        let why = cut(&why, LONGEST_REASON);
        tracing::warn!(error = why, tries = tries + 1, "a step failed");
        match PAUSES.get(tries as usize).filter(|_| tries + 1 < most_tries) {
            Some(&pause) => Ok(Setback { tries: tries + 1, until: now + Duration::from_secs(pause), why }),
            None => Err(why),
        }
    }
}

/// A panic's own message goes to standard error only, since it can quote anybody's text.
pub(super) async fn unless_it_panics<T, E: From<Error>>(
    step: impl Future<Output = std::result::Result<T, E>>,
) -> std::result::Result<T, E> {
    let fault = || Error::Failed("the-loop met a fault of its own; its log has the details".into());
    AssertUnwindSafe(step).catch_unwind().await.unwrap_or_else(|_| Err(fault().into()))
}

/// Runs a step that may neither outlast `cut_off` nor take the process down.
pub(super) async fn guarded<T>(
    engine: &Engine,
    cut_off: Time,
    step: impl Future<Output = std::result::Result<T, Snag>>,
) -> std::result::Result<T, Snag> {
    let step = finish_by(&*engine.parts().clock, cut_off, unless_it_panics(step));
    step.await.unwrap_or_else(|| Err(Snag::Passing("it ran out of time".into())))
}

impl HeldItem<'_> {
    /// The rows that keep a failure and log it. They are to be stored with `head`.
    pub fn set_aside(&self, head: &mut Head, aside: &SetAside, what: String, error: String) -> [Write; 2] {
        tracing::error!(what, error, "set aside after its last try");
        let at = self.engine.stamp(head.stamp);
        let failure = Failure { id: aside.id(at), work_item: self.item(), what, error, at };
        let (name, id) = match aside {
            SetAside::Event(event) => ("event.failed", event.id.clone()),
            SetAside::Timer => ("event.failed", "timer".into()),
            SetAside::Effect { .. } => ("effect.failed", format!("failure:{}", failure.id)),
        };
        let fields = [("failure", &*failure.id), ("what", &failure.what), ("error", &failure.error)];
        let logged = self.note(head, name, id, Outcome::Failed(failure.error.clone()), &fields);
        [failures::record(self.key, &failure, aside), logged]
    }

    /// A log record of the engine's own.
    fn note(&self, head: &mut Head, name: &str, event_id: String, outcome: Outcome, fields: &[(&str, &str)]) -> Write {
        head.stamp = self.engine.stamp(head.stamp);
        let (at, work_item) = (head.stamp, self.item());
        let fields = fields.iter().map(|&(name, value)| (name.into(), value.into()));
        let fields = fields.chain([("work_item".into(), work_item.to_string().into())]).collect();
        let entries = vec![LogEntry { at: self.now(), event: name.into(), fields }];
        let record = LogRecord { cursor: String::new(), at, work_item, event_id, delivery: None, outcome, entries };
        log::append(self.key, &record, Memory::Month)
    }

    /// Puts what was set aside back where it was, with all its tries ahead of it. False if there is no such failure.
    pub async fn revive(&mut self, id: &str) -> Result<bool> {
        let Some((aside, off_the_list)) = failures::take(self.table(), self.key, id).await? else { return Ok(false) };
        let mut head = self.head.clone();
        let logged =
            self.note(&mut head, "failure.retried", format!("retry:{id}"), Outcome::Applied, &[("failure", id)]);
        let mut writes = vec![off_the_list, logged];
        match aside {
            SetAside::Event(event) => writes.push(mail::reopen(&event, head.stamp)),
            SetAside::Timer => head.timer_setback = None,
            SetAside::Effect { effect, queued, doubt, made } => {
                let position = head.outbox.len();
                writes.extend(head.enqueue(self.key, effect, queued));
                if let Some(pending) = head.outbox.get_mut(position) {
                    (pending.made, pending.doubt) = (made, doubt);
                }
            }
        }
        self.commit(head, writes).await?;
        Ok(true)
    }
}
