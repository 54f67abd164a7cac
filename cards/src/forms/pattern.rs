//! A field's pattern, for the host and for devices.
//!
//! Browsers and Apple's systems each have a dialect of their own, and they backtrack, so one typo can
//! keep them busy for minutes. A device gets a pattern only in a spelling that all read alike, and
//! only if it is quick. The host checks the others alone.

use regex::{Captures, Regex};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};

/// How many alternatives and repetitions of no fixed length a device may have to try in combination.
const MAX_FORKS: usize = 8;
/// A class such as `\p{L}` has hundreds.
const MAX_RANGES: usize = 32;

/// In JSON Schema, `\d` and `\w` mean only ASCII.
pub(super) fn for_host(pattern: &str) -> String {
    let escape = Regex::new(r"\\.").expect("a valid pattern");
    let in_ascii = |found: &Captures<'_>| match &found[0] {
        r"\d" => "[0-9]".into(),
        r"\D" => "[^0-9]".into(),
        r"\w" => "[0-9A-Za-z_]".into(),
        r"\W" => "[^0-9A-Za-z_]".into(),
        other => other.to_string(),
    };
    escape.replace_all(pattern, in_ascii).into()
}

/// `pattern` is from [`for_host`].
pub(super) fn for_devices(pattern: &str) -> Option<String> {
    let parsed = regex_syntax::parse(pattern).ok()?;
    forks(&parsed).filter(|&forks| forks <= MAX_FORKS)?;
    spelled(&parsed)
}

/// `None` if their number grows with the text, as in `(a+)+`.
fn forks(part: &Hir) -> Option<usize> {
    match part.kind() {
        HirKind::Capture(group) => forks(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(forks).sum(),
        HirKind::Alternation(parts) => Some(1 + parts.iter().map(forks).sum::<Option<usize>>()?),
        HirKind::Repetition(Repetition { min, max, sub, .. }) => {
            let inner = forks(sub)?;
            let is_quick = inner == 0 || *max == Some(1) || is_delimited(sub);
            is_quick.then_some(inner + usize::from(*max != Some(*min)))
        }
        _ => Some(0),
    }
}

/// Whether it is a run and a separator that the run can't hold, as `-[a-z]+` is. Repeated, that
/// matches a text in one way only.
fn is_delimited(part: &Hir) -> bool {
    let holds_not = |run: &Hir, separator: &Hir| {
        let (HirKind::Repetition(run), HirKind::Literal(separator)) =
            (run.kind(), separator.kind())
        else {
            return false;
        };
        let HirKind::Class(Class::Unicode(class)) = run.sub.kind() else { return false };
        let is_held = |c| class.iter().any(|range| (range.start()..=range.end()).contains(&c));
        !String::from_utf8_lossy(&separator.0).chars().any(is_held)
    };
    match part.kind() {
        HirKind::Capture(group) => is_delimited(&group.sub),
        HirKind::Concat(parts) => {
            matches!(&parts[..], [a, b] if holds_not(a, b) || holds_not(b, a))
        }
        _ => false,
    }
}

fn spelled(part: &Hir) -> Option<String> {
    match part.kind() {
        HirKind::Empty => Some(String::new()),
        HirKind::Literal(text) => str::from_utf8(&text.0).ok()?.chars().map(character).collect(),
        HirKind::Class(Class::Unicode(class)) => spelled_class(class),
        HirKind::Look(Look::Start) => Some("^".into()),
        HirKind::Look(Look::End) => Some("$".into()),
        HirKind::Class(_) | HirKind::Look(_) => None,
        HirKind::Capture(group) => spelled(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(spelled).collect(),
        HirKind::Alternation(parts) => {
            let parts: Vec<_> = parts.iter().map(spelled).collect::<Option<_>>()?;
            Some(format!("(?:{})", parts.join("|")))
        }
        HirKind::Repetition(Repetition { min, max, sub, .. }) => {
            let max = max.map(|max| max.to_string()).unwrap_or_default();
            Some(format!("(?:{}){{{min},{max}}}", spelled(sub)?))
        }
    }
}

fn spelled_class(class: &ClassUnicode) -> Option<String> {
    let mut class = class.clone();
    let is_negated = class.ranges().last()?.end() == char::MAX;
    if is_negated {
        class.negate();
    }
    let range = |range: &ClassUnicodeRange| {
        let (first, last) = (character(range.start())?, character(range.end())?);
        Some(if first == last { first } else { format!("{first}-{last}") })
    };
    let ranges: String = class.iter().map(range).collect::<Option<_>>()?;
    let negation = if is_negated { "^" } else { "" };
    (1..=MAX_RANGES).contains(&class.ranges().len()).then(|| format!("[{negation}{ranges}]"))
}

/// The dialects have no escape in common for a character beyond U+FFFF.
fn character(c: char) -> Option<String> {
    let code = u16::try_from(c).ok()?;
    Some(if c.is_ascii_alphanumeric() { c.into() } else { format!("\\u{code:04X}") })
}
