//! API Gateway or a function URL brings a call to the API.

use std::convert::Infallible;

use anyhow::anyhow;
use axum::Router;
use axum::response::{IntoResponse, Redirect, Response};
use lambda_http::request::RequestContext;
use lambda_http::{Request, RequestExt, service_fn};
use tower::ServiceExt;

use super::environment::{Environment, OIDC_ISSUER};
use crate::api::Api;
use crate::dashboard::HOME;
use crate::secrets::OPERATOR_TOKEN;
use crate::site;

pub async fn main(environment: Environment) -> anyhow::Result<()> {
    let (engine, bundles) = environment.engine().await?;
    engine.parts().secrets.require(OPERATOR_TOKEN).await?;
    let router = site::router(Api::new(engine, bundles, environment.variables.optional(OIDC_ISSUER)));
    lambda_http::run(service_fn(|request| handle(router.clone(), request))).await.map_err(|error| anyhow!(error))
}

pub async fn handle(router: Router, mut request: Request) -> Result<Response, Infallible> {
    let (stage, asked) = match request.request_context_ref() {
        Some(RequestContext::ApiGatewayV1(context)) => (context.stage.as_deref(), context.path.as_deref()),
        Some(RequestContext::ApiGatewayV2(context)) => (context.stage.as_deref(), context.http.path.as_deref()),
        _ => (None, None),
    };
    // With no slash after the stage, a browser would resolve the dashboard's relative links outside it.
    if let Some(stage) = stage.filter(|stage| asked.and_then(|path| path.strip_prefix('/')) == Some(stage)) {
        return Ok(Redirect::to(&format!("{stage}/{HOME}")).into_response());
    }
    // `lambda_http` puts a named stage at the start of the path.
    let without_stage = stage.zip(request.uri().path_and_query()).and_then(|(stage, path)| {
        path.as_str().strip_prefix('/')?.strip_prefix(stage).filter(|rest| rest.starts_with('/'))?.parse().ok()
    });
    if let Some(uri) = without_stage {
        *request.uri_mut() = uri;
    }
    router.oneshot(request).await
}
