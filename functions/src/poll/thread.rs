//! What a round found on one issue or pull request, made into events and posted in order.

use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use the_loop_core::comment;
use the_loop_core::event::{Action, Event};
use the_loop_core::ids::Digest;
use the_loop_core::payload::{Origin, wire};
use the_loop_core::time::Time;

use super::LAG;
use super::lists::Stamp;
use super::stored::Record;
use super::turn::Turn;
use crate::github::{self, Call, Edits, found};

/// GitHub's times are whole seconds, so a change this soon after another may leave `updated_at` as it was.
const SAME_MOMENT: Duration = Duration::from_secs(2);
const MAX_REVIEWS_SEEN: usize = 10;

/// A pull request when it was last looked at. GitHub lists no pushes or edits, so they are found by comparing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PullRequestSeen {
    pub updated_at: Time,
    pub is_open: bool,
    /// When to look once more, for a review that GitHub was slow to show.
    pub again: Option<Time>,
    /// Short digests.
    head: String,
    /// With the base, since a change of either is an edit.
    description: String,
    /// Those that the next look will come across again.
    reviews: Vec<u64>,
}

impl PullRequestSeen {
    pub fn of(pull: &wire::PullRequest) -> Self {
        let digest = |text: Option<&str>| Digest::of(text.unwrap_or_default()).as_str()[..12].to_owned();
        let base = pull.base.as_ref().map_or("", |base| &base.name);
        Self {
            updated_at: pull.updated_at.unwrap_or_default(),
            is_open: pull.closure().is_none(),
            again: None,
            head: digest(pull.head.as_ref().map(|head| head.sha.as_str())),
            description: digest(Some(&format!("{base} {}", pull.body.as_deref().unwrap_or_default()))),
            reviews: Vec::new(),
        }
    }

    /// False too for a copy that is older than the one we saw, as a lagging server may give.
    pub fn is_stale(&self, pull: &wire::PullRequest, now: Time) -> bool {
        let new = Self::of(pull);
        let differs = (new.updated_at, &new.head, &new.description) != (self.updated_at, &self.head, &self.description);
        new.updated_at >= self.updated_at && (differs || self.again.is_some_and(|again| now >= again))
    }
}

pub(super) enum Happening<'a> {
    Opened,
    Edited,
    Pushed,
    Comment(&'a wire::Comment),
    ReviewComment(&'a wire::Comment),
    Review(wire::Review),
    Event(&'a wire::IssueEvent),
}

impl Happening<'_> {
    /// The order within one second, where "close with comment" comments first.
    fn rank(&self) -> u8 {
        match self {
            Self::Opened => 0,
            Self::Edited | Self::Pushed => 1,
            Self::Comment(_) | Self::ReviewComment(_) | Self::Review(_) => 2,
            Self::Event(_) => 3,
        }
    }

    /// The node to ask about, if somebody may have changed its words. The REST API never tells for a review.
    fn doubt(&self) -> Option<&str> {
        let node = match self {
            Self::Comment(comment) | Self::ReviewComment(comment) if comment.is_edited() => &comment.node_id,
            Self::Review(review) if review.body.as_ref().is_some_and(|body| !body.is_empty()) => &review.node_id,
            _ => return None,
        };
        Some(node.as_deref().unwrap_or_default())
    }
}

#[derive(Default)]
pub(super) struct Thread<'a> {
    pub happenings: Vec<(Stamp, Happening<'a>)>,
    /// The item, where a list that was read has it.
    pub issue: Option<&'a wire::Issue>,
    pub pull: Option<&'a wire::PullRequest>,
    pub seen: Option<PullRequestSeen>,
}

/// What needs no posting again.
pub(super) struct Posted<'a> {
    number: u64,
    happenings: Vec<(Stamp, Happening<'a>)>,
    seen: Option<PullRequestSeen>,
}

impl Posted<'_> {
    pub fn mark(mut self, record: &mut Record) {
        for (stamp, happening) in self.happenings {
            match (happening, &mut self.seen) {
                (Happening::Opened, None) => record.issues.mark(stamp),
                (Happening::Comment(_), _) => record.comments.mark(stamp),
                (Happening::ReviewComment(_), _) => record.review_comments.mark(stamp),
                (Happening::Event(_), _) => record.events.mark(stamp),
                (Happening::Review(_), Some(seen)) if seen.reviews.len() < MAX_REVIEWS_SEEN => {
                    seen.reviews.push(stamp.0)
                }
                _ => {}
            }
        }
        record.pull_requests.extend(self.seen.map(|seen| (self.number, seen)));
    }
}

