//! `wristpass hook` for Claude Code: one event in, at most one line out.
//!
//! Whatever goes wrong, a panic included, the hook says why on stderr and leaves the prompt to the
//! terminal. If there is no one else to answer, it denies the call and gives the reason.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, bail};
use serde_json::{Value, json};
use wristpass_cards::prompt::DialogTiming;
use wristpass_client::home::Home;

use super::conversation::Transcripts;
use super::decision::{Decision, Output};
use super::dialog::ClaudeDialog;
use super::event::{Asker, EventName, HookEvent};
use super::process::{Claude, FrontEnd};
use super::{elicitation, mcp, plan_modes, tools, transcript};
use crate::host::log::Log;
use crate::run::context::{Activity, AgentProcess, Context, Launch};
use crate::run::events::{self, Feedback};
use crate::run::{input, runtime};
use crate::session::Session;
use crate::session::reports::{Closing, OpenDialog, SessionEvent, TurnEnd};
use crate::{ask, complain};

const NOT_SHOWN_TO_HOOKS: &str =
    "Claude Code has not passed this question to Wristpass, or has not taken its answer.";
/// The notifications that tell of a dialog, each with why that dialog has no card.
const DIALOG_NOTIFICATIONS: [(&str, &str); 5] = [
    ("permission_prompt", NOT_SHOWN_TO_HOOKS),
    ("agent_needs_input", NOT_SHOWN_TO_HOOKS),
    ("worker_permission_prompt", "Claude Code doesn't pass a teammate's prompts to hooks."),
    ("elicitation_dialog", "Claude Code takes an answer to a form only until its dialog shows."),
    ("elicitation_url_dialog", "It asks to open an address on the computer."),
];

pub(super) fn run(launch: Launch, home: Result<Home>) {
    let input = input::read(std::io::stdin().lock());
    let name = input.as_deref().ok().and_then(EventName::find);
    let is_unattended = || Claude::from_environment().is_ok_and(|claude| claude.is_unattended());
    let output = with_fallback(name, is_unattended, || {
        let (event, home) = (HookEvent::parse(&input?)?, home?);
        name.context("the event has no `hook_event_name`")?;
        runtime::block_on(handle(event, launch, &home))
    });
    if let Some(json) = output {
        // If this fails, Claude Code has gone.
        let _ = writeln!(std::io::stdout(), "{json}");
    }
}

/// Runs `handle`. If that fails, returns what makes no decision for this kind of event.
fn with_fallback(
    name: Option<EventName>,
    is_unattended: impl FnOnce() -> bool,
    handle: impl FnOnce() -> Result<Option<Value>>,
) -> Option<Value> {
    let why = match runtime::catching_panics(handle) {
        Ok(output) => return output,
        Err(why) => why,
    };
    complain(&why);
    let output = match name {
        Some(EventName::PermissionRequest) => {
            Output::Permission(is_unattended().then(|| Decision::unanswered(&why)))
        }
        // Silence here would let the call run under --dangerously-skip-permissions.
        Some(EventName::PreToolUse) => Output::Ask,
        _ => Output::Nothing,
    };
    output.json()
}

async fn handle(mut event: HookEvent, launch: Launch, home: &Home) -> Result<Option<Value>> {
    if event.is_from_another_agent() {
        complain(&anyhow!("this entry is for Claude Code. Use `wristpass install --agent`"));
        return Ok(None);
    }
    let (cwd, transcript) = (event.cwd.clone(), event.session_transcript().map(ToOwned::to_owned));
    let claude = Claude::with_transcript(transcript.as_deref())?;
    let context = Context {
        launch,
        home,
        agent: &claude,
        session: Session::new(home, &event.session_id),
        conversation: Arc::new(Transcripts::of(&claude, &event)),
        project: claude.project(&cwd),
        cwd: &cwd,
        transcript: transcript.as_deref(),
        permission_mode: event.permission_mode.clone(),
        config: Default::default(),
    };
    // Where the settings hold the hook too, the plugin's would double each card.
    if launch.options.plugin && claude.settings_handle(&event) {
        return Ok(None);
    }
    Ok(match event.name {
        EventName::PermissionRequest => {
            Output::Permission(permission(&context, &claude, &mut event).await?).json()
        }
        EventName::PreToolUse => Output::Ask.json(),
        EventName::Elicitation => elicitation::ask(&context, &claude, &event).await?,
        _ => session_event(&context, &claude, &event).await?,
    })
}

