//! The bodies of the relay's HTTP API. All of it is visible to the relay, and none of it is proof
//! of anything: only what is [`Sealed`] or [`Vouched`] inside is.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::details::is_default;
use crate::envelope::Sealed;
use crate::id::{DeviceId, HostId, InviteCode, RelayId, RequestId, Slot, Token};
use crate::pairing::{Member, Vouched};
use crate::time::Timestamp;

/// The longest that the relay holds a poll, which is short enough for any proxy.
pub const LONGEST_POLL: Duration = Duration::from_secs(25);
/// The furthest away that a request's expiry may be.
pub const LONGEST_REQUEST: Duration = Duration::from_secs(7 * 24 * 3600);
/// One buzz stands for all of a device's reminders that fall due within this long after it.
pub const REMINDERS_MERGE_WITHIN: Duration = Duration::from_secs(30);
/// A card of the largest size, after the worst JSON escaping and two rounds of base64.
pub const MAX_SEALED_CARD_BYTES: usize = 1024 * 1024;
/// An answer of the longest text, after the worst JSON escaping and two rounds of base64.
pub const MAX_SEALED_ANSWER_BYTES: usize = 128 * 1024;
/// For a receipt and each pairing message.
pub const MAX_SEALED_MESSAGE_BYTES: usize = 64 * 1024;

/// Takes the place of `Authorization`, with the same value, where a proxy needs that for itself.
pub const TOKEN_HEADER: &str = "wristpass-token";

/// The body of every 4xx and 5xx.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Stable, for programs.
    pub code: String,
    /// The cause and the remedy, for people.
    pub message: String,
}

/// The body of a success that has nothing to say: `{}`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    pub id: RelayId,
    pub version: String,
    pub time: Timestamp,
    /// The APNs environments that the relay has a key for.
    #[serde(default)]
    pub apns: Vec<Environment>,
    /// The VAPID public key, in base64url.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web_push_key: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enrolment {
    pub invite: InviteCode,
    pub host: HostId,
    pub name: String,
    /// Whether `name` is only a default, which gives way to a name on the invite.
    #[serde(default)]
    pub default_name: bool,
    pub token: Token,
}

/// The relay's view of the calling host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostStatus {
    pub name: String,
    pub devices: Vec<DeviceStatus>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceStatus {
    pub id: DeviceId,
    /// `apns` or `web_push`, if the device has registered for pushes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub push: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_push: Option<LastPush>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastPush {
    pub at: Timestamp,
    /// The push service took it.
    pub ok: bool,
    /// What happened and, after a failure, what to do.
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PairingOffer {
    pub offer: Vouched,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JoinRequest {
    pub join: Vouched,
    /// The bearer token of each joining device.
    pub tokens: Vec<Token>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JoinPoll {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub join: Option<Vouched>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Admission {
    pub devices: Vec<Member>,
    pub welcome: Sealed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WelcomePoll {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub welcome: Option<Sealed>,
}

/// A relay stores the digest of this JSON, to know the same request when it is posted again. So a new
/// field goes last, and is left out while it has its default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewRequest {
    pub slot: Slot,
    /// No one waits for it, and it takes no answer unless `takes_reply` is set.
    #[serde(default)]
    pub notice: bool,
    /// Push without a sound, to each device that this slot has been pushed to before.
    #[serde(default)]
    pub quiet: bool,
    /// How long to hold the push. The inbox has the request at once.
    #[serde(default)]
    pub push_delay_ms: u32,
    pub expires_at: Timestamp,
    pub deliveries: Vec<Delivery>,
    /// A notice that takes a reply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_reply: bool,
    /// How long after its push to alert once more, if it is still pending.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remind_after_ms: Option<u32>,
}

/// How pushes to the calling device are getting on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PushStatus {
    /// False also once the push service has dropped the device's target.
    pub registered: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_push: Option<LastPush>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub device: DeviceId,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub card: Sealed,
    pub banner: Sealed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Pending,
    Answered,
    Withdrawn,
    Expired,
    /// Reads as ended.
    #[serde(other)]
    Unknown,
}

/// Why a request ended without an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It was settled at the computer: by the person, a rule or another hook.
    Terminal,
    /// Whoever asked stopped waiting.
    Interrupted,
    /// The host left it to the terminal.
    HandedBack,
    /// The host stopped polling.
    HostGone,
    /// A newer request took its slot.
    Replaced,
    /// The host took a notice back.
    Cleared,
    Expired,
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Terminal => "Settled at the computer",
            Self::Interrupted => "Cancelled at the terminal",
            Self::HandedBack => "Handed back to the terminal",
            Self::HostGone => "The computer went offline",
            Self::Replaced => "Replaced by a newer card",
            Self::Expired => "Expired",
            Self::Cleared | Self::Unknown => "No longer needed",
        })
    }
}

