//! All that Wristpass knows of Codex. `docs/development/codex.md` has the measurements behind it.
//!
//! Codex shows its dialog only once its hook has ended, so a hook can't race it. Instead [`hook`]
//! hands each prompt to a detached [`waiter`], which goes one of three ways:
//!
//! - [`shared`] is the usual one. The hook ends at once, and the waiter answers the dialog as a second
//!   client of Codex's shared [`server`]. The card is made from the server's [`approval`] request.
//! - [`held`] is for `codex exec`, which has no dialog. The hook stays, and prints the decision.
//! - Otherwise the prompt is left to the terminal, and the devices get a [`notice`].
//!
//! All that outlives a prompt is the follower's, which sees Codex through its [`witness`].

mod approval;
mod call_signs;
mod checks;
mod conversation;
mod dialog;
mod dialog_signs;
mod event;
mod guard;
mod held;
mod hook;
mod hook_files;
mod install;
mod marker;
mod misreading;
mod notice;
mod patch;
mod permissions;
mod problems;
mod process;
mod recorded_turns;
mod requests;
mod rights;
mod rulings;
mod running;
mod server;
mod sessions;
mod shared;
mod stopping;
mod subscriber;
mod terminal;
mod threads;
mod transcript;
mod turn_end;
mod version;
mod waiter;
mod witness;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use wristpass_cards::prompt::AgentName;
use wristpass_client::home::Home;

use self::hook_files::HookFiles;
use super::{Agent, Diagnosis, HookState, Installation, Installed, RunningSession};
use crate::agent::finding::Finding;
use crate::follower::witness::LocalFuture;
use crate::os::environment::{path_variable, user_home};

const ID: &str = "codex";
const NAME: AgentName = AgentName { product: "Codex", speaker: "Codex" };
const CONFIG_VARIABLE: &str = "CODEX_HOME";
const HOW_TO_TRUST: &str = "Start Codex and choose to trust them, or review them with /hooks";

fn config_folder() -> Result<PathBuf> {
    path_variable(CONFIG_VARIABLE).map_or_else(|| Ok(user_home()?.join(".codex")), Ok)
}

/// The folder of the Codex that writes this transcript, in `sessions/YEAR/MONTH/DAY`. A hook may not
/// have inherited the variable that names it.
fn folder_of(transcript: Option<&Path>) -> Result<PathBuf> {
    let sessions =
        transcript.and_then(|it| it.ancestors().nth(4)).filter(|it| it.ends_with("sessions"));
    sessions.and_then(Path::parent).map_or_else(config_folder, |folder| Ok(folder.into()))
}

pub(super) static AGENT: Agent = Agent {
    id: ID,
    name: NAME,
    guard: &guard::GUARD,
    project_variable: None,
    run_hook: hook::run,
    witness: witness::start,
    installation: &Codex,
    gates: None,
    diagnosis: &Codex,
};

struct Codex;

impl Installation for Codex {
    fn settings_file(&self, project: Option<&Path>) -> Result<PathBuf> {
        let files = HookFiles::of(project)?;
        Ok(files.current().map_or(files.best(), PathBuf::as_path).into())
    }

    fn settings(&self, home: &Home, _gates: &[String]) -> Result<Value> {
        install::settings(home)
    }

    fn install(&self, home: &Home, project: Option<&Path>, _gates: &[String]) -> Result<Installed> {
        let file = HookFiles::of(project)?.best().to_owned();
        // Asking Codex whether it trusts them would start it, and it would create files of its own.
        let trust = format!("Codex skips new hooks until you have reviewed them. {HOW_TO_TRUST}.");
        let check =
            "A running session gets them with /new. `wristpass doctor` says if they are trusted.";
        Ok(Installed {
            changed: install::install(home, &file)?,
            was_outdated: false,
            also_upgraded: Vec::new(),
            advice: vec![trust, check.into()],
            file,
        })
    }

    fn uninstall(&self, home: &Home, file: &Path) -> Result<bool> {
        install::uninstall(home, file)
    }

    fn installed_files(&self, home: &Home) -> Result<Vec<PathBuf>> {
        install::installed_files(home)
    }

    fn is_installed(&self, home: &Home, project: &Path) -> bool {
        !install::files_in_use(home, Some(project)).is_empty()
    }

    fn hook_state(&self, home: &Home) -> Result<HookState> {
        install::state(home)
    }
}

impl Diagnosis for Codex {
    fn check<'a>(
        &self,
        home: &'a Home,
        project: &'a Path,
    ) -> LocalFuture<'a, Result<Vec<Finding>>> {
        Box::pin(checks::check(home, Some(project)))
    }

    fn sessions<'a>(&self, home: &'a Home) -> LocalFuture<'a, Result<Vec<RunningSession>>> {
        Box::pin(async { Ok(sessions::running(home).await) })
    }

    fn marker_test<'a>(&self, home: &'a Home) -> LocalFuture<'a, Result<String>> {
        Box::pin(marker::run(home))
    }
}
