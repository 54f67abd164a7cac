//! Markdown as the parts that a device draws.
//!
//! Nothing in the source is left out. The parser reports where each piece of text came from, so
//! whatever lies between two pieces, and is more than markup, is shown as an aside. That covers a
//! link's target, a reference's definition and a table's surplus cells. Text is taken from the
//! source, so its backslashes and entities stay as they were written.

use std::mem::take;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use wristpass_protocol::card::MAX_CARD_BYTES;
use wristpass_protocol::details::{DiffLine, LineKind, Part, PartKind, Span, SpanStyle};

use super::{drawings, markup};

/// A text of more pieces than this would not fit a card once it was laid out.
const MAX_PIECES: usize = 50_000;
/// The characters of which headings, lists, quotes, fences, tables and emphasis are made.
const MARKUP: &str = " \t\r\n#*_~`>|-+=:\\";
const TABLE_ROW_MARKUP: &str = " \t\r\n|";
const MAX_LANGUAGE_BYTES: usize = 20;
/// The labels of fences that name no programming language.
const PLAIN_FENCES: [&str; 4] = ["Code: text", "Code: txt", "Code: plaintext", "Code: ascii"];

/// `None` if the text is too large to lay out.
pub(crate) fn parts(source: &str) -> Option<Vec<Part>> {
    if source.len() > MAX_CARD_BYTES {
        return None;
    }
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut events = Parser::new_ext(source, options).into_offset_iter();
    let mut writer = PartWriter { source, ..PartWriter::default() };
    events.by_ref().take(MAX_PIECES).for_each(|(event, range)| writer.add(event, range));
    writer.skip_to(source.len(), MARKUP);
    writer.end_part();
    events.next().is_none().then(|| with_bullets(writer.parts))
}

/// Beside items that start with `+`, as in a diff or in pros and cons, `-` is a sign and no mere bullet.
fn with_bullets(mut parts: Vec<Part>) -> Vec<Part> {
    if !parts.iter().any(|part| part.marker.as_deref() == Some("+")) {
        let markers = parts.iter_mut().filter_map(|part| part.marker.as_mut());
        markers.filter(|marker| *marker == "-").for_each(|marker| *marker = "•".into());
    }
    parts
}

fn words(spans: &[Span]) -> String {
    spans.iter().map(|span| &*span.text).collect()
}

/// The words of these parts without their styles, for a banner.
pub(crate) fn plain_text(parts: &[Part]) -> String {
    let row = |cells: &Vec<Vec<Span>>| {
        cells.iter().map(|cell| words(cell)).collect::<Vec<_>>().join(" · ")
    };
    let signed = |line: &DiffLine| match line.kind {
        LineKind::Added => format!("+{}", words(&line.spans)),
        LineKind::Removed => format!("-{}", words(&line.spans)),
        _ => words(&line.spans),
    };
    let lines = parts.iter().flat_map(|part| {
        let marker = part.marker.as_ref().map(|marker| format!("{marker} ")).unwrap_or_default();
        let own = [marker + &words(&part.spans)].into_iter();
        own.chain(part.rows.iter().map(row)).chain(part.lines.iter().map(signed))
    });
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// A diff that a plan quotes is only coloured. It isn't folded or counted, as a real change is.
fn diff_lines(code: &[Span]) -> Vec<DiffLine> {
    let line = |line: &str| {
        let (kind, text) = match line.split_at_checked(1) {
            Some(("+", text)) => (LineKind::Added, text),
            Some(("-", text)) => (LineKind::Removed, text),
            Some((" ", text)) => (LineKind::Same, text),
            _ => (LineKind::Same, line),
        };
        DiffLine { kind, number: None, spans: vec![Span::new(text, &[])] }
    };
    words(code).split('\n').map(line).collect()
}

#[derive(Default)]
struct PartWriter<'a> {
    source: &'a str,
    /// The source before this offset has been dealt with.
    done: usize,
    /// Where the last piece of text ended. Markup may lie between that and `done`.
    text_end: usize,
    parts: Vec<Part>,
    /// The part that is being filled. In a table, its spans are those of the current cell.
    part: Part,
    styles: Vec<SpanStyle>,
    /// How many tags are open in a stretch that has already been written as it is in the source.
    open_as_written: usize,
    open_lists: usize,
    open_quotes: usize,
}

