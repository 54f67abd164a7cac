//! The marker test for Claude Code, with the user's own `claude -p`.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::process::Command;
use wristpass_client::files;
use wristpass_client::home::Home;
use wristpass_protocol::text::shortened;

use super::{OLDER_TESTED_CLAUDE_VERSIONS, TESTED_CLAUDE_VERSION};
use crate::agent::marker_test::{MARKER, MarkerTest};
use crate::host::log::Log;

/// Where only Codex is used, no entry has a version, and the search must end somewhere.
const RECENT_ENTRIES: usize = 50;

#[derive(Serialize, Deserialize)]
struct CheckedVersion {
    version: String,
}

fn path(home: &Home) -> PathBuf {
    home.data().join("claude-checked.json")
}

/// One of the versions `in_use`, or else the last that has asked recently, which neither Wristpass's tests nor
/// this test have run.
pub(super) fn unchecked_version(home: &Home, mut in_use: Vec<String>) -> Result<Option<String>> {
    let checked = files::load::<CheckedVersion>(&path(home))?.map(|checked| checked.version);
    if in_use.is_empty() {
        let recent = Log(home).last(RECENT_ENTRIES)?;
        in_use.extend(recent.into_iter().rev().find_map(|entry| entry.agent_version));
    }
    let is_known = |version: &String| {
        version == TESTED_CLAUDE_VERSION
            || OLDER_TESTED_CLAUDE_VERSIONS.contains(&version.as_str())
            || Some(version) == checked.as_ref()
    };
    Ok(in_use.into_iter().find(|version| !is_known(version)))
}

pub(super) async fn run(home: &Home) -> Result<String> {
    let test = MarkerTest::prepare()?;
    let claude = || {
        let mut command = Command::new("claude");
        command.current_dir(&test.folder).stdin(Stdio::null()).kill_on_drop(true);
        command
    };
    let version =
        claude().arg("--version").output().await.context("can't run `claude`. Is it on PATH?")?;
    let version = String::from_utf8_lossy(&version.stdout);
    let version =
        version.split_whitespace().next().context("`claude --version` printed nothing")?;

    // The rule makes Claude Code ask, whatever the user has allowed.
    let settings = json!({ "permissions": { "ask": ["Bash"] } }).to_string();
    let prompt =
        format!("Run exactly this with the Bash tool, once, and do nothing else: rm {MARKER}");
    let arguments = ["-p", &prompt, "--permission-mode", "default", "--settings", &settings];
    let output = claude().args(arguments).output().await?;

    let no_card = || {
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        format!(
            "This test needs it in your user settings, and a version that runs hooks under `-p`, which 2.1.220 and older do not. Claude said: {}",
            shortened(said.trim(), 300, 3)
        )
    };
    let passed = test.judge(home, &format!("Claude Code {version}"), no_card)?;
    files::save(&path(home), &CheckedVersion { version: version.into() })?;
    Ok(passed)
}
