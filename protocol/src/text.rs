//! Makes text safe to show. Nothing that comes out can hide, reorder or overwrite other text, or
//! drive a terminal.

use std::fmt::Write;

use icu_properties::props::{
    CanonicalCombiningClass, DefaultIgnorableCodePoint, GeneralCategory, JoiningType,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_segmentation::UnicodeSegmentation;

/// The longest name of a host or a device.
pub const MAX_NAME_CHARS: usize = 64;
/// Persian's half-space.
const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';

/// Writes control, bidirectional and invisible characters as `<U+202E>`. Line feeds and tabs stay.
pub fn visible(text: &str) -> String {
    escaped(text, |c| !matches!(c, '\n' | '\t') && is_hidden(c))
}

/// As [`visible`], for text that must stay on one line.
pub fn visible_line(text: &str) -> String {
    escaped(text, is_hidden)
}

fn escaped(text: &str, needs_escape: impl Fn(char) -> bool) -> String {
    rewritten(text, needs_escape, |shown, c| {
        let _ = write!(shown, "<U+{:04X}>", u32::from(c));
    })
}

/// Has `escape` write each character that needs it, except where that is part of what is seen.
fn rewritten(
    text: &str,
    needs_escape: impl Fn(char) -> bool,
    escape: impl Fn(&mut String, char),
) -> String {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for (start, cluster) in text.grapheme_indices(true) {
        // Real emoji are built with joiners, selectors and tags, which hide nothing there.
        let emoji = !cluster.is_ascii() && emojis::get(cluster).is_some();
        for (at, c) in cluster.char_indices() {
            if !emoji && needs_escape(c) && !shapes_letters(text, start + at) {
                escape(&mut shown, c);
            } else {
                shown.push(c);
            }
        }
    }
    shown
}

/// Whether a joiner at this byte changes how the letters around it are drawn, as spelling in Persian
/// and the scripts of India requires.
fn shapes_letters(text: &str, at: usize) -> bool {
    let mut rest = text[at..].chars();
    let (Some(before), Some(joiner @ (JOINER | NON_JOINER))) =
        (text[..at].chars().next_back(), rest.next())
    else {
        return false;
    };
    let joining = |c| CodePointMapData::<JoiningType>::new().get(c);
    let would_join = joining(before) == JoiningType::DualJoining
        && rest.next().map(joining).is_some_and(|after| {
            after == JoiningType::DualJoining || after == JoiningType::RightJoining
        });
    let class = CodePointMapData::<CanonicalCombiningClass>::new().get(before);
    class == CanonicalCombiningClass::Virama || (joiner == NON_JOINER && would_join)
}

fn is_hidden(c: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, SpaceSeparator};
    const IDEOGRAPHIC_SPACE: char = '\u{3000}';
    const BLANK_BRAILLE: char = '\u{2800}';

    if c.is_ascii() {
        return c.is_ascii_control();
    }
    match CodePointMapData::<GeneralCategory>::new().get(c) {
        Control | Format | LineSeparator | ParagraphSeparator => true,
        // They look like a space, but a shell doesn't split words at them.
        SpaceSeparator => c != IDEOGRAPHIC_SPACE,
        _ => c == BLANK_BRAILLE || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c),
    }
}

/// `text` if it fits in so many characters and lines; otherwise its start, and an ellipsis.
pub fn shortened(text: &str, max_chars: usize, max_lines: usize) -> String {
    let too_long = text.chars().nth(max_chars).is_some();
    let last_break = text.match_indices('\n').nth(max_lines - 1).map(|(at, _)| at);
    if !too_long && last_break.is_none() {
        return text.into();
    }
    let mut chars = 0;
    let fitting = text[..last_break.unwrap_or(text.len())].graphemes(true).take_while(|cluster| {
        chars += cluster.chars().count();
        chars < max_chars
    });
    fitting.chain(["…"]).collect()
}

#[derive(Debug, thiserror::Error)]
#[error("a name needs 1 to {MAX_NAME_CHARS} visible characters on one line")]
pub struct BadName;

