//! The engine, adapters and Lambda handlers of the-loop.

pub mod api;
pub mod blobs;
pub mod bundles;
pub mod clock;
pub mod credentials;
pub mod dashboard;
pub mod doctor;
pub mod engine;
pub mod github;
pub mod lambda;
pub mod metrics;
pub mod poll;
pub mod secrets;
pub mod site;
pub mod store;
pub mod table;
pub mod transport;
pub mod webhook;
