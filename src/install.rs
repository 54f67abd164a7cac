//! `install` and `uninstall`.

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result, ensure};
use clap::Args;
use wristpass_client::home::Home;
use wristpass_hook::agent::{self, Agent, HookState};
use wristpass_hook::complain;
use wristpass_hook::host::replies;
use wristpass_hook::install::Binary;
use wristpass_protocol::text::visible_line;

use crate::service::restart_if_outdated;
use crate::terminal::{confirm, is_interactive, note, print};

const REPLIES_ARE_ON: &str = "Replies are now on: when a turn has ended, a paired device can start \
    the next one with any text. To turn that off, put `replies = false` in Wristpass's config.toml.";

const HOW_TO_GET_THE_MOD: &str = "These settings don't include the mod, which replies need, and which \
    takes a card away the moment that its call is settled. `wristpass install --only-mod` adds it, and \
    changes no settings file.";

#[derive(Args)]
struct Scope {
    /// The agent whose settings to change: claude or codex [default: claude]
    #[arg(long, value_parser = agent::named)]
    agent: Option<&'static Agent>,
    /// Use this project's settings, not your user settings
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
}

impl Scope {
    fn agent(&self) -> &'static Agent {
        self.agent.unwrap_or(agent::DEFAULT)
    }

    fn project(&self) -> Result<Option<PathBuf>> {
        let Some(project) = &self.project else { return Ok(None) };
        ensure!(project.is_dir(), "there is no folder {}", project.display());
        Ok(Some(project.canonicalize()?))
    }

    fn file(&self) -> Result<PathBuf> {
        self.agent().installation.settings_file(self.project()?.as_deref())
    }

    /// Fails if the chosen agent can't have these gates.
    fn check_gates(&self, gates: &[String]) -> Result<()> {
        gates.iter().try_for_each(|gate| self.agent().require_gates()?.parse(gate).map(drop))
    }
}

fn parse_gate(typed: &str) -> Result<String> {
    agent::DEFAULT.require_gates()?.parse(typed)
}

#[derive(Args)]
pub(crate) struct Install {
    #[command(flatten)]
    scope: Scope,
    /// Make Claude Code ask before any call that matches this permission rule, even in a mode that skips prompts, as in --gate 'Bash(git push *)'
    #[arg(long, value_name = "RULE", value_parser = parse_gate)]
    gate: Vec<String>,
    /// Print the settings as JSON and write nothing. Use it if another tool generates your settings file
    #[arg(long)]
    print: bool,
    /// Install only Claude Code's mod, which is a folder of its own, and change no settings file
    #[arg(long, conflicts_with_all = ["print", "gate"])]
    only_mod: bool,
}

impl Install {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        let agent = self.scope.agent();
        self.scope.check_gates(&self.gate)?;
        if self.print {
            if agent.id == agent::DEFAULT.id {
                note(HOW_TO_GET_THE_MOD);
            }
            return print(&format!("{:#}", agent.installation.settings(home, &self.gate)?));
        }
        let project = self.scope.project()?;
        if let Err(error) = settle_binary(home)?.link_into(home) {
            note(&format!(
                "The hook will need `wristpass` on {}'s PATH: {error:#}",
                agent.name.product
            ));
        }
        if self.only_mod {
            let folder = agent.installation.install_mod(home, project.as_deref())?;
            let folder = folder.with_context(|| format!("{} needs no mod", agent.name.product))?;
            if replies::turn_on(home)? {
                note(REPLIES_ARE_ON);
            }
            return print(&format!("Installed the mod in {}", shown(&folder)));
        }
        let installed = agent.installation.install(home, project.as_deref(), &self.gate)?;
        let state = if installed.changed { "Installed" } else { "Already installed" };
        let upgrade =
            if installed.was_outdated { ", in place of an older version's entries" } else { "" };
        print(&format!("{state} in {}{upgrade}", shown(&installed.file)))?;
        let name = agent.name.product;
        for gate in &self.gate {
            print(&format!("Gate: {name} now asks before {gate}, in every permission mode"))?;
        }
        if !self.gate.is_empty() {
            note(
                "`wristpass status` lists the gates, and `wristpass uninstall --gate RULE` removes one.",
            );
        }
        if replies::turn_on(home)? {
            note(REPLIES_ARE_ON);
        }
        for upgraded in installed.also_upgraded {
            match upgraded {
                Ok(file) => print(&format!("Upgraded the entries in {}", shown(&file)))?,
                Err(error) => complain(&error),
            }
        }
        for advice in installed.advice {
            note(&advice);
        }
        restart_if_outdated(home).await.unwrap_or_else(|error| complain(&error));
        Ok(())
    }
}

fn shown(file: &Path) -> String {
    visible_line(&file.to_string_lossy())
}

