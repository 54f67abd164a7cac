//! This machine as a relay's tenant: its keys, its token and its relay.

pub mod config;
pub mod devices;
pub mod log;
pub mod pairing;
pub mod pause;
pub(crate) mod reach;
pub mod replies;
pub mod same_account;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use wristpass_client::home::Home;
use wristpass_client::relay::Relay;
use wristpass_client::{files, outbox};
use wristpass_protocol::api::Enrolment;
use wristpass_protocol::envelope::{Address, Message, Sealed, Signed};
use wristpass_protocol::id::{HostId, RelayId, RequestId, Token};
use wristpass_protocol::keys::SecretKeys;
use wristpass_protocol::link::{Invite, RelayUrl};
use wristpass_protocol::text;

use self::devices::PairedDevice;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub keys: SecretKeys,
    pub token: Token,
    /// Where this host reaches the relay.
    pub relay: RelayUrl,
    pub relay_id: RelayId,
    /// Where devices reach it, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_url: Option<RelayUrl>,
}

#[derive(Debug, Clone)]
pub struct Host {
    pub home: Home,
    pub id: HostId,
    pub identity: Identity,
    pub relay: Relay,
}

fn path(home: &Home) -> PathBuf {
    home.data().join("host.json")
}

/// The list of paired devices, which belongs to one enrolment.
pub(crate) fn devices_file(home: &Home) -> PathBuf {
    home.data().join("devices.json")
}

impl Host {
    fn new(home: &Home, identity: Identity) -> Result<Self> {
        let relay = Relay::new(&identity.relay, Some(identity.token))?
            .with_proxy_credentials_of(home)
            .keeping_its_clock_in(home.data().join("relay-clock.json"));
        Ok(Self { home: home.clone(), id: identity.keys.public().fingerprint(), identity, relay })
    }

    pub fn find(home: &Home) -> Result<Option<Self>> {
        files::load(&path(home))?.map(|identity| Self::new(home, identity)).transpose()
    }

    pub fn load(home: &Home) -> Result<Self> {
        Self::find(home)?
            .context("this machine is not set up. Run `wristpass up`, or `wristpass setup INVITE`")
    }

    /// This machine's enrolment with `relay`, if it has one. An enrolment with another relay is an
    /// error, unless that one is to be replaced.
    pub fn enrolled_with(
        home: &Home,
        relay: Option<RelayId>,
        replace: bool,
    ) -> Result<Option<Self>> {
        match Self::find(home) {
            Ok(Some(host)) if Some(host.identity.relay_id) == relay => Ok(Some(host)),
            _ if replace => Ok(None),
            Ok(Some(host)) => bail!(
                "this machine is set up with another relay, at {}. To leave that relay, add --replace. Every device must then be paired again",
                host.relay.url()
            ),
            none => none,
        }
    }

    /// Enrols under new keys. An earlier enrolment and its devices stay until that has worked.
    pub async fn enrol(home: &Home, invite: &Invite, name: Option<&str>) -> Result<Self> {
        let default_name = name.is_none();
        let name = name.map_or_else(|| Ok(machine_name()), text::name)?;
        let as_stranger = Relay::new(&invite.relay, None)?.with_proxy_credentials_of(home);
        let relay_id = as_stranger.health().await?.id;

        // An invite works once, so the keys are saved first: a lost reply can then be asked again.
        let draft_path = home.data().join("enrolling.json");
        let draft = files::load::<Identity>(&draft_path)?.filter(|d| d.relay_id == relay_id);
        let (keys, token) = draft.map_or_else(
            || (SecretKeys::generate(), Token::random()),
            |draft| (draft.keys, draft.token),
        );
        let relay = invite.relay.clone();
        let identity =
            Identity { name: name.clone(), keys, token, relay, relay_id, public_url: None };
        files::save(&draft_path, &identity)?;

        let mut host = Self::new(home, identity)?;
        let enrolment = Enrolment { invite: invite.code, host: host.id, name, default_name, token };
        let enrolled = host.relay.enrol(&enrolment).await?;
        if default_name {
            host.identity.name = text::name(&enrolled.name)?;
        }
        // One that can't be read is a reason to start afresh.
        let earlier = Self::find(home).ok().flatten().filter(|earlier| earlier.id != host.id);
        files::save(&path(home), &host.identity)?;
        files::remove(&devices_file(home))?;
        files::remove(&draft_path)?;
        if let Some(earlier) = earlier
            && let Err(error) = earlier.dismiss_devices().await
        {
            crate::complain(&error.context(
                "devices may still show this machine as it was set up before. Unpair it on each",
            ));
        }
        Ok(host)
    }

    /// For an enrolment that has been replaced, which its devices would go on showing as paired.
    async fn dismiss_devices(&self) -> Result<()> {
        self.recognise(self.relay.url()).await?;
        for device in self.relay.host_status().await?.devices {
            self.relay.revoke(device.id).await?;
        }
        Ok(())
    }

    /// Saves new addresses for the same relay.
    pub async fn move_to(self, relay: RelayUrl, public_url: Option<RelayUrl>) -> Result<Self> {
        self.recognise(&relay).await?;
        outbox::readdress(&self.home, &self.identity.relay, &relay)?;
        let identity = Identity { relay, public_url, ..self.identity };
        files::save(&path(&self.home), &identity)?;
        Self::new(&self.home, identity)
    }

    /// Checks, without sending the token, that this host's relay answers at `url`.
    pub async fn recognise(&self, url: &RelayUrl) -> Result<()> {
        self.recognise_through(&Relay::new(url, None)?.with_proxy_credentials_of(&self.home)).await
    }

    /// The same, with a client that the caller has prepared.
    pub async fn recognise_through(&self, relay: &Relay) -> Result<()> {
        let (url, found) = (relay.url(), relay.health().await?.id);
        ensure!(
            found == self.identity.relay_id,
            "{url} is another relay, not the one that this machine is set up with. Check the address"
        );
        Ok(())
    }

    /// Signs a message about one request, and seals it to one device.
    pub(crate) fn seal<M: Message>(
        &self,
        message: &M,
        request: RequestId,
        to: &PairedDevice,
    ) -> Sealed {
        let address = Address::to_device(self.id, request, to.id);
        Signed::new(message, &address, &self.identity.keys).seal(&to.keys)
    }

    /// Whether its relay runs on this machine, as the one from `up` does, and so answers at once.
    pub fn has_own_relay(&self) -> bool {
        self.identity.relay.is_loopback() && !self.identity.relay.is_https()
    }

    /// The address that goes in pairing links.
    pub fn public_url(&self) -> &RelayUrl {
        self.identity.public_url.as_ref().unwrap_or(&self.identity.relay)
    }
}

fn machine_name() -> String {
    let system = rustix::system::uname();
    let full = system.nodename().to_string_lossy();
    text::name(full.split('.').next().unwrap_or_default()).unwrap_or_else(|_| "computer".into())
}
