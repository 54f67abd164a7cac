//! Home Assistant's WebSocket API: logging in, commands and their results, and the events of taps.

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use futures_util::{SinkExt, StreamExt};
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{
    Connector, MaybeTlsStream, WebSocketStream, client_async_tls_with_config,
    connect_async_tls_with_config,
};
use url::Url;
use wristpass_client::forward_proxy::ForwardProxy;
use wristpass_protocol::link::RelayUrl;

use crate::notification::Failure;

const TAP_EVENT: &str = "mobile_app_notification_action";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Home Assistant itself waits 10 s for its push gateway.
const RESULT_TIMEOUT: Duration = Duration::from_secs(15);
const NEW_TOKEN: &str = "In an administrator's profile, under Security, make a long-lived access token, and run `wristpass bridge join` with that";

/// Where Home Assistant is. It can't be served under a path, so a pasted page's address will do.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address(RelayUrl);

impl Address {
    /// Whether the token would cross a network in the clear.
    pub fn is_exposed(&self) -> bool {
        !self.0.is_https() && !self.0.is_loopback()
    }

    pub(super) fn is_https(&self) -> bool {
        self.0.is_https()
    }
}

impl FromStr for Address {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> anyhow::Result<Self> {
        let origin = Url::parse(typed.trim()).ok().map(|url| url.origin().ascii_serialization());
        let address = origin.and_then(|origin| origin.parse().ok()).map(Self);
        address.context("Home Assistant's address looks like http://homeassistant.local:8123")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl TryFrom<String> for Address {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> String {
        address.to_string()
    }
}

/// An administrator's long-lived access token. `Debug` keeps it out of logs.
#[derive(Clone, Serialize, Deserialize)]
pub struct AccessToken(String);

impl AccessToken {
    pub(super) fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for AccessToken {
    type Err = anyhow::Error;

    fn from_str(pasted: &str) -> anyhow::Result<Self> {
        let token = pasted.trim().trim_matches(['"', '\'']);
        let token: String = token.trim_start_matches("Bearer ").split_whitespace().collect();
        ensure!(!token.is_empty(), "the token is empty. {NEW_TOKEN}");
        Ok(Self(token))
    }
}

impl fmt::Debug for AccessToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AccessToken(..)")
    }
}

pub(super) struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    last_id: u64,
    /// Those that came while a result was awaited.
    tap_events: VecDeque<Value>,
}

impl Socket {
    /// Logs in, and subscribes to taps.
    pub(super) async fn open(address: &Address, token: &AccessToken) -> Result<Self, Failure> {
        let logged_in = timeout(CONNECT_TIMEOUT, Self::log_in(address, token)).await;
        let mut socket = logged_in.map_err(|_| unreachable("it is slow to answer"))??;
        if socket.call(json!({ "type": "auth/current_user" })).await?["is_admin"] != true {
            return Err(Failure::Refused(format!(
                "the token is not an administrator's, and Home Assistant reports taps on notifications only to administrators. {NEW_TOKEN}"
            )));
        }
        socket.call(json!({ "type": "subscribe_events", "event_type": TAP_EVENT })).await?;
        Ok(socket)
    }

    async fn log_in(address: &Address, token: &AccessToken) -> Result<Self, Failure> {
        let tls = address.is_https().then(ClientConfig::with_platform_verifier).transpose();
        let tls = tls.map_err(unreachable)?;
        let connector = tls.map_or(Connector::Plain, |config| Connector::Rustls(Arc::new(config)));
        let url = format!("{address}/api/websocket").replacen("http", "ws", 1);
        // An HTTP proxy is left out: it is there for the internet, and Home Assistant is usually nearby.
        let connected = match ForwardProxy::for_url(&address.0).filter(ForwardProxy::is_socks5) {
            Some(proxy) => {
                let no_way = |error| unreachable(format!("{error}. {}", proxy.remedy()));
                let tunnel = proxy.connect().await.map_err(no_way)?;
                client_async_tls_with_config(url, tunnel, None, Some(connector)).await
            }
            None => connect_async_tls_with_config(url, None, true, Some(connector)).await,
        };
        let (stream, _) = connected.map_err(broken)?;

        let mut socket = Self { stream, last_id: 0, tap_events: VecDeque::new() };
        // The token goes only to what has introduced itself as Home Assistant.
        if socket.receive().await?["type"] != "auth_required" {
            return Err(not_home_assistant("answered"));
        }
        socket.send(json!({ "type": "auth", "access_token": token })).await?;
        if socket.receive().await?["type"] != "auth_ok" {
            return Err(Failure::BadToken(format!(
                "Home Assistant refused the token. {NEW_TOKEN}"
            )));
        }
        Ok(socket)
    }

