//! A long request is drawn as a short one is, at little more than its own size.

use wristpass_cards::Draft;
use wristpass_cards::prompt::Action;
use wristpass_protocol::card::{Card, CardBytes};
use wristpass_protocol::details::Part;

use crate::common::place::Place;
use crate::common::shown::{body, words};
use crate::common::soundness::assert_sound;
use crate::prompts::{draft, write, write_in};

const PLAN: &str = include_str!("../../../tests/fixtures/samples/plan.md");
const CODE: &str = include_str!("../../src/builder.rs");

/// The parts that a device draws, from an outline of at most this share of the request's size.
fn outlined(draft: &Draft, percent: usize) -> Vec<Part> {
    assert_sound(draft);
    let outline = draft.card.details.outline.as_ref().expect("an outline");
    let (size, whole) = (serde_json::to_string(outline).unwrap().len(), body(draft).len());
    assert!(100 * size <= percent * whole, "{size} bytes for a request of {whole}");
    CardBytes::new(&draft.card).parse().unwrap().details.body
}

fn plan(text: &str) -> Draft {
    draft(Action::Plan { text: Some(text), file: None })
}

#[test]
fn a_long_plan_has_the_parts_that_its_sections_have_alone() {
    let (section, times) = (format!("{PLAN}\n"), 50);
    let alone = plan(&section).card.details.body;
    assert_eq!(outlined(&plan(&section.repeat(times)), 50), vec![alone; times].concat());
}

#[test]
fn a_long_file_has_every_line_with_its_number() {
    let parts = outlined(&write("a.rs", CODE), 3);
    let drawn = parts[1].lines.iter().map(|line| (line.number.unwrap(), words(&line.spans)));
    assert!(drawn.eq((1..).zip(CODE.lines().map(String::from))));
}

#[test]
fn a_long_diff_has_its_numbers_and_marks() {
    let (place, old) = (Place::on_disk(), CODE.repeat(3));
    let new = old.replace("self.", "this.");
    place.write("shop/a.rs", &old);
    let lines = outlined(&write_in(&place, "shop/a.rs", &new), 50).remove(1).lines;
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    for (line, number) in lines.iter().filter_map(|line| Some((line, line.number?))) {
        assert!([old[number - 1], new[number - 1]].contains(&&*words(&line.spans)), "{line:?}");
    }
    assert!(lines.iter().flat_map(|line| &line.spans).any(|span| !span.styles.is_empty()));
}

#[test]
fn an_outline_that_does_not_fit_its_blocks_leaves_the_card_to_them() {
    let mut card: Card = write("a.rs", CODE).card;
    card.body[1].text.truncate(100);
    assert_eq!(CardBytes::new(&card).parse().unwrap().details.body, []);
}
