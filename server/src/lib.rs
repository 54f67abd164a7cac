//! The Wristpass relay: stores sealed requests, routes their answers, and sends pushes.
//!
//! It can neither read nor approve anything. SQLite holds the truth; what lives in memory only
//! wakes polls and times leases. `docs/reference/protocol.md` specifies the routes.

mod address;
pub mod admin;
mod clock;
pub mod config;
mod connection;
mod folder;
mod leases;
mod listener;
mod lobby;
mod pem;
mod push;
mod refusal;
mod relay;
mod routes;
mod store;
mod throttle;
mod tls;
mod upkeep;
mod uploads;
mod waiters;
mod watching;

pub use clock::{Clock, SystemClock};
pub use config::{Config, Overrides, remember};
pub use folder::AlreadyRunning;
pub use relay::Relay;