/// Finds or makes a lasting copy of this program, and says how to run it by name.
pub(crate) fn settle_binary(home: &Home) -> Result<Binary> {
    let binary = Binary::settle(home)?;
    let folder = binary.path.parent().context("the program is in no folder")?;
    // `up` comes here for each agent, and again for the service.
    static ADVICE: Once = Once::new();
    ADVICE.call_once(|| {
        if binary.copied {
            note(&format!("Copied wristpass to {}", binary.path.display()));
        }
        if !binary.on_path {
            let quoted = folder.display().to_string().replace('\'', r"'\''");
            note("To run it by name, add this to your shell's start-up file:");
            note(&format!("  export PATH='{quoted}':\"$PATH\""));
        }
    });
    Ok(binary)
}

/// Offers, in one question, to install the hook for each agent on this machine where it isn't working
/// or is outdated.
pub(crate) async fn offer(home: &Home) -> Result<()> {
    let (mut needs, mut is_upgrade) = (Vec::new(), true);
    for agent in agent::on_this_machine() {
        let flag = if agent.id == agent::DEFAULT.id {
            String::new()
        } else {
            format!(" --agent {}", agent.id)
        };
        let (name, command) = (agent.name.product, format!("`wristpass install{flag}`"));
        let if_declined = match agent.installation.hook_state(home)? {
            HookState::Working if Binary::is_outdated(home) => {
                format!("{name}'s hook runs another version of the program. {command} replaces it.")
            }
            HookState::Working => continue,
            HookState::Outdated => {
                format!("{name}'s hook entries are from an older version. {command} upgrades them.")
            }
            HookState::NotWorking => {
                is_upgrade = false;
                format!("To get {name}'s prompts on your devices, run {command}.")
            }
        };
        needs.push((agent, if_declined));
    }
    let agents: Vec<_> = needs.iter().map(|(agent, _)| *agent).collect();
    if agents.is_empty() || !agrees_to_change(&agents, is_upgrade)? {
        needs.iter().for_each(|(_, if_declined)| note(if_declined));
        return Ok(());
    }
    for agent in agents {
        let scope = Scope { agent: Some(agent), project: None };
        let install = Install { scope, gate: Vec::new(), print: false, only_mod: false };
        // Pairing is still worth doing if this fails.
        install.run(home).await.unwrap_or_else(|error| complain(&error));
    }
    Ok(())
}

fn agrees_to_change(agents: &[&Agent], is_upgrade: bool) -> Result<bool> {
    if !is_interactive() {
        return Ok(false);
    }
    note("The hook tells Wristpass of each prompt. It is an entry in:");
    for agent in agents {
        note(&format!("  {}", shown(&agent.installation.settings_file(None)?)));
    }
    let names: Vec<_> = agents.iter().map(|agent| agent.name.product).collect();
    let change = if is_upgrade { "Upgrade the hook in" } else { "Add the hook to" };
    confirm(&format!("{change} {}?", names.join(" and ")))
}

#[derive(Args)]
pub(crate) struct Uninstall {
    #[command(flatten)]
    scope: Scope,
    /// Remove it from every settings file that `install` has written, including those of projects. Without --agent, do so for every agent
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// Remove only this rule, which `install --gate` added, and leave the hook
    #[arg(long, value_name = "RULE", value_parser = parse_gate)]
    gate: Vec<String>,
}

impl Uninstall {
    pub(crate) fn run(self, home: &Home) -> Result<()> {
        self.scope.check_gates(&self.gate)?;
        let mut files = vec![(self.scope.agent(), self.scope.file()?)];
        let is_chosen = |agent: &Agent| self.scope.agent.is_none_or(|it| it.id == agent.id);
        for &agent in agent::ALL.iter().filter(|agent| self.all && is_chosen(agent)) {
            files.extend(
                agent.installation.installed_files(home)?.into_iter().map(|file| (agent, file)),
            );
        }
        if !self.gate.is_empty() {
            return self.gate.iter().try_for_each(|gate| remove_gate(home, &files, gate));
        }
        let (mut removed, mut failures) = (false, Vec::new());
        for (agent, file) in &files {
            match agent.installation.uninstall(home, file) {
                Ok(true) => {
                    removed = true;
                    print(&format!("Removed from {}", shown(file)))?;
                }
                Ok(false) => {}
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        failures.sort();
        failures.dedup();
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        if !removed {
            print(&format!("Not installed in {}", shown(&files[0].1)))?;
        }
        Ok(())
    }
}

fn remove_gate(home: &Home, files: &[(&Agent, PathBuf)], gate: &str) -> Result<()> {
    let mut removed = false;
    for (agent, file) in files {
        if let Some(gates) = agent.gates
            && gates.remove(home, file, gate)?
        {
            removed = true;
            print(&format!("Removed the gate {gate} from {}", shown(file)))?;
        }
    }
    ensure!(
        removed,
        "`install` added no gate {gate} to {}. `wristpass status` lists the gates and their files",
        shown(&files[0].1)
    );
    Ok(())
}
