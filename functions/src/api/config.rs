//! The routes that show and change the active bundle.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::bundle::{Files, decode, needed_paths};

use super::error::{Error, Result};
use super::route::{Call, Nothing};
use crate::bundles::{Change, Ledger, Report};

pub async fn status(call: Call) -> Result<Ledger> {
    Ok(call.api.bundles.ledger().await?)
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PushBody {
    /// The text of the config.
    pub config: String,
    /// The text of each file that it names, under the path as it is written there.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Even if live items stand on a loop or a node that the files drop.
    #[serde(default)]
    pub force: bool,
}

/// A refusal is a report like any other.
pub async fn push(Call { api, mut body, .. }: Call<Nothing, PushBody>) -> Result<Report> {
    let text = decode(body.config.into()).map_err(|why| Error::too_large(format!("cannot read the config: {why}")))?;
    let mut files = Files::new("cli-config.yaml", text);
    if let Ok(config) = files.parse_config() {
        for path in needed_paths(&config) {
            files.add(path, body.files.remove(path).map(Vec::from).ok_or_else(|| "it was not pushed".into()));
        }
    }
    Ok(api.publish(Change::Push(&files), body.force).await?)
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RollbackBody {
    /// The start of an earlier bundle's id. Unset: the first of `earlier`.
    pub to: Option<String>,
    /// Even if live items stand on a loop or a node that the earlier bundle lacks.
    #[serde(default)]
    pub force: bool,
}

pub async fn rollback(Call { api, body, .. }: Call<Nothing, RollbackBody>) -> Result<Report> {
    Ok(api.publish(Change::Rollback(body.to.as_deref()), body.force).await?)
}
