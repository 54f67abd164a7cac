//! Finds Tailscale's program, and reads its JSON.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use tokio::process::Command;

/// Without it, the Mac app may open its window in place of running the command, and exit 0.
const BE_CLI: (&str, &str) = ("TAILSCALE_BE_CLI", "1");
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct Cli(PathBuf);

impl Cli {
    /// `WRISTPASS_TAILSCALE` names the program or, if it is empty, says that there is none.
    pub(super) fn find() -> Option<Self> {
        if let Some(chosen) = env::var_os("WRISTPASS_TAILSCALE") {
            return (!chosen.is_empty()).then(|| Self(chosen.into()));
        }
        let path = env::var_os("PATH").unwrap_or_default();
        places(&path).into_iter().find(|place| place.is_file()).map(Self)
    }

    pub(super) fn command(&self) -> Command {
        prepared(self.0.as_os_str())
    }

    /// sudo asks for a password at the terminal itself, and passes no variable on.
    pub(super) fn command_as_root(&self) -> Command {
        let mut sudo = prepared("sudo".as_ref());
        sudo.arg("env").arg(format!("{}={}", BE_CLI.0, BE_CLI.1)).arg(&self.0);
        sudo
    }

    /// What a command that changes nothing prints with `--json`.
    pub(super) async fn read<T: DeserializeOwned>(&self, args: &[&str]) -> Result<T> {
        let output = self.command().args(args).arg("--json").output();
        let output = tokio::time::timeout(ANSWER_TIMEOUT, output).await.ok();
        let output = output.context("Tailscale doesn't answer. Restart it")?;
        let output = output.with_context(|| format!("can't run {}", self.0.display()))?;
        ensure!(
            output.status.success(),
            "Tailscale isn't running ({}). Open its app or, on Linux, run `sudo systemctl start tailscaled`",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        serde_json::from_slice(&output.stdout).ok().with_context(|| {
            format!(
                "`tailscale {} --json` printed what Wristpass can't read. Upgrade Tailscale",
                args.join(" ")
            )
        })
    }
}

fn prepared(program: &OsStr) -> Command {
    let mut command = Command::new(program);
    command.env(BE_CLI.0, BE_CLI.1).stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// Under WSL, Windows' copy comes last: it reaches the relay only if WSL forwards localhost.
fn places(path: &OsStr) -> Vec<PathBuf> {
    // A relative folder would run a program from whatever project this is started in.
    let folders: Vec<_> = env::split_paths(path).filter(|folder| folder.is_absolute()).collect();
    let on_path = |name: &'static str| folders.iter().map(move |folder| folder.join(name));
    let usual = [
        "/usr/bin/tailscale",
        "/usr/local/bin/tailscale",
        "/Applications/Tailscale.app/Contents/MacOS/Tailscale",
        "/opt/homebrew/bin/tailscale",
    ];
    let native = on_path("tailscale").chain(usual.map(PathBuf::from));
    let windows = PathBuf::from("/mnt/c/Program Files/Tailscale/tailscale.exe");
    native.chain(on_path("tailscale.exe")).chain([windows]).collect()
}

#[test]
fn the_path_comes_first_windows_last_and_the_working_folder_never() {
    let places = places(".::/opt/tools".as_ref());
    let position = |place: &str| places.iter().position(|it| it.as_os_str() == place).unwrap();
    assert_eq!(position("/opt/tools/tailscale"), 0);
    assert!(
        position("/Applications/Tailscale.app/Contents/MacOS/Tailscale")
            < position("/opt/tools/tailscale.exe")
    );
    assert!(places.iter().all(|place| place.is_absolute()));
}
