//! A process that stands in for a running Claude Code, and a stand-in for the mod in it.
//!
//! The process is a shell that runs the lines it is given. So the `wristpass follow` that the mod
//! starts is really its child, as the follower requires.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use wristpass_protocol::id::Nonce;
use wristpass_protocol::time::Timestamp;

use crate::events::captured;
use crate::host::Host;
use crate::leftovers::{Detached, detached_from};
use crate::process::Process;
use crate::sandbox::{read, write};
use crate::terminal::Terminal;
use crate::wait::{wait_for, wait_until};

/// It has one session, which is idle at first. It is killed when dropped.
pub struct Agent {
    pub process: Process,
    pub session: String,
    /// What its hooks and its mod run.
    pub program: PathBuf,
    /// A copy of the host's paths, so that a test can go on changing its stage.
    host: Host,
}

impl Agent {
    pub fn start(host: &Host) -> Self {
        let agent = Self {
            process: Process::spawn(&mut host.command("sh")),
            session: Nonce::random().to_string(),
            program: host.program.clone(),
            host: Host(host.0.clone()),
        };
        agent.set_status("idle");
        agent
    }

    /// Writes its status file: `idle`, `busy`, or `waiting` while a dialog shows.
    pub fn set_status(&self, state: &str) {
        let (mut status, pid) = (captured("state.session_waiting"), self.process.id());
        (status["status"], status["statusUpdatedAt"]) = (state.into(), json!(Timestamp::now()));
        (status["pid"], status["sessionId"]) = (pid.into(), json!(self.session));
        write(self.host.claude_config.join(format!("sessions/{pid}.json")), status.to_string());
    }

    pub fn hook_command(&self) -> Command {
        let mut command = self.host.command(&self.program);
        command.arg("hook").env("CLAUDE_PID", self.process.id().to_string());
        command
    }

    /// Starts the hook on `event`, moved to its session.
    pub fn hook(&self, event: &Value) -> Process {
        self.hook_as(self.hook_command(), event)
    }

    pub fn hook_as(&self, command: Command, event: &Value) -> Process {
        let mut event = event.clone();
        event["session_id"] = json!(self.session);
        self.host.hook_as(command, &event)
    }

    /// Runs the hook to its end, on the captured event of that name.
    #[track_caller]
    pub fn report(&self, name: &str) {
        self.hook(&captured(name)).finish().ok();
    }

    #[track_caller]
    pub fn start_turn(&self) {
        self.set_status("busy");
        self.report("user_prompt_submit");
    }

    #[track_caller]
    pub fn end_turn(&self) {
        self.report("stop");
        self.set_status("idle");
    }

    /// Raises a prompt, has the device give `answer`, and does with the call what the hook then says.
    /// Returns the card.
    #[track_caller]
    pub fn ask_and_obey(
        &self,
        module: &mut Mod,
        prompt: &Value,
        device: &Terminal,
        answer: &[&str],
    ) -> Value {
        let call = Nonce::random().to_string();
        module.asked(&call, prompt);
        self.set_status("waiting");
        let (mut hook, card) = (self.hook(prompt), device.card());
        let mut tap = device.start_answer(&card, answer);
        let decision = hook.finish().json()["hookSpecificOutput"]["decision"].take();
        match decision["message"].as_str() {
            Some(refusal) => module.refused(&call, refusal),
            None if decision["behavior"] == "allow" => module.ran(&call),
            None => {}
        }
        tap.finish().ok();
        card
    }

    /// The followers that hooks have started for it, and that still run.
    pub fn followers(&self) -> Vec<Detached> {
        let own = ["--pid".into(), self.process.id().to_string()];
        let mut all = detached_from(&self.host.home);
        all.retain(|process| process.arguments.windows(2).any(|pair| pair == own));
        all
    }

    /// Waits until it has exactly one of those.
    #[track_caller]
    pub fn follower(&self) -> Detached {
        let [only] = wait_for("one follower", || self.followers().try_into().ok());
        only
    }

    /// Starts `wristpass follow` as the mod does, and waits until that is the agent's follower.
    #[track_caller]
    pub fn load_mod(&mut self) -> Mod {
        let module = self.start_mod();
        wait_until("the mod's child to take over", || self.has_mod() == true);
        module
    }

    /// The same, without waiting.
    pub fn start_mod(&mut self) -> Mod {
        let path = self.host.root.join(format!("mod-{}", Nonce::random()));
        let (reports, orders) = (path.with_extension("in"), path.with_extension("out"));
        // The child waits on its output as on a pipe, which a file doesn't allow.
        let pipe = path.with_extension("pipe");
        Process::with_input(self.host.command("mkfifo").args([&reports, &pipe]), "").finish().ok();
        let follow = format!("{:?} follow <{reports:?} >{pipe:?}", self.program);
        let line = format!("cat <{pipe:?} >{orders:?} & {follow} & echo $!");
        let pid = self.run(&line);
        let reports = File::options().write(true).open(reports).expect("the child opens its input");
        wait_until("the child to open its output", || orders.exists());
        let mut module = Mod { pid, reports, orders, orders_read: 0, calls: HashMap::new() };
        module.report(&json!({ "type": "loaded" }));
        module
    }

