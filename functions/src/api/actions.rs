//! The routes that ask something of an item.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::diagnostic::quoted;
use the_loop_core::facts::MAX_ARTIFACT_BYTES;
use the_loop_core::ids::{RepoName, Sha};
use the_loop_core::request::{Claim, ClaimResult, MOST_UPLOADS, Op, Reply, SessionAction, SkipResult};

use super::auth::Bearer;
use super::auth::{Grant, RunSecret};
use super::error::{Error, Result};
use super::route::Call;
use super::target::{Target, unexpected};

const LONGEST_UPLOAD_NAME: usize = 200;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Done {
    pub message: String,
    pub warnings: Vec<String>,
}

impl TryFrom<Reply> for Done {
    type Error = Error;

    fn try_from(reply: Reply) -> Result<Self> {
        match reply {
            Reply::Done { message, warnings } => Ok(Self { message, warnings }),
            other => Err(unexpected(other)),
        }
    }
}

impl<Body> Call<Target, Body> {
    async fn act(&self, op: Op) -> Result<Done> {
        self.put(self.find().await?, op).await?.try_into()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClaimBody {
    /// Unset: the task's node and visit, or for the operator the current ones.
    pub node: Option<String>,
    pub visit: Option<u32>,
    /// Must be the head of the work branch. Unset: that head.
    pub commit: Option<Sha>,
    /// One of the assignment's `outcomes`, if it has any.
    pub outcome: Option<String>,
    /// A guest loop's artifacts: each one's text, by its name in the spec folder.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

fn check_uploads(files: &BTreeMap<String, String>) -> Result<()> {
    if files.len() > MOST_UPLOADS {
        return Err(Error::too_large(format!("a claim can upload {MOST_UPLOADS} files")));
    }
    for (name, text) in files {
        // A later runner writes each file under this name.
        let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git");
        let has_odd_character = name.contains(|c: char| c.is_control() || matches!(c, '\\' | ':'));
        if name.len() > LONGEST_UPLOAD_NAME || has_odd_character || !name.split('/').all(is_plain) {
            return Err(Error::bad_request(format!("{} is not a path inside the spec folder", quoted(name))));
        }
        if text.len() > MAX_ARTIFACT_BYTES {
            return Err(Error::too_large(format!("{} is larger than {} MiB", quoted(name), MAX_ARTIFACT_BYTES >> 20)));
        }
    }
    Ok(())
}

pub async fn claim(mut call: Call<Target, ClaimBody>) -> Result<ClaimResult> {
    let ClaimBody { node, visit, commit, outcome, files } = std::mem::take(&mut call.body);
    let found = call.find().await?;
    check_uploads(&files)?;
    if let Bearer::Task(task) = &call.bearer
        && !files.is_empty()
        && !call.api.engine.state_by_key(&task.item).await?.is_some_and(|it| it.takes_uploads_from(task.number))
    {
        return Err(Error::refused("too-many", "this task has uploaded files as often as it may"));
    }
    let blobs = &call.api.engine.parts().blobs;
    let stored = files.into_iter().map(async |(name, text)| anyhow::Ok((name, blobs.put_upload(text.into()).await?)));
    let stored: Vec<_> = stored.collect();
    let uploads = futures::future::try_join_all(stored).await?.into_iter().collect();
    match call.put(found, Op::Claim(Claim { node, visit, commit, outcome, uploads })).await? {
        Reply::Claim(result) => Ok(result),
        other => Err(unexpected(other)),
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextBody {
    /// Markdown. What a comment has no room for is cut off.
    pub body: String,
}

pub async fn comment(call: Call<Target, TextBody>) -> Result<Done> {
    call.act(Op::Comment { body: call.body.body.clone() }).await
}

pub async fn ask(call: Call<Target, TextBody>) -> Result<Done> {
    call.act(Op::Ask { body: call.body.body.clone() }).await
}

pub async fn link(call: Call<Target>) -> Result<Done> {
    let mut found = call.find().await?;
    let pull_request =
        found.pull_request.take().ok_or_else(|| Error::bad_request("name the pull request, as `pr=9`"))?;
    call.put(found, Op::LinkPullRequest { pull_request }).await?.try_into()
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReposBody {
    /// Each `OWNER/REPO`. They replace those declared before.
    pub repos: Vec<String>,
}

pub async fn repos(call: Call<Target, ReposBody>) -> Result<Done> {
    let found = call.find().await?;
    let repos = call.body.repos.iter().map(|repo| Ok(RepoName::parse_on(found.repo.name.host(), repo)?));
    let repos = repos.collect::<Result<_>>()?;
    call.put(found, Op::DeclareRepos { repos }).await?.try_into()
}

pub async fn take(call: Call<Target>) -> Result<Grant> {
    let secret = RunSecret::new();
    match call.put(call.find().await?, Op::TakeManually { token: secret.stored() }).await? {
        Reply::Task(task) => Ok(secret.grant(task)),
        other => Err(unexpected(other)),
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForceBody {
    pub to: String,
    pub reason: String,
}

pub async fn force(call: Call<Target, ForceBody>) -> Result<Done> {
    call.act(Op::Force { to: call.body.to.clone(), reason: call.body.reason.clone() }).await
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkipBody {
    /// Nodes and skip sets.
    pub nodes: Vec<String>,
    pub reason: String,
}

pub async fn skip(call: Call<Target, SkipBody>) -> Result<SkipResult> {
    let op = Op::Skip { tokens: call.body.nodes.clone(), reason: call.body.reason.clone() };
    match call.put(call.find().await?, op).await? {
        Reply::Skips(result) => Ok(result),
        other => Err(unexpected(other)),
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionBody {
    pub action: SessionAction,
    /// With `start`: the command or bound word that selects the loop, such as `do`.
    pub word: Option<String>,
}

pub async fn session(call: Call<Target, SessionBody>) -> Result<Done> {
    call.act(Op::Control { action: call.body.action, word: call.body.word.clone() }).await
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetryBody {
    /// One failure. Unset: all of the item's.
    pub id: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Retried {
    pub retried: usize,
}

pub async fn retry(call: Call<Target, RetryBody>) -> Result<Retried> {
    let key = call.find().await?.key();
    Ok(Retried { retried: call.api.engine.retry(&key, call.body.id.as_deref()).await? })
}
