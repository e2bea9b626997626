//! A reviewer's verdict, from plain words. A false approval cannot be taken back, so only a bare one counts.

use super::sentences::{self, Clause, Sentence, after_verdict, find, strip};

/// A sentence that opens with one of these asks for nothing that must be done.
const NITS: &[&str] = &["nit", "nits", "minor", "optional", "non-blocking"];
const REQUESTS: &[&str] = &["changes requested", "request changes", "requesting changes", "needs changes"];
/// Requests that no earlier word can negate.
const PLEAS: &[&str] = &["please change", "please fix"];
const NEGATIONS: &[&str] = &["no", "not", "never", "dont"];
/// A negation does not reach past one of these.
const JOINS: &[&str] = &["and", "but", "so", "because", "hence", "therefore"];
#[rustfmt::skip]
const REFUSALS: &[&str] = &[
    "not approved", "not lgtm", "cannot approve", "cant approve", "wont approve", "do not approve", "dont approve",
    "do not ship", "dont ship", "does not look good", "doesnt look good",
];
/// These ask for time even when they are put as a question.
const HOLDS: &[&str] = &["do not merge", "dont merge", "hold off", "hold on"];
const UNDECIDED: &[&str] = &["not yet", "still reading", "still reviewing", "not approving", "not an approval"];
const APPROVALS: &[&str] = &["approved", "approve", "lgtm", "looks good", "ship it"];
/// As in `Approved: no`.
const DENIALS: &[&str] = &["no", "nope", "not", "false"];
/// As in `Section 2: looks good`, which says nothing of the rest.
const PARTS: &[&str] = &["section", "part", "chapter", "paragraph", "step", "point", "item", "line", "lines", "page"];
const TAILS: &[&str] = &["to me", "from me", "now", "overall", "as is", "thanks"];
const REMARKS: &[&str] = &["but", "consider", "suggestion", "follow-up", "with comments"];
/// A condition in a sentence with one of these is a condition on going ahead.
const GOING_AHEAD: &[&str] = &["merge", "merged", "merging", "ship", "land", "proceed", "go ahead", "approval"];
/// These have the form of a condition, and set none.
#[rustfmt::skip]
const PLEASANTRIES: &[&str] = &[
    "if you like", "if you want", "if you wish", "if you prefer", "if you have time", "when you have time",
    "when you get a chance", "let me know if", "let me know when", "once again",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feedback {
    Approved,
    ApprovedWithComments,
    ChangesRequested,
}

impl Feedback {
    /// The outcome that a graph's edges name.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::ApprovedWithComments => "approved-with-comments",
            Self::ChangesRequested => "changes-requested",
        }
    }
}

/// None if the comment decides nothing, and the gate must go on waiting.
pub fn classify(body: &str) -> Option<Feedback> {
    let sentences = sentences::read(body);
    let statements = || sentences.iter().filter(|it| !it.is_question);
    let says = |phrases| statements().any(|sentence| sentence.has(phrases));
    if statements().any(requests_changes) {
        Some(Feedback::ChangesRequested)
    } else if sentences.iter().any(withholds) || !statements().any(approves) || sets_a_condition(&sentences, approves) {
        None
    } else if sentences.iter().any(|it| it.is_question) || says(NITS) || says(REMARKS) {
        Some(Feedback::ApprovedWithComments)
    } else {
        Some(Feedback::Approved)
    }
}

/// Whether the writer asks for time, as with `hold off`.
pub fn holds(body: &str) -> bool {
    sentences::read(body).iter().any(withholds)
}

fn withholds(sentence: &Sentence) -> bool {
    let is_undecided = sentence.has(UNDECIDED) || sentence.has(REFUSALS) && sentence.has(&["yet"]);
    sentence.has(HOLDS) || is_undecided && !sentence.is_question
}

/// Whether the comment would approve but for a condition, so that its writer may think that it has.
pub fn approves_on_condition(body: &str) -> bool {
    let opens = |clause: &Clause| {
        let tail = after_verdict(clause, APPROVALS);
        tail.is_some_and(|tail| is_harmless(&tail[..sentences::condition(tail).unwrap_or(tail.len())]))
    };
    let is_verdict = |sentence: &Sentence| !sentence.is_question && sentence.clauses.iter().any(opens);
    let sentences = sentences::read(body);
    sentences.iter().any(is_verdict) && sets_a_condition(&sentences, is_verdict)
}

