//! What an agent's module provides: some facts, and one trait for each job.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use wristpass_cards::prompt::AgentName;
use wristpass_client::home::Home;
use wristpass_protocol::id::RequestId;
use wristpass_risk::Guard;

use super::finding::Finding;
use crate::follower::witness::{LocalFuture, Witness, WitnessSetup};
use crate::install::binary::is_runnable;
use crate::run::context::Launch;

/// A coding agent.
pub struct Agent {
    /// What flags and JSON call it, and also the name of its program.
    pub id: &'static str,
    pub name: AgentName,
    /// Its own files and commands.
    pub(crate) guard: &'static Guard,
    /// The variable in which it tells the programs that it starts of the project's folder.
    pub(crate) project_variable: Option<&'static str>,
    /// Handles the event on stdin. It never fails: an agent must get an answer that it understands.
    pub(crate) run_hook: fn(Launch, Result<Home>),
    /// Makes what its follower sees it through.
    pub(crate) witness: fn(WitnessSetup) -> Result<Box<dyn Witness>>,
    pub installation: &'static dyn Installation,
    pub gates: Option<&'static dyn Gates>,
    pub diagnosis: &'static dyn Diagnosis,
}

impl Agent {
    /// Whether its program or its folder can be found.
    pub(crate) fn is_on_this_machine(&self) -> bool {
        is_runnable(self.id.as_ref()) || (self.guard.config_folder)().is_ok_and(|it| it.is_dir())
    }

    pub fn require_gates(&self) -> Result<&'static dyn Gates> {
        self.gates.with_context(|| format!("Wristpass can't add gates to {}", self.name.product))
    }
}

/// Putting the hook in an agent's settings, and taking it out.
pub trait Installation: Sync {
    /// The file that holds its hooks for one project. With no project, the file that applies to all.
    fn settings_file(&self, project: Option<&Path>) -> Result<PathBuf>;

    /// What [`Self::install`] would add, as settings of their own.
    fn settings(&self, home: &Home, gates: &[String]) -> Result<Value>;

    fn install(&self, home: &Home, project: Option<&Path>, gates: &[String]) -> Result<Installed>;

    /// Installs only what [`Self::settings`] leaves out, and returns where. `None` if that is nothing.
    fn install_mod(&self, _home: &Home, _project: Option<&Path>) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// Returns whether the file changed.
    fn uninstall(&self, home: &Home, file: &Path) -> Result<bool>;

    /// The files that `install` has written and `uninstall` has not.
    fn installed_files(&self, home: &Home) -> Result<Vec<PathBuf>>;

    /// Whether the hook is meant to run in `project`, whether or not it works.
    fn is_installed(&self, home: &Home, project: &Path) -> bool;

    /// Whether `install` has anything to do in this user's settings.
    fn hook_state(&self, home: &Home) -> Result<HookState>;
}

/// Gates make matching actions ask in every mode.
pub trait Gates: Sync {
    /// Checks the form of a gate's rule, and returns it as it is stored.
    fn parse(&self, typed: &str) -> Result<String>;

    /// Each gate that `install` added and that is still in its file.
    fn list(&self, home: &Home) -> Result<Vec<Gate>>;

    /// Takes back one gate that `install` added, and leaves the hook. Returns whether it was there.
    fn remove(&self, home: &Home, file: &Path, rule: &str) -> Result<bool>;
}

/// What `doctor`, `status` and `log` ask of an agent.
pub trait Diagnosis: Sync {
    /// Whether it will run the hook in `project`.
    fn check<'a>(&self, home: &'a Home, project: &'a Path)
    -> LocalFuture<'a, Result<Vec<Finding>>>;

    fn sessions<'a>(&self, home: &'a Home) -> LocalFuture<'a, Result<Vec<RunningSession>>>;

    /// A version in use here that neither Wristpass's tests nor [`Self::marker_test`] have run.
    /// An agent that would be seen to ignore an answer needs no such check.
    fn unchecked_version(&self, _: &Home, _: &[RunningSession]) -> Result<Option<String>> {
        Ok(None)
    }

    /// Has the user's own agent ask to delete a file, which only a tap allows. Says what happened.
    fn marker_test<'a>(&self, home: &'a Home) -> LocalFuture<'a, Result<String>>;

    /// Corrects those of the log's entries where the agent's own records show that the terminal won.
    fn confirm_log(&self, _home: &Home, _ids: &[RequestId]) -> Result<()> {
        Ok(())
    }
}

#[derive(Debug)]
pub struct Installed {
    pub file: PathBuf,
    pub changed: bool,
    /// The file had an older version's entries.
    pub was_outdated: bool,
    /// Each other file that had such entries, or why it could not be upgraded.
    pub also_upgraded: Vec<Result<PathBuf>>,
    /// What the person still has to do.
    pub advice: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookState {
    Working,
    Outdated,
    NotWorking,
}

#[derive(Debug)]
pub struct Gate {
    pub file: PathBuf,
    pub rule: String,
}

#[derive(Debug)]
pub struct RunningSession {
    pub pid: i32,
    pub folder: PathBuf,
    pub version: Option<String>,
    /// One word, such as `busy`, `idle` or `waiting`.
    pub state: String,
    pub waiting_for: Option<String>,
    /// Whether Wristpass's mod runs in it. `None` for an agent that has no mods.
    pub has_mod: Option<bool>,
}

impl RunningSession {
    pub fn is_waiting(&self) -> bool {
        self.state == "waiting"
    }
}
