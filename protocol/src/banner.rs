//! The banner: a card's short form, which fits in a push.
//!
//! What you allow is what you saw: [`Banner::new`] keeps `quick` only if it cut nothing.

use serde::{Deserialize, Serialize};

use crate::card::{Card, CardBytes, ChoiceId, Kind, Risk};
use crate::envelope::Message;
use crate::id::Digest;
use crate::text::{shortened, visible};
use crate::time::Timestamp;
use crate::width;

/// The most that a sealed banner may take, as encoded.
pub const MAX_SEALED_BANNER_BYTES: usize = 2800;
pub const MAX_TITLE_CHARS: usize = 40;
pub const MAX_BODY_CHARS: usize = 200;
pub const MAX_BODY_LINES: usize = 4;

/// What Android's pop-up shows of a body. It has the buttons under a single line.
pub const ANDROID_COLUMNS: u32 = 36;

/// What every system shows of a title.
const TITLE_COLUMNS: u32 = 30;
const MAX_SUBTITLE_CHARS: usize = 80;
/// What the envelope leaves for the three texts as JSON strings. Title and body take 964 at worst.
const TEXT_BYTES: usize = 1070;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Banner {
    pub kind: Kind,
    pub risk: Risk,
    pub title: String,
    pub subtitle: String,
    pub body: String,
    /// The banner shows the whole request, so it may offer Allow.
    pub quick: bool,
    /// How wide a `quick` banner's body is, for a system that shows one line of it beside the buttons.
    /// `None` if any such system might cut or reorder the title or the body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<u32>,
    /// The card's digest.
    pub digest: Digest,
    pub expires_at: Timestamp,
    /// The card is a notice that can be replied to from its banner.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_reply: bool,
    /// A reason for a deny would reach no one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_reason: bool,
}

impl Message for Banner {
    const TYPE: &'static str = "wristpass-banner";
}

/// What a banner should say, already escaped and masked, but of any length.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    pub title: String,
    pub subtitle: String,
    pub body: String,
    /// `title` and `body` tell all that a yes would mean: nothing is masked or left out, and the
    /// request is plainly harmless.
    pub whole: bool,
}

impl Banner {
    pub fn new(card: &Card, summary: &Summary) -> Self {
        // The size holds only for escaped text: JSON takes six bytes for a control character.
        let title = shortened(&visible(&summary.title), MAX_TITLE_CHARS, 1);
        let body = shortened(&visible(&summary.body), MAX_BODY_CHARS, MAX_BODY_LINES);
        let takes_reply = card.offers(&ChoiceId::Reply);
        let without_reason = card.details.without_reason.contains(&ChoiceId::Deny);
        let uncut = title == summary.title && body == summary.body;
        let allowable = card.kind == Kind::Permission
            && card.risk < Risk::Danger
            && card.offers(&ChoiceId::Allow);
        let quick = summary.whole && uncut && allowable;
        let title_fits = width::columns(&title).is_some_and(|columns| columns <= TITLE_COLUMNS);
        let columns = width::columns(&body).filter(|_| quick && title_fits);
        let optional_size = usize::from(takes_reply) * r#","takes_reply":true"#.len()
            + usize::from(without_reason) * r#","without_reason":true"#.len()
            + usize::from(columns.is_some()) * r#","columns":500"#.len();
        let room = TEXT_BYTES.saturating_sub(json_size(&title) + json_size(&body) + optional_size);
        let subtitle = fitted_subtitle(&summary.subtitle, room);
        Self {
            kind: card.kind,
            risk: card.risk,
            title,
            subtitle,
            body,
            quick,
            columns,
            digest: CardBytes::new(card).digest(),
            expires_at: card.expires_at,
            takes_reply,
            without_reason,
        }
    }

    /// What a reader goes by: `quick` counts only for a kind and a risk that it knows.
    pub fn offers_allow(&self) -> bool {
        self.quick && self.kind == Kind::Permission && self.risk < Risk::Danger
    }

    /// Whether a system that shows one line of so many columns shows the whole request.
    pub fn fits_in(&self, room: u32) -> bool {
        self.columns.is_some_and(|columns| columns <= room)
    }
}

/// As much of it as takes `room` bytes at most, as a JSON string.
fn fitted_subtitle(subtitle: &str, room: usize) -> String {
    let mut candidates = (1..=MAX_SUBTITLE_CHARS).rev().map(|chars| shortened(subtitle, chars, 1));
    candidates.find(|subtitle| json_size(subtitle) <= room).unwrap_or_default()
}

fn json_size(text: &str) -> usize {
    serde_json::Value::from(text).to_string().len()
}