async fn session_event(
    context: &Context<'_>,
    claude: &Claude,
    event: &HookEvent,
) -> Result<Option<Value>> {
    let neutral = match event.name {
        EventName::SessionStart => SessionEvent::Started,
        EventName::UserPromptSubmit => {
            // Claude Code passes its own notes to this event too, such as a subagent's result.
            let is_own_note = event.prompt().is_some_and(|text| text.trim_start().starts_with('<'));
            SessionEvent::TurnStarted { is_from_person: !is_own_note, starts_session: false }
        }
        EventName::Notification => {
            let Some(dialog) = notified_dialog(event, context.agent.activity()) else {
                return Ok(None);
            };
            SessionEvent::DialogWaits(dialog)
        }
        EventName::Stop | EventName::StopFailure => SessionEvent::TurnEnds(TurnEnd {
            message: event.last_assistant_message.clone(),
            failure: (event.name == EventName::StopFailure).then(|| event.failure()),
            work_goes_on: event.name == EventName::Stop && work_goes_on(claude, event),
        }),
        EventName::SessionEnd => SessionEvent::Ended,
        _ => bail!("this kind of event is not one that Wristpass handles"),
    };
    let feedback = events::report(context, neutral).await;
    if matches!(event.name, EventName::Stop | EventName::StopFailure | EventName::SessionEnd) {
        confirm_log(context.home, event);
    }
    Ok(feedback_json(feedback))
}

/// A shell left running, such as a development server, doesn't keep a turn open.
fn work_goes_on(claude: &Claude, stop: &HookEvent) -> bool {
    // An idle teammate is listed too, so the list counts only where the team can't be watched.
    let teammate_may_work = stop.lists_running("teammate") && claude.activity().is_none();
    stop.lists_running("subagent") || teammate_may_work || claude.is_teammate()
}

async fn permission(
    context: &Context<'_>,
    claude: &Claude,
    event: &mut HookEvent,
) -> Result<Option<Decision>> {
    if mcp::gets_the_same_prompts(context.home, claude, &context.session) {
        return Ok(None);
    }
    let timing = match (claude.front_end(), event.asker()) {
        (FrontEnd::Nobody, _) => DialogTiming::Never,
        // A program is asked at once, even for a subagent in the background.
        (FrontEnd::Program, _) | (FrontEnd::Terminal, Asker::Foreground) => DialogTiming::Now,
        (FrontEnd::Terminal, Asker::Background | Asker::Unknown) => DialogTiming::AfterHook,
    };
    let call = event.take_call()?;
    let mut prompt = tools::prompt(&call, timing);
    if call.is_plan() {
        prompt.grants.splice(..0, plan_modes::offered(claude, event.model(), context.project));
    }
    let watch = |config: &_| ClaudeDialog::watch(context, claude, event, &call, timing, config);
    let has_rival = claude.has_other_hook(context.project, &call.tool);
    match ask::ask_devices(context, prompt, has_rival, watch).await {
        // Our failure is no reason to deny what the other hook would allow.
        Err(why) if has_rival => {
            complain(&why);
            Ok(None)
        }
        decided => decided,
    }
}

/// Claude Code sends a notification six seconds after a dialog opens. `None` if this one is about
/// something else, or its dialog has just been answered.
pub(super) fn notified_dialog(event: &HookEvent, activity: Option<Activity>) -> Option<OpenDialog> {
    let kind = event.notification_type.as_deref()?;
    let (_, why_no_card) = DIALOG_NOTIFICATIONS.iter().find(|(name, _)| *name == kind)?;
    // The sandbox's question about local ports blocks nothing, so the status file never shows it.
    let is_sandbox = event.message.as_ref().is_some_and(|text| text.contains("sandbox"));
    let closing = match activity {
        Some(Activity::ShowsDialog) => Closing::Observable,
        // This one comes as its dialog opens, and the status file may be a moment behind.
        Some(_) if kind == "worker_permission_prompt" => Closing::Observable,
        Some(Activity::Working) if kind == "permission_prompt" && !is_sandbox => return None,
        Some(Activity::Working | Activity::Idle) if kind == "permission_prompt" => {
            Closing::WithNextTurn
        }
        _ => Closing::WithTurn,
    };
    let text = event.message.as_deref().unwrap_or("Claude needs your input").into();
    Some(OpenDialog { text, asked: None, why_no_card: why_no_card.to_string(), closing })
}

fn feedback_json(Feedback { warning, stop_reason }: Feedback) -> Option<Value> {
    let warning = warning.and_then(|text| Output::Warning(text).json());
    let Some(reason) = stop_reason else { return warning };
    let mut output = warning.unwrap_or_else(|| json!({}));
    output["hookSpecificOutput"] =
        json!({ "hookEventName": "UserPromptSubmit", "additionalContext": reason });
    Some(output)
}

/// Checks only this session's entries, since each check reads a transcript.
fn confirm_log(home: &Home, event: &HookEvent) {
    if let Some(path) = event.session_transcript() {
        let ids = Log(home).unconfirmed();
        let confirmed = transcript::confirm_log(home, &ids, |search| search.is_in_session(path));
        confirmed.unwrap_or_else(|error| complain(&error));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_makes_no_decision() {
        let output =
            with_fallback(Some(EventName::PermissionRequest), || false, || panic!("a bug"));
        let expected = r#"{"hookSpecificOutput":{"hookEventName":"PermissionRequest"}}"#;
        assert_eq!(output.unwrap().to_string(), expected);
    }
}
