//! What the person has chosen, so that `up` asks once, and can put a lost handler back.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wristpass_client::files;
use wristpass_client::home::Home;
use wristpass_protocol::link::RelayUrl;

use super::Audience;
use super::serve_config::Handler;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// The person wants no handler.
    pub is_off: bool,
    /// It stays while Tailscale is off, since paired devices know its address.
    pub last_handler: Option<Remembered>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Remembered {
    pub url: RelayUrl,
    /// By this, the handler is still known after the relay has moved to another port.
    pub target: RelayUrl,
    pub audience: Audience,
}

fn path(home: &Home) -> PathBuf {
    home.data().join("tailscale.json")
}

impl Record {
    pub(super) fn load(home: &Home) -> Result<Self> {
        Ok(files::load(&path(home))?.unwrap_or_default())
    }

    pub(super) fn of(handler: &Handler) -> Self {
        let Handler { url, target, audience, .. } = handler.clone();
        Self { is_off: false, last_handler: Some(Remembered { url, target, audience }) }
    }

    pub(super) fn save(&self, home: &Home) -> Result<()> {
        if Self::load(home)? == *self { Ok(()) } else { files::save(&path(home), self) }
    }

    /// The audience that a handler at this address is meant to have, if there is meant to be one.
    pub(super) fn audience_at(&self, url: &RelayUrl) -> Option<Audience> {
        let last = self.last_handler.as_ref()?;
        (!self.is_off && last.url == *url).then_some(last.audience)
    }
}
