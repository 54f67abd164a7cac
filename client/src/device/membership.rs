//! A device at one relay, and its sealed exchange with each of its hosts there.
//!
//! Whatever a device opens or signs for a request passes through a [`HostChannel`], so only what a
//! paired host has signed for this device and this request is ever shown.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wristpass_protocol::answer::{Answer, Response, Via};
use wristpass_protocol::api::{AnswerRequest, Item};
use wristpass_protocol::envelope::{Address, Message, Sealed, Signed};
use wristpass_protocol::id::{DeviceId, Digest, HostId, RequestId};
use wristpass_protocol::keys::{PublicKeys, SecretKeys};
use wristpass_protocol::receipt::Receipt;

use super::{Account, Device};
use crate::relay::Relay;

/// An [`Account`] that is ready for use. Clones share their connections.
#[derive(Debug, Clone)]
pub struct Membership {
    relay: Relay,
    account: Account,
    keys: SecretKeys,
}

impl Device {
    /// One for each relay at which this device has a host.
    pub fn memberships(&self) -> Result<Vec<Membership>> {
        let connect = |account: &Account| {
            let relay = account.connect()?.with_proxy_credentials_of(&self.home);
            Ok(Membership { relay, account: account.clone(), keys: self.keys.clone() })
        };
        self.accounts.iter().filter(|account| !account.hosts.is_empty()).map(connect).collect()
    }
}

impl Membership {
    pub fn relay(&self) -> &Relay {
        &self.relay
    }

    pub fn hosts(&self) -> Vec<HostId> {
        self.account.hosts.iter().map(|host| host.keys.fingerprint()).collect()
    }

    pub fn has_host(&self, host: HostId) -> bool {
        self.account.host(host).is_some()
    }

    /// `None` unless the device is paired with `host` at this relay.
    pub fn channel_to(&self, host: HostId) -> Option<HostChannel> {
        Some(HostChannel {
            host_keys: self.account.host(host)?.keys,
            relay: self.relay.clone(),
            device: self.account.token.device_id(),
            keys: self.keys.clone(),
        })
    }
}

/// What it takes to exchange messages with one host.
#[derive(Debug)]
pub struct HostChannel {
    relay: Relay,
    device: DeviceId,
    keys: SecretKeys,
    host_keys: PublicKeys,
}

/// An answer that is ready to send. Every try sends the same bytes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SignedAnswer {
    sealed: Sealed,
    digest: Digest,
}

impl HostChannel {
    pub fn relay(&self) -> &Relay {
        &self.relay
    }

    /// `None` unless the host signed it for this device and this request.
    pub fn open<M: Message>(&self, request: RequestId, sealed: &Sealed) -> Option<M> {
        let address = Address::to_device(self.host_keys.fingerprint(), request, self.device);
        sealed.open(&address, &self.host_keys, &self.keys).ok()
    }

    /// The host's latest receipt for `request`, if `item` holds one.
    pub fn receipt(&self, request: RequestId, item: &Item) -> Option<Receipt> {
        let sealed = [&item.receipt, &item.update].into_iter().flatten();
        Receipt::latest(sealed.filter_map(|sealed| self.open(request, sealed)))
    }

    /// `card` is the digest that the request's banner named.
    pub fn sign(
        &self,
        request: RequestId,
        card: Digest,
        via: Via,
        response: Response,
    ) -> SignedAnswer {
        let answer = Answer { device: self.device, digest: card, via, response };
        let (sealed, digest) = self.seal(request, &answer);
        SignedAnswer { sealed, digest }
    }

    /// Signs `message` for this host and this request. The digest is what a receipt names it by.
    pub(super) fn seal(&self, request: RequestId, message: &impl Message) -> (Sealed, Digest) {
        let address = Address::to_host(self.host_keys.fingerprint(), request);
        let signed = Signed::new(message, &address, &self.keys);
        (signed.seal(&self.host_keys), signed.digest())
    }
}

impl SignedAnswer {
    /// The body of the call that sends it.
    pub fn body(&self) -> AnswerRequest {
        AnswerRequest { answer: self.sealed.clone() }
    }

    /// Whether the host handed this very answer over, and doesn't know it to have lost.
    pub fn was_handed_over(&self, receipt: &Receipt) -> bool {
        receipt.hands_over(self.digest)
    }
}
