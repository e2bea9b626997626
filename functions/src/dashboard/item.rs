//! One item: where it stands and why, its loop, its history and its tasks.

use maud::{Markup, PreEscaped, html};
use serde::Deserialize;
use the_loop_core::graph::draw::{self, Mark};
use the_loop_core::graph::{Graph, Node};
use the_loop_core::ids::ItemRef;
use the_loop_core::item::{BudgetUse, NodeState, Standing, Status, TaskStatus};
use the_loop_core::request::Taker;
use the_loop_core::time::Time;

use super::actions::{self, Action};
use super::layout::View;
use super::login::Session;
use super::parts::{
    age, ago, badge, card, codes, length, link, loop_link, markdown, pager, people, standing_style, title,
};
use super::{Visit, failures, timeline};
use crate::api::{self, ItemStatus, Nothing, Result, word};
use crate::engine::{Delayed, LogQuery};

const RECORDS: usize = 25;

#[derive(Deserialize)]
pub struct Query {
    #[serde(rename = "ref")]
    item: String,
    /// Of the timeline.
    after: Option<String>,
    #[serde(default)]
    done: String,
}

pub async fn page(Visit { api, session, now, query }: Visit<Query>) -> Result<View> {
    let item = api.parse_item(&query.item).await?;
    let ItemStatus { status, delayed, failures } =
        api::reads::status(actions::call(&api, actions::target(&item), Nothing {})).await?;
    let (key, after) = (Some(api.engine.key(&item).await?), query.after.clone());
    let log = LogQuery { item: key, after, newest_first: true, limit: RECORDS, ..LogQuery::default() };
    let (log, bundle) = tokio::try_join!(api.engine.log(&log), api.engine.bundle())?;
    let Status { summary, .. } = &status;
    let graph = bundle.graph(&summary.loop_name);
    let history = |after: &str| link("item", &[("ref", &query.item), ("after", after)]) + "#timeline";
    let body = html! {
        @if let Some(notice) = actions::notice(&query.done) { p.notice.green role="status" { (notice) } }
        div.heading {
            div {
                h1 { (title(summary)) }
                div.meta {
                    a href=(summary.work_item.url()) { (summary.work_item.short()) " on GitHub" }
                    @for pull in status.pull_requests.iter().filter(|it| it.state == "open" && it.item != item) {
                        a href=(pull.item.url()) { "Pull request " (pull.item.short()) }
                    }
                    @if graph.is_some() { a href=(loop_link(&summary.loop_name)) { (summary.loop_name) } }
                }
            }
            div.buttons { (buttons(&status, &session)) }
        }
        div.columns.with-loop {
            div {
                (standing(&status, graph, now))
                @if !failures.is_empty() { (card("Failures", failures::list(&failures, &session, now, false))) }
                @if !delayed.is_empty() { (card("Waiting for another try", retries(&delayed, now))) }
                section.card id="timeline" {
                    header { h2 { "Timeline" } }
                    (timeline::list(&log.items, now))
                    (pager(query.after.as_ref().map(|_| history("")), log.next.as_deref().map(history)))
                }
                @if !status.tasks.is_empty() { (card("Tasks", tasks(&status.tasks, now))) }
                (card("Details", details(&status)))
            }
            @if let Some(graph) = graph {
                div { (card("Position", html! { div.drawing { (PreEscaped(draw::svg(graph, |node| mark(&status, node)))) } })) }
            }
        }
    };
    Ok(View::live(format!("{} {}", summary.work_item.short(), summary.title), body))
}

fn mark(status: &Status, node: &Node) -> Mark {
    match status.nodes.iter().find(|it| it.node == node.id).map(|it| it.status) {
        _ if node.id == status.summary.current_node => Mark::Current,
        Some(NodeState::Pass) => Mark::Passed,
        // A node that is neither current nor passed was left by force.
        Some(NodeState::Skip | NodeState::Wait | NodeState::Block) => Mark::Skipped,
        Some(NodeState::NotReached) | None => Mark::Ahead,
    }
}

