//! Turns raw text into text that a card may hold: no hidden character, and no long run of blanks.

use wristpass_protocol::card::{Question, QuestionOption};
use wristpass_protocol::details::{Part, Span};
use wristpass_protocol::text::{shortened, visible, visible_line};

use super::blanks::{self, folded};
use super::drawings;

/// For titles, labels and names.
const MAX_LINE_CHARS: usize = 200;
const MAX_EXCERPT_LINES: usize = 3;

pub(crate) fn paragraph(text: &str) -> String {
    visible(&folded(text, blanks::ON_CARD))
}

/// An option's preview, whose blanks give it its shape.
pub(crate) fn preview(text: &str) -> String {
    let most = if drawings::is_narrow(text) { blanks::IN_DRAWING } else { blanks::ON_CARD };
    visible(&folded(text, most))
}

/// A title, a label or a name. A long one is cut.
pub(crate) fn line(text: &str) -> String {
    let head = shortened(&text.replace('\n', "<U+000A>"), MAX_LINE_CHARS, 1);
    visible_line(&folded(&head, blanks::ON_BANNER))
}

/// The start of a text that the card shows whole elsewhere.
pub(crate) fn excerpt(text: &str) -> String {
    paragraph(&shortened(text, MAX_LINE_CHARS, MAX_EXCERPT_LINES))
}

/// A mask or a cut can part an emoji from its joiner, which then needs an escape after all.
pub(crate) fn cut(text: &str, max_chars: usize, max_lines: usize) -> String {
    visible(&shortened(text, max_chars, max_lines))
}

/// Raw text: all of `text` if it fits, and otherwise an ellipsis and its end.
pub(crate) fn end_of(text: &str, max_chars: usize, max_lines: usize) -> String {
    let by_chars = text.char_indices().nth_back(max_chars).map(|(at, _)| at);
    let by_lines = text.rmatch_indices('\n').nth(max_lines - 1).map(|(at, _)| at);
    let Some(start) = by_chars.max(by_lines) else { return text.into() };
    let end = &text[start..];
    format!("…{}", end.split_once(char::is_whitespace).map_or(end, |(_, words)| words))
}

pub(crate) fn question(raw: &Question) -> Question {
    let option = |raw: &QuestionOption| QuestionOption {
        label: visible_line(&folded(&raw.label, blanks::ON_CARD)),
        description: raw.description.as_deref().map(paragraph),
    };
    Question {
        header: raw.header.as_deref().map(line),
        text: paragraph(&raw.text),
        options: raw.options.iter().map(option).collect(),
        multiple: raw.multiple,
    }
}

pub(crate) fn part(mut part: Part) -> Part {
    part.label = part.label.as_deref().map(line);
    let most = if part.drawing { blanks::IN_DRAWING } else { blanks::ON_CARD };
    let in_cells = part.rows.iter_mut().flatten();
    let in_lines = part.lines.iter_mut().map(|line| &mut line.spans);
    for spans in [&mut part.spans].into_iter().chain(in_cells).chain(in_lines) {
        blanks::gather_long_runs(spans, most);
        spans.retain(|span| !span.text.is_empty());
        spans.iter_mut().for_each(|Span { text, .. }| *text = visible(&folded(text, most)));
    }
    part
}
