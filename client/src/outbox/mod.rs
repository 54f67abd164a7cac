//! What must reach the relay in the end, though nobody can wait for it now.
//!
//! [`send_later`] saves the message in the `outbox` folder, and returns at once. One process for
//! each home, `wristpass deliver`, sends what the folder holds until it is empty. If that process
//! dies or freezes first, or the machine goes down, the next message or [`resume`] starts another.

mod folder;
mod lock;
mod sender;

use std::io::{Read, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wristpass_protocol::api::{Ending, NewRequest};
use wristpass_protocol::id::{DeviceId, HostId, PairingId, RequestId, SessionId, Slot, Token};
use wristpass_protocol::link::RelayUrl;
use wristpass_protocol::session::api::SessionUpdate;
use wristpass_protocol::time::Timestamp;

use self::folder::SavedMessage;
use self::lock::SenderLock;
use crate::home::Home;
use crate::relay::{self, Relay, RelayError, Retry};
use crate::{background, files};

/// A process ends when it has had no new message for this long.
const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);
/// How long a message about a request is worth sending. By default no request lasts longer.
const REQUEST_NEWS_LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// How long to try one message before the next has its turn.
const TRY_EACH_FOR: Duration = Duration::from_secs(5);
const SHORTEST_REST: Duration = Duration::from_millis(50);
const LONGEST_REST: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    /// A host ends a request or a notice.
    End { request: RequestId, ending: Ending },
    /// A host posts a notice that it won't stay for.
    Post { request: RequestId, body: NewRequest },
    /// A host takes back whichever notice is in a slot.
    Clear { slot: Slot },
    /// A host says that a session has ended.
    Unlist { session: SessionId, update: SessionUpdate },
    /// A host has revoked a device.
    Revoke { device: DeviceId },
    /// A device has unpaired from a host.
    Leave { host: HostId },
    /// A device has stopped waiting for a host's welcome.
    TakeJoinBack { host: HostId, pairing: PairingId, was_paired: bool },
}

impl Message {
    /// Makes the call that this message stands for.
    pub async fn send(&self, relay: &Relay) -> relay::Result<()> {
        match *self {
            Self::End { request, ref ending } => relay.end(request, ending).await.map(drop),
            Self::Post { request, ref body } => relay.post(request, body).await.map(drop),
            Self::Clear { slot } => relay.clear(slot).await.map(drop),
            Self::Unlist { session, ref update } => {
                relay.update_session(session, update).await.map(drop)
            }
            Self::Revoke { device } => relay.revoke(device).await.map(drop),
            Self::Leave { host } => relay.leave(host).await.map(drop),
            Self::TakeJoinBack { host, pairing, was_paired } => {
                match relay.take_join_back(pairing).await {
                    // The relay has forgotten the pairing.
                    Err(refusal @ RelayError::Refused { .. })
                        if !refusal.is_transient() && !was_paired =>
                    {
                        relay.leave(host).await.map(drop)
                    }
                    taken_back => taken_back.map(drop),
                }
            }
        }
    }

