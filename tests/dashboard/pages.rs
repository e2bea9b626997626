//! What the pages say, and what their buttons do.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use the_loop_core::item::Standing;
use the_loop_core::request::RunReport;
use the_loop_functions::api::{self, Api, Done};
use the_loop_functions::blobs::MemoryBlobs;
use the_loop_functions::bundles::{Bundles, Report};
use the_loop_functions::engine::{Engine, Parts};
use the_loop_functions::site;
use the_loop_functions::transport::{Limits, Transport};
use the_loop_standin::Fault;

use super::access::PAGES;
use super::browser::{Browser, started, waiting};
use crate::engine::rig::posting;
use crate::harness::{Setup, TRIAGE_CONFIG, TRIAGE_GRAPH};

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test(start_paused = true)]
async fn the_overview_says_who_is_awaited_and_for_how_long() {
    let graph = TRIAGE_GRAPH.replace("actor: human,", "actor: human, approvers: [alice, bob], quorum: 2,");
    let world = Setup::triage().file("triage.yaml", &graph).start().await;
    let old = waiting(&world, "Old").await;
    old.comment("alice", "approved").await;
    old.replies();
    world.pass(HOUR * 50).await;
    waiting(&world, "New").await;
    started(&world, "Busy").await;
    let page = Browser::logged_in(&world).await.get("overview").await;
    page.says("2 Awaiting a person 0 Escalated 1 Under way 0 Failures")
        .says("Waiting for b bob Old octo/app#1 team-triage sign-off 2 d 2 h New")
        .says("Waiting for a alice New octo/app#2")
        .says("Under way Busy octo/app#3 team-triage investigate Working");
}