    /// Waits for the mod's child to end.
    #[track_caller]
    pub fn exit_code_of(&mut self, module: &Mod) -> u32 {
        self.run(&format!("wait {}; echo $?", module.pid))
    }

    /// Kills the mod's child, and waits for it to end.
    #[track_caller]
    pub fn kill_child_of(&mut self, module: &Mod) {
        self.run(&format!("kill -KILL {0}; wait {0}; echo $?", module.pid));
    }

    /// What `status` says of it.
    pub fn has_mod(&self) -> Value {
        let status = self.host.run(&["status", "--json"]).stdout;
        let status: Value = serde_json::from_str(&status).expect("the status is JSON");
        let mut sessions = status["sessions"].as_array().into_iter().flatten();
        let own = sessions.find(|session| session["pid"] == self.process.id());
        own.expect("`status` lists the session")["mod"].clone()
    }

    /// Has the shell run a line that prints a number.
    #[track_caller]
    fn run(&mut self, line: &str) -> u32 {
        let before = self.process.stdout().len();
        self.process.send(format!("{line}\n"));
        wait_for(line, || self.process.stdout()[before..].strip_suffix('\n')?.parse().ok())
    }
}

/// Trades lines of JSON with its child. Dropping it closes that child's input.
pub struct Mod {
    /// The child's.
    pub pid: u32,
    reports: File,
    orders: PathBuf,
    orders_read: usize,
    /// What each report says of a call that has asked, by its id.
    calls: HashMap<String, Value>,
}

impl Mod {
    pub fn send(&mut self, bytes: &[u8]) {
        // The child may have ended, which the test will find out.
        let _ = self.reports.write_all(bytes);
    }

    pub fn report(&mut self, report: &Value) {
        self.send(format!("{report}\n").as_bytes());
    }

    /// The call of that id is about to raise this prompt.
    pub fn asked(&mut self, id: &str, prompt: &Value) {
        let (tool, input) = (&prompt["tool_name"], &prompt["tool_input"]);
        let subject = ["command", "file_path", "url"].iter().find_map(|field| input.get(field));
        let about = json!({ "id": id, "tool": tool, "subject": subject });
        self.calls.insert(id.into(), about);
        self.report_call(
            id,
            json!({ "type": "asked", "subagent": prompt["agent_id"], "input": input }),
        );
    }

    fn report_call(&mut self, id: &str, mut report: Value) {
        let unknown = json!({ "id": id, "tool": "Bash" });
        let about = self.calls.get(id).unwrap_or(&unknown);
        for key in ["id", "tool", "subject"] {
            report[key] = about[key].clone();
        }
        self.report(&report);
    }

    /// A call that has asked starts to run.
    pub fn ran(&mut self, id: &str) {
        self.report_call(id, json!({ "type": "ran", "has_asked": true }));
    }

    /// A command that asks nothing starts to run.
    pub fn runs(&mut self, id: &str, command: &str) {
        self.report(
            &json!({ "type": "ran", "id": id, "has_asked": false, "tool": "Bash", "subject": command }),
        );
    }

    /// A command ends.
    pub fn ended(&mut self, id: &str, exit_code: i32, output: &str) {
        let has_failed = exit_code != 0;
        let start = if has_failed { format!("Exit code {exit_code}\n") } else { String::new() };
        let output = json!({ "text": start + output });
        self.report(
            &json!({ "type": "ended", "id": id, "has_failed": has_failed, "output": output }),
        );
    }

    /// `text` is what the model is told.
    pub fn refused(&mut self, id: &str, text: &str) {
        self.report_call(id, json!({ "type": "refused", "text": text }));
    }

    pub fn refused_by_auto_mode(&mut self, id: &str, prompt: &Value) {
        self.asked(id, prompt);
        self.refused(id, "This was denied by the Claude Code auto mode classifier.");
    }

    /// From now on, the session takes a stop.
    pub fn turn_started(&mut self) {
        self.report(&json!({ "type": "turn_started" }));
    }

    /// `mode` is spelt as in the settings.
    pub fn set_mode(&mut self, mode: &str) {
        self.report(&json!({ "type": "mode", "mode": mode }));
    }

    /// Waits for a stop, and says that the turn has ended. The status file is the test's to change.
    #[track_caller]
    pub fn take_stop(&mut self) {
        let order = self.next_order();
        assert!(order["stop"].is_number(), "expected a stop, and not {order}");
        self.report(&json!({ "type": "interrupted" }));
        self.report(&json!({ "type": "stopped", "stop": order["stop"] }));
    }

    /// Every order so far.
    pub fn orders(&self) -> Vec<Value> {
        let text = read(&self.orders);
        let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).expect("an order is JSON")).collect()
    }

    #[track_caller]
    pub fn next_order(&mut self) -> Value {
        let order = wait_for("an order", || self.orders().into_iter().nth(self.orders_read));
        self.orders_read += 1;
        order
    }

    /// Waits for a message, says that Claude Code has taken it, and returns its text.
    #[track_caller]
    pub fn take_message(&mut self) -> Value {
        let mut order = self.next_order();
        self.report(&json!({ "type": "submitted", "message": order["message"] }));
        order["text"].take()
    }
}
