//! A loop as one column of steps, in SVG, narrow enough for a phone.
//!
//! An arrow to the next step goes straight down. Every other leaves from a port of its own on the right, carries its
//! label there, and turns only beyond the longest label, so no line crosses a text. Colours are attributes, which any
//! style sheet overrides by the classes.

use super::picture::{Arrow, arrows, connected};
use crate::comment::cut;
use crate::diagnostic::one_line;
use crate::graph::{Actor, Graph, Node, PASS, SKIPPED};

const MARGIN: usize = 6;
const LEAST_WIDTH: usize = 180;
const LEAST_HEIGHT: usize = 40;
const GAP: usize = 22;
const PORT: usize = 14;
const LANE: usize = 10;
/// Where the marks, and the arrows between them, are.
const SPINE: usize = MARGIN + 20;
const TEXT: usize = SPINE + 16;
const LONGEST_NAME: usize = 32;
const LONGEST_LABEL: usize = 24;

/// What a walk has made of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Ahead,
    Passed,
    Skipped,
    Current,
}

impl Mark {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ahead => "ahead",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
            Self::Current => "current",
        }
    }
}

struct Row<'a> {
    at: usize,
    top: usize,
    height: usize,
    down: Option<Arrow<'a>>,
    /// Each with the height of its port.
    sideways: Vec<(usize, Arrow<'a>)>,
    /// The height of the port that arrows come in at.
    inlet: usize,
}

pub fn svg(graph: &Graph, mark: impl Fn(&Node) -> Mark) -> String {
    let mut shown = connected(graph);
    shown.extend(graph.nodes.iter().position(|node| mark(node) == Mark::Current));
    shown.remove(&graph.start);
    let order: Vec<usize> = [graph.start].into_iter().chain(shown).collect();
    let rows = lay_out(graph, &order);

    let longest_name = order.iter().map(|&at| graph.nodes[at].id.len().min(LONGEST_NAME)).max().unwrap_or(0);
    let right = (TEXT + longest_name * 73 / 10 + 12).max(MARGIN + LEAST_WIDTH);
    let (mut body, width) = side_arrows(graph, &rows, right);
    for row in &rows {
        let node = &graph.nodes[row.at];
        body += &step(node, mark(node), row, right);
        body.extend(row.down.as_ref().map(|arrow| down_arrow(graph, row, arrow)));
    }
    let height = rows.last().map_or(0, |row| row.top + row.height) + MARGIN;
    let position = graph.nodes.iter().find(|node| mark(node) == Mark::Current).map(|node| format!(", at {}", node.id));
    let summary = text(&format!("A loop of {} steps{}", rows.len(), position.unwrap_or_default()));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' class='loop' role='img' aria-label='{summary}' width='{width}' \
         height='{height}' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='11'>\n{body}</svg>\n"
    )
}

/// On each box, arrows that go back leave at the top and those that go on at the bottom.
fn lay_out<'a>(graph: &'a Graph, order: &[usize]) -> Vec<Row<'a>> {
    let row_of = |at: usize| order.iter().position(|it| *it == at).unwrap_or_default();
    let is_entered_sideways = |row: usize| {
        let leads_here = |from: usize| graph.routes[order[from]].iter().any(|route| route.to == order[row]);
        (0..order.len()).any(|from| from + 1 != row && leads_here(from))
    };
    let (mut rows, mut top) = (Vec::new(), MARGIN);
    for (row, &at) in order.iter().enumerate() {
        let (mut down, mut sideways): (Vec<_>, Vec<_>) =
            arrows(graph, at).into_iter().partition(|arrow| row_of(arrow.to) == row + 1);
        // The nearest target of each direction is outermost on the box, so that these arrows do not cross.
        sideways.sort_by_key(|arrow| (row_of(arrow.to) > row, usize::MAX - row_of(arrow.to)));
        let back = sideways.iter().filter(|arrow| row_of(arrow.to) <= row).count();
        let inlets = usize::from(is_entered_sideways(row));
        let ports = sideways.len() + inlets;
        let height = LEAST_HEIGHT.max(ports * PORT + 10);
        let port = |n: usize| top + (height + PORT - ports * PORT) / 2 + n * PORT;
        let placed = sideways.into_iter().enumerate().map(|(n, it)| (port(if n < back { n } else { n + inlets }), it));
        rows.push(Row { at, top, height, down: down.pop(), sideways: placed.collect(), inlet: port(back) });
        top += height + GAP;
    }
    rows
}

