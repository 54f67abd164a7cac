//! All that the bridge knows of Home Assistant. `docs/devices/home-assistant.md` is the user's page.

mod payload;
mod phones;
mod platform;
mod setup;
mod socket;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wristpass_protocol::banner::{ANDROID_COLUMNS, Banner};
use wristpass_protocol::id::Digest;

use self::payload::App;
pub use self::phones::Phone;
pub use self::setup::Setup;
use self::socket::Socket;
pub use self::socket::{AccessToken, Address};
use crate::notification::{ButtonPress, Failure, Notification, Urgency};

/// The logger whose entries tell of pushes that the gateway did not take.
const NOTIFY_LOGGER: &str = "homeassistant.components.mobile_app.notify";

/// A way to one person's phone that has been proved with a tap.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settings {
    address: Address,
    token: AccessToken,
    phone: Phone,
    app: App,
    /// The Home Assistant user who answered the test. No other's tap counts.
    user: String,
    /// Whether the phone was known to ask for an unlock before Allow works. Every iPhone does.
    #[serde(default)]
    asks_for_unlock: bool,
    /// The person wants Allow even on a phone that may not ask.
    #[serde(default)]
    pub allow_while_locked: bool,
}

impl Settings {
    pub(crate) fn address(&self) -> &Address {
        &self.address
    }

    /// Whether this banner may have Allow on this phone.
    pub(crate) fn may_offer_allow(&self, banner: &Banner) -> bool {
        let (shows_all, asks_for_unlock) = match self.app {
            App::Ios => (true, true),
            App::Android => (banner.fits_in(ANDROID_COLUMNS), self.asks_for_unlock),
        };
        banner.offers_allow()
            && shows_all
            && self.app.shows_exactly(&banner.title, &banner.body)
            && (asks_for_unlock || self.allow_while_locked)
    }
}

pub(crate) struct Connection {
    socket: Socket,
    settings: Settings,
}

impl Connection {
    pub(crate) async fn open(settings: &Settings) -> Result<Self, Failure> {
        let socket = Socket::open(&settings.address, &settings.token).await?;
        Ok(Self { socket, settings: settings.clone() })
    }

    /// Fails unless Home Assistant answers, and what is sent would go to the phone that was tested.
    pub(crate) async fn check(&mut self) -> Result<(), Failure> {
        self.settings.phone.check(&mut self.socket).await
    }

    /// `leaving` is called at the last moment at which the notification has surely not left.
    pub(crate) async fn show(
        &mut self,
        notification: &Notification,
        urgency: Urgency,
        leaving: impl FnOnce(),
    ) -> Result<(), Failure> {
        let Settings { app, phone, .. } = &self.settings;
        let data = app.notification(notification, urgency, &phone.button_prefix());
        notify(&mut self.socket, phone, data, leaving).await
    }

    pub(crate) async fn clear(&mut self, tag: &str) -> Result<(), Failure> {
        notify(&mut self.socket, &self.settings.phone, payload::clearing(tag), || {}).await
    }

    /// Nothing is lost if this is cancelled.
    pub(crate) async fn next_tap(&mut self) -> Result<ButtonPress, Failure> {
        loop {
            let event = self.socket.next_tap_event().await?;
            match payload::tap_in(&event, &self.settings.phone.button_prefix()) {
                Some(tap) if event["context"]["user_id"] == *self.settings.user => return Ok(tap),
                Some(_) => tracing::warn!("ignored a tap by another Home Assistant user"),
                None => {}
            }
        }
    }
}

/// Home Assistant reports success even when its push gateway has refused, and says so only in its
/// log. So that is read before and after.
async fn notify(
    socket: &mut Socket,
    phone: &Phone,
    data: Value,
    leaving: impl FnOnce(),
) -> Result<(), Failure> {
    let before = logged_failures(socket, phone).await?;
    leaving();
    let call = json!({ "type": "call_service", "domain": "notify", "service": phone.service(), "service_data": data });
    socket.call(call).await?;
    let after = logged_failures(socket, phone).await?;
    let Some((_, message)) = after.iter().find(|entry| !before.contains(entry)) else {
        return Ok(());
    };
    Err(Failure::Refused(if message.starts_with("Rate limit") {
        format!(
            "{} has had the 500 pushes that Home Assistant's gateway allows a day. They start again at midnight UTC",
            phone.name()
        )
    } else {
        format!(
            "Home Assistant's push gateway did not take a push for {}. Check that Home Assistant reaches the internet, and open its app on that phone",
            phone.name()
        )
    }))
}

/// Each entry that names the phone: a digest that changes when it is logged again, and its message.
async fn logged_failures(
    socket: &mut Socket,
    phone: &Phone,
) -> Result<Vec<(Digest, String)>, Failure> {
    let log = match socket.call(json!({ "type": "system_log/list" })).await {
        // The log is an integration that can be left out.
        Err(Failure::Refused(_)) => return Ok(Vec::new()),
        log => log?,
    };
    let names_phone = |message: &&str| {
        phone.names_in_log().any(|name| message.ends_with(&format!(" notification to {name}")))
    };
    let entries =
        log.as_array().into_iter().flatten().filter(|entry| entry["name"] == NOTIFY_LOGGER);
    let failure = |entry: &Value| {
        let mut messages = entry["message"].as_array()?.iter().filter_map(Value::as_str);
        let message = messages.rfind(names_phone)?;
        Some((Digest::of(entry.to_string()), message.into()))
    };
    Ok(entries.filter_map(failure).collect())
}
