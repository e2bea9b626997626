//! A table in memory with DynamoDB's limits and prices, for tests and the simulation.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use the_loop_core::time::Time;

use super::{Condition, Index, Key, Query, Row, Table, TableError, Write, check_limits};

#[derive(Default)]
pub struct MemoryTable(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    rows: BTreeMap<Key, Row>,
    places: BTreeMap<(Index, Key), Key>,
    usage: Usage,
}

/// What DynamoDB would have charged, index writes included. Reads of a lagging index are counted at the full price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub requests: usize,
    pub read_units: usize,
    pub write_units: usize,
}

impl MemoryTable {
    pub fn rows(&self) -> Vec<Row> {
        self.contents().rows.values().cloned().collect()
    }

    /// The usage since the last call.
    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut self.contents().usage)
    }

    /// Removes the rows that have expired by `now`.
    pub fn expire(&self, now: Time) {
        let Contents { rows, places, .. } = &mut *self.contents();
        rows.retain(|_, row| row.expires.is_none_or(|expires| expires > now));
        places.retain(|_, key| rows.contains_key(key));
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Table for MemoryTable {
    async fn get(&self, key: &Key) -> Result<Option<Row>, TableError> {
        let mut contents = self.contents();
        let row = contents.rows.get(key).cloned();
        contents.usage.requests += 1;
        contents.usage.read_units += read_units(row.as_ref().map_or(0, Row::bytes));
        Ok(row)
    }

    async fn query(&self, query: &Query) -> Result<Vec<Row>, TableError> {
        let Some((from, to)) = query.bounds() else { return Ok(Vec::new()) };
        let mut contents = self.contents();
        let place = |sort| (query.index, Key::new(&query.partition, sort));
        let mut range = contents.places.range(place(from)..=place(to));
        let rows: Vec<Row> = std::iter::from_fn(|| if query.descending { range.next_back() } else { range.next() })
            .map(|(_, key)| &contents.rows[key])
            .filter(|row| !query.has_passed(row))
            .take(query.limit)
            .map(|row| project(row, query.index))
            .collect();
        contents.usage.requests += 1;
        contents.usage.read_units += match query.index {
            // The index holds only keys, so DynamoDB fetches each row from the table.
            Index::Order => 1 + rows.iter().map(|row| read_units(row.bytes())).sum::<usize>(),
            _ => read_units(rows.iter().map(Row::bytes).sum()),
        };
        Ok(rows)
    }

    async fn write(&self, writes: &[Write]) -> Result<(), TableError> {
        check_limits(writes)?;
        if (1..writes.len()).any(|n| writes[..n].iter().any(|earlier| earlier.key() == writes[n].key())) {
            return Err(TableError::Unavailable("a transaction names one row twice".into()));
        }
        let mut contents = self.contents();
        contents.usage.requests += usize::from(!writes.is_empty());
        for write in writes {
            let bytes = write.bytes().max(contents.rows.get(write.key()).map_or(0, Row::bytes));
            contents.usage.write_units += bytes.div_ceil(1024) * writes.len().min(2);
        }
        let fails = |write: &Write| match (write.condition(), contents.rows.get(write.key())) {
            (Condition::Always, _) => false,
            (Condition::Absent, row) => row.is_some(),
            (Condition::Revision(revision), row) => row.is_none_or(|row| row.revision != revision),
        };
        if let Some(position) = writes.iter().position(fails) {
            return Err(TableError::ConditionFailed(position));
        }
        writes.iter().for_each(|write| contents.apply(write));
        Ok(())
    }
}

impl Contents {
    fn apply(&mut self, write: &Write) {
        let old = self.rows.remove(write.key());
        let new = match write {
            Write::Put(row, _) => Some(Row { expires: row.expires.map(Time::whole_second), ..row.clone() }),
            Write::Delete(..) => None,
        };
        for index in [Index::Primary].into_iter().chain(Index::SECONDARY) {
            let [was, is] = [&old, &new].map(|row| row.as_ref().and_then(|row| row.place(index)));
            let [old_card, new_card] = [&old, &new].map(|row| row.as_ref().and_then(|row| row.listed.as_ref()));
            self.usage.write_units += match index {
                Index::Primary => 0,
                _ if was != is => usize::from(was.is_some()) + usize::from(is.is_some()),
                _ if index.holds_listed_json() && is.is_some() => usize::from(old_card != new_card),
                _ => 0,
            };
            if let Some(place) = was {
                self.places.remove(&(index, place));
            }
            if let Some(place) = is {
                self.places.insert((index, place), write.key().clone());
            }
        }
        self.rows.extend(new.map(|row| (row.key.clone(), row)));
    }
}

fn read_units(bytes: usize) -> usize {
    bytes.div_ceil(4096).max(1)
}

fn project(row: &Row, index: Index) -> Row {
    let bare = Row::bare(row.key.clone());
    match (index, &row.listed) {
        (Index::Due, _) => Row { due: row.due.clone(), ..bare },
        (Index::List | Index::Filtered(_), Some((_, card))) => {
            let listed = row.place(index).map(|place| (place, card.clone()));
            let mut filtered = row.filtered.clone();
            filtered.retain(|filter, _| index == Index::Filtered(*filter));
            Row { format: row.format, body: card.clone(), listed, filtered, ..bare }
        }
        _ => row.clone(),
    }
}
