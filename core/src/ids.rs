//! Names of people, repositories, items and commits. Each is normalised once, in its constructor.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

pub const GITHUB_COM: &str = "github.com";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not {expected}")]
pub struct BadName {
    text: String,
    expected: &'static str,
}

fn bad(text: &str, expected: &'static str) -> BadName {
    BadName { text: text.chars().take(200).flat_map(char::escape_debug).collect(), expected }
}

/// Stores a type as the text of its `Display` and reads it back through the function named.
macro_rules! stored_as_text {
    ($($name:ident: $read:ident),*) => {$(
        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::$read(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
            }
        }
    )*};
}

stored_as_text!(RepoName: from_str, ItemRef: from_stored, ItemKey: from_str, Sha: from_str);

/// A GitHub login in lower case. A bot's ends in `[bot]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
pub struct Login(String);

impl Login {
    pub fn new(login: &str) -> Self {
        Self(login.trim().to_ascii_lowercase())
    }

    /// The login of an account as GitHub reports it. A deleted account has none, and a bot always gets its suffix,
    /// so that a person's entry in `authorizedUsers` can never match a bot of the same name.
    pub fn of_account(login: &str, is_bot: bool) -> Option<Self> {
        let mut login = Self::new(login);
        if is_bot && !login.is_bot() {
            login.0.push_str("[bot]");
        }
        (!matches!(login.as_str(), "" | "ghost")).then_some(login)
    }

    pub fn is_bot(&self) -> bool {
        self.0.ends_with("[bot]")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Login {
    fn from(login: String) -> Self {
        Self::new(&login)
    }
}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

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

/// An issue or pull request as people name it: `github:[host/]owner/repo#7`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct ItemRef {
    pub repo: RepoName,
    pub number: u64,
}

impl ItemRef {
    /// Reads `[github:][host/]owner/repo#7` or the URL of an issue or pull request.
    pub fn parse_on(default_host: &str, text: &str) -> Result<Self, BadName> {
        let trimmed = text.trim();
        let parts = match trimmed.strip_prefix("https://").or_else(|| trimmed.strip_prefix("http://")) {
            Some(url) => match *url.split(['/', '#', '?']).collect::<Vec<_>>() {
                [host, owner, name, "issues" | "pull", number, ..] => Some((format!("{host}/{owner}/{name}"), number)),
                _ => None,
            },
            None => trimmed.trim_start_matches("github:").split_once('#').map(|(repo, n)| (repo.to_owned(), n)),
        };
        parts
            .filter(|(_, number)| number.bytes().all(|b| b.is_ascii_digit()))
            .and_then(|(repo, number)| Some(RepoName::parse_on(default_host, &repo).ok()?.item(number.parse().ok()?)))
            .filter(|item| item.number > 0)
            .ok_or_else(|| bad(text, "an issue or pull request; write OWNER/REPO#NUMBER or give its URL"))
    }

    /// Also reads number 0, the repository's own mailbox, which people cannot name but a stored row can.
    fn from_stored(text: &str) -> Result<Self, BadName> {
        match text.strip_prefix("github:").and_then(|rest| rest.strip_suffix("#0")) {
            Some(repo) => Ok(repo.parse::<RepoName>()?.item(0)),
            None => text.parse(),
        }
    }

    /// The name of the spec folder. Only the number goes in, so no ref can leave the folder.
    pub fn spec_id(&self) -> String {
        format!("issue-{}", self.number)
    }

    /// `owner/repo#7`, which GitHub turns into a link.
    pub fn short(&self) -> String {
        format!("{}#{}", self.repo.full_name(), self.number)
    }

    /// GitHub redirects this to the pull request if it is one.
    pub fn url(&self) -> String {
        format!("{}/issues/{}", self.repo.url(), self.number)
    }
}

impl FromStr for ItemRef {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        Self::parse_on(GITHUB_COM, text)
    }
}

impl fmt::Display for ItemRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "github:{}#{}", self.repo, self.number)
    }
}

/// The address of a mailbox: `host/repository id/number`. Number 0 is the repository's own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct ItemKey {
    pub host: String,
    pub repo_id: u64,
    pub number: u64,
}

impl FromStr for ItemKey {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let parse = || match *text.split('/').collect::<Vec<_>>() {
            [host, id, number] => {
                Some(Self { host: host.into(), repo_id: id.parse().ok()?, number: number.parse().ok()? })
            }
            _ => None,
        };
        parse().ok_or_else(|| bad(text, "an item key"))
    }
}

impl fmt::Display for ItemKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.repo_id, self.number)
    }
}

/// A full commit id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct Sha(String);

impl Sha {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl FromStr for Sha {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        if matches!(text.len(), 40 | 64) && text.bytes().all(|b| b.is_ascii_hexdigit()) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(bad(text, "a full commit id"))
        }
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The SHA-256 of some content, in hex.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Digest(String);

impl Digest {
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        Self(hex::encode(Sha256::digest(content)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Enough of it for people to tell it from others.
    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// One run of an agent: the item's `number`th task. It is no secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct TaskId {
    pub item: ItemKey,
    pub number: u32,
}

stored_as_text!(TaskId: from_str);

impl FromStr for TaskId {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let parse = || {
            let (item, number) = text.rsplit_once('~')?;
            Some(Self { item: item.replace('~', "/").parse().ok()?, number: number.parse().ok()? })
        };
        parse().ok_or_else(|| bad(text, "a task id"))
    }
}

/// `host~repository id~item number~task number`, which fits in one segment of a URL.
impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}~{}~{}~{}", self.item.host, self.item.repo_id, self.item.number, self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_ref_names_the_same_item() {
        for text in [
            "Octo/Repo#15",
            "github:octo/repo#15",
            " github.com/octo/repo#15 ",
            "https://github.com/octo/repo/issues/15#issuecomment-1",
            "https://github.com/octo/repo/pull/15/files",
        ] {
            let item: ItemRef = text.parse().unwrap();
            assert_eq!((item.to_string().as_str(), item.spec_id().as_str()), ("github:octo/repo#15", "issue-15"));
        }
    }

    #[test]
    fn a_crafted_ref_cannot_leave_the_spec_folder() {
        for text in ["../repo#1", "octo/..#1", "octo/repo#../1", "octo/repo#+1", "octo/repo#0", "a/b/c#1", "o/r%2f#1"] {
            assert!(text.parse::<ItemRef>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_bot_never_shares_a_login_with_a_person() {
        assert_eq!(Login::of_account("Copilot", true), Some(Login::new("copilot[bot]")));
        assert_eq!(Login::of_account("ghost", false), None);
    }

    #[test]
    fn a_stored_ref_to_the_repositorys_own_mailbox_reads_back() {
        let mailbox = "ghe.example.com/octo/repo".parse::<RepoName>().unwrap().item(0);
        assert_eq!(serde_json::from_value::<ItemRef>(serde_json::json!(mailbox)).unwrap(), mailbox);
    }

    #[test]
    fn a_task_id_reads_back() {
        let task = TaskId { item: "ghe.example.com:8443/42/7".parse().unwrap(), number: 3 };
        assert_eq!(task.to_string().parse(), Ok(task));
    }
}
