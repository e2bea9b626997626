//! Hands out the slots for agent runs.

use the_loop_core::bundle::Bundle;
use the_loop_core::ids::{Digest, TaskId};
use the_loop_core::request::{Op, Reply, Runner, Taker};
use the_loop_core::time::Time;

use super::requests::LONGEST_REQUEST;
use super::{Engine, Error, Result};
use crate::store::queue::{self, Turn};

/// What is left of the line after this many turns is for the next caller.
const MOST_TURNS: usize = 50;

impl Engine {
    /// Gives `worker` the task that has waited longest, if a slot is free, under the token with this digest.
    /// A task whose answer never reaches the worker falls silent, and is retried.
    pub async fn lease_task(&self, worker: &str, token: &Digest) -> Result<Option<TaskId>> {
        let (bundle, deadline) = (self.bundle().await?, self.now() + LONGEST_REQUEST);
        let take = |task: &TaskId| Op::Take {
            task: task.number,
            token: token.clone(),
            taker: Taker::Worker { name: worker.into() },
        };
        for _ in 0..MOST_TURNS {
            if deadline.since(self.now()) < LONGEST_REQUEST * 3 / 4 {
                break;
            }
            let Some(turn) = self.call_next(&bundle, Runner::Worker, &take).await? else { break };
            if !turn.has_slot {
                self.ring(&turn.event.key());
                continue;
            }
            match self.answer(&turn.event, deadline).await {
                Ok(Reply::Task(task)) => return Ok(Some(task)),
                Ok(_) | Err(Error::Failed(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Fills the free slots with tasks for GitHub Actions.
    pub(super) async fn admit(&self, bundle: &Bundle) -> Result<()> {
        for _ in 0..MOST_TURNS {
            let admit = |task: &TaskId| Op::Admit { task: task.number };
            let Some(turn) = self.call_next(bundle, Runner::GithubActions, &admit).await? else { break };
            self.ring(&turn.event.key());
        }
        Ok(())
    }

    async fn call_next(
        &self,
        bundle: &Bundle,
        runner: Runner,
        start: &(dyn Fn(&TaskId) -> Op + Sync),
    ) -> Result<Option<Turn>> {
        let now = self.stamp(Time::default());
        Ok(queue::call_next(self.table(), runner, &bundle.config.agents, now, start).await?)
    }
}
