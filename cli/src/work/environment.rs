//! What an agent is given of the worker's environment: only what is listed.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// A final `*` stands for any ending.
const PASSED: &str = "PATH LANG LC_* TZ TERM USER LOGNAME SHELL TMPDIR \
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS \
    ANTHROPIC_* CLAUDE_* OPENAI_* CODEX_*";
/// Not passed even if asked for, under this name or another.
const WITHHELD: &str = "THE_LOOP_* GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN \
    GIT_CONFIG* GIT_ASKPASS GIT_SSH* SSH_AUTH_SOCK SSH_ASKPASS";
/// Anything shorter would be found in innocent text.
const SHORTEST_SECRET: usize = 12;

fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|it| it.strip_suffix('*').map_or(it == name, |prefix| name.starts_with(prefix)))
}

fn is_secret((name, value): &(&String, &String)) -> bool {
    let name = name.to_ascii_uppercase();
    let is_named_so = ["TOKEN", "KEY", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word));
    let is_proxy_with_login = name.ends_with("_PROXY") && value.contains('@');
    value.len() >= SHORTEST_SECRET && (is_named_so || is_proxy_with_login)
}

pub struct Environment {
    passed: BTreeMap<String, String>,
    secrets: Vec<String>,
}

impl Environment {
    /// Each of `more` is `NAME`, to pass the worker's own, or `NAME=VALUE`.
    pub fn new(own: &BTreeMap<String, String>, more: &[String]) -> Result<Self> {
        let withheld = own.iter().filter(is_secret).filter(|(name, _)| is_among(WITHHELD, name));
        let withheld: Vec<_> = withheld.map(|(_, value)| value.trim()).collect();
        let is_safe =
            |name: &str, value: &str| !is_among(WITHHELD, name) && !withheld.iter().any(|it| value.contains(it));
        let mut passed = own.clone();
        passed.retain(|name, value| is_among(PASSED, name) && is_safe(name, value));
        for asked in more {
            let inherited = || Some((asked.as_str(), own.get(asked)?.as_str()));
            let (name, value) =
                asked.split_once('=').or_else(inherited).with_context(|| format!("--env {asked}: it is not set"))?;
            ensure!(is_safe(name, value), "--env {name}: an agent gets no credential of GitHub, git or the worker");
            passed.insert(name.into(), value.into());
        }
        let secrets = own.iter().chain(&passed).filter(is_secret).map(|(_, value)| value.trim().into()).collect();
        Ok(Self { passed, secrets })
    }

    /// With a home of its own, since the worker's holds `.git-credentials`, `.netrc` and the like.
    pub(super) fn of_agent(&self, home: &Path) -> BTreeMap<String, String> {
        let home = home.display();
        let mut variables = BTreeMap::from([("HOME".into(), home.to_string())]);
        variables.extend(self.passed.clone());
        let no_credentials = [
            ("GIT_CONFIG_GLOBAL", format!("{home}/.gitconfig")),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_TERMINAL_PROMPT", "0".into()),
            // ssh finds its keys without looking at HOME.
            ("GIT_SSH_COMMAND", "false".into()),
            ("GH_CONFIG_DIR", format!("{home}/.config/gh")),
        ];
        variables.extend(no_credentials.map(|(name, value)| (name.into(), value)));
        variables
    }

    /// The name of a secret that the agent was given, and that `text` holds.
    pub(super) fn secret_in(&self, text: &str) -> Option<&str> {
        self.passed.iter().filter(is_secret).find(|(_, value)| text.contains(value.trim())).map(|(name, _)| &**name)
    }

    /// For text that is going to the thread.
    pub(super) fn redact(&self, text: &str, task_token: &str) -> String {
        let secrets = self.secrets.iter().map(String::as_str).filter(|it| !it.is_empty()).chain([task_token]);
        secrets.fold(text.into(), |text: String, secret| text.replace(secret, "[secret]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn environment(more: &[&str]) -> Result<Environment> {
        let own = [("GH_TOKEN", "github-secret"), ("ALIAS", "x:github-secret"), ("HOME", "/home/me"), ("A", "1")];
        let more: Vec<_> = more.iter().map(|it| it.to_string()).collect();
        Environment::new(&own.map(|(name, value)| (name.into(), value.into())).into(), &more)
    }

    #[test]
    fn a_credential_cannot_be_asked_for_under_any_name() {
        for asked in ["GH_TOKEN", "GITHUB_TOKEN=other", "ALIAS", "B=github-secret", "THE_LOOP_TOKEN=x", "UNSET"] {
            let error = environment(&[asked]).err().expect(asked).to_string();
            assert!(error.starts_with("--env ") && !error.contains("github-secret"), "{error}");
        }
    }

    #[test]
    fn a_secret_is_known_by_its_name_in_any_case_and_so_is_a_proxy_with_a_password() {
        let secrets = [("npm_config_authToken", "a-registrys-token"), ("https_proxy", "http://me:word@proxy.test")];
        let own = secrets.into_iter().chain([("HTTP_PROXY", "http://open.test:3128")]);
        let own = own.map(|(name, value)| (name.into(), value.into())).collect();
        let environment = Environment::new(&own, &["npm_config_authToken".into()]).unwrap();
        for (name, value) in secrets {
            assert_eq!((environment.secret_in(value), &*environment.redact(value, "task")), (Some(name), "[secret]"));
        }
        assert_eq!(environment.secret_in("http://open.test:3128"), None);
    }

    #[test]
    fn the_workers_home_can_be_asked_for_and_its_git_config_stays_out() {
        let variables = environment(&["HOME", "B=2=3"]).unwrap().of_agent(Path::new("/run"));
        let some = ["HOME", "B", "GIT_CONFIG_GLOBAL", "A"].map(|name| variables.get(name).map(String::as_str));
        assert_eq!(some, [Some("/home/me"), Some("2=3"), Some("/run/.gitconfig"), None]);
    }
}