/// Tidies a host's or a device's name, and checks that it can be shown as it is. Any kind of space
/// becomes a plain one, and the invisible marks that keyboards and editors add are dropped.
pub fn name(typed: &str) -> Result<String, BadName> {
    let is_space =
        |c| CodePointMapData::<GeneralCategory>::new().get(c) == GeneralCategory::SpaceSeparator;
    let needs_tidying = |c| is_hidden(c) && (is_space(c) || is_stray_mark(c));
    let tidied = rewritten(typed, needs_tidying, |name, c| name.extend(is_space(c).then_some(' ')));
    let name = tidied.trim();
    let fits = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    if fits && visible_line(name) == name { Ok(name.into()) } else { Err(BadName) }
}

/// A soft hyphen, a joiner, a mark of direction, a variation selector or a byte order mark.
fn is_stray_mark(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{2066}'..='\u{2069}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_deceive_becomes_an_escape() {
        for (text, shown) in [
            ("a\u{202e}b", "a<U+202E>b"),
            ("a\u{200b}b", "a<U+200B>b"),
            ("a\u{200d}b", "a<U+200D>b"),
            ("a\u{200c}b ر\u{200c}ب ب\u{200c}", "a<U+200C>b ر<U+200C>ب ب<U+200C>"),
            ("\x1b[2Jx", "<U+001B>[2Jx"),
            ("\u{9b}2J", "<U+009B>2J"),
            ("rm x\rls", "rm x<U+000D>ls"),
            ("a\r\nb", "a<U+000D>\nb"),
            ("a\u{a0}b\u{2028}", "a<U+00A0>b<U+2028>"),
            ("\u{3164}\u{2800}", "<U+3164><U+2800>"),
            ("😀\u{e0041}\u{fe01}", "😀<U+E0041><U+FE01>"),
        ] {
            assert_eq!(visible(text), shown);
            assert_eq!(visible(shown), shown);
        }
    }

    #[test]
    fn accents_cjk_and_emoji_stay() {
        let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
        for text in ["café e\u{301}", "日本語\u{3000}한국어", "שלום", "👨‍👩‍👧 ❤️ 👍🏽 1️⃣", scotland]
        {
            assert_eq!(visible_line(text), text);
        }
    }

    #[test]
    fn only_a_block_of_text_keeps_its_line_breaks() {
        assert_eq!(visible("a\n\tb"), "a\n\tb");
        assert_eq!(visible_line("a\n\tb"), "a<U+000A><U+0009>b");
    }

    #[test]
    fn shortening_marks_the_cut_and_keeps_within_both_limits() {
        assert_eq!(shortened("abcde", 5, 1), "abcde");
        assert_eq!(shortened("abcdef", 5, 1), "abcd…");
        assert_eq!(shortened("a\nb", 9, 2), "a\nb");
        assert_eq!(shortened("a\nb\nc", 9, 2), "a\nb…");
        assert_eq!(shortened("ab👨‍👩‍👧", 5, 1), "ab…");
    }

    #[test]
    fn joiners_that_spelling_needs_stay_in_text_and_in_names() {
        for text in ["گوشی\u{200c}ام", "ශ්\u{200d}රී", "क्\u{200c}ष", "👩\u{200d}💻 ❤\u{fe0f}"]
        {
            assert_eq!(visible_line(text), text);
            assert_eq!(name(text).unwrap(), text);
        }
    }

    #[test]
    fn names_are_tidied_and_checked() {
        for typed in [
            " Zoë's Watch\n",
            "Zoë's\u{a0}Watch",
            "Zoë's\u{202f}Watch\u{200f}",
            "\u{2068}Zoë\u{2069}'s Wa\u{200c}tch",
        ] {
            assert_eq!(name(typed).unwrap(), "Zoë's Watch");
        }
        for wrong in ["", " ", "\u{200b}", "a\nb", "a\u{202e}", &"x".repeat(65)] {
            assert!(name(wrong).is_err(), "{wrong:?}");
        }
    }
}
