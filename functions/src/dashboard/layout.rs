//! What is around every page.

use std::sync::LazyLock;

use axum::response::{Html, IntoResponse, Response};
use http::StatusCode;
use maud::{DOCTYPE, Markup, html};
use the_loop_core::ids::Digest;

use super::HOME;
use super::login::Session;
use super::parts::{empty, markdown};
use crate::api::Error;

/// Name, media type and content.
pub const ASSETS: [(&str, &str, &str); 3] = [
    ("style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("refresh.js", "text/javascript; charset=utf-8", include_str!("assets/refresh.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

fn asset(name: &str) -> String {
    static VERSION: LazyLock<Digest> = LazyLock::new(|| Digest::of(ASSETS.map(|(.., content)| content).concat()));
    format!("{name}?v={}", VERSION.short())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Overview,
    Items,
    Failures,
    Loops,
    Config,
}

const SECTIONS: [(Section, &str, &str); 5] = [
    (Section::Overview, HOME, "Overview"),
    (Section::Items, "items", "Items"),
    (Section::Failures, "failures", "Failures"),
    (Section::Loops, "loops", "Loops"),
    (Section::Config, "config", "Config"),
];

pub struct View {
    title: String,
    body: Markup,
    is_live: bool,
}

impl View {
    /// It keeps itself up to date while it is being looked at.
    pub fn live(title: impl Into<String>, body: Markup) -> Self {
        Self { title: title.into(), body, is_live: true }
    }

    pub fn still(title: impl Into<String>, body: Markup) -> Self {
        Self { is_live: false, ..Self::live(title, body) }
    }
}

pub fn signed_in(status: StatusCode, section: Section, session: &Session, view: View) -> Response {
    let menu = html! {
        nav aria-label="Sections" {
            @for (it, page, name) in SECTIONS { a href=(page) aria-current=[(it == section).then_some("page")] { (name) } }
        }
        form.jump action="item" role="search" {
            input name="ref" aria-label="Go to an item" placeholder="Go to owner/repo#7" required;
        }
        form method="post" action="logout" { (session.proof()) button.quiet { "Log out" } }
    };
    document(status, menu, view)
}

pub fn signed_out(status: StatusCode, view: View) -> Response {
    document(status, html! {}, view)
}

fn document(status: StatusCode, menu: Markup, View { title, body, is_live }: View) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · the-loop" }
                link rel="icon" href=(asset("icon.svg"));
                link rel="stylesheet" href=(asset("style.css"));
                @if is_live { script type="module" src=(asset("refresh.js")) {} }
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    div {
                        a.brand href=(HOME) { img src=(asset("icon.svg")) alt="" width="24" height="24"; "the-loop" }
                        (menu)
                    }
                }
                @if is_live { p.notice.amber id="stale" role="status" hidden { "The service does not answer, so this page may be out of date." } }
                main id="main" { (body) }
            }
        }
    };
    (status, Html(page.into_string())).into_response()
}

pub fn problem(error: &Error, back: &str) -> View {
    if error.problem.reason == "no-config" {
        let advice = html! {
            p { "Write starter files with " code { "the-loop init" } ", then send them with " code { "the-loop config push" } "." }
            p { "If you have, " a href="config" { "the last report" } " says why they were refused." }
        };
        return View::live("No config yet", html! { section.card { (empty("No config is active yet", advice)) } });
    }
    let title = match error.status {
        StatusCode::NOT_FOUND => "Not found",
        status if status.is_server_error() => "The service could not finish this",
        _ => "That did not work",
    };
    let body = html! {
        section.card.empty {
            h1 { (title) }
            p.sentence role="alert" { (markdown(&error.problem.message)) }
            p { a.button href=(back) { "Go back" } }
        }
    };
    View::still(title, body)
}
