use super::{Behaviour, Context, Declaration, Kind, Outcomes, Param, Params, Preview, Stands, Verdict};
use crate::artifact::lint;
use crate::facts::Needs;

pub const HOOK: Declaration = Declaration {
    name: "lint-artifacts",
    summary: "Blocks on broken Mermaid diagrams and over-long lines in what the node produces.",
    stands: Stands::Exit,
    behaviour: Behaviour::Check { run, criteria },
    params: &[
        Param::optional("diagrams", Kind::Flag(true), "Check Mermaid diagrams."),
        Param::optional("maxLineLength", Kind::Count, "The longest line of prose allowed."),
    ],
    outcomes: Outcomes::Unchanged,
    check: None,
};

fn criteria(_: &Preview, params: &Params) -> Vec<String> {
    let line = |most| format!("what it produces has no line of prose longer than {most} characters");
    params.count("maxLineLength").map(line).into_iter().collect()
}

fn run(cx: &mut Context, params: &Params) -> Needs<Verdict> {
    let mut findings = Vec::new();
    for artifact in cx.all_present(&cx.node.produces)? {
        match artifact.text {
            Ok(text) => {
                let found = lint(text, params.flag("diagrams"), params.count("maxLineLength"));
                findings.extend(found.into_iter().map(|finding| format!("{}: {finding}", artifact.path)));
            }
            Err(finding) => findings.push(finding),
        }
    }
    Ok(Verdict::of(findings))
}
