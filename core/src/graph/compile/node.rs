//! One node, and the rules that need no other.

use std::collections::BTreeSet;

use super::{Surroundings, chain, values};
use crate::diagnostic::{listed, quoted};
use crate::graph::{Actor, Boundary, Node, PASS, Phase, SKIPPED, Session, TIMEOUT, keys};
use crate::hooks::{self, Outcomes};
use crate::ids::Login;
use crate::text::single_spaced;
use crate::yaml::{Field, Mapping};

const DEFAULT_MAX_ATTEMPTS: u32 = 3;

/// A node as far as it could be read.
pub(super) struct Draft<'a> {
    pub node: Node,
    /// Where findings about the whole node point.
    pub id: Field<'a>,
    /// None if a mistake leaves them, or whether the node is terminal, in doubt.
    pub outcomes: Option<Vec<Outcome>>,
    /// Hook parameters that name other nodes.
    pub references: Vec<Field<'a>>,
}

impl Draft<'_> {
    pub fn name(&self) -> String {
        quoted(&self.node.id)
    }
}

pub(super) struct Outcome {
    pub name: String,
    pub needs_edge: bool,
    /// See `Route::goes_round`.
    pub goes_round: bool,
}

/// Reads a node's keys, and remembers those that were refused or misspelt.
struct Reader<'a> {
    mapping: Mapping<'a>,
    refused: Vec<&'static str>,
}

impl<'a> Reader<'a> {
    fn read<T>(&mut self, key: &'static str, read: impl FnOnce(Field<'a>) -> Option<T>) -> Option<T> {
        let value = read(self.mapping.get(key)?);
        if value.is_none() {
            self.refused.push(key);
        }
        value
    }

    fn flag(&mut self, key: &'static str) -> bool {
        self.read(key, Field::bool).unwrap_or(false)
    }

    fn is_sure_of(&self, keys: &[&str]) -> bool {
        keys.iter().all(|key| !self.refused.contains(key) && !self.mapping.has_misspelt(key))
    }

    /// Reports a rule at one of the node's keys.
    fn refuse(&self, key: &str, code: &'static str, message: impl AsRef<str>, help: impl AsRef<str>) {
        self.mapping.get(key).map_or(self.mapping.field(), Field::key).error(code, message).help(help);
    }
}

/// None if the node has no id.
pub(super) fn read<'a>(field: Field<'a>, surroundings: Surroundings) -> Option<Draft<'a>> {
    let mapping = keys::mapping(field, keys::NODE)?;
    let mut reader = Reader { mapping, refused: Vec::new() };
    let id = mapping.required("id").and_then(|field| Some((field, values::name(field)?)));
    let mut node = read_settings(&mut reader, surroundings);
    if let Some((field, id)) = &id {
        values::check_id(*field, id);
        node.id = id.to_string();
    }

    let context = chain::Context { node: &node, is_sure: reader.is_sure_of(&["actor", "produces"]), surroundings };
    let entry = chain::read(mapping.optional("entry"), Boundary::Entry, context);
    let exit = chain::read(mapping.optional("exit"), Boundary::Exit, context);
    // A gate hook that was refused in the entry chain was meant for the exit chain.
    if !exit.is_sure || entry.has_lost_gate {
        reader.refused.push("exit");
    }
    (node.entry, node.exit) = (entry.calls, exit.calls);

    let (id, _) = id?;
    check_skipping(&mut reader, &node);
    check_gate(&mut reader, &node, surroundings);
    if node.remind_after.zip(node.timeout).is_some_and(|(reminder, timeout)| reminder >= timeout) {
        let message = format!("{} times out before its reminder is due", quoted(&node.id));
        mapping.get("remindAfter")?.warning("no-effect", message).help("make `remindAfter` the shorter");
    }
    let is_sure = reader.is_sure_of(&["exit", "terminal", "skippable", "optIn", "optional", "timeout"]);
    let references = [entry.references, exit.references].concat();
    Some(Draft { outcomes: is_sure.then(|| outcomes(&node)), node, id, references })
}

/// Everything but the id and the chains.
fn read_settings(reader: &mut Reader, surroundings: Surroundings) -> Node {
    let mapping = reader.mapping;
    let text = |key| mapping.optional(key).and_then(Field::text).unwrap_or_default();
    let count = |field: Field| field.integer(1..=u32::MAX);
    let opt_in = reader.flag("optIn");
    Node {
        phase: mapping
            .get("phase")
            .filter(|phase| phase.as_text() != Some(""))
            .and_then(|phase| phase.one_of(Phase::WORDS)),
        actor: reader.read("actor", |actor| actor.one_of(Actor::WORDS)).unwrap_or_default(),
        produces: reader
            .read("produces", |slots| if slots.is_null() { Some(Vec::new()) } else { values::slot_or_slots(slots) })
            .unwrap_or_default(),
        command: mapping.optional("command").and_then(values::command),
        stage: reader.read("stage", Field::text).unwrap_or_default().trim().into(),
        session: reader.read("session", |session| session.one_of(Session::WORDS)).unwrap_or_default(),
        required: reader.flag("required"),
        optional: reader.flag("optional"),
        skippable: reader.flag("skippable") || opt_in,
        opt_in,
        description: single_spaced(text("description")),
        instructions: text("instructions").trim().into(),
        max_attempts: reader.read("maxAttempts", count).unwrap_or(DEFAULT_MAX_ATTEMPTS),
        terminal: reader.flag("terminal"),
        approvers: reader.read("approvers", |list| read_approvers(list, surroundings)).unwrap_or_default(),
        quorum: reader.read("quorum", count).unwrap_or(1),
        remind_after: reader.read("remindAfter", values::duration),
        timeout: reader.read("timeout", values::duration),
        ..Node::default()
    }
}

