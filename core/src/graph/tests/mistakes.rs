//! Each kind of diagnostic, as its reader sees it.

use std::collections::BTreeSet;

use super::*;
use crate::diagnostic;
use crate::ids::Login;

/// A graph with this one mistake gives this one diagnostic.
pub(super) fn samples() -> Vec<(&'static str, String)> {
    let end = |keys: &str| format!("nodes:\n  - {{id: a, terminal: true, {keys}}}\n");
    let wired = |keys: &str, edges: &[(&str, &str)]| {
        let edges: String = edges.iter().map(|(on, to)| format!("  - {{from: a, to: {to}, on: {on}}}\n")).collect();
        format!("nodes:\n  - {{id: a, {keys}}}\n  - {{id: done, terminal: true}}\nedges:\n{edges}")
    };
    let step = |keys: &str| wired(keys, &[("pass", "done")]);
    let verdicts = [("approved", "done"), ("approved-with-comments", "done"), ("changes-requested", "done")];
    let gate = |keys: &str| wired(&format!("actor: human, exit: [classify-feedback], {keys}"), &verdicts);
    let choice = |options: &str| format!("actor: human, exit: [{{hook: choose, with: {{options: {options}}}}}]");
    let guarantee = "guarantees: [{reach: done, onlyThrough: a}]\n";
    let overruled = "actor: human, optional: true, produces: a.md,\n     \
        exit: [classify-feedback, {hook: validate-artifacts, with: {absentOutcome: approved}}]";
    vec![
        ("invalid-yaml", "nodes:\n  - id: a\n   terminal: true\n".into()),
        ("too-deep", "- ".repeat(70)),
        ("too-large", end(&format!("entry: [{}]", "log-entry, ".repeat(101)))),
        ("duplicate-key", end("exit: [verify-tests], exit: []")),
        ("unknown-key", wired("actr: human, exit: [classify-feedback]", &verdicts)),
        ("unknown-key", end("exit: [{hook: lint-artifacts, with: {diagram: false}}]")),
        ("unknown-key", end("handoff: true")),
        ("missing-key", end("entry: [post-comment]")),
        ("wrong-type", end("required: \"false\"")),
        ("blank-value", end("actor: human, approvers: []")),
        ("unknown-value", end("phase: desing")),
        ("out-of-range", end("maxAttempts: 0")),
        ("no-nodes", "nodes: []\n".into()),
        ("name-mismatch", format!("name: other\n{}", end(""))),
        ("duplicate-node", end("") + "  - {id: a}\n"),
        ("bad-name", "nodes: [{id: sign off, terminal: true}]\n".into()),
        ("bad-name", wired(&choice("[Bug]"), &[("Bug", "done")])),
        ("bad-name", wired(&choice("[skipped]"), &[("skipped", "done")])),
        ("bad-command", end("command: /do-task")),
        ("bad-artifact", end("produces: ../plan.md")),
        ("bad-duration", step("timeout: 2 days")),
        ("bad-label", end("entry: [{hook: set-labels, with: {add: ['loop:design']}}]")),
        ("bad-skip-set", step("") + "skipSets: {quick: [a]}\n"),
        ("conflicting-keys", wired("required: true, skippable: true", &[("pass", "done"), ("skipped", "done")])),
        ("conflicting-keys", step("approvers: [alice]")),
        ("unknown-hook", end("exit: [verify-test]")),
        ("unknown-hook", end("exit: [mcp-call]")),
        ("unbound-hook", end("exit: [x-license]")),
        ("not-supported", end("exit: [{hook: verify-tests, with: {command: make test}}]")),
        ("misplaced-hook", wired("actor: human, entry: [classify-feedback]", &verdicts)),
        ("misplaced-hook", wired("exit: [classify-feedback]", &verdicts)),
        ("misplaced-hook", wired("actor: human, exit: [classify-feedback, classify-goal]", &[("defined", "done")])),
        ("misplaced-hook", wired(overruled, &verdicts)),
        ("misplaced-hook", end("exit: [{hook: lock-artifacts, with: {artifacts: [a.md]}}]")),
        ("nothing-to-check", end("exit: [validate-artifacts]")),
        ("open-gate", step("actor: human")),
        ("unauthorized-approver", gate("approvers: [alcie]")),
        ("bad-quorum", gate("quorum: 3")),
        ("unknown-node", wired("", &[("pass", "dnoe")])),
        ("unknown-outcome", wired(&choice("[bug, feature]"), &[("bug", "done"), ("featrue", "done")])),
        ("missing-edge", wired("actor: human, exit: [classify-feedback]", &verdicts[..2])),
        ("duplicate-edge", wired("", &[("pass", "done"), ("pass", "a")])),
        ("edge-from-terminal", step("terminal: true")),
        ("unreachable-node", end("") + "  - {id: audit, terminal: true}\n"),
        ("no-way-out", "nodes: [{id: a}]\nedges: [{from: a, to: a, on: pass}]\n".into()),
        ("skip-cycle", wired("skippable: true", &[("pass", "done"), ("skipped", "a")])),
        ("code-cycle", wired("actor: code, timeout: 1h", &[("pass", "a"), ("timeout", "done")])),
        ("broken-guarantee", wired("skippable: true", &[("pass", "done"), ("skipped", "done")]) + guarantee),
        ("weak-guarantee", gate("") + guarantee),
        ("no-effect", step("timeout: 1h, remindAfter: 2h")),
    ]
}

