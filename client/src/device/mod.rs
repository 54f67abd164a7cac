//! A paired device, with keys of its own. It shows only what a paired host has signed, and reports
//! success only on that host's receipt.
//!
//! The terminal device and the bridge both pair ([`Device::join`]), read their inboxes
//! ([`InboxReader`]), and open and sign messages ([`HostChannel`]) with this code. [`MergedInbox`]
//! and its [`Entry`] build on that for the terminal device, which is sent whole cards.
//! [`MergedSessions`] lists its hosts' sessions, and each [`SessionEntry`] takes orders.

mod answering;
mod entry;
mod inbox_reader;
mod joining;
mod membership;
mod merged;
mod merged_inbox;
mod namesakes;
mod replying;
mod sessions;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use wristpass_protocol::id::{HostId, Token};
use wristpass_protocol::keys::{PublicKeys, SecretKeys};
use wristpass_protocol::link::RelayUrl;

pub use self::answering::Verdict;
pub use self::entry::Entry;
pub use self::inbox_reader::{InboxChange, InboxReader, RequestKey};
pub use self::membership::{HostChannel, Membership, SignedAnswer};
pub use self::merged::Merged;
pub use self::merged_inbox::{MergedInbox, PAST_ENTRIES};
pub use self::sessions::{MergedSessions, OrderVerdict, SentOrder, SessionEntry, Standing};
use crate::files;
use crate::home::Home;
use crate::outbox::{self, Message};
use crate::relay::Relay;

#[derive(Debug, Clone)]
pub struct Device {
    pub keys: SecretKeys,
    pub accounts: Vec<Account>,
    home: Home,
}

#[derive(Serialize, Deserialize)]
struct DeviceFile {
    keys: SecretKeys,
    accounts: Vec<Account>,
}

/// What the device stores for one relay.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Account {
    pub relay: RelayUrl,
    pub token: Token,
    pub hosts: Vec<PairedHost>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PairedHost {
    pub name: String,
    pub keys: PublicKeys,
}

impl Default for DeviceFile {
    fn default() -> Self {
        Self { keys: SecretKeys::generate(), accounts: Vec::new() }
    }
}

impl Device {
    /// The file that holds its keys and its hosts.
    pub fn path(home: &Home) -> PathBuf {
        home.data().join("device.json")
    }

    /// The device of that home, whether or not it is paired with any host.
    pub fn find(home: &Home) -> Result<Option<Self>> {
        let file = files::load(&Self::path(home))?;
        Ok(file.map(|DeviceFile { keys, accounts }| Self { keys, accounts, home: home.clone() }))
    }

    pub fn is_paired(&self) -> bool {
        self.accounts.iter().any(|account| !account.hosts.is_empty())
    }

    pub fn load(home: &Home) -> Result<Self> {
        Self::find(home)?
            .filter(Self::is_paired)
            .context("this terminal is not paired. Run `wristpass inbox join LINK --name NAME` with a link from `wristpass pair`")
    }

    /// Unpairs from the host with this name or id.
    pub async fn leave(home: &Home, name: &str) -> Result<()> {
        let device = Self::load(home)?;
        let named: Vec<(&Account, HostId)> = (device.accounts.iter())
            .flat_map(|account| account.hosts.iter().map(move |host| (account, host)))
            .map(|(account, host)| (account, host, host.keys.fingerprint()))
            .filter(|(_, host, id)| {
                host.name == name
                    || id.to_string() == name
                    || device.distinct_name(*id).is_some_and(|it| it == name)
            })
            .map(|(account, _, id)| (account, id))
            .collect();
        let (account, host) = match named[..] {
            [only] => only,
            [] => bail!("this terminal is not paired with {name:?}"),
            _ => {
                let ids: Vec<String> = named.iter().map(|(_, id)| id.to_string()).collect();
                bail!("several hosts are named {name:?}. Give one's id: {}", ids.join(", "))
            }
        };
        files::update(&Self::path(home), |device: &mut DeviceFile| {
            device.forget(host);
            Ok(())
        })?;
        let relay = account.connect()?.with_proxy_credentials_of(home);
        match relay.leave(host).await {
            Err(error) if error.is_transient() => {
                outbox::send_later(home, &relay, Message::Leave { host })?;
                Err(error).context("unpaired here, but the relay doesn't know yet. It will be told")
            }
            _ => Ok(()),
        }
    }
}

impl DeviceFile {
    fn forget(&mut self, host: HostId) {
        for account in &mut self.accounts {
            account.hosts.retain(|paired| paired.keys.fingerprint() != host);
        }
    }
}

impl Account {
    pub fn connect(&self) -> Result<Relay> {
        Relay::new(&self.relay, Some(self.token))
    }

    fn host(&self, id: HostId) -> Option<&PairedHost> {
        self.hosts.iter().find(|host| host.keys.fingerprint() == id)
    }
}
