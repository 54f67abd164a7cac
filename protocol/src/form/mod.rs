//! A form's rules, which a card carries so that a device can check an answer before it sends it.
//!
//! The host makes the same check. The web app and the Swift apps have their own, and
//! `tests/fixtures/vectors/forms.json` holds all three to the same results. No error quotes an
//! answer, since errors are logged.

mod values;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::answer::Pick;
use crate::card::Question;

/// The rules for one question.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    #[serde(rename = "type")]
    pub kind: FieldKind,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The rules in words, as in "a whole number, at least 1". `None` if there is nothing to say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub takes: Option<String>,
    /// Of a number, of the characters in a text, or of how many options are picked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<Number>,
    /// A regular expression that must be found in a text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// What the field holds at first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Pick>,
    /// The option that is sent when the field is left blank. Without one, it needs an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blank: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FieldKind {
    /// Only the question's options. Every other kind is typed.
    Choice,
    Text,
    Integer,
    Number,
    Email,
    Uri,
    Date,
    DateTime,
}

/// What is wrong with an answer: a sentence for each field that doesn't fit.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.join(" "))]
pub struct Misfit(pub Vec<String>);

enum Problem {
    Missing,
    Wrong,
    /// "1,250" is a little over one to some people, and over a thousand to others.
    AmbiguousComma,
}

/// Checks every field, and gives the picks to send.
pub fn check_all<'a>(
    form: impl IntoIterator<Item = (&'a Field, &'a Question)>,
    picks: &[Pick],
) -> Result<Vec<Pick>, Misfit> {
    let (mut checked, mut problems) = (Vec::new(), Vec::new());
    for ((field, question), pick) in form.into_iter().zip(picks) {
        match field.check(question, pick) {
            Ok(pick) => checked.push(pick),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() { Ok(checked) } else { Err(Misfit(problems)) }
}

impl Field {
    /// The pick to send, with its text in the standard form, or a sentence on what is wrong.
    pub fn check(&self, question: &Question, pick: &Pick) -> Result<Pick, String> {
        let (title, takes) = (&self.title, self.takes.as_deref().unwrap_or("one of its options"));
        self.read(question, pick).map_err(|problem| match problem {
            Problem::Missing => format!("“{title}” needs an answer."),
            Problem::Wrong => format!("“{title}” takes {takes}."),
            Problem::AmbiguousComma => format!(
                "“{title}” has a comma that could mark thousands. Leave it out, or add a 0 after the decimals."
            ),
        })
    }

    fn read(&self, question: &Question, pick: &Pick) -> Result<Pick, Problem> {
        let mut options = pick.options.clone();
        match pick.text.as_deref().map(str::trim).filter(|words| !words.is_empty()) {
            // A terminal, or a device that reads no rules, may name an option in words.
            Some(words) if self.kind == FieldKind::Choice => {
                let mut labels = question.options.iter().map(|it| it.label.to_lowercase());
                let named =
                    labels.position(|it| it == words.to_lowercase()).ok_or(Problem::Wrong)?;
                if !options.contains(&named) {
                    options.push(named);
                }
            }
            Some(words) if options.is_empty() => {
                return Ok(Pick { options, text: Some(self.read_words(words)?) });
            }
            Some(_) => return Err(Problem::Wrong),
            None if options.is_empty() => options.push(self.blank.ok_or(Problem::Missing)?),
            None => {}
        }
        let has_blank = self.blank.is_some_and(|blank| options.contains(&blank));
        let count_fits = match options.len() {
            count if question.multiple && !has_blank => self.is_within_limits(count as f64),
            count => count == 1,
        };
        count_fits.then_some(Pick { options, text: None }).ok_or(Problem::Wrong)
    }

    fn read_words(&self, words: &str) -> Result<String, Problem> {
        if self.kind == FieldKind::Number && values::has_ambiguous_comma(words) {
            return Err(Problem::AmbiguousComma);
        }
        let text = values::in_standard_form(self.kind, words).ok_or(Problem::Wrong)?;
        let size = match self.kind {
            FieldKind::Integer | FieldKind::Number => text.parse().unwrap_or(f64::NAN),
            _ => text.chars().count() as f64,
        };
        self.matching(text).filter(|_| self.is_within_limits(size)).ok_or(Problem::Wrong)
    }

    /// `text` if it has the pattern, or else without the capital that a keyboard starts with.
    fn matching(&self, text: String) -> Option<String> {
        let Some(Ok(pattern)) = self.pattern.as_deref().map(Regex::new) else { return Some(text) };
        let mut lowered = text.clone();
        if let Some(first) = lowered.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        [text, lowered].into_iter().find(|text| pattern.is_match(text))
    }

    fn is_within_limits(&self, size: f64) -> bool {
        let limit = |limit: &Option<Number>| limit.as_ref().and_then(Number::as_f64);
        size.is_finite()
            && limit(&self.minimum).is_none_or(|least| size >= least)
            && limit(&self.maximum).is_none_or(|most| size <= most)
    }
}
