//! The queue of webhooks, and signing and delivering them.

use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::hmac;
use bytes::Bytes;
use http::Request;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use crate::StandIn;
use crate::json::{Json, object};
use crate::model::State;

/// How often automatic delivery looks for pushes to repositories on disk.
const PUSH_WATCH: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Webhook {
    pub event: &'static str,
    pub delivery: String,
    pub body: Bytes,
}

/// The value of `X-Hub-Signature-256`.
pub fn sign(secret: &str, body: &[u8]) -> String {
    format!("sha256={}", hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body)))
}

impl Webhook {
    pub fn payload(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).expect("a payload is JSON")
    }

    /// The signed delivery. For a router in this process, `url` can be a path.
    pub fn request(&self, url: &str, secret: &str) -> Request<Bytes> {
        Request::post(url)
            .header("content-type", "application/json")
            .header("user-agent", "GitHub-Hookshot/standin")
            .header("x-github-event", self.event)
            .header("x-github-delivery", &self.delivery)
            .header("x-hub-signature-256", sign(secret, &self.body))
            .body(self.body.clone())
            .expect("the URL is valid")
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    pub muted: bool,
    queued: Vec<Webhook>,
    count: u64,
    wake: Arc<Notify>,
}

impl State {
    pub fn announce(&mut self, event: &'static str, repo: usize, by: &str, fields: impl FnOnce(&Self) -> Json) {
        if self.outbox.muted {
            return;
        }
        let installation = self.accounts.installation(self.repos[repo].owner());
        let payload = fields(self)
            .and(object! { repository: self.repository(repo), sender: self.user(by) })
            .and_maybe(installation.map(|id| object! { installation: object! { id: id } }));
        self.outbox.count += 1;
        let delivery = format!("00000000-0000-4000-8000-{:012x}", self.outbox.count);
        self.outbox.queued.push(Webhook { event, delivery, body: payload.0.into() });
        self.outbox.wake.notify_one();
    }
}

impl StandIn {
    /// Empties the queue, oldest first.
    pub fn take_webhooks(&self) -> Vec<Webhook> {
        std::mem::take(&mut self.state().outbox.queued)
    }

    /// While they are off, changes queue nothing, which also makes them several times faster.
    pub fn set_webhooks(&self, on: bool) {
        self.state().outbox.muted = !on;
    }

    /// Delivers webhooks in order over plain HTTP until the task is aborted. As on GitHub, a failed one is lost.
    /// Unlike GitHub it waits for any length of time, so that a busy machine loses none.
    pub fn deliver_to(&self, url: &str, secret: &str) -> JoinHandle<()> {
        // An error only says that a provider is installed already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build();
        let client = client.expect("a client with no certificates needs nothing from this machine");
        let (github, url, secret) = (self.clone(), url.to_owned(), secret.to_owned());
        let wake = self.state().outbox.wake.clone();
        tokio::spawn(async move {
            loop {
                for webhook in github.take_webhooks() {
                    let request = webhook.request(&url, &secret).try_into().expect("the URL is absolute");
                    let _ = client.execute(request).await;
                }
                let _ = tokio::time::timeout(PUSH_WATCH, wake.notified()).await;
            }
        })
    }
}
