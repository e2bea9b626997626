//! What a hook sees while it runs, and what it answers.

use super::{Gate, Params, Preview};
use crate::artifact::{Edit, FileEdit};
use crate::effect::Effect;
use crate::facts::{File, MAX_ARTIFACT_BYTES, Need, Needs};
use crate::graph::{Graph, Node, Slot};
use crate::ids::Digest;
use crate::item::state::{LaneId, Question};
use crate::item::turn::{Turn, log};
use crate::time::Time;

type Run = fn(&mut Context, &Params) -> Needs<Verdict>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Behaviour {
    Run(Run),
    /// It judges an agent's work, so the agent is told beforehand what it looks for: a line of Markdown for each thing.
    Check {
        run: Run,
        criteria: fn(&Preview, &Params) -> Vec<String>,
    },
    /// The runtime takes in the answers, by rules that are the same for every gate. The hook gives their result.
    Gate(&'static Gate),
}

impl Behaviour {
    pub fn run(self, cx: &mut Context, params: &Params) -> Needs<Verdict> {
        match self {
            Self::Run(run) | Self::Check { run, .. } => run(cx, params),
            Self::Gate(gate) => Ok(match gate.tally(cx.node, &cx.turn.walk().step.votes) {
                Some(outcome) => Verdict::Outcome(outcome),
                None if super::classify_feedback::is_moot(cx.turn, cx.graph, cx.node)? => Verdict::Pass,
                None => Verdict::Wait { reason: "a person has yet to answer".into(), look_at: None },
            }),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    /// Satisfied, or there was nothing to check.
    Pass,
    Outcome(String),
    /// Somebody else has to act. `look_at` is for what may send no event when it has.
    Wait {
        reason: String,
        look_at: Option<Time>,
    },
    /// Findings hold our own words, names and paths, and never the text of a comment or an artifact.
    /// One that `is_final` is nothing that an agent could mend.
    Block {
        findings: Vec<String>,
        is_final: bool,
    },
}

impl Verdict {
    pub fn of(findings: Vec<String>) -> Self {
        if findings.is_empty() { Self::Pass } else { Self::Block { findings, is_final: false } }
    }

    pub fn fatal(finding: String) -> Self {
        Self::Block { findings: vec![finding], is_final: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Entering {
        work_changed: bool,
    },
    Leaving,
    /// The node was left earlier, and the work has changed since.
    Rechecking,
    /// For a report. Nothing is kept and nobody is called.
    Inspecting,
}

/// A file that exists in the spec folder.
pub(crate) struct Artifact<'a> {
    pub name: String,
    pub path: String,
    /// An error is a finding.
    pub text: Result<&'a str, String>,
}

pub(crate) struct Context<'t, 'a> {
    pub turn: &'t mut Turn<'a>,
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub mode: Mode,
    /// The outcome that the chain has declared so far.
    pub outcome: Option<String>,
    /// What the next gate asks people to read.
    pub files_checked: Vec<String>,
    edits: Vec<(String, &'a str, FileEdit)>,
}

impl<'t, 'a> Context<'t, 'a> {
    pub fn new(turn: &'t mut Turn<'a>, graph: &'a Graph, node: &'a Node, mode: Mode) -> Self {
        Self { turn, graph, node, mode, outcome: None, files_checked: Vec::new(), edits: Vec::new() }
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.turn.state.workplace(self.turn.config, self.turn.at).spec_folder)
    }

    /// The slot's files that exist, at the head of the work branch or among a guest's uploads.
    pub fn present(&mut self, slot: &Slot) -> Needs<Vec<Artifact<'a>>> {
        let mut found = Vec::new();
        for name in slot.names() {
            let path = self.path(name);
            let need = if self.turn.walk().is_guest {
                self.turn.walk().uploads.get(name).cloned().map(Need::Upload)
            } else {
                let repo = self.turn.state.thread(self.turn.at).repo;
                self.turn.commit()?.map(|commit| Need::File { repo, commit, path: path.clone() })
            };
            let text = match need.map(|need| self.turn.facts.file(need)).transpose()? {
                None | Some(File::Missing) => continue,
                Some(File::Text(text)) => Ok(text.as_str()),
                Some(File::TooLarge) => Err(format!("{path} is larger than {} MiB", MAX_ARTIFACT_BYTES >> 20)),
                Some(File::Binary) => Err(format!("{path} is not UTF-8 text")),
            };
            found.push(Artifact { name: name.clone(), path, text });
        }
        Ok(found)
    }

    pub fn all_present(&mut self, slots: &[Slot]) -> Needs<Vec<Artifact<'a>>> {
        Ok(slots.iter().map(|slot| self.present(slot)).collect::<Needs<Vec<_>>>()?.into_iter().flatten().collect())
    }

    pub fn plans_absence(&self, slot: &Slot) -> bool {
        self.turn.walk().plans_absence(self.graph, slot)
    }

    /// Posts the question that opens this visit of the gate: on the pull request, if people chose to talk there.
    pub fn ask(&mut self, text: &str) {
        let state = &self.turn.state;
        let pull =
            state.work_pull(LaneId::Outer).filter(|pull| pull.is_open() && self.turn.walk().asks_on_pull_request);
        let on = pull.map_or_else(|| state.thread(self.turn.at), |pull| pull.item.clone());
        let key = self.turn.post_on(on.clone(), text, true);
        self.turn.step().question = Some(Question::new(on, key));
    }

    /// A hook could not do its work, and the verdict does not depend on it.
    pub fn degraded(&mut self, hook: &str, error: &str) {
        log!(self.turn, "graph.hook_degraded", node = self.node.id, hook = hook, error = error);
    }

    /// Plans an edit for when the chain has passed. An error is a finding.
    pub fn edit(&mut self, artifact: &Artifact<'a>, edit: Edit) -> Result<(), String> {
        let text = artifact.text.clone()?;
        edit.apply(text).map_err(|why| format!("{} cannot be edited: {why}", artifact.path))?;
        match self.edits.iter_mut().find(|(name, ..)| *name == artifact.name) {
            Some((.., file)) => file.edits.push(edit),
            None => {
                let file = FileEdit { path: artifact.path.clone(), reviewed: Digest::of(text), edits: vec![edit] };
                self.edits.push((artifact.name.clone(), text, file));
            }
        }
        Ok(())
    }

    /// Makes the planned edits one commit, and keeps our own record of what is approved.
    pub fn commit_edits(&mut self) -> Needs<()> {
        let mut files = Vec::new();
        for (name, text, file) in std::mem::take(&mut self.edits) {
            let (locks, edited) = (&mut self.turn.walk_mut().locks, file.apply(text));
            let is_locked = file.edits.iter().any(|edit| matches!(edit, Edit::Lock { .. }))
                || locks.get(&name).is_some_and(|approved| approved.contains(&file.reviewed));
            if file.edits.contains(&Edit::Unlock) {
                locks.remove(&name);
            } else if is_locked {
                locks.insert(name, edited.iter().map(Digest::of).chain([file.reviewed.clone()]).collect());
            }
            files.extend(edited.map(|_| file));
        }
        if !files.is_empty() && !self.turn.walk().is_guest && self.turn.branch_head()?.is_some() {
            let place = self.turn.state.workplace(self.turn.config, self.turn.at);
            let message = format!("Record the review at {}", self.node.id);
            self.turn.effects.push(Effect::Commit { repo: place.repo, branch: place.branch, message, files });
        }
        Ok(())
    }
}
