//! Who gets in, and whose forms count.

use std::time::Duration;

use lambda_http::request::LambdaRequest;
use serde_json::{Value, json};
use the_loop_core::item::Standing;
use the_loop_functions::api::{self, Api};
use the_loop_functions::engine::{Engine, Parts};
use the_loop_functions::secrets::{OPERATOR_TOKEN, Secrets};
use the_loop_functions::{lambda, site};
use tower::ServiceExt;

use super::browser::{Browser, Fields, started, waiting};
use crate::harness::{OPERATOR, Setup, WORKER};

pub const PAGES: [&str; 7] =
    ["overview", "items", "item?ref=octo/app%231", "failures", "loops", "loop?name=team-triage", "config"];

#[tokio::test(start_paused = true)]
async fn no_page_shows_anything_without_a_login_and_the_token_is_no_cookie() {
    let world = Setup::triage().start().await;
    waiting(&world, "A private matter").await;
    let (mut stranger, operator) = (Browser::new(&world), Browser::logged_in(&world).await);
    for cookie in ["other=1".to_owned(), format!("the-loop-login={OPERATOR}"), "the-loop-login=".into()] {
        stranger.cookie = cookie;
        for link in PAGES {
            let page = stranger.get(link).await;
            assert_eq!(page.says("Operator token").status, 401);
            assert!(!page.text().contains("private") && !page.text().contains("triage"));
            assert_eq!(operator.get(link).await.status, 200);
        }
    }
    assert_eq!(operator.get("api/v1/items").await.status, 401, "the cookie opens no route of the API");
}

#[tokio::test(start_paused = true)]
async fn only_the_operators_token_logs_in() {
    let world = Setup::triage().start().await;
    let grant: api::Grant = started(&world, "It crashes").await.post("/item/take", &json!({})).await.unwrap();
    for token in ["", "wrong", WORKER, &grant.task_token, &grant.run_token] {
        let page = Browser::new(&world).post("login", &[("token", token)], &[]).await;
        assert_eq!((page.says("not the operator’s token").status, page.header("set-cookie")), (401, ""));
    }
}

#[tokio::test(start_paused = true)]
async fn the_cookie_is_random_guarded_and_stored_nowhere() {
    let world = Setup::triage().start().await;
    let mut values = Vec::new();
    for (origin, secure) in [("https://loop.test", "; Secure"), ("null", "; Secure"), ("http://localhost:8787", "")] {
        let answer = Browser::new(&world).post("login", &[("token", OPERATOR)], &[("origin", origin)]).await;
        let (value, rest) = answer.header("set-cookie").trim_start_matches("the-loop-login=").split_once(';').unwrap();
        assert_eq!(rest, format!(" Max-Age=2419200; HttpOnly; SameSite=Lax{secure}"));
        assert!(value.len() == 64 && !values.contains(&value.to_owned()));
        values.push(value.to_owned());
    }
    let stored = format!("{:?}", world.table.rows());
    assert!(values.iter().all(|value| !stored.contains(value)) && !stored.contains(OPERATOR));
}

#[tokio::test(start_paused = true)]
async fn a_login_outlasts_a_restart_but_not_a_week_a_logout_or_a_new_token() {
    let world = Setup::triage().start().await;
    let (leaver, stayer) = (Browser::logged_in(&world).await, Browser::logged_in(&world).await);
    world.restart().await;
    let proof = leaver.get("overview").await.values("name=\"proof\" value=\"").remove(0);
    assert_eq!(leaver.post("logout", &[("proof", "forged")], &[]).await.status, 403);
    assert!(leaver.post("logout", &[("proof", proof)], &[]).await.header("set-cookie").contains("Max-Age=0"));
    assert_eq!([leaver.get("overview").await.status, stayer.get("overview").await.status], [401, 200]);

    let secrets = Secrets::fixed([(OPERATOR_TOKEN, "a new token")]);
    let engine = Engine::new(Parts { secrets, ..world.engine().parts().clone() });
    let request = http::Request::get("/overview").header("cookie", &stayer.cookie).body(String::new()).unwrap();
    let answer = site::router(Api::new(engine, world.api().bundles, None)).oneshot(request).await.unwrap();
    assert_eq!(answer.status(), 401);

    world.pass(Duration::from_secs(7 * 24 * 3600)).await;
    let page = stayer.get("items?standing=paused").await;
    assert_eq!(page.says("Your login has expired").values("name=\"next\" value=\""), ["items?standing=paused"]);
}

