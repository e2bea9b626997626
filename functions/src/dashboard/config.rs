//! The active bundle, its files, and what became of the last attempt to change it.

use maud::{Markup, html};
use serde::Deserialize;
use the_loop_core::bundle::Bundle;
use the_loop_core::diagnostic;
use the_loop_core::ids::Digest;
use the_loop_core::time::Time;

use super::Visit;
use super::layout::View;
use super::parts::{ago, badge, card, codes, empty, item_link, link, people};
use crate::api::{Result, word};
use crate::bundles::{Activation, Origin, Report, Verdict};

#[derive(Deserialize)]
pub struct Query {
    #[serde(default)]
    file: String,
}

pub async fn page(Visit { api, now, query, .. }: Visit<Query>) -> Result<View> {
    let ledger = api.bundles.ledger().await?;
    let bundle = if ledger.active.is_some() { Some(api.engine.bundle().await?) } else { None };
    let body = html! {
        div.heading { h1 { "Config" } }
        @if let Some(report) = &ledger.last_report { (last_report(report, ledger.active.is_some(), now)) }
        @if let Some((active, bundle)) = ledger.active.as_ref().zip(bundle) {
            div.columns {
                div { (files(&bundle, &query.file)) }
                div {
                    (card("Active bundle", settings(active, &bundle, now)))
                    @if !ledger.earlier.is_empty() { (card("Earlier bundles", earlier(&ledger.earlier, now))) }
                }
            }
        } @else {
            section.card { (empty("No config is active yet", html! { p { "Send one with " code { "the-loop config push" } "." } })) }
        }
    };
    Ok(View::still("Config", body))
}

fn id(bundle: &Digest) -> Markup {
    html! { code title=(bundle) { (bundle.short()) } }
}

fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Files => "read from the files",
        Origin::Push => "pushed",
        Origin::Rollback => "rolled back to",
    }
}

fn last_report(report: &Report, has_active: bool, now: Time) -> Markup {
    let (colour, meaning) = match report.verdict {
        Verdict::Activated => ("green", "It is the one that runs."),
        Verdict::Unchanged => ("green", "It changed nothing."),
        Verdict::Refused if has_active => ("red", "The bundle before it keeps running."),
        Verdict::Refused => ("red", "Nothing runs until it is mended."),
    };
    html! {
        section class={ "card standing " (colour) } {
            div.line { h2 { "Last report" } (badge((&word(report.verdict), colour))) }
            p { "Bundle " (id(&report.bundle)) " was " (origin(report.origin)) " " (ago(report.at, now)) ". " (meaning) }
            @if !report.diagnostics.is_empty() { pre tabindex="0" { (diagnostic::text(&report.diagnostics, false)) } }
            @if !report.stranded.is_empty() {
                h2 { "Live items on a loop or node that it drops" }
                ul {
                    @for it in &report.stranded {
                        li {
                            a href=(item_link(&it.work_item)) { (it.work_item.short()) }
                            " at " code { (it.node) } " of " (it.loop_name)
                        }
                    }
                }
            }
        }
    }
}

fn settings(active: &Activation, bundle: &Bundle, now: Time) -> Markup {
    let (config, agents) = (&bundle.config, &bundle.config.agents);
    html! {
        dl.facts {
            dt { "Id" } dd { (id(&active.bundle)) }
            dt { "Since" } dd { (ago(active.at, now)) }
            dt { "Repositories" }
            dd { @if config.repositories.is_empty() { "any" } @else { (codes(&config.repositories)) } }
            dt { "Authorized" } dd { (people(&config.authorized_users)) }
            dt { "Runner" } dd { code { (word(agents.runner)) } }
            dt { "Runs" }
            dd {
                (agents.max_concurrent) " at once, " (agents.max_runs_per_item) " an item, "
                (agents.max_runs_per_day) " a day"
            }
            dt { "Polling" }
            dd { @if config.polling.enabled { "every " (config.polling.interval_seconds) " s" } @else { "off" } }
            dt { "Approval merges" } dd { @if config.merge_on_approval { "yes" } @else { "no" } }
        }
    }
}

fn earlier(earlier: &[Activation], now: Time) -> Markup {
    html! {
        dl.facts { @for it in earlier { dt { (id(&it.bundle)) } dd { (origin(it.origin)) " " (ago(it.at, now)) } } }
        footer.hint { code { "the-loop config rollback" } " returns to the first." }
    }
}

/// One file at a time, since together they may be larger than an answer can be.
fn files(bundle: &Bundle, chosen: &str) -> Markup {
    let (files, other) = (bundle.files(), bundle.file(chosen));
    let config_name = files.config_name.rsplit('/').next().unwrap_or_default();
    html! {
        section.card id="file" {
            header {
                nav.chips aria-label="Files" {
                    a href="config#file" aria-current=[other.is_none().then_some("true")] { (config_name) }
                    @for path in files.files.keys() {
                        a href={ (link("config", &[("file", path)])) "#file" } aria-current=[(path == chosen).then_some("true")] { (path) }
                    }
                }
            }
            pre.file tabindex="0" { (other.unwrap_or(&files.config)) }
        }
    }
}