fn read_approvers(list: Field, surroundings: Surroundings) -> Option<Vec<Login>> {
    let mut logins = values::each(values::filled(list, list.list()?)?, |field| {
        let login = values::login(field)?;
        if let Some(authorized) = surroundings.authorized_users.filter(|authorized| !authorized.contains(&login)) {
            let message = format!("the approver {} is not in `routing.authorizedUsers`", quoted(login.as_str()));
            field.error("unauthorized-approver", message).suggest(login.as_str(), authorized.iter().map(Login::as_str));
        }
        Some(login)
    })?;
    let mut seen = BTreeSet::new();
    logins.retain(|login| seen.insert(login.clone()));
    Some(logins)
}

fn check_skipping(reader: &mut Reader, node: &Node) {
    let key = if node.opt_in { "optIn" } else { "skippable" };
    for (holds, other) in [(node.required, "required"), (node.terminal, "terminal")] {
        if holds && node.skippable {
            let message = format!("{} cannot be both `{other}` and `{key}`", quoted(&node.id));
            reader.refuse(key, "conflicting-keys", message, "remove one of the two");
            reader.refused.push(key);
        }
    }
}

fn check_gate(reader: &mut Reader, node: &Node, surroundings: Surroundings) {
    if !reader.is_sure_of(&["actor", "exit", "terminal", "approvers"]) {
        return;
    }
    let name = || quoted(&node.id);
    if node.actor != Actor::Human {
        // A gate hook here has already been told that it needs a person.
        let misplaced = ["approvers", "quorum"].into_iter().find(|key| reader.mapping.get(key).is_some());
        if let Some(key) = misplaced.filter(|_| node.gate().is_none()) {
            reader.refuse(key, "conflicting-keys", format!("nobody answers at {}", name()), "give it `actor: human`");
        }
    } else if !node.terminal && !node.waits_for_a_person() {
        let message = format!("nothing in the exit chain of {} waits for a person", name());
        reader.refuse(
            "actor",
            "open-gate",
            message,
            "add a gate hook to `exit`, such as `classify-feedback` or `choose`",
        );
        reader.refused.push("exit");
    } else if node.quorum > 1 {
        check_quorum(reader, node, surroundings);
    }
}

fn check_quorum(reader: &Reader, node: &Node, surroundings: Surroundings) {
    let counting: Vec<_> = hooks::ALL.iter().filter(|hook| hook.counts_answers()).map(|hook| hook.name).collect();
    let named = Some(node.approvers.len()).filter(|count| *count > 0);
    let people = named.or(surroundings.authorized_users.map(BTreeSet::len));
    let name = quoted(&node.id);
    if node.gate().is_none_or(|gate| !counting.contains(&gate.name())) {
        let help = format!("a quorum works with {}", listed(counting));
        reader.refuse("quorum", "bad-quorum", format!("nothing at {name} counts answers"), help);
    } else if let Some(people) = people.filter(|people| *people < node.quorum as usize) {
        let message = format!("{name} needs {} answers, but only {people} can answer", node.quorum);
        reader.refuse("quorum", "bad-quorum", message, "lower `quorum`, or let more people answer");
    }
}

fn outcomes(node: &Node) -> Vec<Outcome> {
    let earned = |name: &str| Outcome { name: name.into(), needs_edge: true, goes_round: false };
    let detour = |name: &str, needs_edge| Outcome { name: name.into(), needs_edge, goes_round: true };
    let (mut outcomes, mut added) = (vec![earned(PASS)], Vec::new());
    for call in &node.exit {
        match call.declaration().map_or(Outcomes::Unchanged, |declaration| declaration.outcomes) {
            Outcomes::Unchanged => {}
            Outcomes::OneOf(names) => outcomes = names.iter().copied().map(earned).collect(),
            Outcomes::OneOfOrPass { outcomes: names, passes_with } => {
                outcomes = names.iter().copied().map(earned).collect();
                outcomes.extend(call.params.has(passes_with).then(|| detour(PASS, false)));
            }
            Outcomes::ListedIn(param) => outcomes = call.params.texts(param).into_iter().map(earned).collect(),
            Outcomes::AddsIfOptional(param) => added.extend(call.params.text(param).filter(|_| node.optional)),
        }
    }
    for name in added {
        match outcomes.iter_mut().find(|outcome| outcome.name == name) {
            Some(outcome) => outcome.needs_edge = true,
            None => outcomes.push(earned(name)),
        }
    }
    outcomes.extend(node.skippable.then(|| detour(SKIPPED, true)));
    outcomes.extend(node.timeout.map(|_| detour(TIMEOUT, false)));
    outcomes
}
