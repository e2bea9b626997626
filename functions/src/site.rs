//! All that the service answers over HTTP but the webhook, which on Lambda is another function.

use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use serde_json::json;

use crate::api::{self, Api, Error, PREFIX};
use crate::dashboard;

pub fn router(api: Api) -> Router {
    let health = get(async || Json(json!({"status": "ok"})));
    Router::new()
        .route("/health", health.clone())
        .route("/healthz", health)
        .merge(api::router())
        .merge(dashboard::router())
        .method_not_allowed_fallback(async || {
            Error::new(StatusCode::METHOD_NOT_ALLOWED, "wrong-method", "this path takes another method")
        })
        .fallback(async || Error::not_found(format!("there is no such path; {PREFIX}/openapi.json lists them")))
        .with_state(api)
}
