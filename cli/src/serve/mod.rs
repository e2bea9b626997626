//! The whole service in one process.

mod additions;
mod background;
mod deliveries;
mod files;

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::serve::ListenerExt;
use secrecy::SecretString;
use the_loop_core::ids::RepoName;
use the_loop_embedded::Embedded;
use the_loop_functions::api::{self, Api};
use the_loop_functions::blobs::{FolderBlobs, write_atomically};
use the_loop_functions::bundles::{Bundles, Change, Verdict};
use the_loop_functions::clock::SystemClock;
use the_loop_functions::engine::{Engine, Parts};
use the_loop_functions::github::GitHub;
use the_loop_functions::secrets::{OPERATOR_TOKEN, Secrets};
use the_loop_functions::table::DynamoTable;
use the_loop_functions::transport::HttpTransport;
use the_loop_functions::{credentials, lambda};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use self::additions::Additions;
pub use self::background::{Background, Rings, doorbell};
pub use self::deliveries::router;
use crate::output::{self, Refused};

/// A client that never finishes its request must not keep the service from stopping.
const LONGEST_DRAIN: Duration = Duration::from_secs(30);

pub struct Options {
    pub listen: SocketAddr,
    pub data: PathBuf,
    pub config: Option<PathBuf>,
    /// Served besides the config's. If the config authorizes nobody, the token's owner is then authorized.
    pub repos: Vec<String>,
    /// Start even if live items stand on a loop or a node that the files drop.
    pub force: bool,
    /// All that the service reads of the environment, secrets included.
    pub variables: BTreeMap<String, String>,
}

/// Dropping it ends all work at once, as a crash would.
pub struct Service {
    pub address: SocketAddr,
    pub api: Api,
    pub operator_token: SecretString,
    /// Where the operator's token is kept, unless the environment gave it.
    pub token_file: Option<PathBuf>,
    background: Background,
    server: JoinSet<io::Result<()>>,
    stop: oneshot::Sender<()>,
}

impl Service {
    pub async fn start(Options { listen, data, config, repos, force, mut variables }: Options) -> Result<Self> {
        variables.retain(|_, value| !value.trim().is_empty());
        let api_url = variables.get("GITHUB_API_URL").map(|url| url.trim_end_matches('/').to_owned());
        let gathered = match &config {
            Some(path) => files::gather(path.clone()).await,
            None if repos.is_empty() => bail!("there is no config; run `the-loop init`, or give `--repo OWNER/REPO`"),
            None => Ok(files::implied(api_url.as_deref())),
        };
        let mut written = gathered.clone().and_then(|files| files.parse_config()).map_err(Refused)?;
        let repos = repos.iter().map(|repo| RepoName::parse_on(&written.github.host, repo));
        let mut additions = Additions { api_url, repos: repos.collect::<Result<_, _>>()?, owner: None };
        additions.apply(&mut written);
        if additions.repos.is_empty() {
            written.check_servable()?;
        }

        let (transport, clock) = (Arc::new(HttpTransport::default()), Arc::new(SystemClock));
        let credentials =
            credentials::for_github(&Secrets::fixed(variables.clone()), &written.github.token_env).await?;
        let github = GitHub::new(transport.clone(), clock.clone(), credentials);
        additions.ask(&github.with_settings((&written).into())).await?;

        let embedded = Embedded::open(&data)?;
        let token_file = (!variables.contains_key(OPERATOR_TOKEN)).then(|| data.join("operator-token"));
        if let Some(file) = &token_file {
            variables.insert(OPERATOR_TOKEN.into(), kept_token(file)?);
        }
        let oidc_issuer = variables.get(lambda::OIDC_ISSUER).cloned();
        let secrets = Secrets::fixed(variables);
        let operator_token = secrets.require(OPERATOR_TOKEN).await?;
        let listener = TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;

        let table = Arc::new(DynamoTable::create(embedded.client(), "the-loop").await?);
        let blobs = Arc::new(FolderBlobs::new(data.join("blobs")));
        let bundles = Arc::new(Bundles::new(blobs.clone(), clock.clone()).adjusting(move |it| additions.apply(it)));
        let report = bundles.publish(Change::Notice(&gathered), force, &*table).await?;
        if report.verdict == Verdict::Refused {
            let stranded = output::stranded(&report);
            ensure!(stranded.is_empty(), "the files drop what live items stand on; `--force` goes ahead\n{stranded}");
            return Err(Refused(report.diagnostics).into());
        }
        output::note_diagnostics(&report.diagnostics);

        let (doorbell, rings) = doorbell();
        let (doorbell, source) = (Some(doorbell), bundles.clone());
        let engine = Engine::new(Parts { table, blobs, github, transport, secrets, clock, bundles: source, doorbell });
        let api = Api::new(engine.clone(), bundles, oidc_issuer);
        let mut background = Background::start(&engine, rings, background::DISPATCH_THREADS.handle()).await?;
        background.poll(&engine);
        background.spawn(remove_expired_rows(embedded));
        if let Some(path) = config {
            background.spawn(files::watch(api.clone(), path, gathered));
        }

        let (address, (stop, stopped), mut server) = (listener.local_addr()?, oneshot::channel(), JoinSet::new());
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        // A bare router would build all its routes anew for each connection.
        let serving = axum::serve(listener, router(api.clone(), &written.webhooks).into_make_service());
        server.spawn(serving.with_graceful_shutdown(async { _ = stopped.await }).into_future());
        Ok(Self { address, api, operator_token, token_file, background, server, stop })
    }

    /// Where a client on this machine reaches it.
    pub fn url(&self) -> String {
        match self.address.ip().is_unspecified() {
            true if self.address.is_ipv6() => format!("http://[::1]:{}", self.address.port()),
            true => format!("http://127.0.0.1:{}", self.address.port()),
            false => format!("http://{}", self.address),
        }
    }

    /// Takes no new request, and lets those under way end.
    pub async fn stop(mut self) {
        drop(self.stop);
        _ = tokio::time::timeout(LONGEST_DRAIN, self.server.join_next()).await;
        self.background.stop().await;
    }
}

fn kept_token(file: &Path) -> Result<String> {
    let kept = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let token = api::random_token();
            write_atomically(file, token.as_bytes()).map(|()| token)
        }
        read => read,
    };
    kept.with_context(|| format!("cannot keep the operator's token in {}", file.display()))
}

async fn remove_expired_rows(embedded: Embedded) {
    loop {
        tokio::time::sleep(Duration::from_secs(3600)).await;
        if let Err(error) = embedded.sweep_ttl().await {
            tracing::warn!(%error, "cannot remove expired rows");
        }
    }
}
