//! All that Wristpass knows of Claude Code. `docs/development/claude-code.md` has the measurements behind it.
//!
//! A prompt goes through [`hook`], which reads an [`event`], has [`tools`] turn its [`call`] into a
//! neutral prompt, watches the [`dialog`] while the devices are asked, and prints a [`decision`].
//!
//! Everything else goes to the follower, which sees Claude Code through the [`witness`].
//!
//! Claude Code's formats change between versions and some are internal, so they are read leniently,
//! and whatever can't be read counts as unknown.

mod call;
mod checks;
mod command;
mod conversation;
mod decision;
mod dialog;
mod elicitation;
mod entries;
mod event;
mod grants;
mod guard;
mod hook;
mod install;
mod marker;
pub(super) mod mcp;
mod mod_files;
mod other_hooks;
mod plan_modes;
mod policy;
mod process;
pub(super) mod reply_test;
mod settings;
mod status;
mod team;
#[cfg(test)]
mod tests;
mod tools;
mod transcript;
mod transcript_line;
mod witness;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use wristpass_cards::prompt::AgentName;
use wristpass_client::home::Home;
use wristpass_protocol::id::RequestId;

use self::process::Claude;
use super::{Agent, Diagnosis, Gate, Gates, HookState, Installation, Installed, RunningSession};
use crate::agent::finding::{Finding, Grade};
use crate::follower::witness::LocalFuture;
use crate::os::environment::{path_variable, user_home};

/// The version that all the tests run.
pub const TESTED_CLAUDE_VERSION: &str = "2.1.358";
/// The older versions that the tests take through a prompt.
pub const OLDER_TESTED_CLAUDE_VERSIONS: &[&str] = &["2.1.126", "2.1.220"];

/// What a session loses in which the mod doesn't run.
pub const WITHOUT_THE_MOD: &str = "Without the mod, notices take no reply, a card can stay until its \
    command ends, and the terminal doesn't show that a background subagent asks";

const NAME: AgentName = AgentName { product: "Claude Code", speaker: "Claude" };
const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

fn config_folder() -> Result<PathBuf> {
    path_variable(CONFIG_VARIABLE).map_or_else(|| Ok(user_home()?.join(".claude")), Ok)
}

pub(super) static AGENT: Agent = Agent {
    id: "claude",
    name: NAME,
    guard: &guard::GUARD,
    project_variable: Some(PROJECT_VARIABLE),
    run_hook: hook::run,
    witness: witness::start,
    installation: &ClaudeCode,
    gates: Some(&ClaudeCode),
    diagnosis: &ClaudeCode,
};

struct ClaudeCode;

/// What is wrong with the hook in one project, or wherever a project's settings don't interfere.
fn faults(home: &Home, project: Option<&Path>) -> Result<Vec<Finding>> {
    let claude = Claude::from_environment()?;
    // Unlike the home folder, Claude Code's own holds no project settings.
    let mut findings = checks::check(home, &claude, project.unwrap_or(&claude.config));
    findings.retain(|finding| finding.grade != Grade::Ok);
    Ok(findings)
}

impl Installation for ClaudeCode {
    fn settings_file(&self, project: Option<&Path>) -> Result<PathBuf> {
        match project {
            Some(project) => Ok(settings::local_settings(project)),
            None => Ok(Claude::from_environment()?.user_settings()),
        }
    }

    fn settings(&self, home: &Home, gates: &[String]) -> Result<Value> {
        install::settings(home, gates)
    }

    fn install(&self, home: &Home, project: Option<&Path>, gates: &[String]) -> Result<Installed> {
        let file = self.settings_file(project)?;
        let was_outdated = install::is_outdated(&file);
        let changed = install::install(home, &file, &home.binary(), gates)?;
        // The hook works without it, and the advice says what is lost.
        let mod_changed = mod_files::install(home, &file);
        let mod_changed = mod_changed.inspect_err(crate::complain).unwrap_or(false);
        Ok(Installed {
            was_outdated,
            changed: changed || mod_changed,
            also_upgraded: install::upgrade_other_files(home)?,
            advice: faults(home, project)?.into_iter().map(|fault| fault.message).collect(),
            file,
        })
    }

    fn install_mod(&self, home: &Home, project: Option<&Path>) -> Result<Option<PathBuf>> {
        let file = self.settings_file(project)?;
        mod_files::install(home, &file)?;
        Ok(Some(mod_files::folder(&file)))
    }

    fn uninstall(&self, home: &Home, file: &Path) -> Result<bool> {
        install::uninstall(home, file)
    }

    fn installed_files(&self, home: &Home) -> Result<Vec<PathBuf>> {
        let mut files = mod_files::installed_beside(home)?;
        files.extend(install::installed_files(home)?);
        Ok(files.into_iter().collect())
    }

    fn is_installed(&self, home: &Home, project: &Path) -> bool {
        Claude::from_environment().is_ok_and(|claude| checks::is_installed(home, &claude, project))
    }

    fn hook_state(&self, home: &Home) -> Result<HookState> {
        let file = self.settings_file(None)?;
        if install::is_outdated(&file) || install::lacks_mod(home, &file) {
            return Ok(HookState::Outdated);
        }
        let has_failed = faults(home, None)?.iter().any(|fault| fault.grade == Grade::Failed);
        Ok(if has_failed { HookState::NotWorking } else { HookState::Working })
    }
}

impl Gates for ClaudeCode {
    fn parse(&self, typed: &str) -> Result<String> {
        install::parse_gate(typed)
    }

    fn list(&self, home: &Home) -> Result<Vec<Gate>> {
        install::gates(home)
    }

    fn remove(&self, home: &Home, file: &Path, rule: &str) -> Result<bool> {
        install::remove_gate(home, file, rule)
    }
}

impl Diagnosis for ClaudeCode {
    fn check<'a>(
        &self,
        home: &'a Home,
        project: &'a Path,
    ) -> LocalFuture<'a, Result<Vec<Finding>>> {
        Box::pin(async {
            let claude = Claude::from_environment()?;
            let mut findings = checks::check(home, &claude, project);
            findings.extend(checks::check_mod(home, &claude, project).await);
            Ok(findings)
        })
    }

    fn sessions<'a>(&self, home: &'a Home) -> LocalFuture<'a, Result<Vec<RunningSession>>> {
        Box::pin(async { Ok(status::running_sessions(home, &Claude::from_environment()?).await) })
    }

    fn unchecked_version(&self, home: &Home, running: &[RunningSession]) -> Result<Option<String>> {
        let in_use = running.iter().filter_map(|session| session.version.clone());
        marker::unchecked_version(home, in_use.collect())
    }

    fn marker_test<'a>(&self, home: &'a Home) -> LocalFuture<'a, Result<String>> {
        Box::pin(marker::run(home))
    }

    fn confirm_log(&self, home: &Home, ids: &[RequestId]) -> Result<()> {
        transcript::confirm_log(home, ids, |_| true)
    }
}
