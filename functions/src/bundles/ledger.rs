//! Which bundle is active, which were before it, and what became of the last attempt to change that.
//! All of it is one blob, so one conditional write changes all of it or none.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::bundle::Files;
use the_loop_core::diagnostic::Diagnostic;
use the_loop_core::ids::Digest;
use the_loop_core::time::Time;

use crate::blobs::{Blobs, Version};
use crate::store::Position;
use crate::table::FORMAT;

const KEY: &str = "bundles/ledger.json";
const REMEMBERED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    /// Rises with every attempt, so that even one that changes nothing makes a slower rival read the files again.
    pub revision: u64,
    pub active: Option<Activation>,
    /// What a rollback can return to, newest first.
    pub earlier: Vec<Activation>,
    pub last_report: Option<Report>,
    /// The last bundle that came from the bucket or the folder.
    pub last_synced: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Activation {
    pub bundle: Digest,
    pub at: Time,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The bucket, or the folder of `serve`.
    Files,
    Push,
    Rollback,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub at: Time,
    pub origin: Origin,
    pub verdict: Verdict,
    /// The id that the files have, or would have had.
    pub bundle: Digest,
    /// Errors first. At most 200.
    pub diagnostics: Vec<Diagnostic>,
    /// Live items whose loop or node the files drop. At most 200.
    pub stranded: Vec<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Activated,
    Unchanged,
    Refused,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    value: T,
}

fn encode(value: &impl Serialize) -> Result<bytes::Bytes> {
    Ok(serde_json::to_vec(&Stored { format: FORMAT, value })?.into())
}

fn decode<T: serde::de::DeserializeOwned>(key: &str, bytes: &[u8]) -> Result<T> {
    let stored: Stored<&serde_json::value::RawValue> =
        serde_json::from_slice(bytes).with_context(|| format!("{key} is damaged"))?;
    ensure!(stored.format == FORMAT, "{key} has format {}, and this version reads format {FORMAT}", stored.format);
    serde_json::from_str(stored.value.get()).with_context(|| format!("{key} is damaged"))
}

impl Ledger {
    pub(super) async fn read(blobs: &dyn Blobs) -> Result<(Self, Option<Version>)> {
        match blobs.get(KEY).await? {
            Some(blob) => Ok((decode(KEY, &blob.bytes)?, Some(blob.version))),
            None => Ok((Self::default(), None)),
        }
    }

    /// False if somebody else has written since `read`.
    pub(super) async fn write(mut self, blobs: &dyn Blobs, read: Option<&Version>) -> Result<bool> {
        self.revision += 1;
        blobs.replace(KEY, read, encode(&self)?).await
    }

    pub(super) fn is_active(&self, bundle: &Digest) -> bool {
        self.active.as_ref().is_some_and(|active| active.bundle == *bundle)
    }

    pub(super) fn record(&mut self, report: Report) {
        let Report { at, origin, verdict, ref bundle, .. } = report;
        if verdict == Verdict::Activated {
            self.earlier.retain(|earlier| earlier.bundle != *bundle);
            if let Some(replaced) = self.active.replace(Activation { bundle: bundle.clone(), at, origin }) {
                // What was rolled back goes last, so that a second rollback goes further back and not forth again.
                self.earlier.truncate(REMEMBERED - 1);
                self.earlier.insert(if origin == Origin::Rollback { self.earlier.len() } else { 0 }, replaced);
            }
        }
        if origin == Origin::Files && verdict != Verdict::Refused {
            self.last_synced = Some(bundle.clone());
        }
        self.last_report = Some(report);
    }
}

fn bundle_key(id: &Digest) -> String {
    format!("bundles/{id}.json")
}

pub(super) async fn store_files(blobs: &dyn Blobs, files: &Files) -> Result<()> {
    blobs.put(&bundle_key(&files.digest()), encode(files)?).await
}

pub(super) async fn stored_files(blobs: &dyn Blobs, id: &Digest) -> Result<Files> {
    let key = bundle_key(id);
    decode(&key, &blobs.get(&key).await?.with_context(|| format!("{key} is missing"))?.bytes)
}
