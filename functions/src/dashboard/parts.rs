//! Pieces that several pages show.

use std::time::Duration;

use maud::{Markup, html};
use pulldown_cmark::{Event, Parser, TagEnd};
use the_loop_core::ids::{ItemRef, Login};
use the_loop_core::item::{Standing, Summary};
use the_loop_core::time::Time;

const LONG_WAIT: Duration = Duration::from_secs(24 * 3600);

/// Empty values are left out.
pub fn link(page: &str, query: &[(&str, &str)]) -> String {
    let set = query.iter().filter(|(_, value)| !value.is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(set).finish();
    if query.is_empty() { page.into() } else { format!("{page}?{query}") }
}

/// It names the host, since a bare name would be read as on the config's.
pub fn item_link(item: &ItemRef) -> String {
    link("item", &[("ref", &format!("{}/{}", item.repo.host(), item.short()))])
}

pub fn loop_link(name: &str) -> String {
    link("loop", &[("name", name)])
}

/// Its name and its colour.
pub fn standing_style(standing: Standing) -> (&'static str, &'static str) {
    match standing {
        Standing::AwaitingPerson => ("Awaiting a person", "amber"),
        Standing::Escalated => ("Escalated", "red"),
        Standing::Working => ("Working", "blue"),
        Standing::Blocked => ("Blocked", "violet"),
        Standing::Waiting => ("Waiting on checks", "blue"),
        Standing::Paused => ("Paused", "grey"),
        Standing::Stopped => ("Stopped", "grey"),
        Standing::Complete => ("Complete", "green"),
        Standing::Closed => ("Closed", "grey"),
    }
}

pub fn badge((name, colour): (&str, &str)) -> Markup {
    html! { span class={ "badge " (colour) } { (name) } }
}

pub fn person(login: &Login) -> Markup {
    let name = login.as_str();
    let colour = ["blue", "violet", "green", "amber", "red"][name.bytes().map(usize::from).sum::<usize>() % 5];
    html! { span.person { span class={ "avatar " (colour) } aria-hidden="true" { (name.chars().next().unwrap_or('?')) } (name) } }
}

pub fn people<'a>(logins: impl IntoIterator<Item = &'a Login>) -> Markup {
    html! { span.people { @for login in logins { (person(login)) " " } } }
}

pub fn codes(names: impl IntoIterator<Item = impl ToString>) -> Markup {
    html! { @for name in names { code { (name.to_string()) } " " } }
}

/// In its two largest units.
pub fn length(time: Duration) -> String {
    let minutes = time.as_secs() / 60;
    match (minutes / (24 * 60), minutes / 60 % 24, minutes % 60) {
        (0, 0, 0) => format!("{} s", time.as_secs()),
        (0, 0, minutes) => format!("{minutes} min"),
        (0, hours, 0) => format!("{hours} h"),
        (0, hours, minutes) => format!("{hours} h {minutes} min"),
        (days, 0, _) => format!("{days} d"),
        (days, hours, _) => format!("{days} d {hours} h"),
    }
}

fn moment(at: Time, words: String) -> Markup {
    html! { time datetime=(at.whole_second()) title=(at.0.strftime("%Y-%m-%d %H:%M:%S UTC")) { (words) } }
}

pub fn ago(at: Time, now: Time) -> Markup {
    moment(at, format!("{} ago", length(now.since(at))))
}

/// How long a live item has stood so, or when a finished one ended.
pub fn age(item: &Summary, now: Time) -> Markup {
    let waited = now.since(item.since);
    let is_long = matches!(item.standing, Standing::AwaitingPerson | Standing::Escalated) && waited >= LONG_WAIT;
    html! {
        span.age.long[is_long] {
            @if item.standing.is_live() { (moment(item.since, length(waited))) } @else { (ago(item.since, now)) }
        }
    }
}

/// The words and the code spans of a line of our own Markdown. It makes no link, image or tag.
pub fn markdown(text: &str) -> Markup {
    html! {
        @for event in Parser::new(text) {
            @match event {
                Event::Code(code) => { code { (&*code) } }
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => { (&*text) }
                Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => { " " }
                _ => {}
            }
        }
    }
}

pub fn title(item: &Summary) -> Markup {
    html! { bdi { @if item.title.trim().is_empty() { (item.work_item.short()) } @else { (item.title) } } }
}

/// `beside` is what stands between an item's name and its age.
pub fn rows<'a>(
    items: impl IntoIterator<Item = &'a Summary>,
    now: Time,
    beside: impl Fn(&Summary) -> Markup,
) -> Markup {
    html! {
        ul.rows {
            @for item in items {
                li {
                    div.what {
                        a.title href=(item_link(&item.work_item)) { (title(item)) }
                        div.meta {
                            span { (item.work_item.short()) }
                            @if !item.loop_name.is_empty() {
                                span { (item.loop_name) }
                                code { (item.current_node) }
                            }
                        }
                    }
                    div.beside { (beside(item)) }
                    (age(item, now))
                }
            }
        }
    }
}

pub fn card(heading: &str, body: Markup) -> Markup {
    html! { section.card { header { h2 { (heading) } } (body) } }
}

pub fn empty(heading: &str, advice: Markup) -> Markup {
    html! { div.empty { h2 { (heading) } (advice) } }
}

/// `first` is given on every page but the first, and `next` on every page but the last.
pub fn pager(first: Option<String>, next: Option<String>) -> Markup {
    html! {
        @if first.is_some() || next.is_some() {
            nav.pager aria-label="Pages" {
                @if let Some(first) = first { a.button href=(first) { "First page" } }
                @if let Some(next) = next { a.button rel="next" href=(next) { "Next page" } }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_of_time_has_at_most_two_units() {
        let lengths = [59, 60, 3600, 3660, 86_460, 180_000].map(|seconds| length(Duration::from_secs(seconds)));
        assert_eq!(lengths, ["59 s", "1 min", "1 h", "1 h 1 min", "1 d", "2 d 2 h"]);
    }

    #[test]
    fn markdown_gives_code_and_text_only() {
        let html = markdown(r"`<a>` \[1\] <b>x</b> [y](javascript:z) ![i](j)").into_string();
        assert_eq!(html, "<code>&lt;a&gt;</code> [1] &lt;b&gt;x&lt;/b&gt; y i ");
    }
}
