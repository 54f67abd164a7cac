//! Tailscale as the way from a phone to this machine's relay.
//!
//! Only a handler that leads to the relay is ever added, changed or removed. A new one gets a port
//! that nothing else uses, because Tailscale replaces handlers without asking, publishes a port as a
//! whole, and browsers give all of a port's pages the same storage. Nothing becomes public, and
//! `sudo` never runs, unless the person has said so.

mod arrange;
mod check;
mod cli;
mod editor;
mod question;
mod record;
mod serve_config;
mod status;
mod tailnet;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::arrange::{offer, publish, repair, withdraw};
pub(crate) use self::check::Route;

/// Who can reach the relay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Audience {
    /// Tailscale calls this Serve.
    Tailnet,
    /// Tailscale calls this Funnel.
    Internet,
}

impl Audience {
    /// Tailscale's command for it, which is also the value of `up --tailscale`.
    fn command(self) -> &'static str {
        match self {
            Self::Tailnet => "serve",
            Self::Internet => "funnel",
        }
    }
}

impl fmt::Display for Audience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tailnet => "your tailnet",
            Self::Internet => "the internet",
        })
    }
}
