//! The writes to GitHub of the last minute and the last hour, counted in one row for all instances.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use the_loop_core::config::Github;
use the_loop_core::time::Time;
use tokio::sync::Mutex;

use super::Result;
use crate::table::{Key, Row, Table, TableError, Write};

/// The length of each window and of the slots that it is counted in, in seconds.
const WINDOWS: [(i64, i64); 2] = [(60, 5), (3600, 120)];
const MOST_RACES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Allowance {
    Writes(u32),
    NotBefore(Time),
}

/// For each window, how many writes stop counting at which second.
#[derive(Default, Serialize, Deserialize)]
struct Spent([BTreeMap<i64, u32>; 2]);

/// Remembers the row as it last saw it. Others can only have spent more, so a refusal needs no request, and a grant
/// needs no read unless its conditional write fails.
#[derive(Default)]
pub(crate) struct WriteBudget(Mutex<Option<Row>>);

impl WriteBudget {
    /// Grants `wish` while there is plenty, else `need`. The last quarter of the budget is not for cosmetics.
    pub async fn take(
        &self,
        table: &dyn Table,
        limits: &Github,
        (need, wish): (u32, u32),
        is_cosmetic: bool,
        now: Time,
    ) -> Result<Allowance> {
        let key = Key::new("budget", "writes");
        let whole = [limits.writes_per_minute, limits.writes_per_hour];
        let plenty = whole.map(|limit| limit - limit / 4);
        let mut known = self.0.lock().await;
        for _ in 0..MOST_RACES {
            let mut spent: Spent = known.as_ref().map(Row::read).transpose()?.unwrap_or_default();
            spent.0.iter_mut().for_each(|window| window.retain(|&ends, _| ends > now.seconds()));
            if let Some(time) = spent.no_room_before(need, if is_cosmetic { plenty } else { whole }) {
                return Ok(Allowance::NotBefore(time));
            }
            let is_plenty = plenty.iter().all(|&limit| wish <= limit) && spent.no_room_before(wish, plenty).is_none();
            let granted = if is_plenty { wish.max(need) } else { need };
            for (window, (length, slot)) in spent.0.iter_mut().zip(WINDOWS) {
                *window.entry((now.seconds() / slot + 1) * slot + length).or_default() += granted;
            }
            let write = [Row::new(key.clone(), &spent).replacing(known.as_ref())];
            match (table.write(&write).await, write) {
                (Ok(()), [Write::Put(row, _)]) => {
                    *known = Some(row);
                    return Ok(Allowance::Writes(granted));
                }
                (Err(error @ TableError::Unavailable(_)), _) => return Err(error),
                _ => *known = table.get(&key).await?,
            }
        }
        Err(TableError::Conflict)
    }
}

impl Spent {
    /// None if there is room now. What is larger than a whole limit fits when nothing else counts.
    fn no_room_before(&self, writes: u32, limits: [u32; 2]) -> Option<Time> {
        let crowded_until = |(window, limit): (&BTreeMap<i64, u32>, u32)| {
            let mut total = writes;
            window.iter().rev().find_map(|(&ends, &count)| {
                total = total.saturating_add(count);
                (total > limit).then_some(ends)
            })
        };
        self.0.iter().zip(limits).filter_map(crowded_until).max().map(Time::from_seconds)
    }
}
