//! What callers wait for. A request is mail like any other, dispatched on the spot.

use std::time::Duration;

use the_loop_core::comment::{MAX_CHARS, cut};
use the_loop_core::decision::Outcome;
use the_loop_core::event::{Event, Kind, Source};
use the_loop_core::ids::{Digest, ItemKey, Repo};
use the_loop_core::request::{Op, Reply, Request};
use the_loop_core::time::Time;

use super::dispatch::Slice;
use super::held::HeldItem;
use super::{Engine, Error, Result};
use crate::store::failures;
use crate::store::mail::{self, Settled};
use crate::table::{TableError, to_json};

/// API Gateway gives up after 29 seconds.
pub(super) const LONGEST_REQUEST: Duration = Duration::from_secs(25);
const LONGEST_ERROR: usize = 1000;
const MOST_RETRIED_AT_ONCE: usize = 100;

/// Ever longer pauses, for as long as a useful part of a request's time is left.
struct Patience {
    deadline: Time,
    pause: Duration,
}

impl Patience {
    fn until(deadline: Time) -> Self {
        Self { deadline, pause: Duration::from_millis(4) }
    }

    async fn wait(&mut self, now: Time) -> bool {
        let has_time = self.deadline.since(now) > LONGEST_REQUEST / 3;
        if has_time {
            tokio::time::sleep(self.pause).await;
            self.pause = (self.pause * 2).min(Duration::from_millis(500));
        }
        has_time
    }
}

/// Drops the text that no comment could show, so that a long report still fits in a row. What is kept is one character
/// too long for a comment, which will therefore say that it was cut.
fn storable(mut request: Request) -> Request {
    let shorten = |text: &mut String, most_chars| *text = cut(text, most_chars);
    match &mut request.op {
        Op::Comment { body } | Op::Ask { body } => shorten(body, MAX_CHARS + 1),
        Op::Force { reason, .. } | Op::Skip { reason, .. } => shorten(reason, MAX_CHARS + 1),
        Op::Finish { report, .. } => {
            report.summary.iter_mut().for_each(|summary| shorten(summary, MAX_CHARS + 1));
            report.error.iter_mut().for_each(|error| shorten(error, LONGEST_ERROR));
        }
        _ => {}
    }
    request
}

impl Engine {
    /// For an item that has a state already.
    pub async fn request_by_key(&self, key: &ItemKey, request: Request, id: &str) -> Result<Reply> {
        let head = self.head(key).await?.ok_or_else(|| Error::NotFound(format!("the item {key}")))?;
        self.request(head.repo, key.number, request, id).await
    }

    /// The same request under the same `id` is applied once, and gets the first answer again.
    pub async fn request(&self, repo: Repo, number: u64, request: Request, id: &str) -> Result<Reply> {
        let deadline = self.now() + LONGEST_REQUEST;
        let request = storable(request);
        // With the content in the id, one caller's id can never fetch the answer to another's request.
        let id = format!("request:{}", &Digest::of(to_json(&(id, &request))).as_str()[..32]);
        let event =
            Event { id, repo, number, at: self.now(), source: Source::Api, kind: Kind::Request(Box::new(request)) };
        mail::post(self.table(), &event, self.stamp(Time::default())).await?;
        self.answer(&event, deadline).await
    }

    /// Works the item, or waits for whoever does, until the posted event is settled.
    pub(super) async fn answer(&self, event: &Event, deadline: Time) -> Result<Reply> {
        let (key, mut patience) = (event.key(), Patience::until(deadline));
        loop {
            if let Err(error) = self.work(&key, deadline, false).await {
                tracing::warn!(work_item = %event.item(), %error, "could not work on a request");
            }
            match mail::settled(self.table(), &key, &event.id).await? {
                Some(Settled { reply: Some(reply), .. }) => return Ok(reply),
                Some(Settled { outcome: Outcome::Failed(error), .. }) => return Err(Error::Failed(error)),
                Some(Settled { outcome: Outcome::Refused(reason), .. }) => {
                    return Ok(Reply::Refused { message: reason.clone(), reason });
                }
                Some(_) => return Ok(Reply::Done { message: "done".into(), warnings: Vec::new() }),
                None if patience.wait(self.now()).await => {}
                None => return Err(Error::Pending),
            }
        }
    }

    /// Gives the failure with this id, or else up to a hundred of the item's, all their tries again. Says how many.
    pub async fn retry(&self, key: &ItemKey, id: Option<&str>) -> Result<usize> {
        let deadline = self.now() + LONGEST_REQUEST;
        let mut chosen = Vec::new();
        let mut after = None;
        loop {
            let page = failures::list(self.table(), Some(key), after, MOST_RETRIED_AT_ONCE).await?;
            chosen.extend(page.items.into_iter().filter(|failure| id.is_none_or(|id| id == failure.id)));
            after = page.next;
            if after.is_none() || !chosen.is_empty() {
                break;
            }
        }
        let Some(first) = chosen.first() else {
            return id.map_or(Ok(0), |id| Err(Error::NotFound(format!("the failure {id}"))));
        };
        // An item with no state may have lost its head since.
        let repo = Repo { id: key.repo_id, name: first.work_item.repo.clone() };
        let (mut revived, mut patience) = (0, Patience::until(deadline));
        loop {
            if let Some(mut item) = HeldItem::open(self, key, Some(&repo), Slice::new(self.now(), deadline)).await? {
                let all = async {
                    for failure in &chosen {
                        revived += usize::from(item.revive(&failure.id).await?);
                    }
                    Ok(())
                };
                match all.await.and(item.close().await) {
                    Ok(()) => break,
                    Err(Error::Table(TableError::ConditionFailed(_) | TableError::Conflict)) => {}
                    Err(error) => return Err(error),
                }
            }
            if !patience.wait(self.now()).await {
                return Err(Error::Busy);
            }
        }
        self.work(key, deadline, false).await?;
        Ok(revived)
    }
}
