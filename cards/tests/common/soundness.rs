//! What holds for every card, and random text with which to try it.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use regex::Regex;
use serde_json::{Value, json};
use wristpass_cards::{Conversation, Draft};
use wristpass_protocol::card::{Block, Card, CardBytes, Kind, MAX_CARD_BYTES, Style};
use wristpass_protocol::details::{LineKind, Part};
use wristpass_protocol::text::visible;

use super::shown::{banner, drawn, words};

const FRAGMENTS: &str = "$( ) ( ${ } { $(( )) [ ] [[ ]] ` ' \" \\ ; & | && < > << <<- <<< <( >& # \
                         $ $' ~ * = , .. / - -- -c -e -x EOF a x= 1 if then fi case in esac for do \
                         done rm sh env xargs git find sed awk tar curl ssh cd eval python TOKEN= \
                         --token https:// @ é 👨‍👩‍👧 ❤️ 1️⃣";

pub(crate) fn one_of(words: &'static str) -> impl Strategy<Value = String> + Clone {
    select(words.split_whitespace().collect::<Vec<_>>()).prop_map(String::from)
}

/// Pieces of shell syntax, blanks and hidden characters.
pub(crate) fn text() -> impl Strategy<Value = String> + Clone {
    let hidden = select(&["\u{202e}", "\u{200b}", "\u{200d}", "\x1b", "\r", "\0", "\u{fe0f}"][..]);
    let piece = prop_oneof![
        12 => one_of(FRAGMENTS),
        6 => select(&[" ", " ", "\n", "\t"][..]).prop_map(String::from),
        1 => hidden.prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

pub(crate) fn conversation() -> impl Strategy<Value = Conversation> {
    prop::array::uniform5(prop::option::of(text())).prop_map(
        |[name, first_request, task, last_request, last_words]| Conversation {
            name,
            first_request,
            task,
            last_request,
            last_words,
        },
    )
}

/// With its details, the card fits and has no hidden character. A laid-out body leaves nothing out.
pub(crate) fn assert_sound(draft: &Draft) {
    let (card, summary) = (&draft.card, &draft.summary);
    assert!(CardBytes::new(card).size() <= MAX_CARD_BYTES);
    let all = json!([card, banner(draft), summary.title, summary.subtitle, summary.body]);
    for text in strings(&all) {
        assert_eq!(visible(text), text);
    }
    assert!(!card.title.contains('\n'));
    assert_ne!(card.risk_reason.as_deref(), Some("takes too long to check"));

    // Without a laid-out body, a device draws the card's own blocks.
    let card = &CardBytes::new(card).parse().unwrap();
    if !card.details.body.is_empty() {
        card.body.iter().for_each(|block| assert_is_laid_out(block, card));
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn assert_is_laid_out(block: &Block, card: &Card) {
    let parts = &card.details.body;
    let is_markdown = matches!(card.kind, Kind::Plan | Kind::Notice) && block.label.is_none();
    let is_there = if is_markdown {
        has_the_letters_of(&block.text, parts)
    } else if block.style == Style::Diff {
        parts.iter().any(|part| has_the_changes_of(&block.text, part))
    } else {
        let is_same = |text: &str| ink(text) == ink(&block.text);
        parts.iter().any(|part| part.label == block.label && is_same(&words(&part.spans)))
            || card.details.previews.iter().any(|preview| is_same(&preview.text))
    };
    assert!(is_there, "{block:?} is not in {:?}", card.details);
}

/// Markup is drawn as styles, so only letters and digits must all be there, in their order.
fn has_the_letters_of(markdown: &str, parts: &[Part]) -> bool {
    // Markdown reads a carriage return as a line's end, and `&amp;` as one character.
    static NOT_WORDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<U\+[0-9A-F]+>|&#?[0-9A-Za-z]+;").expect("a pattern"));
    let (source, drawn) = (ink(&NOT_WORDS.replace_all(markdown, "")), drawn(parts));
    let mut drawn = drawn.chars();
    source.chars().filter(|c| c.is_alphanumeric()).all(|letter| drawn.any(|it| it == letter))
}

fn has_the_changes_of(diff: &str, part: &Part) -> bool {
    let drawn = part.lines.iter().filter_map(|line| match line.kind {
        LineKind::Added => Some(format!("+{}", ink(&words(&line.spans)))),
        LineKind::Removed => Some(format!("-{}", ink(&words(&line.spans)))),
        LineKind::Same | LineKind::Note => None,
    });
    drawn.eq(diff.split('\n').filter(|line| line.starts_with(['+', '-'])).map(ink))
}

/// `text` without what depends on where it is split into spans: blanks, their counts, and the joiners
/// of emoji, which are escaped once they are parted from them.
fn ink(text: &str) -> String {
    static NOT_INK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"⟨\d+ (spaces|blanks|blank lines)⟩|\s|\u200D|\uFE0F|<U\+(200D|FE0F)>";
        Regex::new(pattern).expect("a pattern")
    });
    NOT_INK.replace_all(text, "").into()
}
