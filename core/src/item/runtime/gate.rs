//! Human gates. An answer counts only from a named person, for the visit and the revision that they were shown.

use crate::answers::feedback;
use crate::comment::cut;
use crate::decision::{Memory, Outcome};
use crate::effect::Posted;
use crate::event::{Comment, CommentKind};
use crate::facts::{Need, Needs};
use crate::graph::{Actor, Graph, Node};
use crate::hooks::{Gate, Params, Reading, classify_feedback};
use crate::ids::Login;
use crate::item::said::Said;
use crate::item::state::{LaneId, Progress, Question, Vote};
use crate::item::turn::{Reaction, Turn};
use crate::item::words::{self, Uncounted};

const LONGEST_KEPT_ANSWER: usize = 4_000;

impl<'a> Turn<'a> {
    pub(crate) fn is_at_gate(&self) -> bool {
        self.walk().is_under_way() && self.walk().step.actor == Actor::Human
    }

    pub(crate) fn would_answer_gate(&self, said: &Said) -> bool {
        let gate = self.place().filter(|_| self.is_at_gate()).and_then(|(_, node)| Gate::of(node));
        said.parsed.command.is_some()
            || gate
                .is_some_and(|(gate, params)| self.read(gate, params, said).is_some_and(|it| gate.is_plain(&it, said)))
    }

    pub(crate) fn refuse_answer(&mut self, reason: &str, text: &str) {
        let actor = self.said.as_ref().map(|said| said.author.clone());
        log!(self, "graph.answer_refused", node = self.walk().node, reason = reason, actor = actor);
        self.reply(text);
        self.outcome = Outcome::Refused(reason.into());
        self.remember(Memory::Lasting);
        self.reaction = Some(Reaction::Refused);
    }

    pub(super) fn attend_gate(&mut self, graph: &'a Graph, node: &'a Node) -> Needs<()> {
        let mut said = self.said.clone().filter(|said| self.config.is_authorized(&said.author));
        if self.said.is_some() && said.is_none() {
            return Ok(());
        }
        let Some((gate, params)) = Gate::of(node) else {
            // With no gate hook to read the comment, it is for the node's other hooks to judge.
            return match said {
                Some(said) if self.objection(node, &said)?.is_none() => self.try_to_leave(graph, node, true).map(drop),
                _ => Ok(()),
            };
        };
        if self.step().question.is_none() && self.step().shown.is_none() {
            if classify_feedback::is_moot(self, graph, node)? {
                return self.try_to_leave(graph, node, false).map(drop);
            }
            // There was nothing to review on entry and now there is, so the gate has yet to ask.
            if gate.is_about_the_work && !self.walk().is_review {
                if said.is_some_and(|said| self.would_answer_gate(&said)) {
                    self.refuse_answer(Uncounted::TooEarly.as_str(), &words::uncounted(&Uncounted::TooEarly, node));
                }
                return self.enter(graph, node, false);
            }
        }
        self.drop_lapsed_votes(node)?;
        if self.step().votes.is_empty() && said.as_ref().is_none_or(|it| self.read(gate, params, it).is_none()) {
            said = earlier_answer(self, node)?.or(said);
        }

        let answer = said.as_ref().and_then(|said| Some((said, self.read(gate, params, said)?)));
        if let Some((said, outcome)) = &answer
            && let Some(objection) = self.objection(node, said)?
        {
            if gate.is_plain(outcome, said) {
                self.refuse_answer(objection.as_str(), &words::uncounted(&objection, node));
            }
            return Ok(());
        }
        if answer.is_none()
            && let Some(said) = &said
        {
            self.hear_remark(node, gate, params, said);
            if gate.tally(node, &self.step().votes).is_none() {
                return Ok(());
            }
        }

        // Sending work back is safe whatever has become of it.
        let outcome = answer.as_ref().map(|(_, it)| it.clone()).or_else(|| gate.tally(node, &self.step().votes));
        if (outcome.is_none() || outcome.as_deref() != gate.rejection)
            && let Some(change) = self.change_since_the_question(graph, node)?
        {
            if answer.is_some() {
                self.refuse_answer(change.as_str(), &words::uncounted(&change, node));
            }
            return match change {
                Uncounted::NowMerges => self.enter(graph, node, false),
                _ => self.recheck(graph, node),
            };
        }
        if let Some((said, outcome)) = answer
            && !self.count(graph, node, gate, said, outcome)?
        {
            return Ok(());
        }
        if gate.tally(node, &self.step().votes).is_some() {
            self.try_to_leave(graph, node, false)?;
        } else {
            (self.step().progress, self.step().look_at) = (Progress::Open, None);
        }
        Ok(())
    }

