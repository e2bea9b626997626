//! `the-loop graph show`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use the_loop_core::config::loops::SHIPPED_LOOPS;
use the_loop_core::diagnostic::{listed, nearest, quoted};
use the_loop_core::graph::{Graph, draw};

use crate::Exit;
use crate::operator::ConfigFile;
use crate::output::{self, Refused};

#[derive(Args)]
pub struct Show {
    /// A loop's name, or the path of a graph file [default: the loop that `start` selects]
    #[arg(value_name = "LOOP")]
    target: Option<String>,
    /// How to print the result
    #[arg(
        long,
        value_enum,
        default_value = "text",
        default_value_if("at", clap::builder::ArgPredicate::IsPresent, "mermaid")
    )]
    format: Drawing,
    /// Draw the small Mermaid picture of a status comment, with this node marked
    #[arg(long, value_name = "NODE")]
    at: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Drawing {
    Text,
    Json,
    Mermaid,
    Dot,
    Svg,
}

impl Show {
    pub fn run(self, config: &ConfigFile) -> Exit {
        // No loop's name has either character.
        if let Some(path) = self.target.as_ref().filter(|target| target.contains(['.', '/'])) {
            return self.draw(&super::lint::compile_file(Path::new(path), None).map_err(Refused)?.graph);
        }
        let survey = config.survey()?;
        let name = self.target.as_deref().unwrap_or_else(|| survey.config().select_loop(None));
        let declared = survey.config().graphs.iter().map(|graph| graph.name.as_str());
        let loaded =
            survey.graph(name).ok_or_else(|| unknown("loop", name, SHIPPED_LOOPS.into_iter().chain(declared)))?;
        self.draw(loaded.map_err(|_| Refused(config.locate(survey.diagnostics())))?)
    }

    fn draw(&self, graph: &Graph) -> Exit {
        match (&self.at, self.format) {
            (Some(node), _) => output::print(&self.around(graph, node)?),
            (None, Drawing::Text) => output::print(&draw::text(graph)),
            (None, Drawing::Json) => output::json(&draw::json(graph)),
            (None, Drawing::Mermaid) => output::print(&draw::mermaid(graph)),
            (None, Drawing::Dot) => output::print(&draw::dot(graph)),
            (None, Drawing::Svg) => output::print(&draw::svg(graph, |_| draw::Mark::Ahead)),
        }?;
        Ok(ExitCode::SUCCESS)
    }

    fn around(&self, graph: &Graph, node: &str) -> Result<String> {
        ensure!(self.format == Drawing::Mermaid, "`--at` draws only in Mermaid");
        graph.node(node).ok_or_else(|| unknown("node", node, graph.nodes().iter().map(|node| node.id.as_str())))?;
        Ok(draw::mermaid_around(graph, node))
    }
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> anyhow::Error {
    match nearest(name, known.clone()) {
        Some(near) => anyhow!("there is no {what} {}; did you mean {}?", quoted(name), quoted(near)),
        None => anyhow!("there is no {what} {}; expected one of {}", quoted(name), listed(known)),
    }
}
