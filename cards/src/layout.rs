//! How each block of a card is drawn by a device that reads the card's details.
//!
//! A layout repeats the request at up to three times its size, and is sent once for each device. So
//! a long request's layout is sent as an outline, which points into the card's own blocks.

use std::ops::Range;

use wristpass_protocol::card::{Block, Card, Style};
use wristpass_protocol::details::{Part, PartKind, Preview, Span, SpanStyle};

use super::{diff_layout, escape, outline};

/// The most JSON that a layout may take in full, by what it gives a device that reads no outlines. A
/// new file gains only line numbers, and a change also its marks and surroundings. Markdown is hard to
/// read without one.
const NUMBERED_FILE_BYTES: usize = 2 * 1024;
const CHANGE_BYTES: usize = 12 * 1024;
const TEXT_BYTES: usize = 32 * 1024;
/// For a short change that is made in many places, which only the layout shows.
const PLACES_BYTES: usize = 64 * 1024;

pub(crate) enum Layout {
    /// As the block's style says. A diff also gets its counts, marks and folds.
    ByStyle,
    /// As these parts, which hold all of the block's text.
    Parts(Vec<Part>),
    /// As code in which these byte ranges are marked.
    Marked(Vec<Range<usize>>),
    /// As this diff, which shows the same change at its place in the file.
    DiffInFile(String),
    /// Beside one option of one question.
    Preview { question: usize, option: usize },
}

impl Layout {
    /// How many bytes it is worth sending, for `block` to be drawn in this way.
    fn worth(&self, block: &Block) -> usize {
        let diff = match self {
            Self::ByStyle if block.style != Style::Diff => return 0,
            Self::ByStyle => &block.text,
            Self::DiffInFile(diff) if changed_lines(diff) > 2 * changed_lines(&block.text) => {
                return PLACES_BYTES;
            }
            Self::DiffInFile(diff) => diff,
            Self::Parts(_) | Self::Marked(_) | Self::Preview { .. } => return TEXT_BYTES,
        };
        let only_adds = !diff.split('\n').any(|line| line.starts_with([' ', '-']));
        if only_adds { NUMBERED_FILE_BYTES } else { CHANGE_BYTES }
    }
}

fn changed_lines(diff: &str) -> usize {
    diff.split('\n').filter(|line| line.starts_with(['+', '-'])).count()
}

/// Adds the layout to the details of the card that has these blocks: in full if it is short, and
/// otherwise as an outline, unless even that is larger than the request.
pub(crate) fn lay_out(blocks: Vec<(Block, Layout)>, card: &mut Card) {
    let worth = blocks.iter().map(|(block, layout)| layout.worth(block)).max().unwrap_or(0);
    if worth == 0 {
        return;
    }
    let (mut parts, mut previews) = (Vec::new(), Vec::new());
    for (Block { style, label, text }, layout) in blocks {
        let labelled = |kind, spans| {
            let mut part = Part::new(kind, spans);
            part.label = label;
            part
        };
        match (layout, style) {
            (Layout::Parts(laid_out), _) => parts.extend(laid_out),
            (Layout::Marked(ranges), _) => {
                parts.push(labelled(PartKind::Code, marked(&text, ranges)));
            }
            (Layout::DiffInFile(diff), _) => parts.push(diff_layout::part(&diff)),
            (Layout::Preview { question, option }, _) => {
                previews.push(Preview { question, option, text: escape::preview(&text) });
            }
            (Layout::ByStyle, Style::Diff) => parts.push(diff_layout::part(&text)),
            (Layout::ByStyle, Style::Text) => {
                parts.push(labelled(PartKind::Paragraph, vec![Span::new(text, &[])]));
            }
            (Layout::ByStyle, _) => {
                parts.push(labelled(PartKind::Code, vec![Span::new(text, &[])]));
            }
        }
    }
    if parts.is_empty() {
        // A device shows previews only along with a laid-out body.
        parts.push(Part::new(PartKind::Paragraph, Vec::new()));
    }
    let parts: Vec<_> = parts.into_iter().map(escape::part).collect();
    let request_bytes: usize = card.body.iter().map(|block| block.text.len()).sum();
    if !previews.is_empty() || fits(&parts, worth) {
        (card.details.body, card.details.previews) = (parts, previews);
    } else {
        let outline = outline::of(&parts, &card.body);
        card.details.outline = fits(&outline, worth.max(request_bytes)).then_some(outline);
    }
}

fn fits(value: &impl serde::Serialize, bytes: usize) -> bool {
    serde_json::to_writer(&mut vec![0; bytes][..], value).is_ok()
}

/// The ranges may overlap, and come in any order.
fn marked(text: &str, mut ranges: Vec<Range<usize>>) -> Vec<Span> {
    ranges.sort_by_key(|range| range.start);
    let (mut spans, mut done) = (Vec::new(), 0);
    for range in ranges {
        let (start, end) = (range.start.max(done), range.end.max(done));
        spans.push(Span::new(&text[done..start], &[]));
        spans.push(Span::new(&text[start..end], &[SpanStyle::Marked]));
        done = end;
    }
    spans.push(Span::new(&text[done..], &[]));
    spans.retain(|span| !span.text.is_empty());
    spans
}
