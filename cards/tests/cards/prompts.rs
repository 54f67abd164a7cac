//! The prompts that the tests share, and their cards.

use std::sync::LazyLock;

use serde_json::{Value, json};
use url::Url;
use wristpass_cards::prompt::{
    Action, AgentName, Command, DialogTiming, Fields, McpTool, Prompt, Replacement,
};
use wristpass_cards::{Draft, NoticeText, Origin, for_notice, for_prompt, for_script};
use wristpass_protocol::card::Question;
use wristpass_protocol::details::Topic;
use wristpass_protocol::time::Timestamp;

use crate::common::place::Place;

pub(crate) const AGENT: AgentName = AgentName { product: "Robin Code", speaker: "Robin" };

pub(crate) fn origin(place: &Place) -> Origin {
    Origin { agent: Some(AGENT), ..Origin::new("laptop", &place.project, &place.cwd) }
}

/// A prompt that has no other fields, and shows a dialog at the terminal.
pub(crate) fn prompt(action: Action<'_>) -> Prompt<'_> {
    static NO_FIELDS: LazyLock<Value> = LazyLock::new(|| json!({}));
    Prompt {
        agent: AGENT,
        subagent: None,
        action,
        fields: Fields::of(&NO_FIELDS),
        grants: Vec::new(),
        can_stop: true,
        takes_reason: true,
        dialog: DialogTiming::Now,
    }
}

pub(crate) fn render(prompt: Prompt<'_>, origin: Origin, place: &Place) -> Draft {
    for_prompt(prompt, origin, &place.surroundings(&[]), Timestamp(0))
}

pub(crate) fn draft_in(place: &Place, action: Action<'_>) -> Draft {
    render(prompt(action), origin(place), place)
}

pub(crate) fn draft(action: Action<'_>) -> Draft {
    draft_in(&Place::imagined(), action)
}

pub(crate) fn command(text: &str) -> Draft {
    draft(Action::Command(Command { text, ..Command::default() }))
}

pub(crate) fn write(path: &str, content: &str) -> Draft {
    draft(Action::Write { path, content })
}

/// The card for writing to a path that starts from the home folder.
pub(crate) fn write_in(place: &Place, path: &str, content: &str) -> Draft {
    draft_in(place, Action::Write { path: place.home.join(path).to_str().unwrap(), content })
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> Draft {
    let replacements = vec![Replacement { old, new, every_occurrence: false }];
    draft(Action::Edit { path, replacements })
}

pub(crate) fn fetch(typed: &str) -> Draft {
    draft(Action::Fetch { typed, url: Url::parse(typed).unwrap(), purpose: None })
}

pub(crate) fn question(text: &str) -> Draft {
    let asked = Question { header: None, text: text.into(), options: Vec::new(), multiple: false };
    draft(Action::Questions { questions: vec![asked], previews: Vec::new() })
}

pub(crate) fn tool(tool: &str, arguments: Value) -> Draft {
    with_arguments(Action::Other { tool, mcp: None }, &arguments)
}

pub(crate) fn mcp_tool(server: &str, name: &str, arguments: Value) -> Draft {
    let (tool, mcp) = (&format!("mcp__{server}__{name}"), Some(McpTool { server, name }));
    with_arguments(Action::Other { tool, mcp }, &arguments)
}

fn with_arguments(action: Action<'_>, arguments: &Value) -> Draft {
    let place = Place::imagined();
    render(Prompt { fields: Fields::of(arguments), ..prompt(action) }, origin(&place), &place)
}

pub(crate) fn script_in(place: &Place, text: &str) -> Draft {
    for_script(text, Origin::new("laptop", &place.project, &place.cwd), Timestamp(0))
}

pub(crate) fn script(text: &str) -> Draft {
    script_in(&Place::imagined(), text)
}

pub(crate) fn notice(title: &str, markdown: &str) -> Draft {
    let text = NoticeText { topic: Topic::Finished, title, markdown, takes_reply: false };
    for_notice(&text, origin(&Place::imagined()), Timestamp(0))
}
