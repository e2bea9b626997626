//! How what happens on GitHub finds its work item, and reaches its graph.

mod closing;
mod coupling;
mod deliveries;
mod links;
mod relaying;
mod results;

use crate::harness::{Thread, World};

/// A pull request of `octo/app`, from a branch with one new commit.
async fn open_pull(world: &World, by: &str, branch: &str, description: &str) -> Thread {
    world.repo.push(by, branch, &[("changed", branch)]);
    let pull = world.thread(world.repo.open_pull_request(by, branch, "Mend it", description));
    world.settle().await;
    pull
}

/// The number and the state of each of the item's pull requests.
async fn pulls(issue: &Thread) -> Vec<String> {
    issue.status().await.pull_requests.iter().map(|pull| format!("{} {}", pull.item.number, pull.state)).collect()
}