    /// What it is about. Of the messages that wait with the same subject, only one is sent.
    fn subject(&self) -> String {
        match self {
            Self::End { request, .. } => format!("end-{request}"),
            Self::Post { body: NewRequest { slot, .. }, .. } | Self::Clear { slot } => {
                format!("slot-{slot}")
            }
            Self::Unlist { session, .. } => format!("session-{session}"),
            Self::Revoke { device } => format!("revoke-{device}"),
            Self::Leave { host } | Self::TakeJoinBack { host, .. } => format!("leave-{host}"),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct QueuedMessage {
    relay: RelayUrl,
    token: Option<Token>,
    queued_at: Timestamp,
    message: Message,
}

impl QueuedMessage {
    fn has_expired(&self) -> bool {
        match &self.message {
            // A notice's own expiry is by the relay's clock, so that is left to the relay.
            Message::End { .. }
            | Message::Clear { .. }
            | Message::Post { .. }
            | Message::Unlist { .. } => {
                Timestamp::now().since(self.queued_at) > REQUEST_NEWS_LIFETIME
            }
            // A pairing lasts until it is ended.
            Message::Revoke { .. } | Message::Leave { .. } | Message::TakeJoinBack { .. } => false,
        }
    }

    fn connect(&self, home: &Home) -> Option<Relay> {
        let relay = Relay::new(&self.relay, self.token).ok()?.with_proxy_credentials_of(home);
        Some(relay.retrying(Retry::For(TRY_EACH_FOR)))
    }

    /// Returns whether there is no more need to send it: the relay has it, or has refused it for good.
    async fn send(&self, relay: &Relay) -> bool {
        !self.message.send(relay).await.is_err_and(|error| error.is_transient())
    }
}

/// Short at first, and sparing in an outage of hours.
fn rest_after(failing_for: Duration) -> Duration {
    (failing_for / 100).clamp(SHORTEST_REST, LONGEST_REST)
}

/// Takes over a message that the relay has not confirmed. It waits for neither disk nor network.
pub fn send_later(home: &Home, relay: &Relay, message: Message) -> Result<()> {
    let (token, queued_at) = (relay.token(), Timestamp::now());
    let queued = QueuedMessage { relay: relay.url().clone(), token, queued_at, message };
    let Err(unsaved) = folder::save(home, &queued) else {
        start_sender(home);
        return Ok(());
    };
    // The disk may be full, so a process of its own keeps the message.
    let hand_over = || -> Result<()> {
        Ok(background::start(home, "deliver")?.write_all(&serde_json::to_vec(&queued)?)?)
    };
    hand_over().map_err(|_| unsaved)
}

/// Drops a message that events have overtaken, such as the revocation of a device that pairs again.
/// Returns whether there was one. A try at sending it may still be on its way.
pub fn cancel(home: &Home, message: &Message) -> Result<bool> {
    let subject = message.subject();
    let mut overtaken = folder::messages(home).filter(|it| it.queued.message.subject() == subject);
    overtaken.try_fold(false, |_, saved| files::remove(&saved.path).map(|()| true))
}

/// Sends what waits for a relay to its new address.
pub fn readdress(home: &Home, old: &RelayUrl, new: &RelayUrl) -> Result<()> {
    let is_moved = |saved: &SavedMessage| saved.queued.relay == *old && old != new;
    let mut moved: Vec<_> = folder::messages(home).filter(is_moved).collect();
    moved.sort_by(|one, other| one.rank().cmp(&other.rank()));
    for SavedMessage { path, queued } in moved {
        folder::save(home, &QueuedMessage { relay: new.clone(), ..queued })?;
        files::remove(&path)?;
    }
    resume(home);
    Ok(())
}

/// Starts sending again, if messages wait and nothing is sending them.
pub fn resume(home: &Home) {
    if folder::messages(home).next().is_some() {
        start_sender(home);
    }
}

fn start_sender(home: &Home) {
    let has_no_sender = SenderLock::take(home).is_some();
    if has_no_sender {
        // If it can't start, the messages stay for the next time.
        let _ = background::start(home, "deliver");
    }
}

/// The work of `wristpass deliver`. `input` is empty, or a message that could not be saved.
pub async fn deliver(home: &Home, input: impl Read) -> Result<()> {
    if let Ok(queued) = serde_json::from_reader(input) {
        keep_until_saved_or_sent(home, &queued).await;
    }
    sender::run(home).await
}

async fn keep_until_saved_or_sent(home: &Home, queued: &QueuedMessage) {
    let started = Instant::now();
    while started.elapsed() < GIVE_UP_AFTER
        && home.data().exists()
        && !queued.has_expired()
        && folder::save(home, queued).is_err()
    {
        if let Some(relay) = queued.connect(home)
            && queued.send(&relay).await
        {
            return;
        }
        tokio::time::sleep(rest_after(started.elapsed())).await;
    }
}