/// Whether what follows the command that opens `body` puts it off or makes it depend on something.
pub fn qualifies_command(body: &str) -> bool {
    let sentences = sentences::read(body);
    holds(body) || sentences.first().is_some_and(|first| sets_a_condition(&sentences, |it| std::ptr::eq(it, first)))
}

/// A condition need not be in the verdict's own sentence: it can be on the next line, or stand by itself.
fn sets_a_condition(sentences: &[Sentence], is_verdict: impl Fn(&Sentence) -> bool) -> bool {
    let binds = |it: &Sentence| it.has_condition_besides(PLEASANTRIES) && !is_nit(it);
    let stands_alone = |it: &Sentence| it.opens_with_condition() || it.has(GOING_AHEAD) || it.has(APPROVALS);
    let mut runs = sentences.chunk_by(|_, next| next.runs_on);
    sentences.iter().any(|it| is_verdict(it) && it.is_conditional() || binds(it) && stands_alone(it))
        || runs.any(|run| run.iter().any(&is_verdict) && run.iter().any(binds))
}

fn is_nit(sentence: &Sentence) -> bool {
    strip(&sentence.clauses[0], NITS).is_some()
}

fn requests_changes(sentence: &Sentence) -> bool {
    let is_request = |words: &[String]| find(words, REQUESTS).is_some_and(|at| find(&words[..at], NEGATIONS).is_none());
    let requests = |clause: &Clause| {
        find(clause, PLEAS).is_some()
            || clause.split(|word| JOINS.contains(&word.as_str())).any(is_request)
            || after_verdict(clause, &["rejected", "reject"]).is_some_and(<[_]>::is_empty)
    };
    !is_nit(sentence) && (sentence.clauses.iter().any(requests) || sentence.has(REFUSALS) && !sentence.has(&["yet"]))
}

fn approves(sentence: &Sentence) -> bool {
    let is_denial = |clause: &Clause| strip(clause, DENIALS).is_some_and(<[_]>::is_empty);
    // From the end, since a denial takes back only what came before it.
    let mut standing = sentence.clauses.iter().rev().take_while(|clause| !is_denial(clause));
    !names_a_part(&sentence.clauses[0]) && standing.any(|it| after_verdict(it, APPROVALS).is_some_and(is_harmless))
}

fn names_a_part(clause: &Clause) -> bool {
    let is_numbered = |word: &String| word.contains(|c: char| c.is_ascii_digit());
    strip(clause, PARTS).is_some_and(|number| !number.is_empty() && number.iter().all(is_numbered))
}

