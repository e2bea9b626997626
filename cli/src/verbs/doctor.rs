//! `the-loop doctor`.

use std::time::Duration;

use axum::body::Bytes;
use axum::http::{Request, StatusCode};
use the_loop_functions::api::word;
use the_loop_functions::doctor::{Finding, Health, Part};
use the_loop_functions::transport::{HttpTransport, Limits, Transport};

use crate::client::{Client, Rejected};
use crate::output::{self, Report};
use crate::verbs::online::online;
use crate::{Exit, exit_code};

const API: Part = Part("api");
const WEBHOOK: Part = Part("webhook");
const LIMITS: Limits = Limits { timeout: Duration::from_secs(30), max_response_bytes: 64 << 10 };
const READ_THE_LOG: &str = "a function that lacks a secret names it in `aws logs tail /the-loop/STACK`";

pub fn run(report: Report) -> Exit {
    online(report, async |client| {
        let (inside, door) = tokio::join!(client.get::<Vec<Finding>>("/doctor", &()), webhook(&client));
        let (api, inside) = match inside {
            Ok(inside) => (API.ok(format!("{} takes this token", client.url())), inside),
            Err(error) => (API.failed(&error, mend_api(&error)), Vec::new()),
        };
        let findings: Vec<_> = [api].into_iter().chain(door).chain(inside).collect();
        report.print(&findings, |findings| findings.iter().map(text).collect())?;
        Ok(exit_code(findings.iter().all(|it| it.health != Health::Failed)))
    })
}

fn mend_api(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(Rejected { status: 401 | 403, .. }) => "set THE_LOOP_TOKEN to the operator's token".into(),
        _ => format!("check THE_LOOP_URL; on AWS, {READ_THE_LOG}, and a new stack needs `the-loop github-app create`"),
    }
}

/// On Lambda it is a function of its own. None if nothing is at the usual path, which `serve` lets one change.
async fn webhook(client: &Client) -> Option<Finding> {
    let request = Request::post(format!("{}/gh-webhook", client.url())).body(Bytes::from("{}")).ok()?;
    match HttpTransport::default().send(request, LIMITS).await.ok()?.status() {
        StatusCode::UNAUTHORIZED => Some(WEBHOOK.ok("it answers, and refuses what is not signed")),
        status if status.is_server_error() => Some(WEBHOOK.failed(format!("it answered {status}"), READ_THE_LOG)),
        _ => None,
    }
}

fn text(Finding { part, health, detail, mend }: &Finding) -> String {
    let mend = mend.as_ref().map(|mend| format!("{:21}to mend: {}\n", "", output::line(mend)));
    format!("{:9}{:12}{}\n{}", word(health), output::line(part), output::line(detail), mend.unwrap_or_default())
}
