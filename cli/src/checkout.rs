//! What the git checkout in the current folder can tell.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use the_loop_core::ids::{RepoName, Sha};

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

pub fn origin() -> Option<RepoName> {
    repository_of(&git(&["config", "--get", "remote.origin.url"])?)
}

fn repository_of(remote: &str) -> Option<RepoName> {
    let (host, path) = match url::Url::parse(remote).ok().filter(url::Url::has_host) {
        Some(url) => (url.host_str()?.to_owned(), url.path().to_owned()),
        None => remote.split_once(':').map(|(host, path)| (host.rsplit('@').take(1).collect(), path.into()))?,
    };
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).parse().ok()
}

/// None unless that branch is the one checked out.
pub fn head_of(branch: &str) -> Option<Sha> {
    git(&["branch", "--show-current"]).filter(|current| current == branch)?;
    git(&["rev-parse", "HEAD"])?.parse().ok()
}

/// The top of the checkout, or outside one the current folder.
pub fn root() -> PathBuf {
    git(&["rev-parse", "--show-toplevel"]).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_remote_names_its_repository() {
        for remote in [
            "https://github.com/Octo/App.git",
            "https://x:secret@github.com/octo/app/",
            "git@github.com:octo/app.git",
            "github.com:octo/app",
            "ssh://git@github.com:22/octo/app.git",
        ] {
            assert_eq!(repository_of(remote), "octo/app".parse().ok(), "{remote}");
        }
        assert_eq!(repository_of("/srv/git/octo/app.git"), None);
    }
}
