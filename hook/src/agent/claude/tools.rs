//! Claude Code's tools, as neutral actions. A tool that isn't known here, or whose input isn't as
//! expected, is shown by its name with its input as JSON.

use std::time::Duration;

use serde_json::Value;
use url::Url;
use wristpass_cards::prompt::{
    Action, Cell, CellChange, Command, DialogTiming, Fields, Grant, McpTool, PathUse, Prompt,
    Replacement, Sandbox,
};
use wristpass_protocol::card::{ChoiceId, MAX_CARD_BYTES};
use wristpass_protocol::details::Preview;

use super::call::Call;
use super::{NAME, grants};

pub(super) fn prompt(call: &Call, dialog: DialogTiming) -> Prompt<'_> {
    let mut fields = Fields::of(&call.input);
    let (action, fields) = match known_action(call, &mut fields) {
        Some(action) => (action, fields),
        None => (unknown_action(call), Fields::of(&call.input)),
    };
    let (subagent, grants) = (call.agent.as_deref(), offered_grants(call));
    Prompt {
        agent: NAME,
        subagent,
        action,
        fields,
        grants,
        can_stop: true,
        takes_reason: true,
        dialog,
    }
}

fn known_action<'a>(call: &'a Call, fields: &mut Fields<'a>) -> Option<Action<'a>> {
    let mut use_path = |how, key| Some(Action::UsePath { how, path: fields.text(key)? });
    Some(match call.tool.as_str() {
        "Read" => use_path(PathUse::Read, "file_path")?,
        "Grep" => use_path(PathUse::Search, "path")?,
        "Glob" => use_path(PathUse::List, "path")?,
        "Bash" | "Monitor" => Action::Command(Command {
            text: fields.text("command")?,
            description: fields.text("description"),
            sandbox: if fields.flag("dangerouslyDisableSandbox") {
                Sandbox::Leaves
            } else {
                Sandbox::Unchanged
            },
            folder_is_unknown: false,
            is_watched: call.tool == "Monitor",
            in_background: fields.flag("run_in_background"),
            timeout: fields.take("timeout", Value::as_u64).map(Duration::from_millis),
        }),
        "Edit" => Action::Edit {
            path: fields.text("file_path")?,
            replacements: vec![replacement(fields)?],
        },
        "MultiEdit" => {
            let path = fields.text("file_path")?;
            match fields.take("edits", replacements) {
                Some(replacements) => Action::Edit { path, replacements },
                None => Action::UsePath { how: PathUse::Change, path },
            }
        }
        "NotebookEdit" => notebook_edit(fields)?,
        "Write" => {
            Action::Write { path: fields.text("file_path")?, content: fields.text("content")? }
        }
        "WebFetch" => {
            let typed = fields.text("url").filter(|url| url.len() <= MAX_CARD_BYTES)?;
            let url = Url::parse(typed).ok().filter(Url::has_host)?;
            Action::Fetch { typed, url, purpose: fields.text("prompt") }
        }
        "WebSearch" => Action::SearchWeb { query: fields.text("query")? },
        _ if call.is_plan() => {
            Action::Plan { text: fields.text("plan"), file: fields.text("planFilePath") }
        }
        _ if call.is_question() => match call.questions() {
            Some(questions) => {
                let previews = previews(fields.take("questions", Value::as_array)?);
                Action::Questions { questions, previews }
            }
            None => Action::MalformedQuestions,
        },
        _ => return None,
    })
}

fn replacement<'a>(fields: &mut Fields<'a>) -> Option<Replacement<'a>> {
    let (old, new) = (fields.text("old_string")?, fields.text("new_string")?);
    Some(Replacement { old, new, every_occurrence: fields.flag("replace_all") })
}

/// `None` if any of them holds more than a replacement, which a diff would leave off the card.
fn replacements(edits: &Value) -> Option<Vec<Replacement<'_>>> {
    let whole = |edit| {
        let mut fields = Fields::of(edit);
        replacement(&mut fields).filter(|_| fields.rest().next().is_none())
    };
    edits.as_array().filter(|edits| !edits.is_empty())?.iter().map(whole).collect()
}

fn notebook_edit<'a>(fields: &mut Fields<'a>) -> Option<Action<'a>> {
    let path = fields.text("notebook_path")?;
    let change = match fields.text("edit_mode").unwrap_or("replace") {
        "replace" => CellChange::Replace(fields.text("new_source")?),
        "insert" => CellChange::Insert(fields.text("new_source")?),
        "delete" => {
            // Claude Code requires a source even here. One that isn't empty is shown as it is.
            fields.take("new_source", |source| (source == "").then_some(()));
            CellChange::Delete
        }
        _ => return None,
    };
    let id = fields.text("cell_id");
    // Where a notebook's cells have no ids, Claude Code calls them `cell-0`, `cell-1` and so on.
    let index = id.map_or(Some(0), |id| id.strip_prefix("cell-")?.parse().ok());
    Some(Action::EditCell { path, cell: Cell { id, index }, change })
}

fn previews(questions: &[Value]) -> Vec<Preview> {
    let mut previews = Vec::new();
    for (question, asked) in questions.iter().enumerate() {
        for (option, offered) in asked["options"].as_array().into_iter().flatten().enumerate() {
            let text = offered["preview"].as_str();
            previews.extend(text.map(|text| Preview { question, option, text: text.into() }));
        }
    }
    previews
}

fn unknown_action(call: &Call) -> Action<'_> {
    let parts = call.tool.strip_prefix("mcp__").and_then(|name| name.split_once("__"));
    let mcp = parts.map(|(prefix, name)| McpTool {
        server: call.mcp_server.as_deref().unwrap_or(prefix),
        name,
    });
    Action::Other { tool: &call.tool, mcp }
}

fn offered_grants(call: &Call) -> Vec<Grant> {
    let and_accept_edits =
        if call.is_plan() { "Approve and accept edits" } else { "Allow and accept edits" };
    let offers = [
        (ChoiceId::Always, "Always allow", grants::always(call)),
        (ChoiceId::AcceptEdits, and_accept_edits, grants::accept_edits(call)),
    ];
    let offer = |(choice, label, updates): (_, _, Option<grants::PermissionUpdates>)| {
        Some(Grant { choice, label, detail: updates?.detail })
    };
    offers.into_iter().filter_map(offer).collect()
}