#[test]
fn one_mistake_gives_one_diagnostic_with_its_place() {
    let users = BTreeSet::from(["alice", "bob"].map(Login::new));
    let hooks = BTreeSet::from(["x-licence".to_owned()]);
    let surroundings =
        Surroundings { name: Some("acme-loop"), authorized_users: Some(&users), extension_hooks: Some(&hooks) };
    let (mut all, mut wrong) = (Vec::new(), Vec::new());
    for (code, text) in samples() {
        let found = compile("acme.yaml", &text, surroundings).map_or_else(|refusal| refusal, |it| it.warnings);
        if !matches!(found.as_slice(), [only] if only.code == code && only.location.is_some()) {
            wrong.push(format!("expected {code} of\n{text}but found\n{}", diagnostic::text(&found, false)));
        }
        all.extend(found);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    insta::assert_snapshot!(diagnostic::text(&all, false));
}

#[test]
fn one_run_reports_every_mistake_in_the_order_of_the_file() {
    let text = "nodes:
  - {id: work, phase: desing, exits: [verify-tests]}
  - {id: ask, actor: human, exit: [classify-feedback]}
  - {id: done, terminal: true, entry: [notfy]}
edges:
  - {from: work, to: ask, on: pass}
  - {from: ask, to: dnoe, on: approved}";
    assert_eq!(codes(text), ["unknown-value", "unknown-key", "missing-edge", "unknown-hook", "unknown-node"]);
}

#[test]
fn a_gate_that_may_ask_nobody_does_not_excuse_a_cycle() {
    let text = "nodes:
  - {id: draft, skippable: true, produces: a.md}
  - {id: check, actor: code}
  - {id: gate, actor: human, exit: [{hook: classify-feedback, with: {whenPresent: a.md}}]}
  - {id: done, terminal: true}
edges:
  - {from: draft, to: check, on: pass}
  - {from: draft, to: check, on: skipped}
  - {from: check, to: gate, on: pass}
  - {from: gate, to: done, on: approved}
  - {from: gate, to: done, on: approved-with-comments}
  - {from: gate, to: check, on: changes-requested}
";
    assert_eq!(codes(text), [""; 0]);
    assert_eq!(codes(&format!("{text}  - {{from: gate, to: check, on: pass}}")), ["code-cycle"]);
}

#[test]
fn a_snippet_cannot_drive_a_terminal() {
    let shown = diagnostic::text(&findings("nodes: [{id: \"a\\e[2J\"}] # \u{9b}\u{202e}\x1b[2J"), false)
        + diagnostic::text(&findings("nodes: [{id: \"a\\e[2J\"}] # \u{202e}"), false).as_str();
    assert!(shown.contains("bad-name") && !shown.contains(['\x1b', '\u{9b}', '\u{202e}']), "{shown}");
}
