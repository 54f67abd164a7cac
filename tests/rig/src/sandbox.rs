//! One user on one machine, in a folder that goes when the test ends. Nothing run here can see the
//! real user's settings, state or credentials.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use tempfile::TempDir;

use crate::leftovers::detached_from;
use crate::process::{Finished, Process, Signal};
use crate::wait::patiently;

/// The program under test: `WRISTPASS_BIN`, or the one that cargo built with this test.
pub fn binary() -> PathBuf {
    env::var_os("WRISTPASS_BIN").map(PathBuf::from).unwrap_or_else(|| {
        let own = env::current_exe().expect("this program has a path");
        let beside = own.ancestors().skip(1).take(2).map(|folder| folder.join("wristpass"));
        beside.into_iter().find(|path| path.is_file()).expect("run `cargo build` first")
    })
}

/// A clone is the same machine, and the folder goes with the last of them.
#[derive(Clone)]
pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    /// `CLAUDE_CONFIG_DIR`.
    pub claude_config: PathBuf,
    /// `CODEX_HOME`. It doesn't exist until a test makes it.
    pub codex_home: PathBuf,
    /// `WRISTPASS_HOME`.
    pub wristpass_home: PathBuf,
    /// Where commands run. It is called `shop`.
    pub project: PathBuf,
    /// First on `PATH`, and empty.
    pub bin: PathBuf,
    /// What [`Self::wristpass`] runs.
    pub program: PathBuf,
    /// Added to every command's environment.
    pub env: Vec<(String, String)>,
    _folder: Arc<Folder>,
}

struct Folder {
    home: PathBuf,
    _files: TempDir,
}

impl Drop for Folder {
    /// A follower ends by itself once its home has gone, but not if it is stopped, and one that is
    /// writing could bring the folder back.
    fn drop(&mut self) {
        patiently(|| {
            let left = detached_from(&self.home);
            left.iter().for_each(|process| process.signal(Signal::KILL));
            left.is_empty().then_some(())
        });
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        let folder = TempDir::with_prefix("wristpass-").expect("a temporary folder can be made");
        let root = folder.path().canonicalize().expect("the folder exists");
        let make = |name: &str| {
            fs::create_dir_all(root.join(name)).expect("the folder is writable");
            root.join(name)
        };
        make("tmp");
        Self {
            home: make("home"),
            claude_config: make("home/.claude"),
            codex_home: root.join("home/.codex"),
            wristpass_home: root.join("home/wristpass"),
            project: make("home/shop"),
            bin: make("bin"),
            program: binary(),
            env: Vec::new(),
            _folder: Folder { home: root.join("home"), _files: folder }.into(),
            root,
        }
    }
}

impl Sandbox {
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", format!("{}:/usr/bin:/bin", self.bin.display()))
            .env("HOME", &self.home)
            .env("TMPDIR", self.root.join("tmp"))
            .env("TERM", "xterm-256color")
            .env("CLAUDE_CONFIG_DIR", &self.claude_config)
            .env("CODEX_HOME", &self.codex_home)
            .env("WRISTPASS_HOME", &self.wristpass_home)
            .env("WRISTPASS_MANAGED_SETTINGS", self.root.join("managed-settings.json"))
            .env("WRISTPASS_TAILSCALE", "")
            .envs(self.env.clone())
            .current_dir(&self.project);
        command
    }

    pub fn wristpass(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.program);
        command.args(args);
        command
    }

    pub fn start(&self, args: &[&str]) -> Process {
        Process::with_input(&mut self.wristpass(args), "")
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Finished {
        self.start(args).finish()
    }

    /// Where `install` puts the program that hooks run.
    pub fn installed_copy(&self) -> PathBuf {
        self.wristpass_home.join("bin/wristpass")
    }

    pub fn user_settings(&self) -> PathBuf {
        self.claude_config.join("settings.json")
    }
}

/// Writes a file in one step, and the folders above it.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    let (path, draft) = (path.as_ref(), path.as_ref().with_extension("draft"));
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| fs::write(&draft, content))
        .and_then(|()| fs::rename(&draft, path))
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Every file below `folder`.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// For programs that are not ours, and might otherwise call anywhere.
#[track_caller]
pub fn require_loopback_only() {
    let interfaces = read("/proc/self/net/dev");
    let mut names = interfaces.lines().filter_map(|line| line.split_once(':'));
    assert!(names.all(|(name, _)| name.trim() == "lo"), "run this through scripts/isolated");
}

/// Each hook that runs this sandbox's own copy of the program.
pub fn running_hooks(sandbox: &Sandbox) -> Vec<rustix::process::Pid> {
    let own = format!("{}\0hook", sandbox.installed_copy().display());
    let if_own = |process: std::fs::DirEntry| {
        let arguments = std::fs::read_to_string(process.path().join("cmdline")).ok()?;
        rustix::process::Pid::from_raw(process.file_name().to_str()?.parse().ok()?)
            .filter(|_| arguments.starts_with(&own))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(if_own).collect()
}
