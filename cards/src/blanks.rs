//! Replaces a long run of blanks or blank lines with its count, so that nothing can be pushed out
//! of sight behind it.

use wristpass_protocol::details::Span;

use super::drawings;

/// The most white space that is shown as it is.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    columns: usize,
    line_breaks: usize,
}

/// Leaves room for deeply indented code.
pub(crate) const ON_CARD: Limit = Limit { columns: 40, line_breaks: 3 };
pub(crate) const IN_DRAWING: Limit = Limit { columns: drawings::MAX_COLUMNS, ..ON_CARD };
pub(crate) const ON_BANNER: Limit = Limit { columns: 16, line_breaks: 2 };

pub(crate) fn folded(text: &str, most: Limit) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(is_blank) {
        let (before, from_run) = rest.split_at(start);
        let end = from_run.find(|c| !is_blank(c)).unwrap_or(from_run.len());
        shown.push_str(before);
        fold_run(&from_run[..end], most, &mut shown);
        rest = &from_run[end..];
    }
    shown + rest
}

/// Moves a long run that crosses several spans into the first of them, where it can be folded.
pub(crate) fn gather_long_runs(spans: &mut [Span], most: Limit) {
    let leading = |text: &str| text.len() - text.trim_start_matches(is_blank).len();
    for first in 0..spans.len() {
        let [span, later @ ..] = &mut spans[first..] else { return };
        let own = &span.text[span.text.trim_end_matches(is_blank).len()..];
        if own.is_empty() {
            continue;
        }
        let last = later.iter().position(|it| !it.text.chars().all(is_blank));
        let crossed = last.map_or(later.len(), |last| last + 1);
        let rest: String =
            later[..crossed].iter().map(|it| &it.text[..leading(&it.text)]).collect();
        let run = own.to_owned() + &rest;
        if folded(&run, most) != run {
            span.text += &rest;
            later[..crossed].iter_mut().for_each(|it| drop(it.text.drain(..leading(&it.text))));
        }
    }
}

/// Every other kind of blank is shown as an escape.
fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\u{3000}')
}

fn fold_run(run: &str, most: Limit, shown: &mut String) {
    let breaks = run.matches('\n').count();
    match run.rsplit_once('\n') {
        Some((_, indent)) if breaks > most.line_breaks => {
            shown.push_str(&format!("\n⟨{} blank lines⟩\n", breaks - 1));
            fold_line(indent, most, shown);
        }
        _ => {
            for (index, blanks) in run.split('\n').enumerate() {
                if index > 0 {
                    shown.push('\n');
                }
                fold_line(blanks, most, shown);
            }
        }
    }
}

fn fold_line(blanks: &str, most: Limit, shown: &mut String) {
    let columns: usize = blanks.chars().map(|c| if c == ' ' { 1 } else { 4 }).sum();
    if columns <= most.columns {
        shown.push_str(blanks);
    } else {
        let name = if columns == blanks.len() { "spaces" } else { "blanks" };
        // The first blank stays: in a diff, it may be the line's sign.
        shown.push_str(&format!(" ⟨{} {name}⟩ ", blanks.chars().count()));
    }
}