    /// Returns the command's result.
    pub(super) async fn call(&mut self, mut command: Value) -> Result<Value, Failure> {
        self.last_id += 1;
        command["id"] = self.last_id.into();
        let name = command["type"].as_str().unwrap_or_default().to_owned();
        self.send(command).await?;
        let mut response = self.await_response().await?;
        if response["success"] != true {
            return Err(refusal(&name, &response));
        }
        Ok(response["result"].take())
    }

    /// Has Home Assistant evaluate one of its templates. That is a subscription, whose first event
    /// holds the value.
    pub(super) async fn render(
        &mut self,
        template: &str,
        variables: Value,
    ) -> Result<Value, Failure> {
        self.call(
            json!({ "type": "render_template", "template": template, "variables": variables }),
        )
        .await?;
        let value = self.await_response().await?["event"]["result"].take();
        self.call(json!({ "type": "unsubscribe_events", "subscription": self.last_id })).await?;
        Ok(value)
    }

    /// The next message about the latest command.
    async fn await_response(&mut self) -> Result<Value, Failure> {
        let response = async {
            loop {
                let mut message = self.receive().await?;
                if message["event"]["event_type"] == TAP_EVENT {
                    self.tap_events.push_back(message["event"].take());
                } else if message["id"] == self.last_id {
                    return Ok(message);
                }
            }
        };
        let response = timeout(RESULT_TIMEOUT, response).await;
        response.map_err(|_| unreachable("it is slow to answer"))?
    }

    pub(super) async fn next_tap_event(&mut self) -> Result<Value, Failure> {
        if let Some(event) = self.tap_events.pop_front() {
            return Ok(event);
        }
        loop {
            let mut message = self.receive().await?;
            if message["event"]["event_type"] == TAP_EVENT {
                return Ok(message["event"].take());
            }
        }
    }

    async fn send(&mut self, message: Value) -> Result<(), Failure> {
        let sent = self.stream.send(Message::text(message.to_string())).await;
        sent.map_err(broken)
    }

    async fn receive(&mut self) -> Result<Value, Failure> {
        loop {
            return match self.stream.next().await {
                Some(Ok(Message::Text(text))) => match serde_json::from_str(&text) {
                    Ok(message @ Value::Object(_)) => Ok(message),
                    _ => Err(not_home_assistant("answered")),
                },
                Some(Ok(Message::Close(_))) | None => Err(unreachable("it closed the connection")),
                Some(Ok(_)) => continue,
                Some(Err(error)) => Err(broken(error)),
            };
        }
    }
}

/// Home Assistant's own message is never passed on. For a phone that is away it holds the webhook id,
/// with which anyone can run services there.
fn refusal(command: &str, response: &Value) -> Failure {
    Failure::Refused(match (command, response["error"]["code"].as_str()) {
        ("call_service", Some("not_found")) => {
            "Home Assistant has no notify service for the phone. Open its app there, and allow notifications".into()
        }
        ("call_service", Some("home_assistant_error")) => {
            "Home Assistant could not pass a notification on. A phone that takes only local push must be connected: open the app on it".into()
        }
        _ => format!("Home Assistant refused the command {command}. Its log says why"),
    })
}

fn unreachable(cause: impl fmt::Display) -> Failure {
    Failure::Disconnected(format!(
        "can't reach Home Assistant: {cause}. Check that it runs, and the address and its port"
    ))
}

/// Only this system's own errors are quoted. The others may repeat what the far end has sent.
fn broken(error: Error) -> Failure {
    match error {
        Error::Http(response) => not_home_assistant(format!("answered {}", response.status())),
        Error::Io(cause) => match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => unreachable(
                "its certificate is not trusted here, has expired or is for another name",
            ),
            Some(_) => unreachable("TLS failed"),
            None => unreachable(wristpass_client::connecting::cause_of(&cause)),
        },
        _ => unreachable("the connection broke"),
    }
}

fn not_home_assistant(did: impl fmt::Display) -> Failure {
    Failure::Disconnected(format!(
        "that address {did}, and not as Home Assistant would. Check the address, and that any proxy there passes WebSockets on"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_works_as_people_paste_it() {
        for typed in [
            "http://ha.local:8123",
            " HTTP://ha.local:8123/ ",
            "http://ha.local:8123/lovelace/0?a#b",
        ] {
            assert_eq!(typed.parse::<Address>().unwrap().to_string(), "http://ha.local:8123");
        }
        for typed in ["ha.local:8123", "", "ws://ha.local"] {
            assert!(typed.parse::<Address>().is_err(), "{typed}");
        }
    }

    #[test]
    fn a_token_works_as_people_paste_it() {
        for pasted in ["a.b", " a.b\r\n", "\"a.b\"", "Bearer a.b", "a.\nb"] {
            assert_eq!(pasted.parse::<AccessToken>().unwrap().0, "a.b");
        }
    }
}
