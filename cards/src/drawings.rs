//! Tells a picture that is made of characters from code and prose. A device wraps those, so that
//! nothing hides off to the side, but a picture that wraps is nonsense.

/// Anything wider is shown as code is, with its long runs of blanks counted.
pub(crate) const MAX_COLUMNS: usize = 160;

const ASCII_CORNERS: [&str; 6] = ["+--", "--+", "+==", "|--", "`--", "\\--"];
const ARROWS: [&str; 8] = ["-->", "<--", "==>", "→", "←", "▶", "▼", "↓"];

pub(crate) fn is_narrow(text: &str) -> bool {
    text.lines().all(|line| line.chars().count() <= MAX_COLUMNS)
}

/// Whether at least two lines, and half of all, hold a piece of a box or a tree. Prose never does.
pub(crate) fn has_boxes(text: &str) -> bool {
    mostly(text, is_box_line)
}

/// For fenced text in no programming language, where arrows and aligned columns count too.
pub(crate) fn is_drawing(text: &str) -> bool {
    mostly(text, |line| {
        let has_arrow = ARROWS.iter().any(|arrow| line.contains(arrow));
        is_box_line(line) || has_arrow || line.trim().contains("   ") || is_connector(line)
    })
}

fn mostly(text: &str, is_drawn: impl Fn(&str) -> bool) -> bool {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let drawn = lines().filter(|line| is_drawn(line)).count();
    drawn >= 2 && 2 * drawn >= lines().count() && is_narrow(text)
}

fn is_box_line(line: &str) -> bool {
    let line = line.trim();
    line.contains(|c| ('─'..='▟').contains(&c))
        || ASCII_CORNERS.iter().any(|corner| line.contains(corner))
        || (line.starts_with('|') && line.ends_with('|'))
}

fn is_connector(line: &str) -> bool {
    line.chars().all(|c| " |/\\^v".contains(c))
}
