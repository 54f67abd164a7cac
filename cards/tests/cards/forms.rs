//! An MCP server's form: the rules that its card carries, and what the server gets.

use serde_json::{Value, json};
use wristpass_cards::Draft;
use wristpass_cards::forms::Form;
use wristpass_cards::prompt::{DialogTiming, Prompt};
use wristpass_protocol::answer::Pick;
use wristpass_protocol::card::ChoiceId;

use crate::common::place::Place;
use crate::common::shown::banner;
use crate::common::soundness::assert_sound;
use crate::prompts::{AGENT, origin, render};

fn form(field: &Value, is_required: bool) -> Form {
    let required = if is_required { json!(["x"]) } else { json!([]) };
    Form::new("ops", "", &json!({ "properties": { "x": field }, "required": required })).unwrap()
}

fn draft(form: &Form) -> Draft {
    let place = Place::imagined();
    let draft = render(Prompt::for_form(AGENT, form, DialogTiming::Now), origin(&place), &place);
    assert_sound(&draft);
    draft
}

fn rules(field: &Value) -> Value {
    json!(draft(&form(field, false)).card.details.fields[0])
}

fn answered(form: &Form, options: &[usize], text: Option<&str>) -> Result<Value, String> {
    let content = form.content(&[Pick { options: options.into(), text: text.map(Into::into) }]);
    content.map(|mut it| it.remove("x").unwrap_or_default()).map_err(|it| it.to_string())
}

#[test]
fn the_shared_cases_have_the_rules_that_a_host_sends() {
    let cases = include_str!("../../../tests/fixtures/vectors/forms.json");
    for case in serde_json::from_str::<Vec<Value>>(cases).unwrap() {
        let card = draft(&form(&case["schema"], case["required"] == true)).card;
        assert_eq!(json!(card.details.fields), json!([case["field"]]));
        assert_eq!(json!(card.questions), json!([case["question"]]));
    }
}

#[test]
fn typed_words_become_a_value_of_the_fields_type() {
    for (field, text, expected) in [
        (json!({ "type": "string", "maxLength": 3 }), "é\"😀", json!("é\"😀")),
        (json!({ "type": "string" }), "12", json!("12")),
        (json!({ "type": "integer" }), "9007199254740993", json!(9_007_199_254_740_993_u64)),
        (json!({ "type": "number" }), "-,5", json!(-0.5)),
        (json!({ "type": "boolean" }), "yes", json!(true)),
        (json!({ "type": "string", "enum": ["a"], "enumNames": ["Älpha"] }), "älpha ", json!("a")),
    ] {
        assert_eq!(answered(&form(&field, true), &[], Some(text)), Ok(expected));
    }
}

#[test]
fn options_become_their_values_and_a_blank_field_is_empty_or_left_out() {
    let titled = json!([{ "const": "a", "title": "A" }, { "const": "b", "title": "B" }]);
    let many = json!({ "type": "array", "items": { "anyOf": titled } });
    for (field, is_required, options, expected) in [
        (&many, false, &[0, 1][..], json!(["a", "b"])),
        (&many, false, &[2], Value::Null),
        (&many, true, &[2], json!([])),
        (&json!({ "type": "string", "oneOf": titled }), true, &[1], json!("b")),
        (&json!({ "type": "integer", "default": 3 }), true, &[0], json!(3)),
        (&json!({ "type": "string", "default": "" }), true, &[0], json!("")),
    ] {
        assert_eq!(answered(&form(field, is_required), options, None), Ok(expected));
    }
    assert!(answered(&form(&many, false), &[0, 2], None).is_err(), "both some and none");
}

#[test]
fn the_host_names_every_wrong_field_and_quotes_no_answer() {
    let fields = json!({ "a": { "type": "integer" }, "b": { "type": "boolean" } });
    let form = Form::new("ops", "", &json!({ "properties": fields })).unwrap();
    let typo = Pick { options: Vec::new(), text: Some("zebra".into()) };
    assert_eq!(
        form.content(&[typo.clone(), typo]).unwrap_err().to_string(),
        "“a” takes a whole number. “b” takes one of its options."
    );
}

#[test]
fn a_default_is_filled_in_only_if_it_would_be_taken_as_shown() {
    for field in [
        json!({ "type": "integer", "minimum": 1, "default": 0 }),
        json!({ "type": "string", "enum": ["a"], "default": "b" }),
        json!({ "type": "string", "default": null }),
        json!({ "type": "string", "title": "\u{202e}", "default": "a\u{202e}b" }),
    ] {
        assert_eq!(rules(&field).get("default"), None, "{field}");
    }
}

#[test]
fn a_pattern_that_a_device_could_misread_or_hang_on_is_left_to_the_host() {
    for pattern in
        ["^(a+)+$", "^(a|aa)*$", "^(-[a-z-]+)+$", "^a?a?a?a?a?a?a?a?a?$", r"^\p{L}$", r"\ba", "😀"]
    {
        let field = json!({ "type": "string", "pattern": pattern });
        assert_eq!(rules(&field).get("pattern"), None, "{pattern}");
        assert!(answered(&form(&field, true), &[], Some("?")).is_err(), "{pattern}");
    }
}

#[test]
fn a_form_says_on_its_card_and_its_banner_that_declining_takes_no_reason() {
    let draft = draft(&form(&json!({ "type": "boolean" }), true));
    assert_eq!(draft.card.details.without_reason, [ChoiceId::Deny]);
    assert!(banner(&draft).without_reason);
}

#[test]
fn a_form_that_a_card_cannot_show_or_check_is_refused() {
    for fields in [
        json!({ "x": { "type": "object" } }),
        json!({ "x": { "type": "integer", "multipleOf": 2 } }),
        json!({ "x": { "type": "string", "format": "ipv4" } }),
        json!({ "x": { "type": "string", "pattern": "(?=a)" } }),
        json!({ "x": { "type": "array", "items": { "type": "string" } } }),
        json!({ "api_key": { "type": "string" } }),
        json!({ "apiToken": { "type": "string" } }),
    ] {
        assert!(Form::new("ops", "", &json!({ "properties": fields })).is_err(), "{fields}");
    }
}
