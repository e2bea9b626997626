//! The decisions of the-loop, with no I/O, clock or randomness.
//!
//! An operator's files compile into a bundle. Each [`event::Event`] of an item is then decided against it:
//! the answer is a [`decision::Decision`] to store and carry out, or a [`facts::Need`] to fetch before asking again.

mod answers;
pub mod artifact;
pub mod bundle;
pub mod comment;
pub mod config;
pub mod control;
pub mod decision;
pub mod diagnostic;
pub mod effect;
pub mod event;
mod extensions;
pub mod facts;
pub mod graph;
mod hooks;
pub mod ids;
pub mod item;
mod links;
mod markdown;
pub mod payload;
pub mod request;
pub mod scenario;
mod text;
pub mod time;
mod yaml;