    /// A skip or a new config can make an answer merge, which the question did not say.
    fn change_since_the_question(&mut self, graph: &Graph, node: &Node) -> Needs<Option<Uncounted>> {
        if self.has_work_changed(graph, node)? {
            return Ok(Some(Uncounted::WorkChanged));
        }
        let now_merges = !self.step().could_merge && !self.merging_answers(graph, node).is_empty();
        Ok(now_merges.then_some(Uncounted::NowMerges))
    }

    /// Since a person answered, the operator may have taken them off the list, or their review been dismissed.
    fn drop_lapsed_votes(&mut self, node: &Node) -> Needs<()> {
        for vote in std::mem::take(&mut self.step().votes) {
            if let Some((pull, id)) = &vote.review
                && self.facts.reviews(Need::DismissedReviews(pull.clone()))?.contains(id)
            {
                log!(self, "graph.answer_withdrawn", node = node.id, actor = vote.by);
                self.post_on(pull.clone(), &words::review_dismissed(&vote.by, node), false);
                (self.step().progress, self.step().escalated) = (Progress::Open, None);
            } else if self.admits(node, &vote.by) {
                self.step().votes.push(vote);
            }
        }
        Ok(())
    }

    /// A comment that gives no outcome can still have been meant to, or take an earlier answer back.
    fn hear_remark(&mut self, node: &Node, gate: &Gate, params: &Params, said: &Said) {
        let is_conditional =
            gate.reads_approvals && said.speaks_for_the_whole() && feedback::approves_on_condition(said.body());
        if (said.parsed.command.is_some() || is_conditional) && !said.is_arming {
            let how = (gate.how_to_answer)(self.config, params);
            self.refuse_answer("not-an-answer", &words::not_an_answer(node, &how));
        }
        let is_theirs = |vote: &Vote| vote.by == said.author && gate.rejection != Some(vote.outcome.as_str());
        if let Some(index) = self.step().votes.iter().position(is_theirs)
            && (is_conditional || feedback::holds(said.body()))
        {
            log!(self, "graph.answer_withdrawn", node = node.id, actor = said.author);
            let step = self.step();
            step.votes.remove(index);
            (step.progress, step.escalated) = (Progress::Open, None);
            self.reaction = self.reaction.or(Some(Reaction::Done));
            self.remember(Memory::Lasting);
        }
    }

    /// A person has one vote, and it is their latest. False if the answer could not be taken in.
    fn count(&mut self, graph: &'a Graph, node: &'a Node, gate: &Gate, said: &Said, outcome: String) -> Needs<bool> {
        log!(
            self,
            "graph.answered",
            node = node.id,
            outcome = outcome,
            actor = said.author,
            comment = said.comment.url
        );
        self.reaction = Some(Reaction::Done);
        self.remember(Memory::Lasting);
        let votes = &mut self.step().votes;
        votes.retain(|vote| vote.by != said.author);
        let review = said.is_approving_review().then(|| (said.on.clone(), said.comment.id));
        votes.push(Vote {
            text: cut(said.body(), LONGEST_KEPT_ANSWER),
            review,
            ..Vote::new(said.author.clone(), outcome)
        });
        if let Some(accept) = gate.accept.filter(|_| gate.tally(node, votes).is_some())
            && let Err(why) = accept(self, graph, said)?
        {
            self.refuse_answer("unreadable", why);
            self.step().votes.clear();
            if self.step().question.is_none() {
                self.enter(graph, node, false)?;
            }
            return Ok(false);
        }
        Ok(true)
    }

    fn read(&self, gate: &Gate, params: &Params, said: &Said) -> Option<String> {
        (gate.read)(&Reading { said, params, repo: &self.state.repo.name })
    }

