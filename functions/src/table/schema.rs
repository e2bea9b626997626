//! The table's attributes and indexes. A deployment's template must declare the same.

use super::{Filter, Index};

pub const PARTITION: &str = "pk";
pub const SORT: &str = "sk";
/// The time-to-live attribute, in epoch seconds.
pub const EXPIRES: &str = "ttl";

pub(super) const FORMAT: &str = "v";
pub(super) const REVISION: &str = "rev";
pub(super) const BODY: &str = "body";
pub(super) const CARD: &str = "card";

/// Every key attribute is a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexSchema {
    /// None for the table itself.
    pub name: Option<&'static str>,
    pub partition: &'static str,
    pub sort: &'static str,
    /// What it holds besides keys.
    pub includes: &'static [&'static str],
}

impl IndexSchema {
    /// Only the table and its local indexes can be read consistently.
    pub fn is_global(&self) -> bool {
        self.partition != PARTITION
    }
}

impl Index {
    pub const fn schema(self) -> IndexSchema {
        match self {
            Self::Primary => IndexSchema { name: None, partition: PARTITION, sort: SORT, includes: &[] },
            Self::Order => IndexSchema { name: Some("order"), partition: PARTITION, sort: "osk", includes: &[] },
            Self::Due => IndexSchema { name: Some("due"), partition: "dpk", sort: "dsk", includes: &[] },
            Self::List => list("list", "lpk"),
            Self::Filtered(Filter::Repo) => list("by-repo", "rpk"),
            Self::Filtered(Filter::Loop) => list("by-loop", "gpk"),
            Self::Filtered(Filter::Both) => list("by-both", "bpk"),
        }
    }
}

const fn list(name: &'static str, partition: &'static str) -> IndexSchema {
    IndexSchema { name: Some(name), partition, sort: "lsk", includes: &[FORMAT, CARD] }
}
