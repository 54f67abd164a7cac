//! Writes parts as an [`Outline`] of a card's own blocks.
//!
//! A span's text is looked for near where the last one ended. Any place that has the same text will
//! do, and text that is not found is written out, so a poor search costs only bytes.

use std::collections::HashMap;

use wristpass_protocol::card::Block;
use wristpass_protocol::details::{DiffLine, LineKind, Part, Span};
use wristpass_protocol::outline::{self, Outline, Start, Step};

/// Once searches have passed over this much in vain, all the remaining text is written out.
const MAX_FRUITLESS_BYTES: usize = 8 << 20;

pub(crate) fn of(parts: &[Part], blocks: &[Block]) -> Outline {
    let mut writer = Writer { source: outline::source(blocks), ..Writer::default() };
    for part in parts {
        let bare = Part { spans: Vec::new(), rows: Vec::new(), lines: Vec::new(), ..part.clone() };
        writer.add(Start::Part(bare), &part.spans);
        for row in &part.rows {
            writer.add(Start::Row, &[]);
            row.iter().for_each(|cell| writer.add(Start::Cell, cell));
        }
        part.lines.iter().for_each(|line| writer.add_line(line));
    }
    writer.outline
}

#[derive(Default)]
struct Writer {
    source: String,
    /// Where in the source the last step ended.
    at: usize,
    outline: Outline,
    positions: HashMap<Step, usize>,
    fruitless_bytes: usize,
    last_number: usize,
    /// The kind and number of a line that the last step could take as well.
    next_line: Option<(LineKind, Option<usize>)>,
}

impl Writer {
    fn add(&mut self, start: Start, spans: &[Span]) {
        self.next_line = None;
        let empty = Span::new("", &[]);
        let (first, rest) = spans.split_first().unwrap_or((&empty, &[]));
        self.step(Some(start), first);
        rest.iter().for_each(|span| self.step(None, span));
    }

    fn add_line(&mut self, DiffLine { kind, number, spans }: &DiffLine) {
        let plain = match &spans[..] {
            [] => Some(""),
            [only] if only.styles.is_empty() => Some(&*only.text),
            _ => None,
        };
        let follows = self.next_line == Some((*kind, *number));
        let mut is_open = follows && plain.is_some_and(|text| self.take_next_line(text));
        if !is_open {
            let advance = number.map(|number| number.wrapping_sub(self.last_number).cast_signed());
            let before = self.at;
            self.add(Start::Line { kind: *kind, advance }, spans);
            is_open = plain.is_some() && self.at != before;
        }
        self.last_number = number.unwrap_or(self.last_number);
        self.next_line = is_open.then(|| (*kind, number.map(|number| number.saturating_add(1))));
    }

    /// Lengthens the last step, if the source goes on with a line break, a sign and `text`.
    fn take_next_line(&mut self, text: &str) -> bool {
        let line = self.source[self.at..].strip_prefix('\n');
        let rest = line.and_then(|line| line.strip_prefix(['+', '-', ' ']));
        let is_next = rest.is_some_and(|rest| rest.starts_with(text));
        if let Some(length) = self.outline.walk.last_mut().filter(|_| is_next) {
            *length += "\n+".len() + text.len();
            self.at += "\n+".len() + text.len();
        }
        is_next
    }

    fn step(&mut self, starts: Option<Start>, Span { text, styles }: &Span) {
        let mut step = Step { starts, styles: styles.clone(), ..Step::default() };
        let mut length = 0;
        match self.find(text) {
            Some(from) => {
                (step.skip, length) = (from.wrapping_sub(self.at).cast_signed(), text.len());
                self.at = from + length;
            }
            None => step.text = Some(text.clone()),
        }
        let Outline { steps, walk } = &mut self.outline;
        let position = self.positions.entry(step).or_insert_with_key(|step| {
            steps.push(step.clone());
            steps.len() - 1
        });
        walk.extend([*position, length]);
    }

    /// A short text is everywhere, so only a long one is worth following far. Looking back undoes a
    /// jump to the wrong one of two like lines.
    fn find(&mut self, text: &str) -> Option<usize> {
        if self.fruitless_bytes > MAX_FRUITLESS_BYTES {
            return None;
        }
        let reach = text.len().saturating_pow(2).saturating_mul(8).saturating_add(64);
        let start = self.source.floor_char_boundary(self.at.saturating_sub(reach));
        let end = self.source.ceil_char_boundary(self.at.saturating_add(reach));
        if let Some(skip) = self.source[self.at..end].find(text) {
            self.fruitless_bytes += skip;
            return Some(self.at + skip);
        }
        self.fruitless_bytes += end - start;
        self.source[start..self.at].rfind(text).map(|found| start + found)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use wristpass_protocol::card::{Block, Style};

    use crate::{diff_layout, escape, markdown};

    proptest! {
        /// The blocks are not even those of the parts, as with a diff that is shown in its file.
        #[test]
        fn an_outline_gives_back_its_parts(
            text in "([-+ ]|\n[-+ ]|\n@@ -9 \\+2 @@\n|a|é b|\\*\\*|\\|-\\|\n|\\||`|\n){0,60}",
            cut in 0..40_usize,
        ) {
            let mut parts = markdown::parts(&text).unwrap();
            parts.push(diff_layout::part(&text));
            let parts: Vec<_> = parts.into_iter().map(escape::part).collect();
            let blocks = [&text[text.ceil_char_boundary(cut)..], &text].map(|it| Block::new(Style::Text, it));
            prop_assert_eq!(super::of(&parts, &blocks).parts(&blocks), Some(parts));
        }
    }
}
