//! Tells markup that was meant from characters that only happen to be Markdown, as in `2*3*4`,
//! `__init__.py` or `hooks[0](event)`. In doubt they are text: a stray asterisk misleads nobody, and
//! a missing one can.

use std::ops::Range;

use pulldown_cmark::{LinkType, Tag};

/// Whether what the parser read as `tag`, at `range` of `source`, is to be shown as it was written.
pub(crate) fn is_accidental(tag: &Tag<'_>, source: &str, range: &Range<usize>) -> bool {
    let (before, whole, after) =
        (&source[..range.start], &source[range.clone()], &source[range.end..]);
    let inside = |marker: &str| whole.strip_prefix(marker)?.strip_suffix(marker);
    let follows_code = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "_/)]".contains(c));
    let has_extension =
        after.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_lowercase));
    let stands_apart =
        !follows_code && !has_extension && !after.starts_with(|c: char| c.is_ascii_alphanumeric());
    let is_meant = match tag {
        Tag::Strong => stands_apart && inside("**").is_some_and(is_no_glob),
        Tag::Emphasis => stands_apart && inside("*").is_some_and(is_phrase),
        Tag::Strikethrough => stands_apart && inside("~~").is_some(),
        Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. } => false,
        Tag::Link { .. } | Tag::Image { .. } => !follows_code,
        _ => true,
    };
    !is_meant
}

fn is_no_glob(text: &str) -> bool {
    !text.ends_with('/') && !text.contains("/*")
}

/// One word between asterisks may be a pattern, as `*test*` is.
fn is_phrase(text: &str) -> bool {
    let is_prose = text.starts_with(char::is_alphabetic)
        && text.contains(' ')
        && text.trim_end_matches(['.', ':', '!', '?']).ends_with(char::is_alphanumeric);
    is_prose || (text.starts_with("**") && text.ends_with("**"))
}
