//! What APNs is given. The relay can't read a banner, so the visible text is a placeholder without
//! buttons, which the app's extension replaces.

use a2::request::payload::{APS, PayloadLike};
use a2::{
    CollapseId, DefaultNotificationBuilder, NotificationBuilder, NotificationOptions, Priority,
    PushType,
};
use serde::Serialize;
use wristpass_protocol::api::State;
use wristpass_protocol::id::HostId;
use wristpass_protocol::push::{Event, Push};

use crate::push::Message;

#[derive(Serialize)]
pub(super) struct Notification<'a> {
    aps: Aps<'a>,
    wristpass: Push,
    #[serde(skip)]
    device_token: &'a str,
    #[serde(skip)]
    options: NotificationOptions<'a>,
}

/// `a2`'s dictionary, and two keys that it doesn't have.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Aps<'a> {
    #[serde(flatten)]
    standard: APS<'a>,
    interruption_level: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread_id: Option<HostId>,
}

impl<'a> Notification<'a> {
    pub(super) fn new(device_token: &'a str, topic: &'a str, message: &'a Message) -> Self {
        let (text, interruption_level, sound) = match &message.event {
            Event::Request { quiet, .. } if message.urgent => {
                ("A request is waiting for you", "time-sensitive", !quiet)
            }
            Event::Request { quiet, .. } => ("You have a new notice", "active", !quiet),
            Event::Settled { state: State::Answered, .. } => {
                ("Answered on another device", "passive", false)
            }
            Event::Settled { .. } => ("No longer waiting", "passive", false),
            Event::Overruled { .. } => {
                ("Your answer may not have counted. Open Wristpass to see.", "active", true)
            }
            Event::Test => ("Notifications are working", "active", true),
        };
        let alert = DefaultNotificationBuilder::new().set_title("Wristpass").set_body(text);
        let alert = match message.event {
            // It has nothing for the extension to open.
            Event::Overruled { .. } => alert,
            _ => alert.set_mutable_content(),
        };
        let alert = if sound { alert.set_sound("default") } else { alert };
        let subject = message.subject();
        let options = NotificationOptions {
            apns_topic: Some(topic),
            apns_push_type: Some(PushType::Alert),
            apns_priority: Some(Priority::High),
            // With 0, Apple tries once and stores nothing.
            apns_expiration: match message.may_be_stored {
                true => u64::try_from(message.expires_at.0 / 1000).ok(),
                false => Some(0),
            },
            apns_collapse_id: subject.and_then(|subject| CollapseId::new(&subject.tag).ok()),
            apns_id: None,
        };
        let built = alert.build(device_token, options);
        let aps =
            Aps { standard: built.aps, interruption_level, thread_id: subject.map(|it| it.host) };
        Self { aps, wristpass: message.body(), device_token, options: built.options }
    }
}

impl PayloadLike for Notification<'_> {
    fn get_device_token(&self) -> &str {
        self.device_token
    }

    fn get_options(&self) -> &NotificationOptions<'_> {
        &self.options
    }
}

/// `PayloadLike` wants this. The device's token stays out of it.
impl std::fmt::Debug for Notification<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Notification").finish_non_exhaustive()
    }
}
