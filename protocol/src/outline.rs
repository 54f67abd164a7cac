//! A long request's layout without its text.
//!
//! Parts repeat the request at up to three times its size. An outline says the same in a few bytes for
//! each span, by pointing into the card's own blocks, which every device gets anyway.

use serde::{Deserialize, Serialize};

use crate::card::Block;
use crate::details::{DiffLine, LineKind, Part, Span, SpanStyle, is_default};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// Each kind of step, once.
    pub steps: Vec<Step>,
    /// Pairs of numbers: which step comes next, and how many bytes of the source it takes.
    pub walk: Vec<usize>,
}

/// Adds one span, unless its text is empty, to whatever was started last.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts: Option<Start>,
    /// How many bytes of the source to pass over first. It may be negative.
    #[serde(skip_serializing_if = "is_default")]
    pub skip: isize,
    /// The span's text, if the source doesn't have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub styles: Vec<SpanStyle>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// It has no spans, rows or lines yet.
    Part(Part),
    Row,
    Cell,
    /// If the step's text has line breaks, each starts one more line of this kind, with the next
    /// number. The character after such a break is that line's sign, and is left out.
    Line {
        #[serde(rename = "type")]
        kind: LineKind,
        /// Its number, less that of the last line that had one.
        #[serde(skip_serializing_if = "Option::is_none")]
        advance: Option<isize>,
    },
}

/// The text that an outline points into.
pub fn source(blocks: &[Block]) -> String {
    blocks.iter().map(|block| &*block.text).collect::<Vec<_>>().join("\n")
}

impl Outline {
    /// `None` if it is no outline of these blocks.
    pub fn parts(&self, blocks: &[Block]) -> Option<Vec<Part>> {
        let source = source(blocks);
        let (mut parts, mut at, mut last_number) = (Vec::<Part>::new(), 0_usize, 0_usize);
        for pair in self.walk.chunks(2) {
            let &[step, length] = pair else { return None };
            let Step { starts, skip, text, styles } = self.steps.get(step)?;
            let from = at.checked_add_signed(*skip)?;
            at = from.checked_add(length)?;
            let text = text.as_deref().or_else(|| source.get(from..at))?;
            let span = |text: &str| (!text.is_empty()).then(|| Span::new(text, styles));
            match starts {
                Some(Start::Part(part)) => parts.push(part.clone()),
                Some(Start::Row) => parts.last_mut()?.rows.push(Vec::new()),
                Some(Start::Cell) => parts.last_mut()?.rows.last_mut()?.push(Vec::new()),
                Some(Start::Line { kind, advance }) => {
                    for (index, line) in text.split('\n').enumerate() {
                        let (line, advance) = match index {
                            0 => (line, *advance),
                            _ => (line.get(1..)?, advance.and(Some(1))),
                        };
                        last_number = last_number.checked_add_signed(advance.unwrap_or(0))?;
                        let number = advance.and(Some(last_number));
                        let spans = span(line).into_iter().collect();
                        parts.last_mut()?.lines.push(DiffLine { kind: *kind, number, spans });
                    }
                    continue;
                }
                None => {}
            }
            last_spans(parts.last_mut()?).extend(span(text));
        }
        Some(parts)
    }
}

fn last_spans(Part { spans, rows, lines, .. }: &mut Part) -> &mut Vec<Span> {
    let in_line = lines.last_mut().map(|line| &mut line.spans);
    in_line.or_else(|| rows.last_mut()?.last_mut()).unwrap_or(spans)
}
