//! A card as text for a terminal.
//!
//! Every line of the request starts with a bar, and every line of a quote with `>`, so that neither
//! can pass for a heading or a choice. Marked words stand between `⟦` and `⟧`.

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};
use wristpass_client::device::Entry;
use wristpass_protocol::card::{Block, Card, Question};
use wristpass_protocol::details::{Details, DiffLine, LineKind, Part, PartKind, Span, SpanStyle};
use wristpass_protocol::form::FieldKind;

use super::results::ShownResult;
use super::strips::in_strips;
use crate::terminal::word;

pub(crate) const REQUEST_MARGIN: &str = "  | ";
pub(crate) const QUOTE_MARGIN: &str = "  > ";
const PREVIEW_INDENT: &str = "       ";
/// Deeper lists are drawn at this depth.
const MAX_INDENT: u8 = 8;
/// Where there is no terminal to measure.
const MAX_TABLE_WIDTH: usize = 120;

/// One line before it is wrapped. What wraps goes on after as many blanks as `lead` is wide, and
/// under the text's own indent.
struct Line {
    lead: String,
    text: String,
}

/// `width` is the terminal's, or `None` to wrap nothing.
pub(super) fn card(
    entry: &Entry,
    result: Option<&ShownResult>,
    name: &str,
    host: &str,
    width: Option<usize>,
) -> String {
    let (card, details) = (&entry.card, &entry.card.details);
    let mut rows = vec![format!("[{name}] {}  ({})", card.title, origin(host, card, details))];
    let room = width.map(|width| width.saturating_sub(REQUEST_MARGIN.len()));
    rows.extend(wrapped(REQUEST_MARGIN, request(card, details, room), width));

    let risk = word(card.risk).to_uppercase();
    for danger in &details.dangers {
        let cause = danger.cause.as_ref().map(|cause| format!(": ⟦{}⟧", cause.replace('\n', "⏎")));
        rows.push(format!("  {risk}: {}{}", danger.reason, cause.unwrap_or_default()));
    }
    let reason = card.risk_reason.as_ref().filter(|_| details.dangers.is_empty());
    rows.extend(reason.map(|reason| format!("  {risk}: {reason}")));
    for quote in &details.context {
        rows.push(format!("  {}:", quote.label));
        rows.extend(set_off(QUOTE_MARGIN, &quote.text, width));
    }
    match entry.ending() {
        Some(ending) => rows.push(format!("  {ending}")),
        None if details.takes_reply => {
            rows.push(format!("  {:12}  Reply, with your own words", "reply"))
        }
        None => rows.extend(card.choices.iter().map(|choice| {
            let detail = choice.detail.as_ref().map(|detail| format!(": {detail}"));
            let takes_no_reason = details.without_reason.contains(&choice.id);
            let detail = detail.or(takes_no_reason.then(|| " (takes no reason)".into()));
            format!("  {:12}  {}{}", choice.id.as_str(), choice.label, detail.unwrap_or_default())
        })),
    }
    if entry.is_pending() && details.takes_note {
        rows.push("  A choice that allows can take a note for the agent.".into());
    }
    rows.extend(result.map(|result| format!("  {}", result.text(width))));
    rows.join("\n") + "\n"
}

/// Someone else's text, with `margin` before each of its lines.
pub(crate) fn set_off(margin: &str, text: &str, width: Option<usize>) -> Vec<String> {
    wrapped(margin, lines("", text), width)
}

/// The card's own blocks and its questions, without any details.
pub(super) fn plain_body(card: &Card) -> String {
    let lines = request(card, &Details::default(), None).into_iter();
    lines.map(|line| line.lead + &line.text).collect::<Vec<_>>().join("\n")
}

fn origin(host: &str, card: &Card, details: &Details) -> String {
    let quoted = |name: &Option<String>| name.as_ref().map(|name| format!("“{name}”"));
    let (session, task) = (quoted(&details.session), quoted(&details.task));
    let (host, project) = (Some(host.into()), Some(card.project.clone()));
    let names = [&host, &details.repository, &project, &card.branch, &session, &card.agent, &task];
    names.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" · ")
}

fn wrapped(margin: &str, lines: Vec<Line>, width: Option<usize>) -> Vec<String> {
    let wrap = |Line { lead, text }: Line| {
        let Some(width) = width else { return vec![format!("{margin}{lead}{text}")] };
        let text = text.replace('\t', "    ");
        let own_indent = text.len() - text.trim_start_matches(' ').len();
        let hanging = " ".repeat((display_width(&lead) + own_indent).min(width / 2));
        let (first, later) = (format!("{margin}{lead}"), format!("{margin}{hanging}"));
        let options = Options::new(width)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .initial_indent(&first)
            .subsequent_indent(&later);
        textwrap::wrap(&text, options).into_iter().map(String::from).collect()
    };
    lines.into_iter().flat_map(wrap).collect()
}

/// `lead` comes before the first line, and as many blanks before the others.
fn lines(lead: &str, text: &str) -> Vec<Line> {
    let blanks = " ".repeat(display_width(lead));
    let leads = [lead].into_iter().chain(std::iter::repeat(&*blanks));
    let line = |(lead, text): (&str, &str)| Line { lead: lead.into(), text: text.into() };
    leads.zip(text.split('\n')).map(line).collect()
}

fn request(card: &Card, details: &Details, width: Option<usize>) -> Vec<Line> {
    let mut drawn = Vec::new();
    let mut add = |lines: Vec<Line>, is_set_apart: bool| {
        if is_set_apart && !drawn.is_empty() && !lines.is_empty() {
            drawn.push(Line { lead: String::new(), text: String::new() });
        }
        drawn.extend(lines);
    };
    if details.body.is_empty() {
        card.body.iter().for_each(|it| add(block(it), true));
    }
    let mut is_in_list = false;
    for it in &details.body {
        add(part(it, width), !(is_in_list && it.marker.is_some()));
        is_in_list = it.indent > 0 && it.kind == PartKind::Paragraph;
    }
    for (index, it) in card.questions.iter().enumerate() {
        add(question(index, it, details, width), true);
    }
    drawn
}

