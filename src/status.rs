//! `status`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use wristpass_client::home::Home;
use wristpass_hook::agent::{self, Gate, RunningSession};
use wristpass_hook::doctor::checks::Grade;
use wristpass_hook::doctor::status::{AgentState, HostState, listed_sessions};
use wristpass_protocol::time::Timestamp;

use crate::session_list::{Certainty, SessionView};
use crate::terminal::{self, print, print_json, table};
use crate::{devices, pause};

#[derive(Args)]
pub(crate) struct Status {
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
}

impl Status {
    /// Fails if the relay can't be used.
    pub(crate) async fn run(self, home: &Home) -> Result<ExitCode> {
        let state = HostState::refresh(home, &std::env::current_dir()?).await?;
        devices::note_unpaired(&state.unpaired);
        let mut sessions = listed_sessions(home).await;
        sessions.sort_by_key(|(id, session)| (session.state, session.since, *id));
        let views = sessions.iter().map(|(id, session)| SessionView {
            id: *id,
            host_id: state.host.id,
            host: session.host.clone(),
            session,
            now: Timestamp::now(),
            certainty: Certainty::Current,
        });
        let views: Vec<_> = views.collect();
        if self.json { print_json(&json(&state, &views)) } else { print(&text(&state, &views)) }?;
        Ok(u8::from(state.relay.grade == Grade::Failed).into())
    }
}

fn json(state: &HostState, listed: &[SessionView]) -> Value {
    let HostState { host, relay, pause, .. } = state;
    let session = |agent: &str, session: &RunningSession| {
        json!({
            "agent": agent,
            "pid": session.pid, "folder": session.folder, "version": session.version,
            "waiting": session.is_waiting(), "waiting_for": session.waiting_for,
            "mod": session.has_mod,
        })
    };
    let sessions =
        state.agents.iter().flat_map(|of| of.sessions.iter().map(|it| session(of.agent.id, it)));
    let gate = |gate: &Gate| json!({ "rule": gate.rule, "file": gate.file });
    let mut json = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "host": { "id": host.id, "name": host.identity.name },
        "relay": {
            "url": host.relay.url(), "public_url": host.public_url(),
            "ok": relay.grade != Grade::Failed, "message": relay.message,
        },
        "hook": { "ok": state.hooks.iter().all(|finding| finding.grade != Grade::Failed) },
        "gates": state.gates.iter().map(gate).collect::<Value>(),
        "paused": pause.is_some(),
        "paused_until": pause.and_then(|pause| pause.until),
        "devices": state.devices.all().iter().map(devices::listed).collect::<Value>(),
        "push_problems": state.without_pushes,
        "sessions": sessions.collect::<Value>(),
        "listed_sessions": listed.iter().map(SessionView::json).collect::<Value>(),
    });
    for AgentState { agent, unchecked_version, .. } in &state.agents {
        json[format!("unchecked_{}_version", agent.id)] = json!(unchecked_version);
    }
    json
}

fn text(state: &HostState, listed: &[SessionView]) -> String {
    let mut rows = Vec::new();
    let mut row = |name: &str, text: String| rows.push([name.into(), text]);
    row("Host", format!("{} ({})", state.host.identity.name, state.host.id));
    row("Relay", state.relay.message.clone());
    if let Some(url) = &state.host.identity.public_url {
        row("Public URL", url.to_string());
    }
    for finding in &state.hooks {
        row(if finding.subject == "mod" { "Mod" } else { "Hook" }, finding.message.clone());
    }
    for gate in &state.gates {
        row("Gate", format!("{} in {}", gate.rule, gate.file.display()));
    }
    if let Some(pause) = state.pause {
        row("Paused", pause::until(pause));
    }
    let names: Vec<&str> = state.devices.all().iter().map(|device| &*device.name).collect();
    let none = "none. Run `wristpass pair`";
    row("Devices", if names.is_empty() { none.into() } else { names.join(", ") });
    for device in state.devices.all() {
        if let Some(problem) = state.without_pushes.get(&device.id) {
            row("Pushes", format!("{}: {problem}", device.name));
        }
    }
    for AgentState { agent, sessions, unchecked_version, .. } in &state.agents {
        for session in sessions {
            let state = match &session.waiting_for {
                Some(what) if session.is_waiting() => format!("waiting: {what}"),
                _ => session.state.clone(),
            };
            let module = match session.has_mod {
                Some(true) => ", with the mod",
                Some(false) => ", without the mod",
                None => "",
            };
            row(
                "Process",
                format!(
                    "{} (pid {}), {state}, in {}{module}",
                    session.folder.display(),
                    session.pid,
                    agent.name.product
                ),
            );
        }
        if sessions.iter().any(|session| session.has_mod == Some(false)) {
            row("Mod", agent::WITHOUT_THE_MOD.into());
        }
        if let Some(version) = unchecked_version {
            let advice = format!("Check it with `wristpass doctor --{}`", agent.id);
            row(agent.name.product, format!("{version} is new to Wristpass. {advice}"));
        }
    }
    let sessions = listed.iter().map(|view| view.text(&view.short_id(), terminal::width()));
    [table(&rows)].into_iter().chain(sessions).collect::<Vec<_>>().join("\n\n")
}
