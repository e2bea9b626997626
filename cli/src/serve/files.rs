//! The operator's files for `serve`: a folder that is watched.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use the_loop_core::bundle::Files;
use the_loop_core::diagnostic::Diagnostic;
use the_loop_functions::api::Api;
use the_loop_functions::bundles::{Change, Verdict, folder};

use crate::output;

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

pub type Gathered = Result<Files, Vec<Diagnostic>>;

pub async fn gather(config: PathBuf) -> Gathered {
    let gathered = tokio::task::spawn_blocking(move || folder::gather(&config).map(|(_, files)| files)).await;
    gathered.expect("reading the files does not panic")
}

/// The config of an installation that has none. JSON is YAML.
pub fn implied(api_url: Option<&str>) -> Files {
    let config = api_url.map_or(json!({}), |url| json!({"integrations": {"github": {"api": {"baseUrl": url}}}}));
    Files::new("GITHUB_API_URL", config.to_string())
}

pub async fn watch(api: Api, config: PathBuf, mut published: Gathered) {
    let mut before = published.clone();
    loop {
        tokio::time::sleep(BETWEEN_LOOKS).await;
        let now = gather(config.clone()).await;
        // Files that differ from one look to the next are still being written.
        if now != published && now == before {
            match api.publish(Change::Notice(&now), false).await {
                Ok(report) => {
                    published = now.clone();
                    if report.verdict == Verdict::Refused {
                        output::note_diagnostics(&report.diagnostics);
                        tracing::error!("the changed files are refused; the last good ones keep running");
                        if !report.stranded.is_empty() {
                            let why = "they drop what live items stand on; `the-loop config push --force` goes ahead";
                            output::note(&format!("{why}\n{}", output::stranded(&report)));
                        }
                    }
                }
                Err(error) => tracing::warn!(error = format!("{error:#}"), "cannot check the changed files"),
            }
        }
        before = now;
    }
}
