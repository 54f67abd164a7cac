//! A card's details: what helps a person decide, beyond the request itself.
//!
//! All of it is optional, and a device that ignores it still shows the whole request. It travels
//! inside the card, so the card's digest covers it. Its text is escaped as the card's is.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::card::ChoiceId;
use crate::form::Field;
use crate::outline::Outline;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The repository's name, where the project's folder has another, as a worktree's does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The session's name, or else the start of its first request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// What the subagent that asks was told to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The same on every card of one session. It means nothing else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_key: Option<String>,
    /// What a notice is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<Topic>,
    /// The notice offers the choice `reply`. That is not sent among the card's choices, where a device
    /// that doesn't know it would draw a button that takes no text.
    #[serde(skip_serializing_if = "is_default")]
    pub takes_reply: bool,
    /// A choice that allows may come with a text, which the agent gets as the user's own words.
    #[serde(skip_serializing_if = "is_default")]
    pub takes_note: bool,
    /// The refusals whose reason would reach no one, so that a device asks for none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub without_reason: Vec<ChoiceId>,
    /// One for each question, if those are a form's.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "whole_or_nothing")]
    pub fields: Vec<Field>,
    /// Every reason for a rating of `danger`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dangers: Vec<Danger>,
    /// The request, laid out. A device draws either this or the card's own body. It reads as empty if
    /// it holds anything that this version can't draw.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "whole_or_nothing")]
    pub body: Vec<Part>,
    /// What a long request is sent with in place of `body`. Parsing a card turns it back into that.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "whole_or_nothing")]
    pub outline: Option<Outline>,
    /// They go with `body`. The card's own body has them as blocks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub previews: Vec<Preview>,
    /// What was said before the request, oldest first. It is no part of the request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<Quote>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Finished,
    Failed,
    /// A dialog waits that only the terminal can answer.
    Waiting,
    #[serde(other)]
    Unknown,
}

/// Reads what can't be read as empty.
pub fn whole_or_nothing<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    json: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(json)?).unwrap_or_default())
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Danger {
    pub reason: String,
    /// The part of the request that causes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

/// A mock-up or a snippet that belongs to one option of one question, both counted from 0.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preview {
    pub question: usize,
    pub option: usize,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    /// Who said it, such as "You asked" or "Claude said".
    pub label: String,
    pub text: String,
}

/// One block of a laid-out body. Parts never nest: `indent` and `quoted` say where one stands.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    #[serde(rename = "type")]
    pub kind: PartKind,
    /// A small heading, in the host's own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// How many lists deep it is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub indent: u8,
    /// If it starts a list's item: `•`, `1.`, `☐` or `☑`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub marker: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub quoted: bool,
    /// Code that is a picture: none of its lines may wrap.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drawing: bool,
    /// A heading's, from 1 to 6.
    #[serde(default, skip_serializing_if = "is_default")]
    pub level: u8,
    /// The text of a paragraph, a heading or code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
    /// A table's rows, each a list of cells. The first is the header.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Vec<Vec<Span>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<DiffLine>,
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Part {
    pub fn new(kind: PartKind, spans: Vec<Span>) -> Self {
        Self { kind, spans, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    #[default]
    Paragraph,
    Heading,
    /// Monospaced and verbatim.
    Code,
    Table,
    /// A horizontal line.
    Rule,
    Diff,
}

/// A stretch of text in one style.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub styles: Vec<SpanStyle>,
}

impl Span {
    pub fn new(text: impl Into<String>, styles: &[SpanStyle]) -> Self {
        Self { text: text.into(), styles: styles.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpanStyle {
    Strong,
    Emphasis,
    Code,
    Struck,
    /// What Markdown would hide, such as a link's target or a comment.
    Aside,
    /// The changed words of a diff's line, or the part of a command that is dangerous.
    Marked,
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DiffLine {
    #[serde(rename = "type")]
    pub kind: LineKind,
    /// Its number in the file, if that is known: as it is now for a removed line, else as it would be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<usize>,
    /// Without a sign or a line break.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Added,
    Removed,
    Same,
    /// The host's own words, such as "42 unchanged lines".
    Note,
}
