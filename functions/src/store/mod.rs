//! What each row of the table holds, and where. `docs/storage.md` has the map.

mod budget;
pub(crate) mod due;
pub(crate) mod failures;
pub(crate) mod head;
pub(crate) mod lists;
pub(crate) mod log;
pub(crate) mod mail;
pub(crate) mod names;
pub(crate) mod queue;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use the_loop_core::decision::Memory;
use the_loop_core::ids::ItemKey;
use the_loop_core::time::Time;

pub(crate) use self::budget::{Allowance, WriteBudget};
pub use self::failures::Failure;
pub use self::lists::{ListQuery, Position};
pub use self::log::{LogQuery, LogRecord};
pub use self::mail::{MAIL_PREFIX, post};
use crate::table::{Key, Table, TableError};

type Result<T> = std::result::Result<T, TableError>;

const ITEM_PREFIX: &str = "item#";
const DAY: Duration = Duration::from_secs(24 * 3600);
const DEFAULT_PAGE: usize = 50;
const LARGEST_PAGE: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Given as `after`, it leads to the next page, which may be empty. None on the last.
    pub next: Option<String>,
}

/// The mailbox that a row with this partition key belongs to.
pub fn mailbox_of(partition: &str) -> Option<ItemKey> {
    partition.strip_prefix(ITEM_PREFIX)?.parse().ok()
}

/// Opens the connection to the table, by reading a row that no mailbox has.
pub(crate) async fn connect(table: &dyn Table) -> Result<()> {
    table.get(&Key::new(ITEM_PREFIX, "none")).await.map(drop)
}

fn partition(key: &ItemKey) -> String {
    format!("{ITEM_PREFIX}{key}")
}

/// Zero asks for the usual size.
fn page_size(limit: usize) -> usize {
    if limit == 0 { DEFAULT_PAGE } else { limit.min(LARGEST_PAGE) }
}

fn expiry(memory: Memory, now: Time) -> Option<Time> {
    match memory {
        Memory::Brief => Some(now + DAY),
        Memory::Month => Some(now + DAY * 30),
        Memory::Lasting => None,
    }
}

/// Sorts as text the way it does as a time.
fn sortable(time: Time) -> String {
    format!("{:018}", time.0.as_microsecond().max(0))
}

/// A place in an index that sorts by time, and that no other row has.
fn place(time: Time, row: &Key) -> String {
    format!("{}-{:016x}", sortable(time), hash(row))
}

fn time_of(place: &str) -> Option<Time> {
    Some(Time::default() + Duration::from_micros(place.split_once('-')?.0.parse().ok()?))
}

/// Spreads rows over `shards` partitions of an index.
fn shard(name: &str, row: &Key, shards: u64) -> String {
    format!("{name}#{}", (hash(row) >> 16) % shards)
}

/// FNV-1a, because stored keys depend on it and the standard hasher may change.
fn hash(key: &Key) -> u64 {
    let bytes = key.partition.bytes().chain(key.sort.bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
