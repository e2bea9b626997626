//! What the buttons do.

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use the_loop_core::ids::ItemRef;
use the_loop_core::request::{DASHBOARD, SessionAction};

use super::layout::{self, Section};
use super::login::{Answer, Session, read_form};
use super::parts::item_link;
use crate::api::{self, Api, Bearer, Call, Result, RetryBody, SessionBody, Target, random_token, word};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Pause,
    Resume,
    Stop,
    Start,
    Retry,
}

#[derive(Deserialize)]
struct Form {
    #[serde(default)]
    proof: String,
    /// Makes a double click one request.
    id: String,
    #[serde(rename = "ref")]
    item: ItemRef,
    action: Action,
    failure: Option<String>,
}

/// A call to one of the API's own handlers, as the operator.
pub fn call<Query, Body>(api: &Api, query: Query, body: Body) -> Call<Query, Body> {
    Call { api: api.clone(), bearer: Bearer::Operator, id: String::new(), query, body }
}

pub fn target(item: &ItemRef) -> Target {
    // As a URL, which names its host whatever the config's is.
    Target { item: Some(item.url()), actor: Some(DASHBOARD.into()), ..Target::default() }
}

pub fn form(session: &Session, item: &ItemRef, action: Action, failure: Option<&str>, button: Markup) -> Markup {
    html! {
        form method="post" action="act" {
            (session.proof())
            input type="hidden" name="id" value=(random_token());
            input type="hidden" name="ref" value=(item);
            input type="hidden" name="action" value=(word(action));
            @if let Some(failure) = failure { input type="hidden" name="failure" value=(failure); }
            (button)
        }
    }
}

pub async fn act(State(api): State<Api>, request: Request) -> Answer {
    let (headers, form) = read_form::<Form>(request).await?;
    let back = item_link(&form.item);
    let session = Session::of(&api, &headers, &back).await?;
    match carry_out(&api, &session, &form).await {
        Ok(done) => Ok(Redirect::to(&format!("{back}&done={done}")).into_response()),
        Err(error) => Err(layout::signed_in(error.status, Section::Items, &session, layout::problem(&error, &back))),
    }
}

/// Gives the word for what it did.
async fn carry_out(api: &Api, session: &Session, form: &Form) -> Result<String> {
    session.check(&form.proof)?;
    let action = match form.action {
        Action::Pause => SessionAction::Pause,
        Action::Resume => SessionAction::Resume,
        Action::Stop => SessionAction::Stop,
        Action::Start => SessionAction::Start,
        Action::Retry => {
            let answer = api::actions::retry(call(api, target(&form.item), RetryBody { id: form.failure.clone() }));
            return Ok(if answer.await?.retried == 0 { "noop" } else { "retried" }.into());
        }
    };
    let call = Call { id: form.id.clone(), ..call(api, target(&form.item), SessionBody { action, word: None }) };
    Ok(api::actions::session(call).await?.message)
}

/// What to say after the redirect. Only known words are shown, so that a link cannot put its own on the page.
pub fn notice(done: &str) -> Option<&'static str> {
    Some(match done {
        "paused" => "Paused. Nothing moves until it is resumed.",
        "resumed" => "Resumed.",
        "stopped" => "Stopped. The item keeps its place in the loop.",
        "spawned" => "Started again.",
        "retried" => "It is being tried again. If it fails once more, it comes back here.",
        "noop" => "Nothing changed: that had been done already.",
        _ => return None,
    })
}
