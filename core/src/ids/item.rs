//! Issues and pull requests, their mailboxes and their tasks.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;

use super::{BadName, GITHUB_COM, RepoName, bad, stored_as_text};

stored_as_text!(ItemRef: from_stored, ItemKey: from_str, TaskId: from_str);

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

/// One run of an agent: the item's `number`th task. It is no secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct TaskId {
    pub item: ItemKey,
    pub number: u32,
}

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
