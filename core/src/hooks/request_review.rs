use super::{Behaviour, Context, Declaration, Kind, Mode, Outcomes, Param, Params, Stands, Verdict};
use crate::comment::inline;
use crate::facts::Needs;
use crate::item::words;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub const HOOK: Declaration = Declaration {
    name: "request-review",
    summary: "Asks the gate's question on the thread, with what to read and how to answer.",
    stands: Stands::Entry,
    behaviour: Behaviour::Run(run),
    params: &[Param::optional("question", Kind::Text, "Your own wording of the question.")],
    outcomes: Outcomes::Unchanged,
    check: None,
};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn run(cx: &mut Context, params: &Params) -> Needs<Verdict> {
    let caveats = super::verify_tests::caveats(cx)?;
    let (node, walk) = (cx.node, cx.turn.walk());
    let question =
        params.text("question").map_or_else(|| format!("**`{}` needs your answer.**", node.id), String::from);
    let changed = "The work has changed since the last question, so earlier answers do not count.";
    let to_read = reading_list(cx);
    let ways = words::how_to_answer(cx.turn.config, node);
    let paragraphs = [
        Some(question),
        (cx.mode == Mode::Entering { work_changed: true }).then(|| changed.into()),
        Some(node.instructions.clone()).filter(|text| !text.is_empty()),
        (!to_read.is_empty()).then(|| format!("Please read:\n\n- {}", to_read.join("\n- "))),
        walk.is_untested.then(|| "No tests ran: CI reported nothing.".into()),
        (!caveats.is_empty()).then(|| format!("**CI has not passed:**\n\n{}", words::bullets(&caveats).trim_end())),
        merge_notice(cx),
        words::awaited(node),
        Some(format!("To answer, comment:\n\n- {}", ways.join("\n- "))),
    ];
    let text = paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    // A form that another hook has posted stays the question.
    if walk.step.question.is_some() {
        cx.turn.post(&text)
    } else {
        cx.ask(&text)
    }
    Ok(Verdict::Pass)
}

/// Links at the very commit that an answer will be for.
fn reading_list(cx: &Context) -> Vec<String> {
    let (walk, repo) = (cx.turn.walk(), cx.turn.state.thread(cx.turn.at).repo);
    let Some(shown) = &walk.step.shown else { return Vec::new() };
    let mut list = Vec::new();
    for name in walk.lead_up(cx.graph).into_iter().flat_map(|passed| &passed.files) {
        let line = match shown.branch.as_ref().filter(|_| !walk.is_guest) {
            Some(commit) => {
                format!(
                    "[{}]({}/blob/{commit}/{})",
                    inline(name),
                    repo.url(),
                    utf8_percent_encode(&cx.path(name), IN_PATH)
                )
            }
            None => format!("{}, uploaded by the agent", inline(name)),
        };
        list.extend((!list.contains(&line)).then_some(line));
    }
    list.extend(shown.pulls.iter().map(|(pull, head)| format!("{} at {}", pull.short(), head.short())));
    if let Some(commit) = shown.branch.as_ref().filter(|_| list.is_empty()) {
        list.push(format!("[the work branch at {}]({}/compare/HEAD...{commit})", commit.short(), repo.url()));
    }
    list
}

/// Says so if an answer here can merge something.
pub(super) fn merge_notice(cx: &Context) -> Option<String> {
    let merging = cx.turn.merging_answers(cx.graph, cx.node);
    let pulls = cx.turn.state.pulls_of(cx.turn.at).filter(|pull| pull.is_open());
    let pulls: Vec<_> = pulls.map(|pull| pull.item.short()).collect();
    let answer = match cx.node.gate().map(|call| call.name()) {
        Some(name) if name == super::choose::HOOK.name => format!("Choosing {}", merging.join(" or ")),
        _ => "Approving".into(),
    };
    (!merging.is_empty()).then(|| format!("{answer} merges {}, unless it changes first.", pulls.join(" and ")))
}
