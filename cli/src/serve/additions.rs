//! What the command line and the environment add to every config.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use the_loop_core::config::Config;
use the_loop_core::ids::{Login, RepoName};
use the_loop_functions::github::{GitHub, PUBLIC_API};

pub struct Additions {
    pub api_url: Option<String>,
    pub repos: BTreeSet<RepoName>,
    pub owner: Option<Login>,
}

impl Additions {
    pub fn apply(&self, config: &mut Config) {
        config.repositories.extend(self.repos.iter().cloned());
        if config.authorized_users.is_empty() {
            config.authorized_users.extend(self.owner.clone());
        }
        if let Some(url) = self.api_url.as_ref().filter(|_| config.github.base_url == PUBLIC_API) {
            config.github.base_url.clone_from(url);
        }
    }

    /// Finds the token's owner, and any mistake in a repository's name while somebody is watching.
    pub async fn ask(&mut self, github: &GitHub) -> Result<()> {
        if !self.repos.is_empty() && !github.is_app() {
            self.owner = Some(github.viewer().await.context("cannot ask GitHub whose token this is")?);
        }
        for repo in std::mem::take(&mut self.repos) {
            let found = github.repository(&repo).await.with_context(|| format!("cannot read the repository {repo}"))?;
            self.repos.insert(found.repo.name);
        }
        Ok(())
    }
}
