//! Pushes. A provider makes one try and says how it went; the outbox decides what and when.
//!
//! No report of an attempt, and so no log, holds a device token or an endpoint.
//! `docs/relay/push.md` is the operator's page.

mod apns;
mod dispatcher;
mod transport;
mod vapid;
mod web;

use std::time::Duration;

use wristpass_protocol::VERSION;
use wristpass_protocol::api::{Environment, PushTarget};
use wristpass_protocol::push::{Event, Push, Subject};
use wristpass_protocol::time::Timestamp;

pub(crate) use self::apns::{Apns, ApnsCredentials, environment_name};
pub(crate) use self::dispatcher::dispatch;
pub(crate) use self::transport::Transport;
pub(crate) use self::vapid::Vapid;
use self::web::WebPush;
use crate::config::Config;
use crate::refusal::{Refusal, Result};

pub(crate) struct Message {
    pub to: PushTarget,
    pub event: Event,
    /// Someone is waiting for an answer.
    pub urgent: bool,
    /// APNs stores one push for an offline device. False if that must stay a live prompt's.
    pub may_be_stored: bool,
    pub made_at: Timestamp,
    pub expires_at: Timestamp,
}

impl Message {
    fn body(&self) -> Push {
        Push { v: VERSION, event: self.event.clone() }
    }

    fn subject(&self) -> Option<&Subject> {
        match &self.event {
            Event::Request { subject, .. } | Event::Settled { subject, .. } => Some(subject),
            Event::Overruled { .. } | Event::Test => None,
        }
    }
}

/// How one try at sending a push went.
pub(crate) enum Attempt {
    Sent,
    Skipped(&'static str),
    Failed { why: String, next: Next },
}

/// What a failure calls for.
#[derive(Clone, Copy)]
pub(crate) enum Next {
    GiveUp,
    Retry,
    /// Retry, and send this device nothing meanwhile. The service may have said for how long.
    SlowDown(Option<Duration>),
    /// The target has been dead since then.
    Forget(Timestamp),
}

impl Next {
    fn because(self, why: impl Into<String>) -> Attempt {
        Attempt::Failed { why: why.into(), next: self }
    }
}

pub(crate) struct Providers {
    apns: Apns,
    web: WebPush,
}

impl Providers {
    pub(crate) fn load(config: &Config, vapid_key: &[u8]) -> anyhow::Result<Self> {
        let transport = Transport::load(&config.push)?;
        let apns = Apns::load(&config.apns, &transport)?;
        Ok(Self { apns, web: WebPush::new(config, Vapid::new(vapid_key, config)?, &transport) })
    }

    pub(crate) fn apns_environments(&self) -> Vec<Environment> {
        self.apns.environments()
    }

    pub(crate) fn web_push_key(&self) -> &str {
        self.web.public_key()
    }

    /// An APNs token is taken even without a key for it, which the operator may yet add.
    pub(crate) fn check(&self, target: &PushTarget) -> Result<()> {
        let checked = match target {
            PushTarget::Apns { token, .. } => apns::check_token(token),
            PushTarget::WebPush { endpoint, p256dh, auth } => {
                self.web.subscription(endpoint, p256dh, auth).map(drop)
            }
        };
        checked.map_err(Refusal::BadPushTarget)
    }

    async fn send(&self, message: &Message) -> Attempt {
        match &message.to {
            PushTarget::Apns { token, environment, platform } => {
                self.apns.send(token, *environment, *platform, message).await
            }
            // Checked again, since the list of services may have changed.
            PushTarget::WebPush { endpoint, p256dh, auth } => {
                match self.web.subscription(endpoint, p256dh, auth) {
                    Ok(subscription) => self.web.send(&subscription, message).await,
                    Err(why) => Next::GiveUp.because(why),
                }
            }
        }
    }
}
