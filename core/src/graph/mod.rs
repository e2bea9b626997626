//! Graphs: a team's process as nodes, hook chains and edges.

mod compile;
pub mod draw;
mod keys;
mod model;
mod node;
mod paths;
pub mod reference;
mod schema;
pub mod shipped;
mod slot;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use compile::{Compiled, MAX_NODES, Surroundings, compile};
pub(crate) use compile::{check_provided, values};
pub use model::{Edge, Graph, Guarantee};
pub use node::{Call, Hook, Node};
pub(crate) use schema::object as schema_object;
pub use schema::schema;
pub use slot::{BadSlot, Slot};
pub use vocabulary::*;
