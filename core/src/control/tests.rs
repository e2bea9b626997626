use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::config::Config;
use crate::ids::Login;

fn vocabulary(config: &str) -> Vocabulary {
    let text = match config {
        "default.yaml" => include_str!("../../cases/configs/default.yaml"),
        "custom-graphs.yaml" => include_str!("../../cases/configs/custom-graphs.yaml"),
        "renamed-keywords.yaml" => include_str!("../../cases/configs/renamed-keywords.yaml"),
        control => &format!("routing: {{control: {control}}}"),
    };
    Config::parse("config.yaml", text).unwrap().vocabulary
}

fn parse(body: &str) -> Parsed {
    vocabulary("custom-graphs.yaml").parse(body)
}

/// Each body, with the words found in it.
#[track_caller]
fn check(config: &str, cases: &[(&str, &str)]) {
    let vocabulary = vocabulary(config);
    for (body, words) in cases {
        assert_eq!(vocabulary.parse(body).words.join(" "), *words, "{body:?}");
    }
}

#[test]
fn every_labelled_comment_gives_its_answer() {
    let cases: Vec<Value> =
        include_str!("../../cases/commands.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(cases.len() > 100);
    for case in cases {
        let parsed = vocabulary(case["config"].as_str().unwrap()).parse(case["body"].as_str().unwrap());
        let answer = json!({"command": parsed.command, "loop": parsed.loop_name, "ambiguous": parsed.ambiguous});
        assert_eq!(answer, case["expect"], "{}", case["id"]);
    }
}

#[test]
fn a_word_that_nobody_declared_is_an_ordinary_comment() {
    assert_eq!(parse("the-loop deploy"), Parsed::default());
    assert_eq!(parse("the-loop team-triage"), Parsed::default());
}

#[test]
fn a_new_word_beside_a_built_in_command_runs_neither() {
    let words = vec!["triage".into(), "stop".into()];
    assert_eq!(parse("the-loop triage\nthe-loop stop"), Parsed { ambiguous: true, words, ..Parsed::default() });
}

#[test]
fn with_control_switched_off_no_comment_is_a_command() {
    let vocabulary = vocabulary("{enabled: false, commands: {quick: {graph: pdlc-adhoc-loop}}}");
    assert_eq!(vocabulary.parse("the-loop quick"), Parsed::default());
    assert_eq!((vocabulary.suggest("the-loop strat"), vocabulary.keyword(Command::Start)), (None, None));
    assert_eq!(vocabulary.word("quick"), Some((Command::Start, "pdlc-adhoc-loop")));
}

#[test]
fn replies_use_the_configured_keyword() {
    let vocabulary = vocabulary("renamed-keywords.yaml");
    let keywords = [Command::Start, Command::Pause, Command::Approve].map(|command| vocabulary.keyword(command));
    assert_eq!(keywords, [Some("/go"), None, Some("the-loop approve")]);
}

#[test]
fn a_quoted_or_sample_command_is_conversation() {
    check(
        "default.yaml",
        &[
            ("<!-- the-loop start -->", ""),
            ("<!--\nthe-loop start\n-->", ""),
            ("~~~\nthe-loop start\n~~~", ""),
            ("\n  \tthe-loop start", ""),
            ("    \n\t\r the-loop start", "start"),
            ("\u{a0}    the-loop start", "start"),
        ],
    );
}

#[test]
fn a_later_line_counts_unless_a_fence_or_html_comment_is_open() {
    for (between, counts) in [
        ("\r", true),
        ("\n~~~\n", false),
        ("\n   ```rust\r\n", false),
        ("\n~~~\n```\n", false),
        ("\n````\n```\n", false),
        ("\n```\n``` not a close\n", false),
        ("\n```\n    ```\n", false),
        ("\n```\n  ````  \n", true),
        ("\n    ```\n", true),
        ("\n``\n", true),
        ("\n```inline``` code\n", true),
        (" ```\n", true),
        ("\n<!-- open\n", false),
        ("\n<!-- shut -->\n", true),
        ("\n<details>\n", true),
        ("\n<!--\n```\n-->\n", true),
        ("\n```\n<!--\n```\n", true),
        ("\nprose <!--\n", true),
        ("\n<!--\n--> ", false),
    ] {
        assert_eq!(parse(&format!("the-loop do{between}the-loop stop")).ambiguous, counts, "{between:?}");
    }
}

#[test]
fn a_further_keyword_on_a_keyword_line_counts_outside_backticks() {
    check(
        "default.yaml",
        &[
            ("the-loop start (THE-LOOP\u{a0}stop)", "start stop"),
            ("the-loop start\nthe-loop start/the-loop stop", "start stop"),
            ("the-loop start éthe-loop stop x:the-loop do -the-loop pause", "start"),
            ("the-loop start ``a ` the-loop stop`` `b`", "start"),
            ("the-loop start `a` the-loop stop `b`", "start stop"),
            ("the-loop start `the-loop do` then the-loop stop", "start stop"),
            ("the-loop start ` the-loop stop", "start stop"),
            ("the-loop start ``the-loop stop``", "start"),
            ("the-loop start `` the-loop stop `", "start stop"),
            ("the-loop start `` the-loop stop ```", "start stop"),
            ("the-loop start `` and `the-loop stop`", "start"),
            ("the-loop stop, the-loop do NOT merge", "stop"),
            ("the-loop do not, the-loop stop", ""),
            ("the-loop do\nnot now", "do"),
            ("the-loop do nothing", "do"),
        ],
    );
    check("renamed-keywords.yaml", &[("@bot halt /go", "stop start"), ("/go fast /go faster", "fast start")]);
    check("{keywords: {stop: '`halt`'}}", &[("the-loop start `halt`", "start stop")]);
}

#[test]
fn case_is_ignored_in_any_alphabet_but_look_alikes_are_not_letters_of_a_keyword() {
    check(
        "{keywords: {start: Λόγος go, stop: é, do: kick}}",
        &[("ΛΌΓΟΣ GO", "start"), ("kick… É", "do stop"), ("\u{212a}ick", ""), ("the-loop pau\u{17f}e", "")],
    );
}

#[test]
fn collaborators_come_from_the_keyword_lines_only() {
    let too_long = format!("@{}", "a".repeat(40));
    for (rest, logins) in [
        (" @Dana,@lee-wong. @dana", &["dana", "lee-wong"][..]),
        (" @dana and @eve", &["dana"]),
        (" @dana\r\n\r\n@eve what do you think?", &["dana"]),
        ("\n@eve", &[]),
        (" @dana\nthe-loop add-collaborator @lee\n```\nthe-loop add-collaborator @eve\n```", &["dana", "lee"]),
        (" @a--b @dana", &[]),
        (" @-a", &[]),
        (" @org/team", &[]),
        (" @ci[bot]", &[]),
        (&format!(" {too_long}"), &[]),
    ] {
        let expected: Vec<_> = logins.iter().map(|login| Login::new(login)).collect();
        assert_eq!(parse(&format!("the-loop add-collaborator{rest}")).collaborators, expected, "{rest:?}");
    }
}

#[test]
fn choose_takes_one_option_or_none() {
    for (rest, choice) in [
        (" Bug. It crashes", Some("bug")),
        (" `needs-info`", Some("needs-info")),
        (" bug\nthe-loop choose bug", Some("bug")),
        (" bug\nthe-loop choose duplicate", None),
        ("\nbug", None),
    ] {
        assert_eq!(parse(&format!("the-loop choose{rest}")).choice.as_deref(), choice, "{rest:?}");
    }
}

#[test]
fn only_words_after_approve_are_remarks() {
    let has_text = ["", "! 🚀\r\n", "\nthe-loop approve", " but rename it", "\n\n好"]
        .map(|rest| parse(&format!("the-loop approve{rest}")).has_text);
    assert_eq!(has_text, [false, false, false, true, true]);
}

#[test]
fn a_near_miss_is_told_the_nearest_keyword() {
    let vocabulary = vocabulary("custom-graphs.yaml");
    for (body, keyword) in [
        ("the-loop traige", "the-loop triage"),
        ("The-Loop traige this one, please\r\nThanks", "the-loop triage"),
        ("the-loop do: fix it", "the-loop do"),
        ("the-loop approve: nice", "the-loop approve"),
        ("the-loop approved", "the-loop approve"),
        ("the loop start", "the-loop start"),
        ("the\u{2011}loop start", "the-loop start"),
        ("the-loop stpo!", "the-loop stop"),
        ("the-loop add-collaborators @dana", "the-loop add-collaborator"),
        ("shp it now", "ship it now"),
    ] {
        assert_eq!(vocabulary.suggest(body), Some(keyword), "{body:?}");
    }
}

#[test]
fn prose_and_pasted_command_lines_get_no_suggestion() {
    let vocabulary = vocabulary("{commands: {checks: {graph: pdlc-adhoc-loop}}}");
    for body in [
        "the-loop start",
        "the-loop check",
        "the-loop graph complete issue-12",
        "the-loop do not merge this",
        "the-loop reviewed this yesterday",
        "the-loop done, thanks",
        "the-loop paused the work",
        "the-loop step 2 failed",
        "the-loop is great",
        "the loop start is slow",
        "the-loop",
        "`the-loop start`",
        "> the-loop strat",
        "    the-loop strat",
        "See below\nthe-loop strat",
    ] {
        assert_eq!(vocabulary.suggest(body), None, "{body:?}");
    }
}

/// A parser that rescans would not get through these in any time that a test run allows.
#[test]
fn a_huge_hostile_comment_is_read_in_one_pass() {
    let vocabulary = vocabulary("{keywords: {add-collaborator: /a}}");
    for unit in ["./a", " `/a`", " `", "\n", " the-loop ", " "] {
        assert_eq!(vocabulary.parse(&format!("/a{}", unit.repeat(100_000))).words, ["add-collaborator"]);
    }
}

fn comment() -> impl Strategy<Value = String> {
    let piece = "the-loop|start|stop|do|not|choose|/go|fast|@bot halt|@a|`{1,4}|~~~|<!--|-->|[ \t\u{a0}]|\n|.";
    prop::collection::vec(prop::string::string_regex(&format!("({piece}) ?")).unwrap(), 0..20)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_comment_parses_and_line_endings_change_nothing(
        opening in "(/go|the-loop choose|the-loop do|) ?",
        rest in comment(),
    ) {
        let (vocabulary, body) = (vocabulary("renamed-keywords.yaml"), format!("{opening}{rest}"));
        let parsed = vocabulary.parse(&body);
        prop_assert_eq!(parsed.command.is_some(), parsed.words.len() == 1);
        prop_assert!(parsed.words.is_empty() || vocabulary.suggest(&body).is_none());
        prop_assert_eq!(vocabulary.parse(&body.replace('\n', "\r\n")), parsed);
        prop_assert_eq!(vocabulary.parse(&format!("> {body}")), Parsed::default());
    }

    #[test]
    fn any_keyword_is_found_wherever_it_counts(
        keyword in "[!-_a-~éßΣ🚀]{1,3}( [a-zé]{1,3})?",
        padding in "[ .é] {1,9}",
    ) {
        let word = |name: &str, keyword: &str| Word {
            name: name.into(), command: Command::Start, keyword: Some(keyword.into()), loop_name: String::new(),
        };
        let vocabulary = Vocabulary::new(vec![word("first", "первый"), word("second", &keyword)]);
        let only_second = Vocabulary::new(vec![word("second", &keyword)]);
        prop_assert_eq!(vocabulary.parse(&format!("первый {padding}{keyword}")).words, ["first", "second"]);
        prop_assert!(only_second.trie.candidate(keyword.to_ascii_uppercase().as_bytes()) == Some(0));
    }
}