impl<'a> Thread<'a> {
    pub async fn post(
        mut self,
        turn: &Turn<'_>,
        origin: &Origin,
        number: u64,
        floor: Time,
        horizon: Option<Time>,
    ) -> anyhow::Result<Posted<'a>> {
        let work = async {
            // Deleted or moved; or too new for GitHub to show, and so left unmarked.
            let Some(item) = found(self.item(turn, number).await)? else {
                return Ok(Posted { number, happenings: Vec::new(), seen: None });
            };
            let polling = &turn.poller.config.polling;
            if !(if item.is_pull_request() { polling.pull_requests } else { polling.issues }) {
                return Ok(Posted { number, happenings: self.happenings, seen: None });
            }
            let is_stale = self.seen.as_ref().is_none_or(|seen| seen.is_stale(&item, turn.now()));
            let seen =
                if item.head.is_some() && is_stale { self.look(turn, &item, floor, horizon).await? } else { None };
            let forged = self.set_aside_edited(turn).await?;
            self.happenings.sort_by_key(|((id, at), happening)| (*at, happening.rank(), *id));
            turn.post(self.events(origin, item, floor)).await?;
            self.happenings.extend(forged);
            anyhow::Ok(Posted { number, happenings: self.happenings, seen })
        };
        work.await.with_context(|| format!("reading #{number}"))
    }

    /// A pull request comes from the pulls API unless only its conversation is new, as with webhooks.
    async fn item(&self, turn: &Turn<'_>, number: u64) -> github::Result<wire::Issue> {
        if let Some(pull) = self.pull {
            return Ok(pull.clone());
        }
        let issue: wire::Issue = match self.issue {
            Some(issue) => issue.clone(),
            None => turn.github.json(Call::get(turn.name, &format!("/issues/{number}"))).await?,
        };
        let is_only_talk = self.happenings.iter().all(|(_, happening)| matches!(happening, Happening::Comment(_)));
        if issue.number != number {
            Err(github::Error::NotFound)
        } else if issue.is_pull_request() && !is_only_talk && turn.poller.config.polling.pull_requests {
            turn.github.json(Call::get(turn.name, &format!("/pulls/{number}"))).await
        } else {
            Ok(issue)
        }
    }

    /// Adds what no repository-wide list shows of a pull request. None if some of that is beyond the horizon.
    async fn look(
        &mut self,
        turn: &Turn<'_>,
        pull: &wire::PullRequest,
        floor: Time,
        horizon: Option<Time>,
    ) -> github::Result<Option<PullRequestSeen>> {
        let (mut new, old, now) = (PullRequestSeen::of(pull), self.seen.as_ref(), turn.now());
        let (created_at, updated_at) = (pull.created_at.unwrap_or_default(), new.updated_at);
        let mut news = Vec::new();
        if old.is_none() && created_at >= floor {
            news.push(((pull.number, created_at), Happening::Opened));
        } else if old.is_some() || new.is_open {
            if old.map_or(pull.body.is_some(), |old| old.description != new.description) {
                news.push(((0, updated_at), Happening::Edited));
            }
            if old.is_none_or(|old| old.head != new.head) {
                news.push(((1, updated_at), Happening::Pushed));
            }
        }

        let from = old.map_or(floor, |old| floor.max(old.updated_at - LAG));
        for review in turn.github.reviews(&turn.name.item(pull.number)).await? {
            let is_ours = review.body.as_deref().is_some_and(comment::is_own);
            let Some(at) = review.submitted_at.filter(|at| *at >= from && !is_ours) else { continue };
            if !old.is_some_and(|old| old.reviews.contains(&review.id)) {
                news.push(((review.id, at), Happening::Review(review)));
            } else if at >= updated_at - LAG {
                new.reviews.push(review.id);
            }
        }

        let is_due = |at: Time| horizon.is_none_or(|horizon| at < horizon);
        self.happenings.extend(news.into_iter().filter(|((_, at), _)| is_due(*at)));
        new.again =
            if now < updated_at + SAME_MOMENT { Some(now) } else { Some(updated_at + LAG).filter(|at| now < *at) };
        Ok(is_due(updated_at).then_some(new))
    }

    /// Keeps only words that are their author's own, and returns the happenings that somebody else edited.
    /// One that GitHub cannot tell about is in neither, and so is asked about again while it is recent.
    async fn set_aside_edited(&mut self, turn: &Turn<'_>) -> github::Result<Vec<(Stamp, Happening<'a>)>> {
        let nodes: Vec<_> = self.happenings.iter().filter_map(|(_, happening)| happening.doubt()).collect();
        let mut answers = turn.github.edits(turn.name, &nodes).await?.into_iter();
        let mut forged = Vec::new();
        for (stamp, happening) in std::mem::take(&mut self.happenings) {
            let is_review = matches!(happening, Happening::Review(_));
            match happening.doubt().map(|_| answers.next().unwrap_or(Edits::Unknown)) {
                None | Some(Edits::AuthorsOnly) => self.happenings.push((stamp, happening)),
                // Nothing suggests an edit, and there is nobody to ask.
                Some(Edits::NoGraphQl) if is_review => self.happenings.push((stamp, happening)),
                Some(Edits::ByOthers) => forged.push((stamp, happening)),
                Some(Edits::Unknown | Edits::NoGraphQl) => {}
            }
        }
        Ok(forged)
    }

    /// Goes back in time from the item as it is now, so that each event shows it as its webhook did.
    fn events(&self, origin: &Origin, mut item: wire::Issue, floor: Time) -> Vec<Event> {
        let mut events = Vec::new();
        for ((_, at), happening) in self.happenings.iter().rev() {
            events.extend(match happening {
                Happening::Opened => origin.activity(&item, wire::login(item.user.as_ref()), Action::Opened, *at),
                Happening::Edited => origin.activity(&item, None, Action::Edited, *at),
                Happening::Pushed => origin.activity(&item, None, Action::Pushed, *at),
                Happening::Comment(comment) => origin.comment(&item.as_issue(), (*comment).clone()),
                // An edit brings an old one back to the top of its list.
                Happening::ReviewComment(comment) if comment.created_at < floor => None,
                Happening::ReviewComment(comment) => origin.comment(&item, (*comment).clone()),
                Happening::Review(review) => origin.review(&item, review.clone()),
                Happening::Event(event) => origin.rewind(&mut item, event),
            });
        }
        events.reverse();
        events
    }
}
