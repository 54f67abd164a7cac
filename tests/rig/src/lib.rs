//! What Wristpass's tests stand on. Every program runs as a real process, in a throw-away home,
//! with a scrubbed environment, and talks only to servers that the test started on loopback.
//!
//! A helper that can't do its job panics, and says what it saw.

pub mod agent;
pub mod apns;
pub mod claude;
pub mod codex;
pub mod distance;
pub mod events;
pub mod flood;
pub mod host;
pub mod https;
pub mod leftovers;
pub mod mcp;
pub mod model;
pub mod newcomer;
pub mod phone;
pub mod pretend;
pub mod process;
pub mod proxy;
pub mod relay;
pub mod sandbox;
pub mod scripted_host;
pub mod server;
pub mod stage;
pub mod tailscale;
pub mod terminal;
pub mod tmux;
pub mod wait;

/// A number from the environment, by which a long run differs from a short one.
pub fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    std::env::var(name).map_or(default, parse)
}