fn block(Block { label, text, .. }: &Block) -> Vec<Line> {
    let label = label.as_ref().map(|label| format!("{label}:\n"));
    lines("", &(label.unwrap_or_default() + text))
}

/// A field that is typed has none, or the number 1 could be a value or an option.
pub(super) fn has_numbered_options(details: &Details, question: usize) -> bool {
    details.fields.get(question).is_none_or(|field| field.kind == FieldKind::Choice)
}

fn question(
    index: usize,
    question: &Question,
    details: &Details,
    width: Option<usize>,
) -> Vec<Line> {
    let several = if question.multiple { " (one or more)" } else { "" };
    let room = width.map(|width| width.saturating_sub(PREVIEW_INDENT.len()));
    let mut drawn = lines("", &format!("{}{several}", question.text));
    let default = details.fields.get(index).and_then(|field| field.default.as_ref());
    for (at, option) in question.options.iter().enumerate() {
        let description = option.description.as_ref().map(|text| format!(": {text}"));
        let is_default = default.is_some_and(|pick| pick.options.contains(&at));
        let remark = if is_default { " (the default)" } else { "" };
        let text = format!("{}{}{remark}", option.label, description.unwrap_or_default());
        let number = has_numbered_options(details, index).then(|| format!("  {}. ", at + 1));
        drawn.extend(lines(number.as_deref().unwrap_or("  • "), &text));
        let previews = details.previews.iter().filter(|_| !details.body.is_empty());
        for preview in previews.filter(|it| (it.question, it.option) == (index, at)) {
            drawn.extend(lines(PREVIEW_INDENT, &in_strips(&preview.text, room)));
        }
    }
    drawn
}

fn part(part: &Part, width: Option<usize>) -> Vec<Line> {
    let marker = part.marker.as_ref().map(|marker| format!("{marker} ")).unwrap_or_default();
    let depth = part.indent.min(MAX_INDENT).saturating_sub(part.marker.is_some().into());
    let start = format!("{}{}", "  ".repeat(depth.into()), if part.quoted { "┃ " } else { "" });
    let blanks = " ".repeat(display_width(&marker));
    let width = width.map(|width| width.saturating_sub(display_width(&start) + blanks.len()));

    let text = words(&part.spans);
    let mut drawn = part.label.as_ref().map_or(Vec::new(), |label| lines("", &format!("{label}:")));
    drawn.extend(match part.kind {
        PartKind::Heading => {
            let underline = if part.level <= 1 { "═" } else { "─" }.repeat(display_width(&text));
            lines("", &format!("{text}\n{underline}"))
        }
        PartKind::Table => table(&part.rows, width),
        PartKind::Rule => lines("", "────────"),
        PartKind::Diff => diff(&part.lines),
        _ if part.drawing => lines("", &in_strips(&text, width)),
        _ if text.is_empty() && part.marker.is_none() => Vec::new(),
        _ => lines("", &text),
    });

    for (index, line) in drawn.iter_mut().enumerate() {
        line.lead = format!("{start}{}{}", if index == 0 { &marker } else { &blanks }, line.lead);
    }
    drawn
}

fn words(spans: &[Span]) -> String {
    let span = |Span { text, styles, .. }: &Span| match styles {
        _ if styles.contains(&SpanStyle::Marked) => format!("⟦{text}⟧"),
        _ if styles.contains(&SpanStyle::Struck) => format!("~~{text}~~"),
        _ => text.clone(),
    };
    spans.iter().map(span).collect()
}

/// In columns where they fit. Otherwise each row is a list of header and cell.
fn table(rows: &[Vec<Vec<Span>>], width: Option<usize>) -> Vec<Line> {
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(|cell| words(cell)).collect()).collect();
    let Some((header, body)) = rows.split_first() else { return Vec::new() };
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|it: &String| display_width(it)).max()
    };
    let widths: Vec<usize> = (0..columns).filter_map(widest).collect();
    let total = widths.iter().map(|width| width + 2).sum::<usize>();

    let text: Vec<String> = if body.is_empty() || total <= width.unwrap_or(MAX_TABLE_WIDTH) {
        let padded = |(cell, width): (&String, &usize)| {
            format!("{cell}{}", " ".repeat(width - display_width(cell)))
        };
        let row =
            |row: &Vec<String>| row.iter().zip(&widths).map(padded).collect::<Vec<_>>().join("  ");
        let underline = widths.iter().map(|width| "─".repeat(*width)).collect();
        [header, &underline].into_iter().chain(body).map(|it| row(it).trim_end().into()).collect()
    } else {
        let cell = |(at, cell)| format!("{}: {cell}\n", header.get(at).map_or("", String::as_str));
        body.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
    };
    lines("", text.join("\n").trim_end())
}

fn diff(diff: &[DiffLine]) -> Vec<Line> {
    let last = diff.iter().filter_map(|line| line.number).max();
    let digits = last.map_or(0, |number| number.to_string().len() + 1);
    let line = |line: &DiffLine| {
        let number = line.number.map(|number| format!("{number} ")).unwrap_or_default();
        let sign = match line.kind {
            LineKind::Added => '+',
            LineKind::Removed => '-',
            LineKind::Same => ' ',
            _ => '⋯',
        };
        lines(&format!("{number:>digits$}{sign}"), &words(&line.spans))
    };
    diff.iter().flat_map(line).collect()
}
