//! The one DynamoDB table, narrowed to what the service needs of it.
//!
//! Every row has the same shape: a key, a format version, a revision for conditional writes and a JSON body.
//! A row is changed by reading it and putting it back on the condition that its revision is still the same.

mod dynamo;
mod memory;
pub mod schema;

use std::collections::BTreeMap;
use std::fmt;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use the_loop_core::time::Time;

pub use dynamo::DynamoTable;
pub use memory::{MemoryTable, Usage};

/// The version of the stored formats that this build writes and reads.
pub const FORMAT: u32 = 1;

pub const MAX_ROW_BYTES: usize = 400 * 1024;
pub const MAX_TRANSACTION_WRITES: usize = 100;
pub const MAX_TRANSACTION_BYTES: usize = 4 * 1024 * 1024;
const MAX_PARTITION_BYTES: usize = 2048;
const MAX_SORT_BYTES: usize = 1024;

#[async_trait]
pub trait Table: Send + Sync {
    /// Sees every write that has returned. A row past its expiry may still be there.
    async fn get(&self, key: &Key) -> Result<Option<Row>, TableError>;

    /// Fewer rows than the limit means that there are no more.
    async fn query(&self, query: &Query) -> Result<Vec<Row>, TableError>;

    /// All of the writes or none, durable once this returns. Several make a transaction, which costs double.
    async fn write(&self, writes: &[Write]) -> Result<(), TableError>;

    async fn put(&self, row: Row, condition: Condition) -> Result<(), TableError> {
        self.write(&[Write::Put(row, condition)]).await
    }

    async fn delete(&self, key: Key, condition: Condition) -> Result<(), TableError> {
        self.write(&[Write::Delete(key, condition)]).await
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    /// The condition of the write at this position did not hold. The SDK repeats a write whose answer was lost,
    /// so what broke the condition may be that very write.
    #[error("the row changed after it was read")]
    ConditionFailed(usize),
    /// A transaction was at work on one of the rows. Nothing was written, and the same write may succeed next time.
    #[error("another transaction was writing the same row")]
    Conflict,
    #[error("{0} is more than the table can hold")]
    TooLarge(String),
    #[error("the stored row {key} cannot be read, and was left as it is: {why}")]
    Unreadable { key: Key, why: String },
    /// A write may or may not have happened.
    #[error("the table did not answer: {0}")]
    Unavailable(String),
}

/// Where a row is in the table or in an index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    pub fn new(partition: impl Into<String>, sort: impl Into<String>) -> Self {
        Self { partition: partition.into(), sort: sort.into() }
    }

    fn bytes(&self) -> usize {
        self.partition.len() + self.sort.len()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.partition, self.sort)
    }
}

/// No two rows may have the same place in an index, because a query resumes from a sort key alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: Key,
    pub format: u32,
    pub revision: u64,
    /// JSON.
    pub body: String,
    /// The row is removed some time after this, to the second. Never a timer.
    pub expires: Option<Time>,
    /// Its sort key in [`Index::Order`].
    pub order: Option<String>,
    /// Its place in [`Index::Due`].
    pub due: Option<Key>,
    /// Its place in [`Index::List`], and the JSON that the index holds instead of the body.
    pub listed: Option<(Key, String)>,
    /// Its partition in each [`Index::Filtered`] that it is in. The sort key and the JSON are those of `listed`.
    pub filtered: BTreeMap<Filter, String>,
}

impl Row {
    /// Revision 1 of a row that never expires and is in no index.
    pub fn new(key: Key, value: &impl Serialize) -> Self {
        Self { body: to_json(value), format: FORMAT, revision: 1, ..Self::bare(key) }
    }