/// Whether the words after an approval leave it one.
fn is_harmless(mut tail: &[String]) -> bool {
    while let Some(rest) = strip(tail, TAILS) {
        tail = rest;
    }
    tail.is_empty() || strip(tail, &["with", "but"]).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(expected: &str, bodies: &[&str]) {
        for body in bodies {
            for saved in [body.to_string(), format!("\u{feff}{} \r\n", body.replace('\n', " \r\n"))] {
                assert_eq!(classify(&saved).map_or("wait", Feedback::as_str), expected, "{saved:?}");
            }
        }
    }

    #[test]
    fn every_labelled_case_gets_its_answer() {
        let cases: Vec<serde_json::Value> =
            include_str!("../../cases/feedback.jsonl").lines().map(|line| line.parse().unwrap()).collect();
        assert!(cases.len() >= 52);
        for case in cases {
            check(case["expect"].as_str().unwrap(), &[case["body"].as_str().unwrap()]);
        }
    }

    #[test]
    fn a_bare_approval_approves() {
        check(
            "approved",
            &[
                "It’s approved",
                "OK this all looks good to me now thanks",
                "# LGTM ✅",
                "Read it twice — approved",
                "- approve",
                "<!-- verdict below -->LGTM",
                "I don't request changes; _approved_ as is.",
                "> Please fix it\nLGTM",
                "Approved. Ping me when it is out.",
            ],
        );
    }

    #[test]
    fn a_remark_or_a_question_goes_along_with_an_approval() {
        check(
            "approved-with-comments",
            &["Looks good to me but rename it", "LGTM\nNon-blocking: please fix the typo", "LGTM. Needs changes?"],
        );
    }

    #[test]
    fn an_objection_beats_an_approval() {
        check(
            "changes-requested",
            &[
                "This is NOT approved",
                "LGTM. Actually no, please fix the title",
                "The plan is rejected",
                "I don’t approve",
                "Doesn't look good",
                "LGTM\n`a` > `b` is wrong, please fix",
                "LGTM on a 5\" screen\n\nPlease fix the 7\" one",
            ],
        );
    }

    #[test]
    fn words_that_the_writer_only_shows_decide_nothing() {
        check(
            "wait",
            &[
                "~~~\napproved\n~~~",
                "```\napproved",
                "It printed:\n\n    status: approved",
                "<pre>\napproved\n</pre>",
                "<blockquote>\nLGTM\n</blockquote>",
                "<!--\n\nLGTM",
                "  > > LGTM",
                "“LGTM”",
                "Sam wrote \"Fine.\nLGTM.\nBye\"",
                "~~LGTM ~~",
                "~LGTM~",
                "1. [ ] approved\n* [ ] lgtm",
            ],
        );
    }

    #[test]
    fn a_condition_holds_an_approval_wherever_it_stands() {
        let conditional = [
            "LGTM if CI passes",
            "LGTM\nif CI passes",
            "LGTM\n\nif CI passes",
            "LGTM\n(assuming CI passes)",
            "LGTM. If CI passes, that is.",
            "Approved! But only once legal agrees.",
            "Approved\n\n- provided the flag stays off",
            "Once CI is green:\n\nship it",
            "LGTM, but this\nonly counts when CI passes",
            "Looks good. Merge it after the release.",
            "LGTM, but rename it before merging",
            "Approved on condition that Dana agrees",
            "LGTM if CI passes. Approved.",
        ];
        check("wait", &conditional);
        assert_eq!(conditional.iter().find(|body| !approves_on_condition(body)), None);
        assert!(
            !["LGTM", "Tell me when it is approved", "Approved by Dana if I recall"]
                .into_iter()
                .any(approves_on_condition)
        );
    }

    #[test]
    fn a_condition_on_something_else_does_not_hold_it() {
        check(
            "approved",
            &["LGTM\nPing me when it is out", "lgtm\nlet me know if it breaks", "LGTM. If you like, rename it."],
        );
        check("approved-with-comments", &["LGTM\nnit: return early if it is empty"]);
    }

    #[test]
    fn a_wrapped_line_is_read_with_the_rest_of_its_sentence() {
        check("changes-requested", &["As it stands this is not\napproved.", "I cannot\napprove"]);
        check("wait", &["It has a long way to go before it can be\napproved."]);
    }

    #[test]
    fn praise_beside_a_withheld_approval_approves_nothing() {
        check(
            "wait",
            &[
                "Looks good, but I can't approve yet",
                "LGTM. Not approved yet.",
                "Looks good. I'm not approving, Dana should.",
                "Looks good, but this is not an approval",
                "LGTM. Can you hold off until Monday?",
                "Approved: no",
            ],
        );
    }

    #[test]
    fn praise_for_a_numbered_part_approves_nothing() {
        check("wait", &["Section 2: looks good", "**Step 3.1** — LGTM\nStep 4: to be read", "Lines 10-12, approved"]);
        check("approved", &["Section 2 is fixed now, LGTM", "Section 2: looks good\nLGTM overall", "Round 2: LGTM"]);
    }

    #[test]
    fn a_negation_of_something_else_does_not_cancel_a_request() {
        check(
            "changes-requested",
            &[
                "Looks good. The title does not match please fix it",
                "Looks good. It does not compile and needs changes.",
                "LGTM. No changes requested here but please fix the title.",
            ],
        );
        check(
            "approved",
            &["LGTM. I don't think that it needs changes.", "I am not requesting changes. LGTM", "No, LGTM"],
        );
    }

    #[test]
    fn a_pleasantry_does_not_excuse_a_condition_beside_it() {
        check("wait", &["LGTM. Merge once CI passes and let me know when it is out."]);
        assert!(qualifies_command("the-loop approve\n\nOnly after the release, let me know if that hurts"));
    }

    #[test]
    fn doubt_means_waiting() {
        check(
            "wait",
            &[
                "",
                "LGTM?!",
                "(Approved?) 🤔",
                "pre-approved",
                "LGTM-ish",
                "Approved, subject to legal",
                "As long as CI passes, ship it",
                "LGTM. Hold off for today.",
                "LGTM, dont merge",
                "I can't approve yet",
                "nit: not approved",
                "Approved by Dana",
            ],
        );
    }
}
