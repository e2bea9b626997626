//! The GitHub client.
//!
//! It never repeats a write and keeps no write budget. An [`Error`] tells the caller whether anything happened.

mod auth;
mod cache;
mod call;
mod comments;
mod edits;
mod error;
mod facts;
mod git;
mod limits;
pub mod manifest;
mod pulls;
mod repository;
mod setup;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use http::HeaderValue;
use the_loop_core::config::Config;
use the_loop_core::ids::{GITHUB_COM, Login};
use the_loop_core::time::Time;

pub use self::auth::{BadCredentials, Credentials};
use self::auth::{Reread, Secret};
use self::cache::Cache;
pub use self::call::CALL_TIMEOUT;
pub(crate) use self::call::{Answer, Call, PAGE_SIZE};
pub(crate) use self::edits::Edits;
pub(crate) use self::error::found;
pub use self::error::{Error, Result};
pub(crate) use self::facts::{CheckRuns, Statuses};
pub use self::git::BranchMove;
pub(crate) use self::git::Ref;
use self::limits::RateLimits;
pub use self::repository::Repository;
use crate::clock::Clock;
use crate::transport::Transport;

pub const PUBLIC_API: &str = "https://api.github.com";

/// What the client takes from the operator's config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Any value but the public API's is used for every call.
    pub base_url: String,
    /// The host of a bare `OWNER/REPO`.
    pub host: String,
    /// The hosts of the configured repositories. The credential goes to these and to `host`, and to no other.
    pub other_hosts: BTreeSet<String>,
    /// The file of the workflow that runs agents, which is not CI.
    pub agent_workflow: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base_url: PUBLIC_API.into(),
            host: GITHUB_COM.into(),
            other_hosts: BTreeSet::new(),
            agent_workflow: "the-loop.yml".into(),
        }
    }
}

impl From<&Config> for Settings {
    fn from(config: &Config) -> Self {
        Self {
            base_url: config.github.base_url.clone(),
            host: config.github.host.clone(),
            other_hosts: config.repositories.iter().map(|repo| repo.host().to_owned()).collect(),
            agent_workflow: config.agents.workflow.clone(),
        }
    }
}

impl Settings {
    /// The root of the REST API for `host`. A host can come from anybody's link, so an unnamed one is refused.
    fn api(&self, host: &str) -> Result<String> {
        let base_url = self.base_url.trim_end_matches('/');
        if base_url != PUBLIC_API {
            Ok(base_url.into())
        } else if host != self.host && !self.other_hosts.contains(host) {
            Err(Error::Refused { status: 404, message: format!("the config names no repository on {host}") })
        } else if host == GITHUB_COM || host.ends_with(".ghe.com") {
            Ok(format!("https://api.{host}"))
        } else {
            Ok(format!("https://{host}/api/v3"))
        }
    }
}

/// Cheap to clone. Clones share tokens, caches and rate limits.
#[derive(Clone)]
pub struct GitHub {
    shared: Arc<Shared>,
    settings: Arc<Settings>,
}

struct Shared {
    transport: Arc<dyn Transport>,
    clock: Arc<dyn Clock>,
    secret: Mutex<Secret>,
    reread: Option<Reread>,
    limits: RateLimits,
    tokens: Cache<HeaderValue>,
    viewers: Cache<Login>,
    repositories: Cache<Repository>,
}

impl GitHub {
    /// A client of github.com. It makes no call until it is used.
    pub fn new(transport: Arc<dyn Transport>, clock: Arc<dyn Clock>, credentials: Credentials) -> Self {
        let shared = Shared {
            transport,
            clock,
            secret: Mutex::new(credentials.secret),
            reread: credentials.reread,
            limits: RateLimits::default(),
            tokens: Cache::default(),
            viewers: Cache::default(),
            repositories: Cache::default(),
        };
        Self { shared: Arc::new(shared), settings: Arc::default() }
    }

    /// The same client under the settings of another config.
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { shared: self.shared.clone(), settings: Arc::new(settings) }
    }

    /// The calls left this hour for the credential that has fewest, once GitHub has said.
    pub fn remaining_calls(&self) -> Option<u64> {
        self.shared.limits.lowest_remaining(self.now())
    }

    fn now(&self) -> Time {
        self.shared.clock.now()
    }
}