#[tokio::test(start_paused = true)]
async fn a_login_leads_back_to_a_page_of_ours_only() {
    let world = Setup::triage().start().await;
    let ours = "item?ref=octo%2Fapp%231";
    for next in [ours, "", "//elsewhere.test", "https://elsewhere.test/items", "items/../..", "items?\r\nx: y"] {
        let answer = Browser::new(&world).post("login", &[("token", OPERATOR), ("next", next)], &[]).await;
        assert_eq!((answer.status, answer.header("location")), (303, if next == ours { ours } else { "overview" }));
    }
}

#[tokio::test(start_paused = true)]
async fn a_form_counts_only_from_our_own_page_under_its_own_login() {
    let world = Setup::triage().start().await;
    let issue = waiting(&world, "It crashes").await;
    let (browser, other) = (Browser::logged_in(&world).await, Browser::logged_in(&world).await);
    let form = browser.item(&issue).await.form("stop");
    let without_proof: Fields = form.iter().filter(|(name, _)| name != "proof").cloned().collect();
    let answers = [
        browser.post("act", &without_proof, &[]).await,
        other.post("act", &form, &[]).await,
        browser.post("act", &form, &[("sec-fetch-site", "cross-site")]).await,
        browser.post("act", &form, &[("sec-fetch-site", "same-site")]).await,
        browser.post("login", &[("token", OPERATOR)], &[("sec-fetch-site", "cross-site")]).await,
        Browser::new(&world).post("act", &form, &[]).await,
        browser.get(&format!("act?{}", serde_urlencoded::to_string(&form).unwrap())).await,
        browser.post("act", &[("action", "force")], &[]).await,
        browser.post("login", &[("token", "x".repeat(9000))], &[]).await,
    ];
    assert_eq!(answers.map(|page| page.status), [403, 403, 403, 403, 403, 401, 303, 400, 413]);
    assert_eq!(issue.status().await.summary.standing, Standing::AwaitingPerson);
}

#[tokio::test(start_paused = true)]
async fn every_page_has_a_strict_policy_and_needs_nothing_that_it_forbids() {
    let world = Setup::triage().start().await;
    waiting(&world, "It crashes").await;
    for browser in [Browser::new(&world), Browser::logged_in(&world).await] {
        for link in PAGES.into_iter().chain(["item?ref=nonsense"]) {
            let page = browser.get(link).await;
            let policy = page.header("content-security-policy");
            assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
            assert!(!policy.contains("unsafe") && !page.html.contains(" style=") && !page.html.contains("<style"));
            assert_eq!([page.header("cache-control"), page.header("x-content-type-options")], ["no-store", "nosniff"]);
            for target in [" href=\"", " src=\""].into_iter().flat_map(|opening| page.values(opening)) {
                assert!(!target.starts_with('/'), "{target} would leave a stage");
                if !target.starts_with("https://github.com/") && !target.starts_with('#') {
                    let status = browser.get(target.split('#').next().unwrap()).await.status;
                    assert!([200, 401].contains(&status), "{link} links to {target}, which answers {status}");
                }
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn it_works_behind_the_stage_of_either_kind_of_gateway() {
    let world = Setup::triage().start().await;
    let send = async |is_rest: bool, method: &str, path: &str, cookie: &str, body: &str| {
        let staged = format!("/prod{path}");
        let event: Value = if is_rest {
            json!({
                "path": if path.is_empty() { "/" } else { path }, "httpMethod": method, "body": body,
                "headers": {"Host": "loop.test", "Cookie": cookie},
                "requestContext": {"httpMethod": method, "path": staged, "stage": "prod", "identity": {}},
            })
        } else {
            json!({
                "version": "2.0", "rawPath": staged, "body": body, "cookies": [cookie], "headers": {"host": "loop.test"},
                "requestContext": {"stage": "prod", "timeEpoch": 0, "http": {"method": method, "path": staged}},
            })
        };
        let request = serde_json::from_str::<LambdaRequest>(&event.to_string()).unwrap().into();
        let Ok(response) = lambda::api::handle(world.router(), request).await;
        response
    };
    for is_rest in [true, false] {
        assert_eq!(send(is_rest, "GET", "", "a=b", "").await.headers()["location"], "prod/overview");
        assert_eq!(send(is_rest, "GET", "/", "a=b", "").await.headers()["location"], "overview");
        let login = send(is_rest, "POST", "/login", "a=b", &format!("token={OPERATOR}")).await;
        let cookie = login.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
        assert_eq!(send(is_rest, "GET", "/overview", cookie, "").await.status(), 200);
    }
}
