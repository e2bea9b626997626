mod declarations;

use serde_json::{Value, json};

use super::loops::*;
use super::*;
use crate::control::ControlRecord;
use crate::request::Runner;

const CUSTOM: &str = include_str!("../../cases/configs/custom-graphs.yaml");

#[track_caller]
fn parse(text: &str) -> Config {
    Config::parse("config.yaml", text).unwrap()
}

/// `value` under the dotted `path`.
fn at(path: &str, value: &str) -> String {
    path.rsplit('.').fold(value.into(), |inner, key| format!("{{{key}: {inner}}}"))
}

fn shown(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|found| format!("{found}\n")).collect()
}

/// Each value, under its path, is refused for one mistake of this kind.
#[track_caller]
fn refuses(code: &str, cases: &[(&str, &str)]) {
    for (path, value) in cases {
        let found = Config::parse("config.yaml", &at(path, value)).err().unwrap_or_default();
        let codes: Vec<_> = found.iter().filter(|found| found.is_error()).map(|found| &found.code).collect();
        assert_eq!(codes, [code], "{path}: {value}");
    }
}

#[test]
fn every_labelled_config_gives_its_answer() {
    let cases: Vec<Value> =
        include_str!("../../cases/configs.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(cases.len() > 60);
    for case in cases {
        let parsed = Config::parse("config.yaml", case["yaml"].as_str().unwrap());
        assert_eq!(parsed.is_ok(), case["accept"], "{}", case["id"]);
        assert!(parsed.err().unwrap_or_default().iter().all(|found| found.location.is_some()), "{}", case["id"]);
    }
}

#[test]
fn with_no_file_everything_is_on_but_nobody_is_authorized() {
    let config = Config::default();
    assert!(config.routing_enabled && config.graph_enabled && config.polling.enabled && config.requires_start());
    assert!(config.webhooks.accepts("push") && !config.webhooks.accepts("star"));
    assert!(config.may_spawn(&[]) && config.serves(&"any/repo".parse().unwrap()));
    assert_eq!((config.agents.runner, config.agents.max_usd_per_item), (Runner::Manual, None));
    assert_eq!(config.check_servable(), Err(NobodyAuthorized));
    assert_eq!(config.warnings, []);
}

#[test]
fn one_run_reports_every_mistake_with_its_place_and_likely_fix() {
    let text = "\
version: 0.9.1
repositories: [https://github.com/o/r]
graphs:
  - {name: team-triage, pth: a.yaml}
  - {name: pdlc-mine, path: b.yaml, commands: [mine]}
routing:
  enabled: \"false\"
  authorisedUsers: [alice]
  spawnOnUnmatched: labelled
  ci: {maxAttempts: 21}
  control:
    keywords: {start: The-Loop  stop}
    commands:
      triage: {graph: team-traige}
      serve: {graph: pdlc-pr-loop}
      do: {graph: team-triage, keyword: /do}
  graph:
    hooks:
      modules: [{module: team.hooks}]
      attach: [{hook: x-lint, node: design, loop: [team-triage]}]
hooks: [{name: audit, path: audit.py, required: true}]
";
    insta::assert_snapshot!(shown(&Config::parse("config.yaml", text).unwrap_err()));
}

#[test]
fn a_config_that_binds_stop_or_an_unknown_graph_or_takes_a_shipped_name_is_refused() {
    refuses("not-bindable", &[("routing.control.commands.stop.graph", ADHOC_LOOP)]);
    refuses("unknown-loop", &[("routing.control.commands.triage.graph", "../graph.yaml")]);
    refuses("reserved-name", &[("graphs", "[{name: pdlc-adhoc-loop, path: mine.yaml}]")]);
}

#[test]
fn no_word_can_take_a_command_line_verb_or_a_gate_answer() {
    let binding = "{graph: pdlc-adhoc-loop}";
    for word in ["work", "github-app", "completions", "approve", "choose"] {
        refuses("reserved-word", &[(&format!("routing.control.commands.{word}"), binding)]);
    }
    refuses(
        "reserved-word",
        &[("routing.control.commands.draw", "{graph: pdlc-adhoc-loop, keyword: The-Loop  GRAPH}")],
    );
    assert!(parse(&at("routing.control.commands.check-deps", binding)).vocabulary.word("check-deps").is_some());
}

#[test]
fn nothing_can_be_declared_twice() {
    refuses(
        "duplicate-key",
        &[
            ("routing", "{enabled: true, enabled: false}"),
            ("routing.control.commands", "{a: {graph: pdlc-adhoc-loop}, ' a': {graph: pdlc-review-loop}}"),
        ],
    );
    refuses("keyword-clash", &[("routing.control.keywords", "{pause: /x, stop: /X}")]);
    refuses(
        "duplicate-name",
        &[("routing.autoExecuteLabels", "[a, a]"), ("notifications", "[{name: a, urlEnv: A}, {name: a, urlEnv: B}]")],
    );
    let swapped =
        parse(&at("routing.control.keywords", "{pause: the-loop stop, stop: the-loop pause, do: , review: ''}"));
    assert_eq!(swapped.vocabulary.parse("the-loop stop").words, ["pause"]);
}

#[test]
fn a_malformed_value_refuses_the_file() {
    refuses(
        "bad-value",
        &[
            ("repositories", "[localhost/o/r]"),
            ("repositories", "[o/r, '']"),
            ("version", "latest"),
            ("routing.autoExecuteLabels", "[]"),
            ("routing.graph.specDir", "/etc"),
            ("routing.graph.specDir", "docs/../../x"),
            ("routing.agents.workflow", "../x.yml"),
            ("webhooks.ghWebhook.secretEnv", "$SECRET"),
            ("integrations.github.host", "https://ghe.example.com"),
            ("integrations.github.api.baseUrl", "ghe.example.com/api/v3"),
            ("integrations.github.api.tokenEnv", "[]"),
        ],
    );
    refuses(
        "wrong-type",
        &[
            ("routing", "[]"),
            ("routing.mergeOnApproval", "null"),
            ("routing.authorizedUsers", "alice"),
            ("routing.authorizedUsers", "[7]"),
            ("routing.control.keywords.stop", "false"),
            ("routing.agents.maxUsdPerItem", ".nan"),
            ("graphs", "[{name: a, path: a, guest: 'yes'}]"),
        ],
    );
    refuses(
        "out-of-range",
        &[
            ("polling.ci.intervalSeconds", "59"),
            ("routing.dedupCacheSize", "0"),
            ("routing.agents.maxUsdPerItem", "-1"),
        ],
    );
    refuses("unknown-key", &[("routing.tmux.sessionPerPR", "never"), ("channels.slak", "{}")]);
}

#[test]
fn logins_and_repositories_compare_without_case() {
    let config = parse(
        "repositories: [Octo/Repo, ghe.example.com/octo/repo, github.com/octo/other]\n\
         integrations: {github: {api: {baseUrl: 'https://GHE.example.com/api/v3/'}}}\n\
         routing: {authorizedUsers: [' Alice ', {github: BOB, name: carol}, '@dana', {name: eve}]}",
    );
    let authorized = ["alice", "Bob", "carol", "dana", "eve", ""].map(|name| config.is_authorized(&Login::new(name)));
    assert_eq!(authorized, [true, true, false, false, false, false]);
    assert_eq!(config.warnings.iter().filter(|found| found.code == "authorizes-nobody").count(), 2);
    assert_eq!(config.check_servable(), Ok(()));
    let served =
        ["ghe.example.com/OCTO/repo", "octo/other", "octo/repo"].map(|repo| config.serves(&repo.parse().unwrap()));
    assert_eq!((served, config.repositories.len()), ([true, true, false], 2));
}

#[test]
fn only_an_enterprise_base_url_names_the_host() {
    for (base_url, host) in [
        ("https://api.github.com/", "github.com"),
        ("http://127.0.0.1:9000", "github.com"),
        ("https://ghe.example:8443/api/v3", "ghe.example:8443"),
        ("https://api.octo.ghe.com", "octo.ghe.com"),
    ] {
        let github = parse(&at("integrations.github.api.baseUrl", &format!("'{base_url}'"))).github;
        assert_eq!(github.host, host);
    }
}

#[test]
fn without_a_start_command_an_item_needs_its_labels() {
    for control in ["{requireStartCommand: false}", "{enabled: false}"] {
        let config = parse(&format!("routing: {{autoExecuteLabels: [a, b], control: {control}}}"));
        let may_spawn = [["a", "c"], ["A", "b"], ["b", "a"]].map(|labels| config.may_spawn(&labels.map(String::from)));
        assert_eq!((config.requires_start(), may_spawn), (false, [false, false, true]));
    }
    assert!(!parse("routing: {spawnOnUnmatched: never}").may_spawn(&["the-loop: auto-execute".into()]));
}

#[test]
fn sections_come_out_resolved() {
    let config = parse(
        "routing: {reactions: {started: '', error: '-1'}, graph: {specDir: ./a//b/../c/}, promptTemplate: p.md}\n\
         polling: {ci: {enabled: false}, sources: [{provider: github, monitor: {issues: false}}]}\n\
         webhooks: {ghWebhook: {events: [issues, issue_coment]}}\n\
         notifications: [{name: all, urlEnv: A}, {name: done, urlEnv: B, events: [work-item-complete]}]",
    );
    let item = "o/r#7".parse().unwrap();
    assert_eq!(
        config.reactions,
        Reactions { started: None, completed: Some("hooray".into()), error: Some("-1".into()) }
    );
    assert_eq!(parse("routing: {reactions: {enabled: false}}").reactions.completed, None);
    assert_eq!(config.spec_folder(&item), "a/c/issue-7");
    assert_eq!(parse("routing: {graph: {specDir: .}}").spec_folder(&item), "issue-7");
    assert_eq!((config.prompt_template.as_deref(), config.spawn_prompt_template), (Some("p.md"), None));
    assert_eq!(
        (config.polling.issues, config.polling.pull_requests, config.polling.ci_interval_seconds),
        (false, true, None)
    );
    assert_eq!(config.notifications.iter().map(|to| to.wants("decision-pending")).collect::<Vec<_>>(), [true, false]);
    assert_eq!(config.warnings.iter().map(|found| &found.code).collect::<Vec<_>>(), ["missing-event", "unknown-event"]);
}

#[test]
fn workstation_keys_load_and_are_listed_once() {
    let config = parse(
        "state: {root: .the-loop}\n\
         routing:\n  tmux: {remainOnExit: true, sessionPerPr: never}\n  \
           promptTemplate: skills/the-loop/templates/webhook-event-prompt.md\n\
         hooks: [{name: a, url: 'https://a.example'}, {name: b, path: b.py, required: true, enabled: false}]\n\
         channels: {ledger: github, slack: {enabled: false}}",
    );
    assert_eq!((config.session_per_pr, config.prompt_template), (SessionPerPr::Never, None));
    assert_eq!(
        shown(&config.warnings),
        "config.yaml:1:1: ignored, since they mean nothing without a workstation: \
         `state`, `routing.tmux.remainOnExit`, `hooks`, `channels`; remove them to silence this\n"
    );
}

#[test]
fn a_key_whose_loss_would_drop_a_check_or_a_channel_is_refused() {
    refuses(
        "unsupported",
        &[
            ("routing.graph.hooks.modules", "[{module: team.hooks}]"),
            ("routing.graph.hooks.modules", "[{path: hooks.py}]"),
            ("hooks", "[{name: a, module: a, required: true}]"),
            ("channels.slack.enabled", "true"),
            ("channels.ledger", "jira"),
            ("polling.sources", "[{provider: github, repos: [o/r]}]"),
        ],
    );
    refuses("unknown-value", &[("polling.sources", "[{provider: jira}]")]);
}

#[test]
fn a_remote_module_is_signed_and_never_called_in_the_clear() {
    let modules = "routing.graph.hooks.modules";
    let remote = |url: &str| format!("[{{url: '{url}', hooks: [x-a], secretEnv: KEY}}]");
    for url in ["https://hooks.example/a?b", "http://127.0.0.1:9/", "http://localhost", "http://[::1]:9"] {
        let config = parse(&at(modules, &remote(url)));
        assert!(matches!(&config.modules[..], [Module::Remote(module)] if module.url == url), "{url}");
    }
    for url in [
        "http://hooks.example",
        "http://127.0.0.1.example",
        "http://localhost@a.example",
        "https://u:p@a.example",
        "https://a:b",
        "file:///a",
    ] {
        refuses("bad-value", &[(modules, &remote(url))]);
    }
    refuses(
        "missing-key",
        &[
            (modules, "[{url: 'https://a.example', hooks: [x-a]}]"),
            (modules, "[{url: 'https://a.example', hooks: [], secretEnv: K}]"),
        ],
    );
    refuses("bad-module", &[(modules, "[{}]"), (modules, "[{path: a.rhai, url: 'https://a.example'}]")]);
    refuses("misplaced-key", &[(modules, "[{path: a.rhai, hooks: [x-a]}]")]);
}

#[test]
fn an_attachment_with_no_loops_applies_to_all() {
    let entries = "[{hook: x-a, node: n, loops: []}, \
        {hook: x-a, node: n, boundary: entry, with: {k: [1]}, loops: [' pdlc-pr-loop']}]";
    let [everywhere, scoped] = &parse(&at("routing.graph.hooks.attach", entries)).attachments[..] else { panic!() };
    assert!(everywhere.applies_to(ADHOC_LOOP) && scoped.applies_to(PR_LOOP) && !scoped.applies_to(ADHOC_LOOP));
    assert_eq!(
        (everywhere.boundary, scoped.boundary, &scoped.with["k"]),
        (Boundary::Exit, Boundary::Entry, &json!([1]))
    );
}

fn record(command: &str, loop_name: &str) -> ControlRecord {
    let record = json!({
        "command": command, "loop": loop_name, "source": "cli", "actor": "alice", "note": "",
        "requestedAt": "2026-01-01T00:00:00Z",
    });
    serde_json::from_value(record).unwrap()
}

#[test]
fn a_forged_loop_in_the_state_walks_the_default_loop() {
    let config = parse(CUSTOM);
    for forged in ["graphs/team-triage.yaml", "../../etc/passwd", PR_LOOP, "Team-Triage", " team-triage", "dropped"] {
        assert_eq!(config.resolve_loop(forged), WORK_ITEM_LOOP, "{forged}");
    }
}

#[test]
fn the_state_beats_the_record_which_beats_the_binding_which_beats_the_shipped_loop() {
    let (custom, plain) = (parse(CUSTOM), Config::default());
    assert_eq!(custom.resolve_loop("team-triage"), "team-triage");
    assert_eq!(custom.select_loop(Some(&record("do", WORK_ITEM_LOOP))), WORK_ITEM_LOOP);
    assert_eq!(custom.select_loop(Some(&record("do", "dropped"))), "team-hotfix");
    assert_eq!(custom.select_loop(Some(&record("contribute", ""))), WORK_ITEM_LOOP);
    assert_eq!(plain.select_loop(Some(&record("review", PR_LOOP))), REVIEW_LOOP);

    let rebound = parse(&at("routing.control.commands.start.graph", ADHOC_LOOP));
    assert_eq!(rebound.select_loop(None), ADHOC_LOOP);
    assert_eq!(rebound.select_loop(Some(&record("resume", ""))), WORK_ITEM_LOOP);
}

#[test]
fn a_loop_lists_the_keywords_that_select_it_today() {
    let config = parse(CUSTOM);
    assert_eq!(config.keywords_of(WORK_ITEM_LOOP), ["the-loop start", "the-loop contribute", "the-loop triage-deep"]);
    assert_eq!(config.keywords_of("team-hotfix"), ["the-loop do", "ship it now"]);
    assert!(config.keywords_of(ADHOC_LOOP).is_empty());
    assert!(parse(&at("routing.control.keywords.do", "''")).keywords_of(ADHOC_LOOP).is_empty());
    let guests = ["team-audit", REVIEW_LOOP, "team-triage", ADHOC_LOOP].map(|name| config.is_guest(name));
    assert_eq!(guests, [true, true, false, false]);
}

#[test]
fn the_limits_on_graphs_and_keywords_are_reached_before_they_refuse() {
    let graphs = |count| json!(Vec::from_iter((0..count).map(|n| json!({"name": format!("g{n}"), "path": "g.yaml"}))));
    let keyword = "routing.control.keywords.start";
    assert_eq!(parse(&at("graphs", &graphs(2000).to_string())).graphs.len(), 2000);
    assert_eq!(parse(&at(keyword, &"é".repeat(100))).vocabulary.parse(&"é".repeat(100)).words, ["start"]);
    refuses("too-large", &[("graphs", &graphs(2001).to_string()), (keyword, &"é".repeat(101))]);
}
