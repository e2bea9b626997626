//! Corners of a walk that need no service around them, played as scenarios.

use super::State;
use super::turn::Turn;
use crate::bundle::{Bundle, Files};
use crate::decision::Memory;
use crate::facts::Facts;
use crate::ids::Repo;
use crate::scenario;
use crate::time::Time;

/// Plays `steps` on `work`, then `gate`, with these keys added to the two.
#[track_caller]
fn check(work: &str, gate: &str, more_edges: &str, steps: &str) {
    let config = "graphs: [{name: mine, path: g.yaml}]
routing:
  authorizedUsers: [alice]
  control: {commands: {go: {graph: mine}}}
  graph: {hooks: {modules: [{url: 'https://hooks.example/', hooks: [x-far], secretEnv: KEY}]}}";
    let graph = format!(
        "nodes:
  - {{id: work, {work}}}
  - {{id: gate, actor: human, entry: [request-review], {gate}}}
  - {{id: complete, terminal: true}}
edges: [{{from: work, to: gate, on: pass}}, {{from: gate, to: work, on: changes-requested}},
  {{from: gate, to: complete, on: approved}}, {{from: gate, to: complete, on: approved-with-comments}}, {more_edges}]"
    );
    let bundle = Bundle::compile(Files::new("c.yaml", config).with("g.yaml", &graph)).unwrap();
    let text = format!("scenarios: [{{name: it, steps: [{{comment: the-loop go}}, {steps}]}}]");
    let report = scenario::play(bundle, &[("s.yaml".into(), text)]).unwrap();
    assert!(report.has_passed(), "{:?}", report.scenarios[0].failure);
}

#[test]
fn a_gate_that_had_nothing_to_review_asks_once_the_artifact_appears() {
    check(
        "produces: a.md",
        "exit: [{hook: classify-feedback, with: {whenPresent: a.md}}, x-far]",
        "{from: gate, to: complete, on: pass}",
        "{service: x-far, answer: wait}, {claim: work, expect: {node: gate, reply: false}},
         {service: x-far, answer: pass}, {push: {a.md: Text.}, expect: {node: gate, reply: needs your answer}},
         {comment: approved, expect: {node: complete}}",
    );
}

#[test]
fn with_nothing_pushed_the_question_says_that_no_tests_ran() {
    check("exit: [verify-tests]", "exit: [classify-feedback]", "", "{claim: work, expect: {reply: No tests ran}}");
}

#[test]
fn the_agent_is_told_the_limit_on_lines_before_it_is_held_to_it() {
    let work = "produces: a.md, exit: [{hook: lint-artifacts, with: {maxLineLength: 80}}]";
    check(work, "exit: [classify-feedback]", "", "{expect: {prompt: no line of prose longer than 80 characters}}");
}

#[test]
fn what_one_part_of_a_turn_wants_kept_another_cannot_let_go() {
    let (bundle, facts) = (Bundle::compile(Files::new("c.yaml", "{}")).unwrap(), Facts::default());
    let state = State::new(Repo { id: 1, name: "octo/app".parse().unwrap() }, 7);
    let mut turn = Turn::new(&bundle, &facts, Time::default(), state, "event");
    turn.remember(Memory::Lasting);
    turn.heartbeat(1);
    assert_eq!(turn.memory(), Memory::Lasting);
}
