//! Apple's push service: a key, a provider token and a lasting HTTP/2 connection for each
//! environment. `a2` builds what is sent, and `reqwest` sends it.
//!
//! The client of `a2` 0.10 won't do: its hosts and roots are compiled in, so no test could reach it,
//! it fails to parse `ExpiredToken`, and its debug output holds the provider token.

mod credentials;
mod payload;
mod responses;

use std::time::Duration;

use a2::request::payload::PayloadLike;
use anyhow::{Context, ensure};
use reqwest::{Client, ClientBuilder, RequestBuilder};
use url::Url;
use wristpass_protocol::api::{Environment, Platform};
use wristpass_protocol::id::Nonce;
use wristpass_protocol::push::Event;

pub(crate) use self::credentials::ApnsCredentials;
use self::payload::Notification;
use self::responses::Mend;
use super::transport::{Channel, Transport};
use super::{Attempt, Message, Next};
use crate::config;

/// Apple says that a token's length varies. Today's are 32 to 128 bytes.
const MAX_TOKEN_DIGITS: usize = 512;

pub(crate) struct Apns {
    gateways: Vec<Gateway>,
    replace_settled: bool,
}

struct Gateway {
    environment: Environment,
    url: Url,
    credentials: ApnsCredentials,
    channel: Channel,
}

/// As the configuration spells it.
pub(crate) fn environment_name(environment: Environment) -> &'static str {
    match environment {
        Environment::Sandbox => "sandbox",
        Environment::Production => "production",
    }
}

/// The token goes into a URL, so nothing but hex will do.
pub(super) fn check_token(token: &str) -> Result<(), &'static str> {
    let sized = (2..=MAX_TOKEN_DIGITS).contains(&token.len()) && token.len().is_multiple_of(2);
    let hex = token.bytes().all(|byte| byte.is_ascii_hexdigit());
    (sized && hex).then_some(()).ok_or("an APNs token is the device token's bytes in hex")
}

/// Apple asks for connections to be kept open. Pings find one that has died before a push does.
fn lasting_http2(client: ClientBuilder) -> ClientBuilder {
    client
        .http2_prior_knowledge()
        .pool_idle_timeout(None)
        .http2_keep_alive_interval(Duration::from_secs(600))
        .http2_keep_alive_while_idle(true)
}

impl Apns {
    pub(crate) fn load(config: &config::Apns, transport: &Transport) -> anyhow::Result<Self> {
        let mut gateways = Vec::new();
        for (environment, key, apple) in [
            (Environment::Sandbox, &config.sandbox, "https://api.sandbox.push.apple.com"),
            (Environment::Production, &config.production, "https://api.push.apple.com"),
        ] {
            if key.key_file.is_none() && key.key_id.is_none() {
                continue;
            }
            let name = environment_name(environment);
            let missing = |key: &str| {
                format!("apns.{key} is not set. `wristpass relay apns` sets all that a key needs")
            };
            let credentials = ApnsCredentials::load(
                key.key_file.as_ref().with_context(|| missing(&format!("{name}.key_file")))?,
                key.key_id.as_ref().with_context(|| missing(&format!("{name}.key_id")))?,
                config.team_id.as_ref().with_context(|| missing("team_id"))?,
                config.bundle_id.as_ref().with_context(|| missing("bundle_id"))?,
            )?;
            let url = key.url.clone().map_or_else(|| apple.parse(), Ok)?;
            ensure!(url.scheme() == "https", "apns.{name}.url must start with https://");
            let channel = transport.channel(lasting_http2);
            gateways.push(Gateway { environment, url, credentials, channel });
        }
        Ok(Self { gateways, replace_settled: config.replace_settled })
    }

    pub(crate) fn environments(&self) -> Vec<Environment> {
        self.gateways.iter().map(|gateway| gateway.environment).collect()
    }

    pub(crate) async fn send(
        &self,
        token: &str,
        environment: Environment,
        platform: Platform,
        message: &Message,
    ) -> Attempt {
        if matches!(message.event, Event::Settled { .. }) && !self.replace_settled {
            return Attempt::Skipped("apns.replace_settled is off");
        }
        let Some(gateway) = self.gateways.iter().find(|it| it.environment == environment) else {
            return Next::GiveUp.because(format!(
                "the relay has no APNs key for {}. Add one with `wristpass relay apns`",
                environment_name(environment)
            ));
        };
        let topic = gateway.credentials.topic(platform);
        let notification = Notification::new(token, &topic, message);
        match gateway.try_once(&notification, message).await {
            (_, Some(_mended)) => gateway.try_once(&notification, message).await.0,
            (attempt, None) => attempt,
        }
    }
}

impl Gateway {
    /// Also mends what the relay can, after which one more try at once is worth it.
    async fn try_once(
        &self,
        notification: &Notification<'_>,
        message: &Message,
    ) -> (Attempt, Option<Mend>) {
        let bearer = self.credentials.provider_token(message.made_at);
        let response =
            self.channel.call(|client| self.request(client, notification).bearer_auth(&bearer));
        let (attempt, mend) = match response.await {
            Ok(response) => responses::judge(&response, message.made_at),
            // GOAWAY ends up here too.
            Err(error) => {
                (Next::Retry.because(format!("can't reach APNs: {error}")), Some(Mend::Connection))
            }
        };
        match mend {
            Some(Mend::Token) => self.credentials.discard(&bearer),
            Some(Mend::Connection) => self.channel.hang_up().await,
            None => {}
        }
        (attempt, mend)
    }

    fn request(&self, client: &Client, notification: &Notification) -> RequestBuilder {
        let mut url = self.url.clone();
        url.set_path(&format!("/3/device/{}", notification.get_device_token()));
        let options = notification.get_options();
        let headers = [
            ("apns-id", Some(uuid())),
            ("apns-topic", options.apns_topic.map(Into::into)),
            ("apns-push-type", options.apns_push_type.map(|kind| kind.to_string())),
            ("apns-priority", options.apns_priority.as_ref().map(ToString::to_string)),
            ("apns-expiration", options.apns_expiration.map(|at| at.to_string())),
            ("apns-collapse-id", options.apns_collapse_id.as_ref().map(|id| id.value.into())),
        ];
        let headers = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        headers
            .fold(client.post(url), |request, (name, value)| request.header(name, value))
            .json(notification)
    }
}

fn uuid() -> String {
    let hex = Nonce::random().to_string();
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