/// With the width of the whole drawing.
fn side_arrows(graph: &Graph, rows: &[Row], right: usize) -> (String, usize) {
    let inlet = |at: usize| rows.iter().find(|row| row.at == at).map_or(0, |row| row.inlet);
    let mut all: Vec<_> = rows
        .iter()
        .flat_map(|row| row.sideways.iter().map(|(from, arrow)| (*from, inlet(arrow.to), row.at, arrow)))
        .collect();
    all.sort_by_key(|(from, to, ..)| from.abs_diff(*to));
    let label_end = |arrow: &Arrow| right + label(arrow).chars().count() * 6 + 14;
    let first_lane = all.iter().map(|(.., arrow)| label_end(arrow) + 10).max().unwrap_or(right);
    let (mut lanes, mut drawn) = (Vec::<Vec<(usize, usize)>>::new(), String::new());
    for (from, to, at, arrow) in all {
        let (top, bottom) = (from.min(to), from.max(to));
        let is_free = |taken: &Vec<(usize, usize)>| taken.iter().all(|(start, end)| bottom < *start || *end < top);
        let lane = lanes.iter().position(is_free).unwrap_or(lanes.len());
        lanes.resize(lanes.len().max(lane + 1), Vec::new());
        lanes[lane].push((top, bottom));
        let (x, turn) = (first_lane + lane * LANE, if to > from { 6 } else { -6 });
        let line = format!(
            "M{right} {from}h6M{} {from}H{}q6 0 6 {turn}V{}q0 {turn} -6 {turn}H{}m5 -4l-5 4l5 4",
            label_end(arrow),
            x - 6,
            to.saturating_add_signed(-turn),
            right + 2
        );
        let words = words(right + 10, from + 3, &label(arrow));
        drawn += &arrow_group(graph, at, arrow, if to > from { "on" } else { "back" }, &line, &words);
    }
    (drawn, first_lane + lanes.len().saturating_sub(1) * LANE + MARGIN)
}

fn down_arrow(graph: &Graph, row: &Row, arrow: &Arrow) -> String {
    let (top, label) = (row.top + row.height, label(arrow));
    let words = words(TEXT, top + 14, &label);
    let line = format!("M{SPINE} {top}v{}m-4 -5l4 5l4 -5", GAP - 2);
    arrow_group(graph, row.at, arrow, "on", &line, if label == PASS { "" } else { &words })
}

fn words(x: usize, y: usize, label: &str) -> String {
    format!("<text x='{x}' y='{y}' font-family='monospace' font-size='10' fill='#59636e'>{}</text>", text(label))
}

fn arrow_group(graph: &Graph, from: usize, arrow: &Arrow, class: &str, line: &str, words: &str) -> String {
    let (from, to) = (&graph.nodes[from].id, &graph.nodes[arrow.to].id);
    let title = text(&format!("{from} → {to}: {}", arrow.outcomes.join(", ")));
    let dashes = if arrow.is_detour() { " stroke-dasharray='4 3'" } else { "" };
    format!(
        "<g class='arrow {class}'><title>{title}</title>\
         <path d='{line}' fill='none' stroke='#818b98'{dashes}/>{words}</g>\n"
    )
}

/// The first outcome, and how many more there are. Nearly every step can be skipped, so that is not counted.
fn label(arrow: &Arrow) -> String {
    let first = cut(arrow.outcomes[0], LONGEST_LABEL);
    match arrow.outcomes[1..].iter().filter(|outcome| **outcome != SKIPPED).count() {
        0 => first,
        more => format!("{first} +{more}"),
    }
}

fn step(node: &Node, mark: Mark, row: &Row, right: usize) -> String {
    let who = match node.actor {
        _ if node.terminal => "end".to_owned(),
        Actor::Agent => "agent".into(),
        Actor::Code => "automatic".into(),
        Actor::Human if node.approvers.is_empty() => "a person".into(),
        Actor::Human => node.approvers.iter().map(|login| login.as_str()).collect::<Vec<_>>().join(", "),
    };
    let (class, fill) = match node.actor {
        _ if node.terminal => ("end", "#f6f8fa"),
        Actor::Human => ("human", "#fff8e6"),
        actor => (actor.as_str(), "#fff"),
    };
    let (Row { top, height, .. }, middle) = (row, row.top + row.height / 2);
    let sign = match mark {
        Mark::Ahead => "",
        Mark::Passed => "m-3.5 0l2.5 2.5l4.5 -5",
        Mark::Skipped => "m-3 0h6",
        Mark::Current => "m-1.5 -3.5l3.5 3.5l-3.5 3.5",
    };
    format!(
        "<g class='step {class} {}'><title>{}</title>\
         <rect x='{MARGIN}' y='{top}' width='{}' height='{height}' rx='{}' fill='{fill}' stroke='#818b98'/>\
         <circle cx='{SPINE}' cy='{middle}' r='8' fill='none' stroke='#818b98'/>\
         <path d='M{SPINE} {middle}{sign}' fill='none' stroke='#1f2328' stroke-width='1.8'/>\
         <text class='name' x='{TEXT}' y='{}' font-family='monospace' font-size='12'>{}</text>\
         <text x='{TEXT}' y='{}' fill='#59636e'>{}</text></g>\n",
        mark.as_str(),
        text(format!("{} ({who}). {}", node.id, node.description).trim_end()),
        right - MARGIN,
        if node.terminal { 20 } else { 8 },
        middle - 2,
        text(&cut(&node.id, LONGEST_NAME)),
        middle + 12,
        text(&cut(&who, (right - TEXT) / 7)),
    )
}

/// For an element or an attribute.
fn text(untrusted: &str) -> String {
    let safe = |c: char| if "&<>'\"".contains(c) { format!("&#{};", u32::from(c)) } else { c.into() };
    one_line(untrusted).chars().map(safe).collect()
}
