//! An MCP server's form, as a card's questions, and the answers as what the server gets.
//!
//! A form is a flat JSON Schema. One that holds anything which a card can't show or the host can't
//! check is refused whole.

mod field;
mod pattern;
mod schema;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use wristpass_protocol::answer::Pick;
use wristpass_protocol::card::Question;
use wristpass_protocol::form::{Field, Misfit, check_all};

use self::field::FormField;

const MAX_FIELDS: usize = 20;
const KNOWN_KEYS: [&str; 7] =
    ["$schema", "type", "title", "description", "properties", "required", "additionalProperties"];

pub struct Form {
    pub server: String,
    pub message: String,
    fields: Vec<FormField>,
}

impl Form {
    pub fn new(server: &str, message: &str, schema: &Value) -> Result<Self> {
        let keys = schema.as_object().context("the form has no schema")?;
        ensure!(keys.keys().all(|key| KNOWN_KEYS.contains(&&**key)), "the form is not a flat one");
        let properties = schema["properties"].as_object().context("the form has no fields")?;
        ensure!(properties.len() <= MAX_FIELDS, "the form has more than {MAX_FIELDS} fields");
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let is_there = |name: &Value| name.as_str().is_some_and(|it| properties.contains_key(it));
        ensure!(required.iter().all(is_there), "the form requires a field that it doesn't have");

        let field = |(name, schema): (&String, &Value)| {
            FormField::new(name, schema, required.iter().any(|it| it == name))
        };
        let mut fields = properties.iter().map(field).collect::<Result<Vec<_>>>()?;
        if fields.is_empty() {
            fields.push(FormField::for_consent()?);
        }
        Ok(Self { server: server.into(), message: message.into(), fields })
    }

    pub(crate) fn questions(&self) -> Vec<Question> {
        self.fields.iter().map(|field| field.question.clone()).collect()
    }

    /// One for each question.
    pub(crate) fn rules_for_devices(&self) -> Vec<Field> {
        self.fields.iter().map(FormField::rules_for_devices).collect()
    }

    /// `picks` has one for each question.
    pub fn content(&self, picks: &[Pick]) -> Result<Map<String, Value>, Misfit> {
        let picks = check_all(self.fields.iter().map(|it| (&it.rules, &it.question)), picks)?;
        let entry = |(field, pick): (&FormField, _)| Some((field.name.clone(), field.value(pick)?));
        Ok(self.fields.iter().zip(&picks).filter_map(entry).collect())
    }
}
