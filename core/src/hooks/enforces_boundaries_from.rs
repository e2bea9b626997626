use super::{Artifact, Behaviour, Context, Declaration, Kind, Outcomes, Param, Params, Preview, Stands, Verdict};
use crate::artifact::Document;
use crate::facts::Needs;
use crate::item::words;

pub const HOOK: Declaration = Declaration {
    name: "enforces-boundaries-from",
    summary: "Blocks if a concern raised in an earlier artifact is not taken up in this node's own.",
    stands: Stands::Exit,
    behaviour: Behaviour::Check { run, criteria },
    params: &[
        Param::required("upstream", Kind::Slot, "The earlier artifact."),
        Param::required("markers", Kind::Texts, "Phrases that must appear here if they appear there."),
    ],
    outcomes: Outcomes::Unchanged,
    check: None,
};

fn criteria(step: &Preview, params: &Params) -> Vec<String> {
    let markers = words::names(&params.texts("markers"));
    let line = |slot| format!("it takes up each of {markers} that {} speaks of", step.paths(&slot));
    params.slots("upstream").into_iter().map(line).collect()
}

fn run(cx: &mut Context, params: &Params) -> Needs<Verdict> {
    let upstream = cx.all_present(&params.slots("upstream"))?;
    if upstream.is_empty() || cx.node.produces.is_empty() {
        return Ok(Verdict::Pass);
    }
    let own = cx.all_present(&cx.node.produces)?;
    let (raised, answered) = match (prose(&upstream), prose(&own)) {
        (Ok(raised), Ok(answered)) => (raised, answered),
        (Err(finding), _) | (_, Err(finding)) => return Ok(Verdict::of(vec![finding])),
    };
    let is_dropped =
        |marker: &&str| raised.contains(&marker.to_lowercase()) && !answered.contains(&marker.to_lowercase());
    let dropped = params.texts("markers").into_iter().filter(is_dropped);
    let finding = |marker| format!("{} speaks of \"{marker}\", and {} does not", upstream[0].name, cx.node.produces[0]);
    Ok(Verdict::of(dropped.map(finding).collect()))
}

fn prose(artifacts: &[Artifact]) -> Result<String, String> {
    artifacts.iter().map(|artifact| Ok(Document::parse(artifact.text.clone()?).body().to_lowercase() + "\n")).collect()
}
