//! Repositories and their hosts.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BadName, ItemKey, ItemRef, bad, stored_as_text};

pub const GITHUB_COM: &str = "github.com";

stored_as_text!(RepoName: from_str);

/// `[host/]owner/repo` in lower case. Every part is safe in a URL path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct RepoName {
    host: String,
    owner: String,
    name: String,
}

impl RepoName {
    /// Reads `[HOST/]OWNER/REPO`; a bare name is on `default_host`.
    pub fn parse_on(default_host: &str, text: &str) -> Result<Self, BadName> {
        let lower = text.trim().to_ascii_lowercase();
        let (host, owner, name) = match *lower.split('/').collect::<Vec<_>>() {
            [owner, name] => (default_host, owner, name),
            [host, owner, name] if is_host(host) => (host, owner, name),
            _ => ("", "", ""),
        };
        if !is_segment(owner) || !is_segment(name) {
            return Err(bad(text, "a repository; write OWNER/REPO or HOST/OWNER/REPO"));
        }
        Ok(Self { host: host.to_ascii_lowercase(), owner: owner.into(), name: name.into() })
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// `owner/repo`, without the host.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn url(&self) -> String {
        format!("https://{}/{}/{}", self.host, self.owner, self.name)
    }

    pub fn item(&self, number: u64) -> ItemRef {
        ItemRef { repo: self.clone(), number }
    }
}

fn is_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
}

/// A dotted name, or a name with a port.
pub fn is_host(text: &str) -> bool {
    match text.split_once(':') {
        Some((name, port)) => is_segment(name) && port.parse::<u16>().is_ok(),
        None => is_segment(text) && text.trim_matches('.').contains('.'),
    }
}

impl FromStr for RepoName {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        Self::parse_on(GITHUB_COM, text)
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host != GITHUB_COM {
            write!(f, "{}/", self.host)?;
        }
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// A repository: the id that survives a rename, and its name today.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Repo {
    pub id: u64,
    pub name: RepoName,
}

impl Repo {
    pub fn key(&self, number: u64) -> ItemKey {
        ItemKey { host: self.name.host.clone(), repo_id: self.id, number }
    }
}
