//! GitHub's webhooks, taken on the same port as everything else.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use the_loop_core::config::Webhooks;
use the_loop_functions::api::Api;
use the_loop_functions::engine::Engine;
use the_loop_functions::site;
use the_loop_functions::webhook::{MAX_BODY_BYTES, Receiver};

struct Deliveries {
    path: String,
    receiver: Receiver,
    engine: Engine,
}

/// The site, and the webhook at the path that the config gives it.
pub fn router(api: Api, webhooks: &Webhooks) -> Router {
    let engine = api.engine.clone();
    let receiver = Receiver { secrets: engine.parts().secrets.clone(), secret_name: webhooks.secret_env.clone() };
    let deliveries = Arc::new(Deliveries { path: webhooks.path.clone(), receiver, engine });
    // Not a route, because the operator's path may be any, and routes that overlap panic.
    site::router(api).layer(middleware::from_fn_with_state(deliveries, deliver))
}

async fn deliver(State(deliveries): State<Arc<Deliveries>>, request: Request, next: Next) -> Response {
    let Deliveries { path, receiver, engine } = &*deliveries;
    if request.method() != Method::POST || request.uri().path() != path {
        return next.run(request).await;
    }
    let (head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MAX_BODY_BYTES).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, axum::Json(serde_json::json!({"status": "too-large"}))).into_response();
    };
    let post = |event| async move { engine.post(&event).await };
    receiver.receive(&head.headers, &body, engine.now(), post).await.response().map(Body::from)
}
