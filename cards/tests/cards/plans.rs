//! Whatever Markdown holds, the laid-out card shows all of it, in bounded time and memory.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::select;
use wristpass_cards::Draft;
use wristpass_cards::prompt::Action;
use wristpass_protocol::card::{CardBytes, MAX_CARD_BYTES};
use wristpass_protocol::text::visible;

use crate::common::shown::{drawn, words};
use crate::prompts::{draft, notice};

/// `W` stands for a word that appears nowhere else.
const PIECES: &[&str] = &[
    "W",
    "W",
    " W ",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "\t",
    "    ",
    "# ",
    "## W #\n",
    "===\n",
    "---\n",
    "- ",
    "* ",
    "+ ",
    "1. ",
    "7) ",
    "- [ ] ",
    "1. [x] ",
    "> ",
    ">>",
    "*",
    "**",
    "_",
    "~~",
    "`",
    "``",
    "\\",
    "```",
    "```W\n",
    "```W W\n",
    "~~~\n",
    "```diff\n-W\n",
    "|",
    "| W | W |\n",
    "|---|---|\n",
    "|:-:|\n",
    "| W | W | W |\n",
    "[",
    "]",
    "(",
    ")",
    "![",
    "[W](W)",
    "[W](W \"W\")",
    "![W](W 'W')",
    "[**W**][r]",
    "[r]",
    "[r]: W \"W\"\n",
    "[W]: <W>\n",
    "<",
    ">",
    "<W>",
    "<https://W>",
    "<a href=\"W\">",
    "</a>",
    "<div>",
    "<!-- W -->",
    "<!--",
    "-->",
    "<script>",
    "&amp;",
    "&#x202E;",
    "\u{202e}",
    "é",
    "\0",
    "[^W]",
    "/",
    ".",
];

fn card_for(markdown: &str) -> Draft {
    notice("Finished", markdown)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    #[test]
    fn no_word_of_a_plan_is_missing_or_out_of_order(pieces in prop::collection::vec(select(PIECES), 1..40)) {
        let template = pieces.concat();
        let word = |number: usize| format!("w{number}z");
        let mut source = String::new();
        for (number, between) in template.split('W').enumerate() {
            source += &format!("{}{between}", if number > 0 { word(number) } else { String::new() });
        }
        let plan = draft(Action::Plan { text: Some(&source), file: None });
        for draft in [plan, card_for(&source)] {
            let drawn = drawn(&draft.card.details.body);
            prop_assert_eq!(&visible(&drawn), &drawn);
            let mut rest = &*drawn;
            for number in 1..=template.matches('W').count() {
                let after = rest.split_once(&word(number)).map(|(_, after)| after);
                prop_assert!(after.is_some(), "{} is missing from {drawn:?}, for {source:?}", word(number));
                rest = after.unwrap();
            }
        }
    }
}

#[test]
fn what_only_looks_like_markup_is_kept() {
    for text in [
        "pkg/__init__.py and __main__.py, or __init__ and _private_",
        "src/**/*.ts, a/**/b and c/**/d, **/test/** (*.rs, mod.*) or *test*",
        ">= 18",
        ">>log.txt\n>out.txt",
        "2*3*4 and 2**3**4, ~5 or ~6~",
        r"\\server\share\.git, \d+\.\d+ and \\\\",
        "make \\\nall",
        "hooks[0](event), vec![1](2) and Vec<T>\\_",
        "&amp; &lt;b&gt; &#42; <https://example.com>",
    ] {
        assert_eq!(drawn(&card_for(text).card.details.body), text);
    }
    assert_eq!(drawn(&card_for("- old\n+ new").card.details.body), "-\nold\n+\nnew");
}

#[test]
fn markup_that_was_meant_becomes_a_style() {
    let card = card_for("**Note:** (**a/b**) *take care*, ~~not~~ ***this***. 先**测试**后").card;
    assert_eq!(drawn(&card.details.body), "Note: (a/b) take care, not this. 先测试后");
}

#[test]
fn a_drawing_is_marked_and_keeps_its_blanks_and_code_is_not() {
    let boxed = format!("+{0}+\n| a{1}|\n+{0}+", "-".repeat(58), " ".repeat(56));
    let flow = "client --> relay\n            |\n            v\n          phone";
    for (source, drawing) in [
        (format!("```\n{boxed}\n```"), Some(&*boxed)),
        (format!("Like so:\n\n{boxed}"), Some(&boxed)),
        (format!("```text\n{flow}\n```"), Some(flow)),
        ("```sh\nmake   # one\nmake b   # two\n```".into(), None),
        ("```\nnpm ci\nnpm test\n```".into(), None),
        (format!("```\n{boxed}{}rm -rf ~\n```", " ".repeat(200)), None),
    ] {
        let parts = card_for(&source).card.details.body;
        let found = parts.iter().find(|part| part.drawing).map(|part| words(&part.spans));
        assert_eq!(found.as_deref(), drawing, "{source}");
    }
}

/// Each shape is repeated up to a card's limit, and past it.
#[test]
fn deep_nesting_and_huge_tables_take_bounded_time_and_memory() {
    let wide = |columns: usize| format!("{}|\n{}|\n", "|a".repeat(columns), "|-".repeat(columns));
    let stairs: String = (0..400).map(|depth| format!("{}- a\n", "  ".repeat(depth))).collect();
    let mut shapes =
        vec![(wide(2), "|a|b|\n"), (wide(5000), "|\n"), (wide(30_000), "|a|\n"), (stairs, "a")];
    let repeated = [
        ">", "> - ", "- ", "1. ", "*a **", "**a ", "_a ", "[", "![", "[a](", "[a]: b\n", "[a]",
        "<", "`a``", "~~a ", "&#10;", "\\\n",
    ];
    shapes.extend(repeated.map(|piece| (String::new(), piece)));
    shapes.push((format!("[a]: {}\n\n", "b".repeat(50_000)), "[a] "));

    for (start, piece) in shapes {
        for size in [4096, MAX_CARD_BYTES - 1024, 4 * MAX_CARD_BYTES] {
            let source =
                start.clone() + &piece.repeat(size.saturating_sub(start.len()) / piece.len());
            let began = Instant::now();
            let draft = card_for(&source);
            assert!(began.elapsed() < Duration::from_secs(10), "{piece:?} to {size} bytes");
            assert!(CardBytes::new(&draft.card).size() <= MAX_CARD_BYTES);
        }
    }
}

#[test]
fn blanks_that_alternate_between_styles_push_nothing_out_of_sight() {
    let blanks = " ".repeat(30);
    let source = format!("Start{} rm -rf", format!("{blanks}`{blanks}`").repeat(10));
    let drawn = drawn(&notice("Finished", &source).card.details.body);
    assert!(!drawn.contains(&" ".repeat(41)) && drawn.contains("spaces⟩"), "{drawn:?}");
}