    fn admits(&self, node: &Node, person: &Login) -> bool {
        self.config.is_authorized(person) && (node.approvers.is_empty() || node.approvers.contains(person))
    }

    /// An answer can arrive before we have heard that the question was posted.
    pub(crate) fn posted(&self, question: &Question) -> Needs<Option<Posted>> {
        match question.posted {
            None => self.facts.posted(Need::Posted { on: question.on.clone(), key: question.key.clone() }).copied(),
            known => Ok(known),
        }
    }

    /// Why this comment cannot answer the current visit of the gate.
    pub(crate) fn objection(&self, node: &Node, said: &Said) -> Needs<Option<Uncounted>> {
        let step = &self.walk().step;
        let is_in_place =
            said.on == self.state.thread(self.at) || self.state.pulls_of(self.at).any(|it| it.item == said.on);
        if !self.admits(node, &said.author) {
            return Ok(Some(Uncounted::NotAnApprover));
        }
        if said.is_arming {
            return Ok(None);
        }
        if !is_in_place {
            return Ok(Some(Uncounted::WrongThread(self.state.thread(self.at))));
        }
        let is_in_time = match &step.question {
            None => said.at.whole_second() > step.entered.whole_second(),
            Some(question) => self.posted(question)?.is_some_and(|posted| match said.comment.kind {
                CommentKind::Conversation => said.comment.id > posted.id,
                _ => said.at.whole_second() > posted.at.whole_second(),
            }),
        };
        if !is_in_time {
            return Ok(Some(Uncounted::TooEarly));
        }
        let shown = step.shown.as_ref().and_then(|shown| shown.pulls.get(&said.on));
        let is_rejection = Gate::of(node).is_some_and(|(gate, params)| {
            gate.rejection.is_some() && self.read(gate, params, said).as_deref() == gate.rejection
        });
        if said.answers_agent && said.parsed.command.is_none() && said.formal_verdict().is_none() && !is_rejection {
            return Ok(Some(Uncounted::ForTheAgent));
        }
        Ok(match (&said.comment.kind, shown) {
            (CommentKind::Review { commit: Some(seen), .. }, Some(shown)) if seen != shown && !is_rejection => {
                Some(Uncounted::OtherCommit { seen: seen.clone(), shown: shown.clone() })
            }
            _ => None,
        })
    }

    /// Records, or takes back, the approval of the heads that the current gate shows.
    pub(super) fn approve_heads(&mut self, is_approved: bool) {
        let Some(shown) = self.step().shown.clone() else { return };
        for pull in &mut self.state.pulls {
            if let Some(head) = shown.pulls.get(&pull.item) {
                pull.approved = is_approved.then(|| head.clone());
                pull.approved_base = shown.bases.get(&pull.item).filter(|_| is_approved).cloned();
            }
        }
    }
}

/// For a gate that takes its answer from the whole thread, the last comment there that gives one.
pub(crate) fn earlier_answer(turn: &Turn, node: &Node) -> Needs<Option<Said>> {
    let Some((gate, params)) = Gate::of(node).filter(|(gate, _)| gate.reads_the_thread) else { return Ok(None) };
    let gives_answer = |said: &Said| turn.admits(node, &said.author) && turn.read(gate, params, said).is_some();
    if turn.at != LaneId::Outer || turn.walk().entries_of(&node.id) > 1 || turn.walk().step.question.is_some() {
        return Ok(None);
    }
    if let Some(arming) = turn.said.as_ref().filter(|said| said.is_arming && gives_answer(said)) {
        return Ok(Some(arming.clone()));
    }
    let on = turn.state.item();
    let comments = turn.facts.thread(Need::Thread(on.clone()))?.comments.iter().rev();
    let fresh = comments
        .filter(|it| it.edited_at.is_none() && it.at > turn.walk().previous_end && !crate::comment::is_own(&it.body));
    let mut said = fresh.filter_map(|it| {
        let author = it.author.clone().filter(|author| turn.admits(node, author))?;
        let comment = Comment { id: it.id, kind: CommentKind::Conversation, body: it.body.clone(), url: on.url() };
        Some(Said { is_arming: true, ..Said::new(turn.config, on.clone(), author, it.at, comment) })
    });
    Ok(said.find(gives_answer))
}
