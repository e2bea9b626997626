//! DynamoDB inside the process, for the-loop serve.
//!
//! The real SDK client talks to it through function calls, so there is no port to guard.

use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use aws_sdk_dynamodb::config::retry::RetryConfig;
use aws_sdk_dynamodb::config::timeout::TimeoutConfig;
use aws_sdk_dynamodb::config::{BehaviorVersion, IdentityCache, Region, StalledStreamProtectionConfig};
use aws_sdk_dynamodb::{Client, Config};
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::http::StatusCode;
use aws_smithy_types::body::SdkBody;
use dynoxide::actions::transact_write_items::TransactWriteItemsRequest;
use dynoxide::{Database, DynoxideError};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is in use by another the-loop; stop that one or choose another data folder", .0.display())]
    Locked(PathBuf),
    #[error("cannot use {} as the data folder: {source}", folder.display())]
    Folder { folder: PathBuf, source: io::Error },
    #[error("the embedded database failed: {0}")]
    Database(String),
}

impl From<DynoxideError> for Error {
    fn from(error: DynoxideError) -> Self {
        Self::Database(error.to_string())
    }
}

/// The database stays open, and its folder locked, while a clone or a client of it lives.
#[derive(Clone)]
pub struct Embedded(Arc<Open>);

struct Open {
    /// The only connection. Before SQLite 3.51.3, a checkpoint from a second one can race a write and corrupt the file.
    database: Database,
    _lock: Option<File>,
}

impl Embedded {
    /// Creates the folder if need be. A write that has returned survives the death of the process.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let unusable = |source| Error::Folder { folder: folder.into(), source };
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unusable)?;
        let lock = File::create(folder.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Locked(folder.into()),
            TryLockError::Error(source) => unusable(source),
        })?;
        let file = std::path::absolute(folder.join("table.sqlite")).map_err(unusable)?;
        // It holds private threads, and the folder may have been there. SQLite gives its logs this file's mode.
        File::options().create(true).append(true).mode(0o600).open(&file).map_err(unusable)?;
        let database =
            Database::new(file.to_str().ok_or_else(|| unusable(io::Error::other("its name is not UTF-8")))?)?;
        // This sets SQLite's `synchronous = NORMAL`: a commit goes to the log without waiting for the disk.
        database.disable_bulk_loading()?;
        Ok(Self(Arc::new(Open { database, _lock: Some(lock) })))
    }

    pub fn in_memory() -> Result<Self, Error> {
        Ok(Self(Arc::new(Open { database: Database::memory()?, _lock: None })))
    }

    /// A client that reads no environment, opens no connection and signs nothing.
    pub fn client(&self) -> Client {
        let connector = SharedHttpConnector::new(self.clone());
        let config = Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::from_static("embedded"))
            .endpoint_url("http://127.0.0.1")
            .allow_no_auth()
            .identity_cache(IdentityCache::no_cache())
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .http_client(http_client_fn(move |_, _| connector.clone()));
        Client::from_conf(config.build())
    }

    /// Removes expired rows and says how many. It reads the whole table, so once an hour is enough.
    pub async fn sweep_ttl(&self) -> Result<usize, Error> {
        let open = self.0.clone();
        let swept = tokio::task::spawn_blocking(move || open.database.sweep_ttl()).await;
        Ok(swept.map_err(|error| Error::Database(error.to_string()))??)
    }

    /// One request in DynamoDB's JSON protocol, and the status and body of its answer.
    pub fn exchange(&self, operation: &str, body: &[u8]) -> (u16, Vec<u8>) {
        match self.answer(operation, body) {
            Ok(body) => (200, body),
            Err(error) => (error.status_code(), error.to_json().into_bytes()),
        }
    }

    fn answer(&self, operation: &str, body: &[u8]) -> Result<Vec<u8>, DynoxideError> {
        let database = &self.0.database;
        match operation {
            "GetItem" => call(body, |request| database.get_item(request)),
            "PutItem" => call(body, |request| database.put_item(request)),
            "DeleteItem" => call(body, |request| database.delete_item(request)),
            "Query" => call(body, |request| database.query(request)),
            "TransactWriteItems" => call(body, |mut request: TransactWriteItemsRequest| {
                // No answer is ever lost here, so remembering each transaction for a repeat would only fill memory.
                request.client_request_token = None;
                database.transact_write_items(request)
            }),
            "CreateTable" => call(body, |request| database.create_table(request)),
            "DescribeTimeToLive" => call(body, |request| database.describe_time_to_live(request)),
            "UpdateTimeToLive" => call(body, |request| database.update_time_to_live(request)),
            _ => Err(DynoxideError::ValidationException(format!("the embedded store has no `{operation}`"))),
        }
    }
}

fn call<I: DeserializeOwned, O: Serialize>(
    body: &[u8],
    operation: impl FnOnce(I) -> Result<O, DynoxideError>,
) -> Result<Vec<u8>, DynoxideError> {
    let malformed = |error: serde_json::Error| DynoxideError::SerializationException(error.to_string());
    serde_json::to_vec(&operation(serde_json::from_slice(body).map_err(malformed)?)?).map_err(malformed)
}

impl HttpConnector for Embedded {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let target = request.headers().get("x-amz-target").unwrap_or_default();
        let operation = target.rsplit('.').next().unwrap_or_default();
        // An operation takes less time than handing it to another thread would.
        let (status, body) = self.exchange(operation, request.body().bytes().unwrap_or_default());
        let status = StatusCode::try_from(status).map_err(|error| ConnectorError::other(error.into(), None));
        HttpConnectorFuture::ready(status.map(|status| HttpResponse::new(status, SdkBody::from(body))))
    }
}

impl fmt::Debug for Embedded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Embedded")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_data_folder_serves_one_process_at_a_time() {
        let folder = tempfile::tempdir().unwrap();
        let client = Embedded::open(folder.path()).unwrap().client();
        assert!(matches!(Embedded::open(folder.path()), Err(Error::Locked(_))));
        drop(client);
        Embedded::open(folder.path()).unwrap();
    }

    #[test]
    fn a_damaged_database_is_refused_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (file, junk) = (folder.path().join("table.sqlite"), "not a database ".repeat(100));
        std::fs::write(&file, &junk).unwrap();
        assert!(matches!(Embedded::open(folder.path()), Err(Error::Database(_))));
        assert_eq!(std::fs::read_to_string(file).unwrap(), junk);
    }
}