/// A request as its host sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestStatus {
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<StoredAnswer>,
    /// One for each device that has the request.
    #[serde(default)]
    pub pushes: Vec<PushNote>,
}

/// How far the posting of a request has got.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UploadReport {
    /// The bytes that have arrived of each try that is under way, by the try's number.
    pub tries: BTreeMap<u32, usize>,
    /// Once the relay has the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<RequestStatus>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredAnswer {
    pub device: DeviceId,
    pub answer: Sealed,
    /// How long the relay has had it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age_ms: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PushNote {
    pub device: DeviceId,
    /// `queued`, `held`, `sent`, `skipped: <why>` or `failed: <why>`.
    pub result: String,
}

/// The host's word on a request's end: withdraws it if it is still pending, and leaves receipts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// Counts only if the request is still pending, or has not arrived yet.
    pub reason: Reason,
    /// A device's first stands for good.
    #[serde(default)]
    pub receipts: Vec<SealedReceipt>,
    /// Receipts that may change. Each replaces that device's update of a lower `revision`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub updates: Vec<SealedReceipt>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub revision: u32,
    /// The revision in which the host took back its word that the answer was sent or had counted. The
    /// device that answered gets a push, when its update first reaches that revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overruled_in: Option<u32>,
}

impl Ending {
    pub fn without_receipts(reason: Reason) -> Self {
        Self { reason, receipts: Vec::new(), updates: Vec::new(), revision: 0, overruled_in: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedReceipt {
    pub device: DeviceId,
    pub receipt: Sealed,
}

/// All that is pending for a device, and the latest that has ended or had an update. Oldest first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inbox {
    /// Changes when `hosts` or `items` does.
    pub version: String,
    /// The hosts that the device is still paired with.
    pub hosts: Vec<HostId>,
    pub items: Vec<Item>,
    /// The contents of its newest requests, if the device asked for them. It then needn't fetch those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contents: Vec<ListedContent>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedContent {
    pub host: HostId,
    pub request: RequestId,
    #[serde(flatten)]
    pub content: Content,
}

/// A request as a device sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub host: HostId,
    pub request: RequestId,
    pub seq: i64,
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered_by: Option<DeviceId>,
    /// By the relay's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// The first of the host's `receipts`, which never changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Sealed>,
    /// The latest of the host's `updates`. Of the two receipts, the higher signed revision counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub update: Option<Sealed>,
}

impl Item {
    /// What names its request, whose id is unique only within its host.
    pub fn key(&self) -> (HostId, RequestId) {
        (self.host, self.request)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerRequest {
    pub answer: Sealed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerResponse {
    /// These very bytes are the stored answer. Otherwise `item` says what happened instead.
    pub accepted: bool,
    pub item: Item,
}

/// Where to push to a device.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "provider", rename_all = "snake_case")]
pub enum PushTarget {
    Apns { token: String, environment: Environment, platform: Platform },
    WebPush { endpoint: String, p256dh: String, auth: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Environment {
    Sandbox,
    Production,
}

/// Picks the APNs topic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Platform {
    Ios,
    Watchos,
}
