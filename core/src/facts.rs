//! What core may need to know beyond the event. It names a [`Need`]; the caller fetches it and asks again.
//!
//! A fact is something the outside world really said. When a fetch fails, the caller tries again later and
//! supplies nothing, so no verdict is ever reached on a guess.

use std::collections::BTreeMap;

use crate::effect::Posted;
use crate::event::{Check, Closure, Subject};
use crate::ids::{Digest, ItemRef, Login, Repo, RepoName, Sha};
use crate::time::Time;

/// Artifacts past this size are not read.
pub const MAX_ARTIFACT_BYTES: usize = 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Answered by [`Fact::Item`].
    Item(ItemRef),
    /// Answered by [`Fact::Item`], for an item that once existed. There is no answer while its repository cannot be
    /// seen, so None means that it was deleted or transferred.
    KnownItem(ItemRef),
    /// Answered by [`Fact::Wording`].
    Wording(ItemRef),
    /// Answered by [`Fact::Reviews`].
    DismissedReviews(ItemRef),
    /// Answered by [`Fact::BranchHead`].
    BranchHead { repo: RepoName, branch: String },
    /// Answered by [`Fact::File`].
    File { repo: RepoName, commit: Sha, path: String },
    /// Answered by [`Fact::File`]: what an agent uploaded with a claim.
    Upload(Digest),
    /// Answered by [`Fact::Exists`]. Looks at `commit`, else at the default branch.
    Path { repo: RepoName, commit: Option<Sha>, path: String },
    /// Answered by [`Fact::Checks`]: the latest run of every check and status on a commit.
    Checks { repo: RepoName, commit: Sha },
    /// Answered by [`Fact::Exists`]: whether the repository has a workflow, or any check or status on the head of
    /// its default branch, other than the-loop's own.
    AnyCi(RepoName),
    /// Answered by [`Fact::Thread`].
    Thread(ItemRef),
    /// Answered by [`Fact::Posted`]: the comment that we ourselves posted there under this key.
    Posted { on: ItemRef, key: String },
    /// Answered by [`Fact::CommentBody`]: a conversation comment as it reads now.
    CommentBody { repo: RepoName, id: u64 },
    /// Answered by [`Fact::Remote`]: a signed call to the `x-` module that provides `hook`. `input` is the JSON body.
    Remote { hook: String, input: String },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// None if GitHub says that it does not exist.
    Item(Option<Box<LiveItem>>),
    /// None if GitHub does not tell.
    Wording(Option<Box<Wording>>),
    /// Their ids.
    Reviews(Vec<u64>),
    BranchHead(Option<Sha>),
    File(File),
    Exists(bool),
    Checks(Vec<Check>),
    Thread(Thread),
    Posted(Option<Posted>),
    /// Its text, and when that was last changed.
    CommentBody(Option<(String, Time)>),
    /// The JSON that the module answered, or why there is none (a timeout, a status other than 200).
    Remote(Result<String, String>),
}

/// An issue or pull request as it is now. A pull request's subject has its head.
#[derive(Clone, Debug, PartialEq)]
pub struct LiveItem {
    pub repo: Repo,
    pub subject: Subject,
    pub closure: Option<Closure>,
    pub description: String,
    /// Nothing about it has changed since.
    pub updated_at: Time,
}

/// An item's title and description, each with its latest edit.
#[derive(Clone, Debug, PartialEq)]
pub struct Wording {
    pub title: (String, Option<Edit>),
    pub description: (String, Option<Edit>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub at: Time,
    pub by: Option<Login>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum File {
    /// Nothing is there, or a folder, link or submodule is.
    Missing,
    TooLarge,
    /// Not UTF-8, or it holds a NUL byte.
    Binary,
    Text(String),
}

impl File {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        if bytes.len() > MAX_ARTIFACT_BYTES {
            return Self::TooLarge;
        }
        String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map_or(Self::Binary, Self::Text)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    pub title: String,
    pub author: Option<Login>,
    pub description: String,
    /// The latest conversation comments, oldest first: at least the last hundred.
    pub comments: Vec<ThreadComment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ThreadComment {
    pub id: u64,
    pub author: Option<Login>,
    pub at: Time,
    pub edited_at: Option<Time>,
    pub body: String,
}

/// The facts fetched so far for one decision.
#[derive(Clone, Debug, Default)]
pub struct Facts(BTreeMap<Need, Fact>);

/// Declares a typed reader: the fact if it is there, else the need for it.
macro_rules! readers {
    ($($name:ident: $variant:ident -> $value:ty,)*) => {$(
        pub(crate) fn $name(&self, need: Need) -> Result<&$value, Box<Need>> {
            match self.0.get(&need) {
                Some(Fact::$variant(value)) => Ok(value),
                _ => Err(Box::new(need)),
            }
        }
    )*};
}

impl Facts {
    pub fn insert(&mut self, need: Need, fact: Fact) {
        self.0.insert(need, fact);
    }

    readers! {
        item: Item -> Option<Box<LiveItem>>,
        wording: Wording -> Option<Box<Wording>>,
        reviews: Reviews -> Vec<u64>,
        branch_head: BranchHead -> Option<Sha>,
        file: File -> File,
        exists: Exists -> bool,
        checks: Checks -> Vec<Check>,
        thread: Thread -> Thread,
        posted: Posted -> Option<Posted>,
        comment_body: CommentBody -> Option<(String, Time)>,
        remote: Remote -> Result<String, String>,
    }
}

/// A value, or the fact that must be fetched before there can be one.
pub type Needs<T> = Result<T, Box<Need>>;