    /// The write that puts this row in the place of `read`, unless somebody else has changed that meanwhile.
    pub fn replacing(mut self, read: Option<&Row>) -> Write {
        self.revision = read.map_or(1, |row| row.revision + 1);
        Write::Put(self, read.map_or(Condition::Absent, |row| Condition::Revision(row.revision)))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, TableError> {
        let unreadable = |why| TableError::Unreadable { key: self.key.clone(), why };
        if self.format != FORMAT {
            return Err(unreadable(format!("it has format {}, and this version reads format {FORMAT}", self.format)));
        }
        serde_json::from_str(&self.body).map_err(|error| unreadable(error.to_string()))
    }

    pub fn place(&self, index: Index) -> Option<Key> {
        match index {
            Index::Primary => Some(self.key.clone()),
            Index::Order => self.order.as_ref().map(|order| Key::new(&self.key.partition, order)),
            Index::Due => self.due.clone(),
            Index::List => self.listed.as_ref().map(|(place, _)| place.clone()),
            Index::Filtered(filter) => Some(Key::new(self.filtered.get(&filter)?, &self.listed.as_ref()?.0.sort)),
        }
    }

    /// Its size as DynamoDB counts it, with attribute names and numbers rounded up.
    pub fn bytes(&self) -> usize {
        const NAMES_AND_NUMBERS: usize = 48;
        NAMES_AND_NUMBERS
            + self.key.bytes()
            + self.body.len()
            + self.order.as_ref().map_or(0, String::len)
            + self.due.as_ref().map_or(0, Key::bytes)
            + self.listed.as_ref().map_or(0, |(place, card)| place.bytes() + card.len())
            + self.filtered.values().map(String::len).sum::<usize>()
    }

    fn bare(key: Key) -> Self {
        let (body, filtered) = Default::default();
        Self { key, format: 0, revision: 0, body, expires: None, order: None, due: None, listed: None, filtered }
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only text for map keys")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Index {
    /// The table itself. Consistent.
    Primary,
    /// A partition's rows in a second order. Consistent.
    Order,
    /// What needs attention, by time. It lags, and its rows have nothing but their key and place.
    Due,
    /// Lists. It lags, and its rows have the listed JSON for a body and no revision.
    List,
    /// As `List`, for work items in narrower lists.
    Filtered(Filter),
}

impl Index {
    pub const SECONDARY: [Self; 6] = {
        let [repo, of_loop, both] = Filter::ALL;
        [Self::Order, Self::Due, Self::List, Self::Filtered(repo), Self::Filtered(of_loop), Self::Filtered(both)]
    };

    fn holds_listed_json(self) -> bool {
        matches!(self, Self::List | Self::Filtered(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    Repo,
    Loop,
    Both,
}

impl Filter {
    pub const ALL: [Self; 3] = [Self::Repo, Self::Loop, Self::Both];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    pub index: Index,
    pub partition: String,
    /// The lowest and the highest sort key.
    pub from: String,
    pub to: String,
    /// The sort key of the last row of the page before.
    pub after: Option<String>,
    pub descending: bool,
    pub limit: usize,
}

impl Query {
    /// The first rows whose sort key starts with `prefix`.
    pub fn prefix(index: Index, partition: impl Into<String>, prefix: &str, limit: usize) -> Self {
        let (from, to) = (prefix.to_owned(), format!("{prefix}{}", char::MAX));
        Self { index, partition: partition.into(), from, to, after: None, descending: false, limit }
    }

    /// The inclusive range left to read, if any. It may start with the row that `after` names.
    fn bounds(&self) -> Option<(&str, &str)> {
        let (from, to) = (self.from.as_str(), self.to.as_str());
        let (from, to) = match self.after.as_deref() {
            Some(after) if after.len() > MAX_SORT_BYTES => return None,
            Some(after) if self.descending => (from, to.min(after)),
            Some(after) => (from.max(after), to),
            None => (from, to),
        };
        (from <= to && !to.is_empty() && self.limit > 0).then_some((from, to))
    }

    fn has_passed(&self, row: &Row) -> bool {
        self.after.is_some() && row.place(self.index).map(|place| place.sort) == self.after
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    Absent,
    Revision(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "nearly every write is a put")]
pub enum Write {
    Put(Row, Condition),
    Delete(Key, Condition),
}

impl Write {
    pub fn key(&self) -> &Key {
        match self {
            Self::Put(row, _) => &row.key,
            Self::Delete(key, _) => key,
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Put(row, _) => row.bytes(),
            Self::Delete(key, _) => key.bytes(),
        }
    }

    fn condition(&self) -> Condition {
        match self {
            Self::Put(_, condition) | Self::Delete(_, condition) => *condition,
        }
    }
}

/// Refuses what DynamoDB would, before anything is sent.
fn check_limits(writes: &[Write]) -> Result<(), TableError> {
    if writes.len() > MAX_TRANSACTION_WRITES || writes.iter().map(Write::bytes).sum::<usize>() > MAX_TRANSACTION_BYTES {
        return Err(TableError::TooLarge(format!("a transaction of {} rows", writes.len())));
    }
    for write in writes {
        let Write::Put(row, _) = write else { continue };
        let mut places = Index::SECONDARY.into_iter().filter_map(|index| row.place(index)).chain([row.key.clone()]);
        if places.any(|place| place.partition.len() > MAX_PARTITION_BYTES || place.sort.len() > MAX_SORT_BYTES) {
            return Err(TableError::TooLarge("a key".into()));
        }
        // An entry in a local index counts towards its row's limit.
        let entry = row.order.as_ref().map_or(0, |order| order.len() + row.key.bytes() + 100);
        if row.bytes() + entry > MAX_ROW_BYTES {
            return Err(TableError::TooLarge(format!("a row of {} bytes", row.bytes())));
        }
    }
    Ok(())
}
