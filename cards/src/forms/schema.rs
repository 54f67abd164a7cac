//! The part of JSON Schema that MCP allows for a field.

use serde::Deserialize;
use serde_json::{Number, Value};
use wristpass_protocol::form::FieldKind;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Schema {
    #[serde(rename = "type")]
    kind: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub default: Option<Value>,
    #[serde(alias = "minItems", alias = "minLength")]
    pub minimum: Option<Number>,
    #[serde(alias = "maxItems", alias = "maxLength")]
    pub maximum: Option<Number>,
    format: Option<String>,
    pub pattern: Option<String>,
    #[serde(rename = "enum")]
    values: Vec<Value>,
    enum_names: Vec<String>,
    #[serde(alias = "anyOf")]
    one_of: Vec<TitledValue>,
    items: Option<Box<Schema>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TitledValue {
    #[serde(rename = "const")]
    value: Value,
    title: Option<String>,
}

pub(super) fn label_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Schema {
    /// `None` for one that a card can't show.
    pub(super) fn field_kind(&self) -> Option<FieldKind> {
        Some(match (&*self.kind, self.format.as_deref()) {
            _ if !self.choices().is_empty() => FieldKind::Choice,
            ("integer", None) => FieldKind::Integer,
            ("number", None) => FieldKind::Number,
            ("string", None) => FieldKind::Text,
            ("string", Some("email")) => FieldKind::Email,
            ("string", Some("uri")) => FieldKind::Uri,
            ("string", Some("date")) => FieldKind::Date,
            ("string", Some("date-time")) => FieldKind::DateTime,
            _ => return None,
        })
    }

    pub(super) fn takes_several(&self) -> bool {
        self.kind == "array"
    }

    /// Each label with its value.
    pub(super) fn choices(&self) -> Vec<(String, Value)> {
        let Self { kind, values, enum_names, one_of, .. } = self.items.as_deref().unwrap_or(self);
        if kind == "boolean" {
            return vec![("Yes".into(), true.into()), ("No".into(), false.into())];
        }
        let named = values.iter().enumerate().map(|(at, value)| (enum_names.get(at), value));
        let titled = one_of.iter().map(|it| (it.title.as_ref(), &it.value));
        let choice = |(title, value): (Option<&String>, &Value)| {
            (title.cloned().unwrap_or_else(|| label_of(value)), value.clone())
        };
        named.chain(titled).map(choice).collect()
    }

    /// What it takes, as in "a whole number, at least 1". `None` if that goes without saying.
    pub(super) fn in_words(&self, kind: FieldKind) -> Option<String> {
        const LENGTH: &str = " characters";
        let (what, unit) = match kind {
            FieldKind::Choice if !self.takes_several() => return None,
            FieldKind::Choice => ("some of its options", ""),
            FieldKind::Integer => ("a whole number", ""),
            FieldKind::Number => ("a number", ""),
            FieldKind::Text => ("text", LENGTH),
            FieldKind::Email => ("an email address", LENGTH),
            FieldKind::Uri => ("a full address such as https://example.com", LENGTH),
            FieldKind::Date => ("a date such as 2030-12-31", LENGTH),
            FieldKind::DateTime => ("a time such as 2030-12-31T17:00:00Z", LENGTH),
        };
        let limits = [
            self.pattern.as_ref().map(|pattern| format!(" that matches {pattern}")),
            self.minimum.as_ref().map(|least| format!(", at least {least}{unit}")),
            self.maximum.as_ref().map(|most| format!(", at most {most}{unit}")),
        ];
        let limits: String = limits.into_iter().flatten().collect();
        let is_plain = matches!(kind, FieldKind::Choice | FieldKind::Text) && limits.is_empty();
        (!is_plain).then(|| format!("{what}{limits}"))
    }
}