impl PartWriter<'_> {
    fn add(&mut self, event: Event<'_>, range: Range<usize>) {
        if self.open_as_written > 0 {
            match event {
                Event::Start(_) => self.open_as_written += 1,
                Event::End(_) => self.open_as_written -= 1,
                _ => {}
            }
            return;
        }
        if let Event::End(tag) = event {
            return self.close(tag, range.end);
        }
        let (source, is_prose) = (self.source, self.part.kind != PartKind::Code);
        let written = &source[range.clone()];
        self.skip_to(range.start, MARKUP);
        match event {
            Event::Start(Tag::Paragraph) if drawings::has_boxes(written) => {
                self.write_unfenced_drawing(range.clone());
                self.open_as_written = 1;
            }
            Event::Start(tag) if markup::is_accidental(&tag, source, &range) => {
                self.write(written, None);
                self.open_as_written = 1;
            }
            Event::Start(tag) => return self.open(tag, range.start),
            Event::Text(_) if is_prose => {
                self.write(&[self.swallowed_before(range.start), written].concat(), None);
            }
            Event::Text(text) | Event::Html(text) => self.write(&text, None),
            Event::InlineHtml(html) => {
                self.write(&html, html.starts_with("<!--").then_some(SpanStyle::Aside));
            }
            Event::Code(code) => self.write(&code, Some(SpanStyle::Code)),
            Event::HardBreak if written.starts_with('\\') => self.write("\\\n", None),
            Event::SoftBreak | Event::HardBreak => self.write("\n", None),
            Event::TaskListMarker(is_done) => self.check_box(if is_done { "☑" } else { "☐" }),
            Event::Rule => {
                self.start_part(PartKind::Rule);
                self.end_part();
            }
            // No option turns the other kinds on. If one came, its source would show as an aside.
            _ => return,
        }
        self.done = self.done.max(range.end);
        self.text_end = self.done;
    }

    fn open(&mut self, tag: Tag<'_>, start: usize) {
        match tag {
            Tag::Paragraph => self.start_part(PartKind::Paragraph),
            Tag::Heading { level, .. } => {
                self.start_part(PartKind::Heading);
                self.part.level = level as u8;
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) => self.open_fence(&language),
            Tag::CodeBlock(CodeBlockKind::Indented) | Tag::HtmlBlock => {
                self.start_part(PartKind::Code);
            }
            Tag::BlockQuote(_) => {
                self.start_part(PartKind::Paragraph);
                self.open_quotes += 1;
            }
            Tag::List(_) => {
                self.end_part();
                self.open_lists += 1;
            }
            Tag::Item => self.open_item(),
            Tag::Table(_) => self.start_part(PartKind::Table),
            Tag::TableHead | Tag::TableRow => self.part.rows.push(Vec::new()),
            Tag::Emphasis => self.styles.push(SpanStyle::Emphasis),
            Tag::Strong => self.styles.push(SpanStyle::Strong),
            Tag::Strikethrough => self.styles.push(SpanStyle::Struck),
            Tag::Link { .. } => self.done = self.done.max(start + "[".len()),
            Tag::Image { .. } => {
                self.write("Image: ", Some(SpanStyle::Aside));
                self.done = self.done.max(start + "![".len());
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, end: usize) {
        match tag {
            TagEnd::Link | TagEnd::Image => {
                // What is left of its source is `](target "title")`, `][name]`, `]` or `>`.
                let rest = self.take_to(end);
                let target = rest.split_once(']').map_or("", |(_, target)| target).to_owned();
                if !target.is_empty() {
                    self.write(&format!(" {target}"), Some(SpanStyle::Aside));
                }
            }
            TagEnd::TableHead | TagEnd::TableRow => {
                self.part.spans = self.row().and_then(Vec::pop).unwrap_or_default();
                self.skip_to(end, TABLE_ROW_MARKUP);
                self.end_cell();
            }
            _ => self.skip_to(end, MARKUP),
        }
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => {
                self.styles.pop();
            }
            TagEnd::TableCell => self.end_cell(),
            TagEnd::Link | TagEnd::Image | TagEnd::TableHead | TagEnd::TableRow => {}
            _ => self.end_part(),
        }
        match tag {
            TagEnd::List(_) => self.open_lists -= 1,
            TagEnd::BlockQuote(_) => self.open_quotes -= 1,
            _ => {}
        }
    }

    /// What Markdown took for markup just before the text at `start`: the first backslash of
    /// `\\server`, or the start of a line such as `>= 18`. Only a table's cell needs `\|` for a bar.
    fn swallowed_before(&self, start: usize) -> &str {
        let (before, text) = self.source.split_at(start);
        let is_cells_bar = self.part.kind == PartKind::Table && text.starts_with('|');
        let is_escape = start > self.text_end && before.ends_with('\\') && !is_cells_bar;
        let rest = before[..start - usize::from(is_escape)].trim_end_matches('>');
        &before[rest.len().max(self.text_end).min(start)..]
    }

    /// The parser leaves out the first line's indent, which is part of the shape.
    fn write_unfenced_drawing(&mut self, Range { start, end }: Range<usize>) {
        let start = self.source[..start].trim_end_matches(' ').len();
        self.start_part(PartKind::Code);
        self.write(&self.source[start..end].replace("\r\n", "\n"), None);
        self.end_part();
    }

    /// A language's name becomes the label. Anything longer on a fence's line shows as an aside.
    fn open_fence(&mut self, language: &str) {
        self.start_part(PartKind::Code);
        let is_name = (1..=MAX_LANGUAGE_BYTES).contains(&language.len())
            && language.chars().all(|c| c.is_ascii_alphanumeric() || "+#-".contains(c));
        let rest = self.source[self.done..].trim_start_matches(['`', '~', ' ']);
        if let Some(after) = rest.strip_prefix(language).filter(|_| is_name) {
            self.part.label = Some(format!("Code: {language}"));
            self.done = self.source.len() - after.len();
        }
    }

    /// An item keeps the number that the source gives it, since other text may refer to that.
    fn open_item(&mut self) {
        self.end_part();
        let item = self.source[self.done..].trim_start_matches([' ', '\t', '\r', '\n', '>']);
        let digits = item.bytes().take_while(u8::is_ascii_digit).count();
        self.part.marker = Some(match item.get(..=digits).filter(|_| digits > 0) {
            Some(number) => {
                self.done = self.source.len() - item.len() + number.len();
                number.into()
            }
            None if item.starts_with(['+', '-']) => item[..1].into(),
            None => "•".into(),
        });
    }

    fn check_box(&mut self, check_box: &str) {
        match &mut self.part.marker {
            Some(bullet) if bullet == "•" || bullet == "-" => *bullet = check_box.into(),
            _ => self.write(&format!("{check_box} "), None),
        }
    }

    /// Moves on to `offset`, and shows what it passes over unless that is only `markup`.
    fn skip_to(&mut self, offset: usize, markup: &str) {
        let passed = self.take_to(offset);
        if passed.chars().any(|c| !markup.contains(c)) {
            let line_break = if self.part.kind == PartKind::Code { "\n" } else { "" };
            let space = if self.part.spans.is_empty() { "" } else { " " };
            let text = passed.trim_matches([' ', '\t', '\r', '\n']);
            self.write(&format!("{space}{text}{line_break}"), Some(SpanStyle::Aside));
        }
    }

    fn take_to(&mut self, offset: usize) -> String {
        let passed = self.source.get(self.done..offset).unwrap_or_default().into();
        self.done = self.done.max(offset);
        passed
    }

    fn write(&mut self, text: &str, style: Option<SpanStyle>) {
        let mut styles: Vec<_> = self.styles.iter().copied().chain(style).collect();
        styles.sort();
        styles.dedup();
        match self.part.spans.last_mut() {
            Some(last) if last.styles == styles => last.text.push_str(text),
            _ => self.part.spans.push(Span::new(text, &styles)),
        }
    }

    fn row(&mut self) -> Option<&mut Vec<Vec<Span>>> {
        self.part.rows.last_mut()
    }

    fn end_cell(&mut self) {
        let cell = take(&mut self.part.spans);
        self.row().into_iter().for_each(|row| row.push(cell.clone()));
    }

    /// An item's marker stays for the first part that the item holds.
    fn start_part(&mut self, kind: PartKind) {
        if !self.part.spans.is_empty() {
            self.end_part();
        }
        self.part.kind = kind;
    }

    fn end_part(&mut self) {
        let mut part = take(&mut self.part);
        if let (PartKind::Code, Some(last)) = (part.kind, part.spans.last_mut()) {
            last.text.truncate(last.text.trim_end_matches(['\r', '\n']).len());
        }
        if part.label.as_deref() == Some("Code: diff") {
            (part.kind, part.lines) = (PartKind::Diff, diff_lines(&take(&mut part.spans)));
        }
        if part.kind == PartKind::Code {
            let is_plain = part.label.as_deref().is_none_or(|label| PLAIN_FENCES.contains(&label));
            let looks_drawn = if is_plain { drawings::is_drawing } else { drawings::has_boxes };
            part.drawing = looks_drawn(&words(&part.spans));
        }
        part.indent = self.open_lists.try_into().unwrap_or(u8::MAX);
        part.quoted = self.open_quotes > 0;
        if part.kind != PartKind::Paragraph || !part.spans.is_empty() || part.marker.is_some() {
            self.parts.push(part);
        }
    }
}
