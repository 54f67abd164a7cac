//! Starts one of this program's hidden commands, as a process that no one waits for.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, io};

use anyhow::{Context, Result, ensure};

use crate::home::Home;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// Says that this program has the hidden commands, whatever its file is called. Any other program
/// that uses this library has none, and starts nothing.
pub fn enable() {
    IS_ENABLED.store(true, Ordering::Relaxed);
}

/// Runs `wristpass SUBCOMMAND` for this home, and returns its input.
pub fn start(home: &Home, subcommand: &str) -> Result<ChildStdin> {
    ensure!(IS_ENABLED.load(Ordering::Relaxed), "this program is not `wristpass`");
    // An upgrade may have removed the running file. The name that it was started under outlasts that.
    let started_as = PathBuf::from(env::args_os().next().unwrap_or_default());
    let mut process = env::current_exe()
        .and_then(|running| spawn(&running, home, subcommand))
        .or_else(|_| spawn(&started_as, home, subcommand))?;
    let input = process.stdin.take().context("the process has no input")?;
    // Or a caller that lives long would be left with a zombie.
    std::thread::spawn(move || process.wait());
    Ok(input)
}

fn spawn(program: &Path, home: &Home, subcommand: &str) -> io::Result<Child> {
    let mut command = Command::new(program);
    command.arg(subcommand);
    if home.outer().is_some() {
        command.arg("--bridge");
    }
    if let Some(folder) = home.outer().unwrap_or(home).chosen() {
        command.arg("--home").arg(folder);
    }
    // Claude Code discards a decision while any process holds the hook's output, and it may
    // signal the hook's whole process group.
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    command.spawn()
}
