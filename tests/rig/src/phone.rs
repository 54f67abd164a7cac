//! A paired device that works at the level of the protocol: it takes pushes, and signs whatever the
//! test tells it to.

use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use wristpass_client::device::Device;
use wristpass_client::home::Home;
use wristpass_client::relay::{InboxQuery, Relay, Retry};
use wristpass_protocol::answer::{Answer, Response, Via};
use wristpass_protocol::api::{AnswerRequest, Content, Environment, Platform, PushTarget};
use wristpass_protocol::banner::Banner;
use wristpass_protocol::bridge::BridgeLink;
use wristpass_protocol::envelope::{Address, Sealed, Signed};
use wristpass_protocol::id::{DeviceId, HostId, RequestId};
use wristpass_protocol::keys::{PublicKeys, SecretKeys};
use wristpass_protocol::push::{Event, Push};

use crate::sandbox::Sandbox;
use crate::terminal::Terminal;
use crate::wait::{PATIENCE, wait_for};

pub struct Phone {
    /// The same device, from the command line.
    pub inbox: Terminal,
    pub id: DeviceId,
    pub keys: SecretKeys,
    pub host_keys: PublicKeys,
    relay: Relay,
    runtime: Runtime,
}

/// A request, and what the phone has seen of it.
#[derive(Debug, Clone)]
pub struct Alert {
    pub request: RequestId,
    pub banner: Banner,
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().expect("a runtime starts")
}

impl Phone {
    pub fn paired(host: &Sandbox, name: &str) -> Self {
        Self::from(Terminal::paired(host, name))
    }

    /// Joins by a link from `pair --bridge`, under the name `bridge`, and says that it is a `kind`.
    pub fn through_bridge_link(host: &Sandbox, kind: &str) -> Self {
        let (machine, mut pair) = (Sandbox::default(), host.start(&["pair", "--bridge"]));
        let link = pair.first_line().parse::<BridgeLink>().expect("a bridge's link").pairing();
        let home = Home::at(&machine.wristpass_home).expect("the home has a path");
        let join =
            Device::join(&home, &link, kind.to_owned().into(), "bridge", std::future::pending());
        runtime().block_on(join).expect("the host takes the join");
        pair.finish().ok();
        Self::from(Terminal(machine))
    }

    pub fn from(inbox: Terminal) -> Self {
        let Device { keys, accounts, .. } = inbox.device();
        Self {
            inbox,
            id: accounts[0].token.device_id(),
            keys,
            host_keys: accounts[0].hosts[0].keys,
            relay: accounts[0].connect().expect("a client can be made"),
            runtime: runtime(),
        }
    }

    pub fn host(&self) -> HostId {
        self.host_keys.fingerprint()
    }

    pub fn register_for_apns(&self) {
        let (environment, platform) = (Environment::Production, Platform::Ios);
        let target =
            PushTarget::Apns { token: self.id.to_string().repeat(2), environment, platform };
        self.runtime.block_on(self.relay.register_push(&target)).expect("the relay takes a token");
    }

    /// Verifies and opens a push, with no call to the relay.
    #[track_caller]
    pub fn open(&self, push: &Push) -> Alert {
        let Event::Request { subject, banner, .. } = &push.event else {
            panic!("not a request's push: {push:?}");
        };
        self.open_banner(subject.request, banner)
    }

    /// The alert of a card that the terminal device has listed.
    pub fn fetch(&self, card: &Value) -> Alert {
        let request = serde_json::from_value(card["id"].clone()).expect("a card has an id");
        self.open_banner(request, &self.content(request).banner)
    }

    /// Waits for a pending request, by the relay's word alone.
    #[track_caller]
    pub fn pending_alert(&self) -> Alert {
        let request = wait_for("a pending request", || {
            let inbox = self
                .runtime
                .block_on(self.relay.inbox(&InboxQuery::default()))
                .expect("an inbox")?;
            inbox.items.first().map(|item| item.request)
        });
        self.open_banner(request, &self.content(request).banner)
    }

    /// All that is signed in the card's place, whatever kind of message it is.
    pub fn unsealed_card(&self, alert: &Alert) -> Value {
        let signed =
            self.content(alert.request).card.unseal(&self.keys).expect("it is for this device");
        jsonwebtoken::dangerous::insecure_decode_claims(&signed.0).expect("it is a JWS")
    }

    fn content(&self, request: RequestId) -> Content {
        self.runtime
            .block_on(self.relay.content(self.host(), request))
            .expect("the relay has the card")
    }

    fn open_banner(&self, request: RequestId, banner: &Sealed) -> Alert {
        let address = Address::to_device(self.host(), request, self.id);
        let banner = banner.open(&address, &self.host_keys, &self.keys);
        Alert { request, banner: banner.expect("the banner is the host's") }
    }

    pub fn sign(&self, alert: &Alert, via: Via, response: impl Into<Response>) -> Sealed {
        let answer =
            Answer { device: self.id, digest: alert.banner.digest, via, response: response.into() };
        let address = Address::to_host(self.host(), alert.request);
        Signed::new(&answer, &address, &self.keys).seal(&self.host_keys)
    }

    /// Returns whether the relay took these bytes for the request's answer.
    pub fn send(&self, request: RequestId, answer: &Sealed) -> bool {
        let body = AnswerRequest { answer: answer.clone() };
        let relay = self.relay.retrying(Retry::For(PATIENCE));
        let sent = relay.answer(self.host(), request, &body);
        self.runtime.block_on(sent).expect("the relay answers").accepted
    }

    pub fn tap(&self, alert: &Alert, via: Via, response: impl Into<Response>) -> bool {
        self.send(alert.request, &self.sign(alert, via, response))
    }
}
