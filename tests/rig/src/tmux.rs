//! A program in a real terminal: a tmux server of its own, with one window.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use wristpass_protocol::id::Nonce;

use crate::sandbox::Sandbox;
use crate::wait::{patiently, wait_until};

/// Columns and rows.
const ROOMY: [&str; 2] = ["160", "70"];

pub struct Tmux {
    socket: PathBuf,
    pub pid: i32,
    /// Its folder holds the socket, without which the server could not be ended.
    _sandbox: Sandbox,
}

impl Tmux {
    /// Runs `command` with its own environment, and no other.
    pub fn start(sandbox: &Sandbox, command: &Command) -> Self {
        Self::start_with(sandbox, command, &["-i"], ROOMY)
    }

    /// The same, in 80 columns and 24 rows.
    pub fn start_small(sandbox: &Sandbox, command: &Command) -> Self {
        Self::start_with(sandbox, command, &["-i"], ["80", "24"])
    }

    /// The same, but the program knows that it is in tmux, and can open more panes.
    pub fn start_inside(sandbox: &Sandbox, command: &Command) -> Self {
        Self::start_with(sandbox, command, &[], ROOMY)
    }

    fn start_with(
        sandbox: &Sandbox,
        command: &Command,
        env_flags: &[&str],
        [columns, rows]: [&str; 2],
    ) -> Self {
        let socket = sandbox.root.join(&Nonce::random().to_string()[..8]);
        let variables = command.get_envs().filter_map(|(name, value)| {
            Some([name, "=".as_ref(), value?].into_iter().collect::<OsString>())
        });
        let mut tmux = Self { socket, pid: 0, _sandbox: sandbox.clone() };
        let mut start = tmux.command();
        // Any other pane gets the server's environment, and must stay in the sandbox too.
        let set = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        start.envs(set.filter(|(name, _)| *name != "PATH"));
        start.args(["start-server", ";", "set", "-g", "remain-on-exit", "on", ";"]);
        start.args([
            "new-session",
            "-d",
            "-x",
            columns,
            "-y",
            rows,
            "-P",
            "-F",
            "#{pane_pid}",
            "-c",
        ]);
        start.arg(&sandbox.project).arg("env").args(env_flags).args(variables);
        let started = start.arg(command.get_program()).args(command.get_args()).output();
        let started = started.expect("tmux is installed");
        let pid = String::from_utf8_lossy(&started.stdout).trim().parse();
        tmux.pid = pid.unwrap_or_else(|_| panic!("tmux didn't start: {started:?}"));
        tmux
    }

    fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket);
        command
    }

    fn tell(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().expect("tmux is installed");
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// Presses keys, by tmux's names for them: `1`, `Enter`, `Escape`, `C-c`.
    pub fn press(&self, keys: &[&str]) {
        self.tell(&[&["send-keys"], keys].concat());
    }

    pub fn submit(&self, line: &str) {
        self.press(&["-l", line]);
        self.wait_to_show(line);
        // Or Claude Code takes the Enter for part of a paste.
        std::thread::sleep(Duration::from_millis(500));
        self.press(&["Enter"]);
    }

    /// What a terminal sends as its user leaves: a look back, a change of window, and a detach.
    pub fn walk_away(&self, sandbox: &Sandbox) {
        // Linux notes one input in each step of eight seconds.
        let step = |time: SystemTime| {
            time.duration_since(SystemTime::UNIX_EPOCH).map(|it| it.as_secs() / 8).ok()
        };
        let before = self.last_input();
        wait_until("an input to count", || step(SystemTime::now()) > step(before));

        self.tell(&["set", "-g", "focus-events", "on"]);
        let mut attach = sandbox.command("tmux");
        let client = Self::start(sandbox, attach.arg("-S").arg(&self.socket).arg("attach"));
        wait_until("a client", || !self.tell(&["list-clients"]).is_empty());
        self.press(&["PageUp"]);
        self.press(&["-l", "\x1b[O"]);
        self.tell(&["detach-client", "-s", "0"]);
        wait_until("the client to go", || !client.is_running());
        wait_until("the input to be noted", || self.last_input() > before);
    }

    fn last_input(&self) -> SystemTime {
        let terminal = std::fs::metadata(self.tell(&["display", "-p", "#{pane_tty}"]).trim());
        terminal.and_then(|it| it.accessed()).expect("the pane has a terminal")
    }

    pub fn screen(&self) -> String {
        self.tell(&["capture-pane", "-p", "-J", "-S", "-200"])
    }

    /// The same as it is laid out, down to the last row that isn't empty.
    pub fn rows(&self) -> Vec<String> {
        let rows = self.tell(&["capture-pane", "-p", "-S", "-200"]);
        rows.trim_end().lines().map(|row| row.trim_end().into()).collect()
    }

    pub fn shows(&self, text: &str) -> bool {
        self.screen().contains(text)
    }

    #[track_caller]
    pub fn wait_to_show(&self, text: &str) {
        let shown = patiently(|| self.shows(text).then_some(()));
        assert!(shown.is_some(), "expected {text:?} on this screen:\n{}", self.screen());
    }

    pub fn is_running(&self) -> bool {
        self.tell(&["display", "-p", "#{pane_dead}"]).trim() == "0"
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The terminal showed:\n{}", self.screen().trim_end());
        }
        // The program leads a process group, which holds the commands that it started.
        if let Some(group) = rustix::process::Pid::from_raw(self.pid).filter(|_| self.is_running())
        {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        self.tell(&["kill-server"]);
    }
}
