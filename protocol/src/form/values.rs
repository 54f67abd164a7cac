//! Values as people type them, and their standard forms.

use regex::Regex;

use super::FieldKind;

const NUMBER: &str = r"^([+-]?)([0-9]*)(?:[.,]([0-9]*))?([eE][+-]?[0-9]{1,3})?$";
/// What is sure to fit in 64 bits.
const INTEGER: &str = r"^(?:-[0-9]{1,18}|[0-9]{1,19})$";
const THOUSANDS: &str = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$";
const EMAIL: &str = r"^[^\s@,]+@[^\s@,.]+(?:\.[^\s@,.]+)*$";
const URI: &str = r"^([A-Za-z][A-Za-z0-9+.-]*)(:/*[^\s/]\S*)$";
const DATE: &str = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$";
const DATE_TIME: &str = concat!(
    r"^([0-9-]{10})[Tt ]((?:[01][0-9]|2[0-3]):[0-5][0-9])(:[0-5][0-9](?:\.[0-9]+)?)?",
    r"([Zz]|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])$",
);
/// The zeros of Arabic, Persian, Devanagari and full-width number pads.
const ZEROS: [u32; 4] = [0x660, 0x6F0, 0x966, 0xFF10];

/// `None` if `words` are no value of that kind.
pub(super) fn in_standard_form(kind: FieldKind, words: &str) -> Option<String> {
    match kind {
        FieldKind::Choice | FieldKind::Text => Some(words.into()),
        FieldKind::Integer => number(words).filter(|number| has_form(INTEGER, number)),
        FieldKind::Number => number(words),
        FieldKind::Email => has_form(EMAIL, words).then(|| words.into()),
        FieldKind::Uri => parts(URI, words).map(|[scheme, rest]| scheme.to_lowercase() + rest),
        FieldKind::Date => is_date(words).then(|| words.into()),
        FieldKind::DateTime => {
            let [date, time, seconds, zone] = parts(DATE_TIME, words)?;
            let seconds = if seconds.is_empty() { ":00" } else { seconds };
            is_date(date).then(|| format!("{date}T{time}{seconds}{}", zone.to_uppercase()))
        }
    }
}

pub(super) fn has_ambiguous_comma(words: &str) -> bool {
    has_form(THOUSANDS, &in_ascii(words))
}

/// As JSON writes it.
fn number(words: &str) -> Option<String> {
    let words = in_ascii(words);
    let [sign, whole, decimals, exponent] = parts(NUMBER, &words)?;
    if whole.is_empty() && decimals.is_empty() {
        return None;
    }
    let (sign, whole) = (sign.trim_start_matches('+'), whole.trim_start_matches('0'));
    let point = if decimals.is_empty() { "" } else { "." };
    Some(format!("{sign}{whole:0>1}{point}{decimals}{exponent}"))
}

fn in_ascii(number: &str) -> String {
    let digit = |c: char, zero| char::from_digit(u32::from(c).checked_sub(zero)?, 10);
    let ascii = |c| match c {
        '\u{2212}' => '-',
        '\u{66B}' => '.',
        _ => ZEROS.into_iter().find_map(|zero| digit(c, zero)).unwrap_or(c),
    };
    number.chars().map(ascii).collect()
}

fn is_date(text: &str) -> bool {
    has_form(DATE, text) && text.parse::<jiff::civil::Date>().is_ok()
}

fn has_form(form: &str, text: &str) -> bool {
    parts::<0>(form, text).is_some()
}

/// What each group of `form` matches, which is empty for one that is left out.
fn parts<'a, const GROUPS: usize>(form: &str, text: &'a str) -> Option<[&'a str; GROUPS]> {
    let found = Regex::new(form).expect("a valid pattern").captures(text)?;
    Some(std::array::from_fn(|at| found.get(at + 1).map_or("", |group| group.as_str())))
}