#[tokio::test(start_paused = true)]
async fn an_items_page_says_why_marks_its_position_and_tells_its_story() {
    let world = Setup::triage().start().await;
    let issue = waiting(&world, "It crashes").await;
    let page = Browser::logged_in(&world).await.item(&issue).await;
    page.says("sign-off waits for an authorized person.")
        .says("the-loop approve accepts it.")
        .says("Moved from investigate to sign-off on pass")
        .says("alice ran start")
        .says("Task 1 investigate");
    for step in ["agent passed'><title>investigate", "human current'><title>sign-off", "end ahead'><title>complete"] {
        assert!(page.html.contains(step), "{step}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_item_is_paused_resumed_stopped_and_started_from_its_page() {
    let world = Setup::triage().start().await;
    let (issue, browser) = (waiting(&world, "It crashes").await, Browser::logged_in(&world).await);
    let mut page = browser.item(&issue).await;
    for (action, notice, standing) in [
        ("pause", "Paused.", Standing::Paused),
        ("resume", "Resumed.", Standing::AwaitingPerson),
        ("stop", "Stopped.", Standing::Stopped),
        ("start", "Started again.", Standing::AwaitingPerson),
    ] {
        // A double click.
        browser.press(&page, action).await;
        page = browser.press(&page, action).await;
        page.says(notice);
        assert_eq!(issue.status().await.summary.standing, standing);
        assert_eq!(issue.replies(), [format!("The operator ran `{action}` from the dashboard.")]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_button_on_a_page_that_is_out_of_date_says_why_it_did_nothing() {
    let world = Setup::triage().start().await;
    let (issue, browser) = (waiting(&world, "It crashes").await, Browser::logged_in(&world).await);
    issue.comment("alice", "the-loop pause").await;
    let form = browser.item(&issue).await.form("resume");
    issue.comment("alice", "the-loop resume").await;
    assert_eq!(browser.post("act", &form, &[]).await.says("Nothing here is paused.").status, 409);
}

#[tokio::test(start_paused = true)]
async fn a_failed_effect_is_shown_and_retried() {
    let world = Setup::triage().start().await;
    let (issue, browser) = (waiting(&world, "It crashes").await, Browser::logged_in(&world).await);
    world.github.on_request(|call| posting("Hello")(call).then_some(Fault::Refuse(403, "Issue is <locked>")));
    issue.post::<Done>("/item/comment", &json!({"body": "Hello"})).await.unwrap();
    browser.item(&issue).await.says("Waiting for another try").says("Issue is <locked>");
    world.pass(HOUR).await;
    world.github.on_request(|_| None);
    browser.get("overview").await.says("1 Failures");
    browser.item(&issue).await.says("Issue is <locked>").form("retry");
    browser.press(&browser.get("failures").await, "retry").await.says("It is being tried again");
    issue.expect("Hello");
    browser.get("failures").await.says("Nothing has been set aside");
}

#[tokio::test(start_paused = true)]
async fn what_people_and_agents_wrote_stays_text() {
    const MARKUP: &str = "</title>\"'><marquee onstart=x>";
    let graph = TRIAGE_GRAPH.replace("id: investigate,", &format!("id: investigate, description: {},", json!(MARKUP)));
    let world = Setup::triage().file("triage.yaml", &graph).routing("agents: {runner: worker}").start().await;
    let issue = world.open_issue("carol", MARKUP).await;
    issue.comment("alice", "the-loop triage").await;
    let run = world.lease().await.unwrap();
    run.finish_with(RunReport { error: Some(MARKUP.into()), ..RunReport::default() }).await.unwrap();
    issue.post::<Done>("/item/force", &json!({"to": "sign-off", "reason": MARKUP})).await.unwrap();
    issue.replies();
    let browser = Browser::logged_in(&world).await;
    browser.item(&issue).await.says(&format!("The run failed: {MARKUP}")).says(&format!("operator : {MARKUP}"));
    browser.get("items").await.says(MARKUP);

    let names = ["ref", "repo", "loop", "standing", "after", "done", "name", "file"];
    let echoes = names.map(|name| serde_urlencoded::to_string([(name, MARKUP)]).unwrap());
    for page in PAGES {
        let joint = if page.contains('?') { '&' } else { '?' };
        for link in echoes.iter().map(|echo| format!("{page}{joint}{echo}")).chain([page.into()]) {
            let answer = browser.get(&link).await;
            assert!(answer.status < 500 && !answer.html.contains("<marquee"), "{link}");
        }
    }
    let refused = Browser::new(&world).post("login", &[("token", MARKUP), ("next", MARKUP)], &[]).await;
    assert!(!refused.html.contains("<marquee"));
}

#[tokio::test(start_paused = true)]
async fn an_empty_installation_says_how_to_begin_and_a_wrong_address_what_is_wrong() {
    let world = Setup::triage().start().await;
    let browser = Browser::logged_in(&world).await;
    browser.get("overview").await.says("on an issue in octo/app").says("the-loop triage starts team-triage");
    for (link, status, words) in [
        ("item?ref=octo/app%239", 404, "has not been started on octo/app#9"),
        ("item?ref=9", 400, "write OWNER/REPO#NUMBER"),
        ("loop?name=gone", 404, "no loop of that name"),
        ("items?standing=paused", 200, "No item matches"),
    ] {
        assert_eq!(browser.get(link).await.says(words).status, status);
    }

    let parts = world.engine().parts().clone();
    let bundles = Arc::new(Bundles::new(Arc::new(MemoryBlobs::default()), parts.clock.clone()));
    let unconfigured = site::router(Api::new(Engine::new(Parts { bundles: bundles.clone(), ..parts }), bundles, None));
    for link in ["/overview", "/config"] {
        let request = http::Request::get(link).header("cookie", &browser.cookie).body(Default::default()).unwrap();
        let answer = unconfigured.send(request, Limits { timeout: HOUR, max_response_bytes: usize::MAX }).await;
        assert!(String::from_utf8_lossy(answer.unwrap().body()).contains("the-loop config push"));
    }
}

#[tokio::test(start_paused = true)]
async fn the_config_page_shows_a_refusal_beside_the_bundle_that_still_runs() {
    let world = Setup::triage().start().await;
    let files = json!({"triage.yaml": TRIAGE_GRAPH.replace("actor: human", "actr: human")});
    let push = json!({"config": TRIAGE_CONFIG, "files": files});
    world.operator().post::<Report>("/config/push", &api::Nothing {}, &push).await.unwrap();
    let browser = Browser::logged_in(&world).await;
    browser.get("overview").await.says("The last change to the config was refused.");
    let page = browser.get("config?file=triage.yaml").await;
    page.says("Last report refused").says("keeps running").says("triage.yaml:3").says("needs-review, actor: human");
}
