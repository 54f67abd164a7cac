//! One field of a form: its question, its rules, and the value that an answer stands for.

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use wristpass_protocol::answer::Pick;
use wristpass_protocol::card::{Question, QuestionOption};
use wristpass_protocol::form::{Field, FieldKind};
use wristpass_risk::has_word;

use super::pattern;
use super::schema::{Schema, label_of};
use crate::escape;

/// A device shows what is typed, and may keep it as a draft.
const SECRET_WORDS: &str = "password passphrase secret token pin otp credential credentials apikey";

pub(super) struct FormField {
    pub name: String,
    /// A device that reads no rules can give every answer with this alone.
    pub question: Question,
    /// As the host applies them.
    pub rules: Field,
    /// One for each of the question's options. `None` leaves the field out.
    values: Vec<Option<Value>>,
}

fn names_secret(text: &str) -> bool {
    has_word(text, SECRET_WORDS) || (has_word(text, "key") && has_word(text, "api private access"))
}

impl FormField {
    pub(super) fn new(name: &str, schema: &Value, is_required: bool) -> Result<Self> {
        let unfit = || format!("a card can't show the form's field `{name}`");
        let schema = Schema::deserialize(schema).with_context(unfit)?;
        let kind = schema.field_kind().with_context(unfit)?;
        let title = schema.title.as_deref().unwrap_or(name);
        let is_secret = kind != FieldKind::Choice && (names_secret(name) || names_secret(title));
        ensure!(!is_secret, "the form asks for a secret");
        let pattern = schema.pattern.as_deref().map(pattern::for_host);
        pattern.as_deref().map(Regex::new).transpose().with_context(unfit)?;

        let takes = schema.in_words(kind);
        let about = schema.description.as_ref().map(|text| format!(": {text}"));
        let rule = takes.as_ref().map(|takes| format!(" ({takes})"));
        let question = Question {
            header: None,
            text: [title, &about.unwrap_or_default(), &rule.unwrap_or_default()].concat(),
            options: Vec::new(),
            multiple: schema.takes_several(),
        };
        let rules = Field {
            kind,
            title: escape::line(title),
            description: schema.description.as_deref().map(escape::paragraph),
            takes: takes.as_deref().map(escape::paragraph),
            minimum: schema.minimum.clone(),
            maximum: schema.maximum.clone(),
            pattern,
            default: None,
            blank: None,
        };
        let mut field = Self { name: name.into(), question, rules, values: Vec::new() };
        for (label, value) in schema.choices() {
            field.add_option(label, Some(value));
        }
        if let Some(default) = &schema.default {
            field.start_with(default);
        }
        field.rules.blank = field.add_blank(&schema, is_required);
        Ok(field)
    }

    /// The one question of a form that has no fields. It adds nothing to what the server gets.
    pub(super) fn for_consent() -> Result<Self> {
        let field = Self::new("Do you accept?", &json!({ "enum": ["Accept"] }), true)?;
        Ok(Self { values: vec![None], ..field })
    }

    /// Returns its position.
    fn add_option(&mut self, label: impl Into<String>, value: Option<Value>) -> usize {
        self.question.options.push(QuestionOption { label: label.into(), description: None });
        self.values.push(value);
        self.values.len() - 1
    }

    /// Offers the server's default, unless that breaks the server's own rules.
    fn start_with(&mut self, default: &Value) {
        let pick = if self.rules.kind == FieldKind::Choice {
            let values = default.as_array().map_or(std::slice::from_ref(default), Vec::as_slice);
            let position = |value| self.values.iter().position(|it| it.as_ref() == Some(value));
            Pick { options: values.iter().filter_map(position).collect(), text: None }
        } else {
            Pick { options: Vec::new(), text: Some(label_of(default)) }
        };
        let checked = self.rules.check(&self.question, &pick);
        let Some(checked) = checked.ok().filter(|_| !default.is_null()) else { return };
        if let Some(text) = &pick.text {
            self.add_option(format!("The default: {text}"), self.value(&checked));
        }
        // What a device fills in is sent back as it stands, so it must have needed no escape.
        let is_plain = checked.text.as_ref().is_none_or(|text| escape::paragraph(text) == *text);
        self.rules.default = is_plain.then_some(checked);
    }

    /// Adds the option that a blank field stands for, if it may be blank.
    fn add_blank(&mut self, schema: &Schema, is_required: bool) -> Option<usize> {
        let may_be_empty = schema.minimum.as_ref().is_none_or(|least| least.as_f64() == Some(0.0));
        let has_empty_default = schema.default == Some(json!("")) && schema.pattern.is_none();
        let (label, value) = match self.rules.kind {
            _ if !is_required => ("Leave empty", None),
            FieldKind::Choice if may_be_empty && schema.takes_several() => {
                ("None of these", Some(json!([])))
            }
            FieldKind::Text if may_be_empty && has_empty_default => {
                ("Leave empty", Some(json!("")))
            }
            _ => return None,
        };
        Some(self.add_option(label, value))
    }

    pub(super) fn rules_for_devices(&self) -> Field {
        let pattern = self.rules.pattern.as_deref().and_then(pattern::for_devices);
        Field { pattern, ..self.rules.clone() }
    }

    /// What the server gets for a pick that the rules have passed. `None` leaves the field out.
    pub(super) fn value(&self, pick: &Pick) -> Option<Value> {
        let value_at = |&option: &usize| self.values.get(option).cloned().flatten();
        match (&pick.text, self.rules.kind) {
            (Some(text), FieldKind::Integer | FieldKind::Number) => text.parse().ok(),
            (Some(text), _) => Some(json!(text)),
            _ if self.question.multiple && pick.options.first() != self.rules.blank.as_ref() => {
                pick.options.iter().map(value_at).collect()
            }
            _ => pick.options.first().and_then(value_at),
        }
    }
}
