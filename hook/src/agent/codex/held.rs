//! A prompt that is decided by the hook's output. The waiter asks the devices, while the hook keeps
//! running and Codex waits for it.
//!
//! The hook's event doesn't say in which folder, or with which shell, a command would run, and the
//! hook can only allow or deny. So this is for where there is no shared server.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use wristpass_cards::prompt::{
    Action, Command, DialogTiming, Fields, FileChange, McpTool, Prompt, Sandbox,
};
use wristpass_protocol::card::ChoiceId;

use super::event::{HookEvent, INPUT_TOOL};
use super::{NAME, install, patch, problems};
use crate::ask::request::Tap;
use crate::ask::{self, HeldDialog};
use crate::run::context::Context;
use crate::session::Role;

/// Returns the hook's output, or `None` to leave the prompt to Codex.
pub(super) async fn ask(
    context: &Context<'_>,
    event: &HookEvent,
    timing: DialogTiming,
) -> Option<Value> {
    let decision = match decide(context, event, timing).await {
        Ok(decision) => decision?,
        // Unless another hook allows the call, Codex would reject it anyway. This tells the model why.
        Err(why) if timing == DialogTiming::Never && !has_rival(context) => {
            deny(format!("Wristpass could not get the user's permission: {why:#}"))
        }
        Err(why) => {
            problems::note(context.home, &why);
            return None;
        }
    };
    Some(
        json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } }),
    )
}

fn has_rival(context: &Context<'_>) -> bool {
    context.agent.config_folder().is_some_and(|it| install::has_other_hook(it, context.project))
}

async fn decide(
    context: &Context<'_>,
    event: &HookEvent,
    timing: DialogTiming,
) -> Result<Option<Value>> {
    ensure!(!event.tool_name.is_empty(), "the event has no `tool_name`");
    let mut fields = Fields::of(&event.tool_input);
    let changes = match &*event.tool_name {
        "apply_patch" => patch::parse(fields.text("command").unwrap_or_default())?,
        _ => Vec::new(),
    };
    let action = action(&event.tool_name, &mut fields, &changes);
    let (subagent, grants) = (event.subagent(), Vec::new());
    let prompt = Prompt {
        agent: NAME,
        subagent,
        action,
        fields,
        grants,
        can_stop: false,
        takes_reason: true,
        dialog: timing,
    };

    let hand_back_at = match timing {
        DialogTiming::Never => None,
        _ => Some(context.launch.started + context.config()?.dialog_hold),
    };
    let _lock = context.session.lock_as(Role::WaitsWithoutDialog).ok();
    let dialog = HeldDialog { hand_back_at, decision };
    ask::ask_devices(context, prompt, has_rival(context), |_| dialog).await
}

fn action<'a>(tool: &'a str, fields: &mut Fields<'a>, changes: &'a [FileChange]) -> Action<'a> {
    if !changes.is_empty() {
        return Action::Patch { changes, description: None, folder_is_unknown: true };
    }
    if tool == "Bash"
        && let Some(text) = fields.text("command")
    {
        // The model gives a reason when it asks to leave the sandbox, but need not.
        let description = fields.text("description");
        let is_reason = description.is_some_and(|it| !it.starts_with("network-access "));
        let sandbox = if is_reason { Sandbox::Leaves } else { Sandbox::MayLeave };
        let command = Command { text, description, sandbox, ..Command::default() };
        return Action::Command(Command { folder_is_unknown: true, ..command });
    }
    if tool == INPUT_TOOL
        && let Some(text) = fields.text("chars")
    {
        return Action::Input { text, command: None, description: None };
    }
    let parts = tool.strip_prefix("mcp__").and_then(|name| name.split_once("__"));
    Action::Other { tool, mcp: parts.map(|(server, name)| McpTool { server, name }) }
}

fn deny(message: String) -> Value {
    json!({ "behavior": "deny", "message": message })
}

/// `None` leaves the prompt to the terminal.
fn decision(tap: &Tap) -> Option<Value> {
    match (tap.choice(), tap.reason()) {
        (ChoiceId::Allow, _) => Some(json!({ "behavior": "allow" })),
        (ChoiceId::Deny, None) => Some(deny("The user denied this.".into())),
        (ChoiceId::Deny, Some(why)) => Some(deny(format!("The user denied this, and said: {why}"))),
        _ => None,
    }
}
