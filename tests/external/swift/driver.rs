//! The Swift package as an iPhone and its Watch: `watch-app/Kit/Tests/Driver`, whose `Command`
//! lists what they can be told.

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};
use wristpass_rig::process::Process;
use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::wait::patiently;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    Phone,
    Watch,
}

/// All that a device shows.
#[derive(Debug, Deserialize)]
pub(super) struct Screen {
    pub banners: Vec<Banner>,
    /// The title of the one notification that says that an answer was confirmed. It is not among `banners`.
    pub confirmation: String,
    pub hosts: Vec<String>,
    pub pairing: String,
    pub unpairings_to_send: usize,
    /// What the system is still to take to the other device.
    pub queued_messages: usize,
    /// The answers that the relay is not known to have, and whose cards were never fetched.
    pub pending_answers: Vec<String>,
    /// The first screen's answer to "does anything need me?".
    pub glance: String,
    pub sessions: Vec<Session>,
    pub waiting: Vec<Entry>,
    pub notices: Vec<Entry>,
    /// The headline and the text of each.
    pub undelivered_replies: Vec<[String; 2]>,
    /// For each computer, once the device has asked its relay.
    pub last_pushes: Vec<String>,
    pub recent: Vec<Entry>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Banner {
    pub id: String,
    pub title: String,
    pub subtitle: String,
    pub body: String,
    pub buttons: Vec<String>,
    pub urgency: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Entry {
    pub preview: String,
    pub origin: String,
    /// The request's lines, at a Watch's width.
    pub body: Vec<String>,
    /// What is marked in the body.
    pub marked: Vec<String>,
    pub dangers: Vec<String>,
    /// The headline of what became of the request.
    pub outcome: String,
    /// What became of this device's tap.
    pub status: String,
    /// The host's reason for rejecting the answer before.
    pub why_asked_again: String,
    /// Empty unless it is a notice.
    pub topic: String,
    pub can_answer: bool,
    pub takes_note: bool,
    /// What this device sent with its Allow.
    pub note: String,
    /// The headline of what became of the call.
    pub result: String,
    pub last_lines: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Session {
    /// One of the protocol's, or "being checked".
    pub state: String,
    pub origin: String,
    pub detail: String,
    pub last_words: String,
    /// The previews of the cards that it leads to.
    pub cards: Vec<String>,
    pub takes_message: bool,
    pub takes_stop: bool,
    /// The status of each of this device's orders, newest first.
    pub orders: Vec<String>,
}

impl Screen {
    #[track_caller]
    pub(super) fn only_banner(&self) -> Banner {
        assert_eq!(self.banners.len(), 1, "{self:#?}");
        self.banners[0].clone()
    }
}

pub(super) struct Driver {
    process: RefCell<Process>,
    _storage: Sandbox,
}

impl Driver {
    pub(super) fn start() -> Self {
        let apps = Path::new(env!("CARGO_MANIFEST_DIR")).join("watch-app");
        let program = apps.join("Kit/.build/debug/Driver");
        assert!(program.is_file(), "run watch-app/test, which builds the driver");
        let storage = Sandbox::default();
        let mut command = Command::new(apps.join("Tools/with-swift"));
        command.arg(program).arg(&storage.root);
        Self { process: Process::spawn(&mut command).into(), _storage: storage }
    }

    #[track_caller]
    pub(super) fn tell(&self, role: Role, command: Value) -> Screen {
        let mut process = self.process.borrow_mut();
        let before = process.stdout().len();
        process
            .send(format!("{}\n", json!({ "onWatch": role == Role::Watch, "command": command })));
        patiently(|| {
            (!process.is_running() || process.stdout()[before..].ends_with('\n')).then_some(())
        });
        match serde_json::from_str(&process.stdout()[before..]) {
            Ok(screen) => screen,
            Err(error) => panic!("no reply to {command} ({error}): {}", process.stderr()),
        }
    }
}
