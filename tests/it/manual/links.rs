//! Whatever names a page, a heading, a file or a test must find it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use wristpass_rig::sandbox::read;

use super::{CHECKOUT, own_files};

fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES)
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}

fn pages() -> Vec<(PathBuf, String)> {
    own_files(CHECKOUT.as_ref()).into_iter().filter(|(path, _)| is_page(path)).collect()
}

/// As GitHub makes them from the headings.
fn anchors(markdown: &str) -> HashSet<String> {
    let (mut anchors, mut heading) = (HashSet::new(), String::new());
    for event in parse(markdown) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || "-_ ".contains(c));
                anchors.insert(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// `link` is a path from `base`, an anchor, or both.
fn leads_somewhere(base: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { base.into() } else { base.with_file_name(path) };
    target.exists() && (anchor.is_empty() || anchors(&read(&target)).contains(anchor))
}

#[track_caller]
fn assert_none(broken: Vec<String>, checked: usize) {
    assert!(checked > 10, "only {checked} were found to check");
    assert!(broken.is_empty(), "these lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn every_link_of_every_page_leads_to_a_file_and_a_heading() {
    let (mut broken, mut checked) = (Vec::new(), 0);
    for (page, markdown) in pages() {
        for event in parse(&markdown) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.starts_with("https://")
            {
                checked += 1;
                if !leads_somewhere(&page, &dest_url) {
                    broken.push(format!("{}: {dest_url}", page.display()));
                }
            }
        }
    }
    assert_none(broken, checked);
}

/// That covers what the program and the apps print, as well as comments.
#[test]
fn every_page_that_the_code_names_is_there() {
    let (mut broken, mut checked) = (Vec::new(), 0);
    let readme = Path::new(CHECKOUT).join("README.md");
    for (file, text) in own_files(CHECKOUT.as_ref()) {
        // Their sample commands and paths are another project's.
        let has_samples = ["cards/tests", "risk/tests"]
            .iter()
            .any(|path| file.starts_with(Path::new(CHECKOUT).join(path)));
        if has_samples || is_page(&file) {
            continue;
        }
        for word in text.split(|c: char| !c.is_alphanumeric() && !"/-_.#".contains(c)) {
            if word.starts_with("docs/") && word.contains(".md") {
                checked += 1;
                if !leads_somewhere(&readme, word.trim_end_matches('.')) {
                    broken.push(format!("{}: {word}", file.display()));
                }
            }
        }
    }
    assert_none(broken, checked);
}

#[test]
fn every_source_file_and_test_that_a_page_names_is_there() {
    let (root, files) = (Path::new(CHECKOUT), own_files(CHECKOUT.as_ref()));
    let code: String = files.into_iter().filter(|(it, _)| !is_page(it)).map(|it| it.1).collect();
    let is_made_of = |span: &str, signs: &str| {
        span.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || signs.contains(c))
    };
    let (mut broken, mut checked) = (Vec::new(), 0);
    for (page, markdown) in pages().into_iter().filter(|(it, _)| !it.ends_with("CHANGELOG.md")) {
        let mut events = parse(&markdown).peekable();
        while let Some(event) = events.next() {
            // A link's label may be short for its target.
            let is_label = events.peek() == Some(&Event::End(TagEnd::Link));
            let (Event::Code(span), false) = (event, is_label) else { continue };
            let top_folder = span.split_once('/').map(|(top, _)| top);
            let is_path = is_made_of(&span, "/-_.")
                && top_folder.is_some_and(|top| {
                    top.starts_with(char::is_alphabetic)
                        && !super::NOT_OURS.contains(&top)
                        && root.join(top).is_dir()
                });
            let is_there = if is_path {
                root.join(&*span).exists() || page.with_file_name(&*span).exists()
            } else if is_made_of(&span, "_") && span.matches('_').count() >= 4 {
                code.contains(&*span)
            } else {
                continue;
            };
            checked += 1;
            if !is_there {
                broken.push(format!("{}: {span}", page.display()));
            }
        }
    }
    assert_none(broken, checked);
}
