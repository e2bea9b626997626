//! How a call to the API fails.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::ids::{BadName, RepoName};

use crate::bundles::{NoActiveBundle, NoEarlierBundle};
use crate::table::TableError;
use crate::{engine, github};

pub type Result<T> = std::result::Result<T, Error>;

/// The request is stored and has no answer yet. Repeat it with the same `Idempotency-Key`.
pub const PENDING: &str = "pending";
/// Nothing changed. Repeat it.
pub const BUSY: &str = "busy";

/// The body of every answer but 200.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// A fixed word, for programs.
    pub reason: String,
    /// A sentence, for people.
    pub message: String,
}

#[derive(Debug)]
pub struct Error {
    pub status: StatusCode,
    pub problem: Problem,
}

impl Error {
    pub fn new(status: StatusCode, reason: impl Into<String>, message: impl ToString) -> Self {
        Self { status, problem: Problem { reason: reason.into(), message: message.to_string() } }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad-request", message)
    }

    pub fn unauthorized(message: impl ToString) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
    }

    pub(super) fn task_ended() -> Self {
        Self::unauthorized("the task has ended")
    }

    pub fn forbidden(message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", message)
    }

    /// It lasts until an event brings the new name of the task's repository.
    pub(super) fn name_taken(name: &RepoName) -> Self {
        Self::forbidden(format!("the task's repository has moved, and {} is now another", name.full_name()))
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not-found", message)
    }

    pub fn too_large(message: impl ToString) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too-large", message)
    }

    /// It was understood, and nothing changed.
    pub fn refused(reason: impl Into<String>, message: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, reason, message)
    }
}

impl From<BadName> for Error {
    fn from(error: BadName) -> Self {
        Self::bad_request(error)
    }
}

impl From<github::Error> for Error {
    fn from(error: github::Error) -> Self {
        match error {
            github::Error::NotFound => Self::not_found("GitHub has no such repository, or the-loop cannot see it"),
            github::Error::Refused { .. } => Self::refused("github-refused", error),
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, "github-unavailable", error),
        }
    }
}

impl From<engine::Error> for Error {
    fn from(error: engine::Error) -> Self {
        match error {
            engine::Error::NotFound(_) => Self::not_found(error),
            engine::Error::Pending => Self::new(StatusCode::SERVICE_UNAVAILABLE, PENDING, error),
            engine::Error::Busy => Self::new(StatusCode::SERVICE_UNAVAILABLE, BUSY, error),
            engine::Error::Failed(_) => Self::new(StatusCode::INTERNAL_SERVER_ERROR, "failed", error),
            engine::Error::NoBundle(error) | engine::Error::Unavailable(error) => error.into(),
            engine::Error::Table(error @ TableError::TooLarge(_)) => Self::too_large(error),
            engine::Error::Table(error) => anyhow::Error::from(error).into(),
            engine::Error::GitHub(error) => error.into(),
        }
    }
}

/// A fault of the service. Its details name our own resources, so they go to the log and not to the caller.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        if error.is::<NoActiveBundle>() {
            Self::new(StatusCode::SERVICE_UNAVAILABLE, "no-config", NoActiveBundle)
        } else if error.is::<NoEarlierBundle>() {
            Self::not_found(NoEarlierBundle)
        } else {
            tracing::error!(error = format!("{error:#}"), "a call to the API failed");
            Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", "the service failed; its log says why")
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([("www-authenticate", "Bearer")]);
        (self.status, challenge, Json(self.problem)).into_response()
    }
}
