//! The device's side of pairing.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::time::timeout;
use wristpass_protocol::api::JoinRequest;
use wristpass_protocol::envelope::Address;
use wristpass_protocol::id::Token;
use wristpass_protocol::link::{PairingLink, RelayUrl};
use wristpass_protocol::pairing::{DeviceKind, Join, Joiner, Offer, Welcome};
use wristpass_protocol::text;

use super::{Account, Device, DeviceFile, PairedHost};
use crate::files;
use crate::home::Home;
use crate::outbox::{self, Message};
use crate::relay::{Relay, Retry, poll_until};

/// The host answers a join at once, unless `wristpass pair` is no longer running.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(30);

impl Device {
    /// The host that made `link`, if the link can still be used. This uses nothing up.
    pub async fn host_of(home: &Home, link: &PairingLink) -> Result<PairedHost> {
        let relay = Relay::new(&link.relay, None)?.with_proxy_credentials_of(home);
        let offer = relay.offer(link.secret.id()).await?.offer;
        let offer = Offer::verify(&offer, &link.secret, link.host)
            .context("what the relay sent is not from the host that made this link, so nothing was paired. Run `wristpass pair` again, and copy the whole link")?;
        Ok(PairedHost { name: text::visible_line(&offer.name), keys: offer.keys })
    }

    /// Pairs with the host that made `link`, unless `stop` comes first, and returns that host's name.
    /// Whenever it fails, the host is not paired with this device either.
    pub async fn join(
        home: &Home,
        link: &PairingLink,
        kind: DeviceKind,
        name: &str,
        stop: impl Future<Output = ()>,
    ) -> Result<String> {
        let name = text::name(name)?;
        let (pairing, host) = (link.secret.id(), Self::host_of(home, link).await?);

        // The keys are on disk before the host learns of them.
        let path = Self::path(home);
        let (keys, account) = files::update(&path, |device: &mut DeviceFile| {
            Ok((device.keys.clone(), device.account(&link.relay).clone()))
        })?;
        outbox::cancel(home, &Message::Leave { host: link.host })?;
        let relay = account.connect()?.with_proxy_credentials_of(home);
        let id = account.token.device_id();
        let devices = vec![Joiner { id, name, kind, keys: keys.public() }];
        let join = Join { devices }.vouch(&link.secret, &keys, &host.keys);
        let request = JoinRequest { join, tokens: vec![account.token] };

        let complete = async {
            relay.retrying(Retry::For(WELCOME_TIMEOUT)).join(pairing, &request).await?;
            let relay = relay.retrying(Retry::Forever);
            let poll = || async { Ok(relay.await_welcome(pairing).await?.welcome) };
            let welcome = timeout(WELCOME_TIMEOUT, poll_until(poll)).await.context(
                "the machine that made this link didn't answer. Run `wristpass pair` there again, leave it running, and use its new link",
            )??;
            let address = Address::to_device(link.host, pairing.into(), id);
            let opened = welcome.open::<Welcome>(&address, &host.keys, &keys);
            opened.context("the confirmation of the pairing is not from the host that made this link, so it was refused. Run `wristpass pair` again")?;
            files::update(&path, |device: &mut DeviceFile| {
                device.forget(link.host);
                device.account(&link.relay).hosts.push(host.clone());
                Ok(host.name.clone())
            })
        };
        let paired = tokio::select! {
            paired = complete => paired,
            () = stop => Err(anyhow!("pairing was called off")),
        };
        if paired.is_err() {
            let was_paired = account.host(link.host).is_some();
            let message = Message::TakeJoinBack { host: link.host, pairing, was_paired };
            if message.send(&relay).await.is_err_and(|error| error.is_transient()) {
                outbox::send_later(home, &relay, message)?;
            }
        }
        paired
    }
}

impl DeviceFile {
    fn account(&mut self, relay: &RelayUrl) -> &mut Account {
        let known = self.accounts.iter().position(|account| account.relay == *relay);
        let index = known.unwrap_or_else(|| {
            let account = Account { relay: relay.clone(), token: Token::random(), hosts: vec![] };
            self.accounts.push(account);
            self.accounts.len() - 1
        });
        &mut self.accounts[index]
    }
}
