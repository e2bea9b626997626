//! Agents' tasks: when there is one, what it is told, and how it ends.

mod ci;
mod edits;
mod runs;
mod schedule;

pub(super) use edits::LONGEST_DESCRIPTION;

use super::said::Said;
use super::state::Note;
use super::turn::{Reaction, Turn};
use super::words;
use crate::comment::{cut, quote};
use crate::event::CommentKind;
use crate::graph::Actor;
use crate::request::{Reply, Runner};

const LONGEST_NOTE: usize = 4_000;
/// All items share one allowance of writes to GitHub.
const MOST_POSTS_OF_A_TASK: u32 = 20;

impl Turn<'_> {
    /// Gives a comment to the agent's next task. One that `wakes` is reason enough for a task.
    pub(super) fn forward(&mut self, said: &Said, wakes: bool) {
        if said.body().is_empty()
            || said.parsed.command.is_some() && !said.parsed.has_text
            || !self.state.has_live_session()
        {
            return;
        }
        let place = match &said.comment.kind {
            CommentKind::Conversation => "commented".into(),
            CommentKind::Review { .. } => "reviewed".into(),
            CommentKind::Inline { path, line } => format!("commented on {}:{}", cut(path, 200), line.unwrap_or(1)),
        };
        let mut note =
            Note::new(format!("{} {place} ({})", said.author, said.comment.url), cut(said.body(), LONGEST_NOTE));
        note.wakes = wakes;
        if wakes && self.config.agents.runner != Runner::Manual && self.reaction.is_none() {
            note.comment = Some((said.on.clone(), said.comment.id, said.comment.kind.clone()));
            self.reaction = Some(Reaction::Seen);
        }
        self.lane().has_asked = false;
        self.lane().add_note(note);
        log!(self, "session.delivered", actor = said.author, comment = said.comment.url);
    }

    /// A person has spoken, so an agent that gave up or was given up on may try again.
    pub(super) fn give_another_go(&mut self) {
        (self.lane().failures, self.lane().has_asked) = (0, false);
        let (now, place, step) = (self.now, self.place(), self.step());
        if step.actor == Actor::Agent && step.escalated.take().is_some() {
            step.blocks = 0;
            // A deadline that has run out would otherwise leave the new try with none.
            if let Some((_, node)) = place.filter(|_| step.timeout_at.is_none()) {
                step.start_clocks(node, now);
            }
        }
    }

    /// False once the lane's task has posted all that it may.
    pub(super) fn spend_a_post(&mut self) -> bool {
        let task = self.lane().task.as_mut().filter(|task| task.posts < MOST_POSTS_OF_A_TASK);
        task.map(|task| task.posts += 1).is_some()
    }

    pub(super) fn ask(&mut self, speaker: &str, question: &str) -> Reply {
        if !self.state.has_live_session() {
            return Reply::refused("not-started", words::NOT_STARTED);
        }
        let text = format!("{speaker} asks:\n\n{}\n\nThe work waits for a reply here.", quote(question));
        self.post_on(self.state.thread(self.at), &text, true);
        let lane = self.lane();
        lane.has_asked = true;
        lane.task.iter_mut().for_each(|task| task.has_reported = true);
        lane.add_note(Note::new("You asked".into(), cut(question, LONGEST_NOTE)));
        log!(self, "session.asked");
        Reply::done("asked")
    }
}
