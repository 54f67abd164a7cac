//! The card: all that a device shows of a request. It names no tool and no hook, so a new tool
//! needs no new app.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::details::{Details, is_default, whole_or_nothing};
use crate::envelope::{Message, OpenError};
use crate::id::{Digest, Nonce};
use crate::time::Timestamp;

/// The most that a card's JSON may take.
pub const MAX_CARD_BYTES: usize = 256 * 1024;

/// All text is safe to show as it is: the host has escaped what would hide or reorder other text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    pub kind: Kind,
    /// The host's name.
    pub host: String,
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The subagent that asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub title: String,
    pub body: Vec<Block>,
    pub risk: Risk,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk_reason: Option<String>,
    pub choices: Vec<Choice>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub nonce: Nonce,
    /// Empty if the card has none, or they can't be read. The card is whole without them.
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "whole_or_nothing")]
    pub details: Details,
}

impl Card {
    /// Every choice that an answer may make.
    pub fn offered(&self) -> impl Iterator<Item = &ChoiceId> {
        let reply = self.details.takes_reply.then_some(&ChoiceId::Reply);
        self.choices.iter().map(|choice| &choice.id).chain(reply)
    }

    pub fn offers(&self, id: &ChoiceId) -> bool {
        self.offered().any(|offered| offered == id)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Permission,
    Question,
    Plan,
    Notice,
    #[serde(other)]
    Unknown,
}

/// In rising order. Risk decides nothing; it only changes what is offered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Routine,
    Caution,
    /// A level that this version doesn't know reads as the highest.
    #[serde(other)]
    Danger,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    #[serde(rename = "type")]
    pub style: Style,
    /// A small heading, such as "Claude says".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub text: String,
}

impl Block {
    pub fn new(style: Style, text: impl Into<String>) -> Self {
        Self { style, label: None, text: text.into() }
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Text,
    /// Lines that start with `+`, `-`, a space or `@@`.
    Diff,
    /// Monospaced and verbatim, which is also the safe way to show an unknown style.
    #[serde(other)]
    Code,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub id: ChoiceId,
    /// Short enough for a button.
    pub label: String,
    /// Exactly what the choice grants. A device shows it wherever it offers the choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Choice {
    pub fn new(id: ChoiceId, label: impl Into<String>) -> Self {
        Self { id, label: label.into(), detail: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum ChoiceId {
    Allow,
    Deny,
    Always,
    AcceptEdits,
    Stop,
    Terminal,
    Answer,
    /// Text that answers a notice, and starts the agent's next turn.
    Reply,
    Other(String),
}

impl ChoiceId {
    const KNOWN: [Self; 8] = [
        Self::Allow,
        Self::Deny,
        Self::Always,
        Self::AcceptEdits,
        Self::Stop,
        Self::Terminal,
        Self::Answer,
        Self::Reply,
    ];

    /// Whether it lets a call run or approves a plan, whatever else it grants.
    pub fn allows(&self) -> bool {
        matches!(self, Self::Allow | Self::Always | Self::AcceptEdits | Self::Other(_))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Allow => "allow",
            Self::Deny => "deny",
            Self::Always => "always",
            Self::AcceptEdits => "accept-edits",
            Self::Stop => "stop",
            Self::Terminal => "terminal",
            Self::Answer => "answer",
            Self::Reply => "reply",
            Self::Other(id) => id,
        }
    }
}

impl From<String> for ChoiceId {
    fn from(id: String) -> Self {
        Self::KNOWN.into_iter().find(|known| known.as_str() == id).unwrap_or(Self::Other(id))
    }
}

impl From<ChoiceId> for String {
    fn from(id: ChoiceId) -> String {
        id.as_str().into()
    }
}

impl fmt::Display for ChoiceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// It also takes free text, unless the card has a [field](crate::form::Field) for it that doesn't.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    pub text: String,
    pub options: Vec<QuestionOption>,
    /// Whether several options may be picked.
    pub multiple: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuestionOption {
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// A card as it is signed: its JSON inside a string, so that every device hashes the same bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CardBytes {
    card: String,
}

impl Message for CardBytes {
    const TYPE: &'static str = "wristpass-card";
}

impl CardBytes {
    pub fn new(card: &Card) -> Self {
        Self { card: serde_json::to_string(card).expect("a card is JSON") }
    }

    pub fn size(&self) -> usize {
        self.card.len()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.card)
    }

    pub fn parse(&self) -> Result<Card, OpenError> {
        let mut card: Card = serde_json::from_str(&self.card).map_err(|_| OpenError::Malformed)?;
        if let Some(outline) = card.details.outline.take() {
            card.details.body = outline.parts(&card.body).unwrap_or_default();
        }
        Ok(card)
    }
}