fn buttons(Status { summary, session: state, .. }: &Status, session: &Session) -> Markup {
    let form = |action, button| actions::form(session, &summary.work_item, action, None, button);
    let is_running = summary.standing.is_live() && matches!(state.as_deref(), Some("active" | "paused"));
    html! {
        @match summary.standing {
            Standing::Paused => { (form(Action::Resume, html! { button.primary { "Resume" } })) }
            Standing::Stopped => { (form(Action::Start, html! { button.primary { "Start again" } })) }
            Standing::Escalated if is_running => { (form(Action::Resume, html! { button.primary { "Resume" } })) }
            _ => {}
        }
        @if is_running {
            @if summary.standing != Standing::Paused { (form(Action::Pause, html! { button { "Pause" } })) }
            button.danger popovertarget="stop" { "Stop…" }
            div.card.confirm id="stop" popover="auto" role="dialog" aria-labelledby="stop-question" {
                h2 id="stop-question" { "Stop " (summary.work_item.short()) "?" }
                p { "A running agent is cancelled. The item keeps its place, and can be started again." }
                div.buttons {
                    button popovertarget="stop" popovertargetaction="hide" { "Keep it going" }
                    (form(Action::Stop, html! { button.danger { "Stop it" } }))
                }
            }
        }
    }
}

fn standing(status: &Status, graph: Option<&Graph>, now: Time) -> Markup {
    let Status { summary, why, next, findings, .. } = status;
    let style = standing_style(summary.standing);
    html! {
        section class={ "card standing " (style.1) } aria-label="Where it stands" {
            div.line {
                (badge(style))
                span.hint { @if summary.standing.is_live() { "for " } (age(summary, now)) }
                (people(&summary.awaits))
            }
            p.why { (markdown(why)) }
            @if let Some(graph) = graph {
                div.progress aria-hidden="true" {
                    @for node in graph.nodes().iter().filter(|node| !node.terminal || node.id == summary.current_node) {
                        span class=(mark(status, node).as_str()) title=(node.id) {}
                    }
                }
            }
            @if !findings.is_empty() {
                h2 { "Findings" }
                ul { @for finding in findings { li { bdi { (finding) } } } }
            }
            @if !next.is_empty() {
                h2 { "What moves it on" }
                ul { @for way in next { li { (markdown(way)) } } }
            }
        }
    }
}

fn retries(delayed: &[Delayed], now: Time) -> Markup {
    html! {
        ul.rows {
            @for Delayed { what, tries, next_try, why } in delayed {
                li {
                    div.what {
                        p.title.sentence { (what) }
                        p.error { bdi { (why) } }
                        div.meta { span { "tries so far: " (tries) } span { "next in " (length(next_try.since(now))) } }
                    }
                }
            }
        }
    }
}

fn tasks(tasks: &[TaskStatus], now: Time) -> Markup {
    let colour = |state: &str| match state {
        "done" => "green",
        "failed" | "timed-out" => "red",
        "running" | "dispatched" => "blue",
        _ => "grey",
    };
    html! {
        ul.rows {
            @for task in tasks.iter().rev() {
                li {
                    div.what {
                        p.title { "Task " (task.id.number) " " @if !task.node.is_empty() { code { (task.node) } } }
                        div.meta {
                            span { (word(task.runner)) }
                            @match &task.taker {
                                Some(Taker::Person { name } | Taker::Worker { name }) => { bdi { (name) } }
                                Some(Taker::Workflow { run_id }) => { span { "run " (run_id) } }
                                None => {}
                            }
                            @if let Some(usd) = task.cost_usd { span { (format!("${usd:.2}")) } }
                        }
                    }
                    div.beside { (badge((&task.state, colour(&task.state)))) }
                    span.age { (ago(task.since, now)) }
                }
            }
        }
    }
}

fn on_github(item: &ItemRef) -> Markup {
    html! { a href=(item.url()) { (item.short()) } }
}

fn details(Status { workplace, pull_requests, budget, collaborators, repos, .. }: &Status) -> Markup {
    let BudgetUse { runs, max_runs, usd, max_usd, runs_of_unknown_cost } = budget;
    html! {
        dl.facts {
            @if let Some(workplace) = workplace { dt { "Branch" } dd { code { (workplace.branch) } " in " (workplace.repo) } }
            @for pull in pull_requests {
                dt { "Pull request" }
                dd {
                    (on_github(&pull.item)) ", " (pull.state) " at " code { (pull.head.short()) }
                    @if pull.approved_head.as_ref() == Some(&pull.head) { " " (badge(("approved", "green"))) }
                    @if let Some(node) = &pull.current_node { ", on " code { (node) } }
                }
            }
            dt { "Agent runs" }
            dd { (runs) " of " (max_runs) }
            @if *runs > 0 {
                dt { "Reported cost" }
                dd {
                    (format!("${usd:.2}"))
                    @if let Some(most) = max_usd { (format!(" of ${most:.2}")) }
                    @if *runs_of_unknown_cost > 0 { "; runs of unknown cost: " (runs_of_unknown_cost) }
                }
            }
            @if !repos.is_empty() { dt { "Repositories" } dd { (codes(repos)) } }
            @if !collaborators.is_empty() { dt { "Collaborators" } dd { (people(collaborators)) } }
        }
    }
}
