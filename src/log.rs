//! `log`.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use wristpass_client::home::Home;
use wristpass_hook::agent;
use wristpass_hook::host::log::{self, Entry};
use wristpass_protocol::card::ChoiceId;

use crate::terminal::{local_time, print, print_json, word};

#[derive(Args)]
pub(crate) struct Log {
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    /// Show only the last COUNT entries
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<usize>,
}

impl Log {
    pub(crate) fn run(self, home: &Home) -> Result<()> {
        let entries = confirmed_entries(home, self.last.unwrap_or(usize::MAX))?;
        if entries.is_empty() && !self.json && self.last != Some(0) {
            return print("Nothing has been asked yet.");
        }
        entries
            .iter()
            .try_for_each(|entry| if self.json { print_json(entry) } else { print(&text(entry)) })
    }
}

/// The last `count`, after the agents' own records have had their say on them.
fn confirmed_entries(home: &Home, count: usize) -> Result<Vec<Entry>> {
    let entries = log::Log(home).last(count)?;
    let in_doubt: Vec<_> = entries.iter().filter(|it| !it.confirmed).map(|it| it.id).collect();
    if in_doubt.is_empty() {
        return Ok(entries);
    }
    for agent in agent::ALL {
        let confirmed = agent.diagnosis.confirm_log(home, &in_doubt);
        confirmed.unwrap_or_else(|error| wristpass_hook::complain(&error));
    }
    log::Log(home).last(count)
}

fn text(entry: &Entry) -> String {
    let took = humantime::format_duration(Duration::from_secs(entry.took_ms.div_ceil(1000)));
    let by = entry.by.as_ref().map(|by| format!(" ({by})")).unwrap_or_default();
    let doubt = if entry.confirmed { "" } else { ", not yet confirmed by the transcript" };
    let is_stop = entry.choice == Some(ChoiceId::Stop);
    let outcome = if is_stop { "stopped".into() } else { word(entry.outcome) };
    let time = local_time(entry.asked_at);
    let mut lines = vec![format!(
        "{time}  {}  {}: {outcome}{by} after {took}{doubt}",
        entry.project, entry.title
    )];
    lines.extend(entry.summary.lines().map(|line| format!("  | {line}")));
    lines.extend(entry.note.iter().map(|note| format!("  {note}")));
    let pushes = entry.pushes.iter().map(|push| format!("{}: {}", push.device, push.result));
    let pushes: Vec<String> = entry.push.iter().cloned().chain(pushes).collect();
    if !pushes.is_empty() {
        lines.push(format!("  push {}", pushes.join("; ")));
    }
    lines.join("\n")
}
