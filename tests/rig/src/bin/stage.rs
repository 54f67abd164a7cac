//! The rig for tests in other languages: one [`Order`] a line on stdin, as JSON, and one line of
//! JSON back. No order waits for a tap, so the caller polls. Everything ends when stdin does.

use std::collections::BTreeMap;
use std::io::stdin;

use serde::Deserialize;
use serde_json::{Value, json};
use wristpass_rig::agent::Agent;
use wristpass_rig::claude::{Claude, Embedded};
use wristpass_rig::codex::{self, Codex};
use wristpass_rig::host::Host;
use wristpass_rig::model::Script;
use wristpass_rig::newcomer::Newcomer;
use wristpass_rig::process::{Process, Signal};
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::tailscale;

/// Hosts, processes and sessions go by the numbers that the orders which made them returned.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
enum Order {
    /// Starts the relay, with this `relay.toml` and these variables.
    Relay {
        config: String,
        env: BTreeMap<String, String>,
    },
    KillRelay,
    RestartRelay,
    /// Starts a newcomer's `up`, with these variables. Returns Tailscale's name for the machine, and the
    /// port at which a caller from the internet reaches that.
    Up {
        env: BTreeMap<String, String>,
    },
    /// Presses any keys in its terminal, and returns the screen.
    UpTerminal {
        keys: Vec<String>,
    },
    TurnFunnelOn,
    /// Enrols a host.
    Host {
        name: String,
    },
    /// Starts `wristpass` on a host, or without one on the relay's machine.
    Start {
        host: Option<usize>,
        args: Vec<String>,
    },
    Hook {
        host: usize,
        event: Value,
    },
    /// What a process has printed so far, and its exit code if it has one.
    Process {
        process: usize,
    },
    /// Starts the follower as Claude Code's mod does. This program is then the agent of every hook.
    Follower {
        host: usize,
    },
    /// Starts a stand-in for Claude Code in the middle of a turn, which gets a real follower.
    BusyAgent {
        host: usize,
    },
    /// Writes one line to a process's stdin.
    Send {
        process: usize,
        line: String,
    },
    Terminate {
        process: usize,
    },
    /// Installs the hook, and starts Claude Code in a terminal.
    Claude {
        host: usize,
        script: Script,
        args: Vec<String>,
    },
    /// The same under `claude --bg`, or in a program that uses the Agent SDK as an editor does.
    ClaudeInBackground {
        host: usize,
        script: Script,
        prompt: String,
    },
    ClaudeInEditor {
        host: usize,
        script: Script,
        prompt: String,
    },
    /// Installs the hook, and starts Codex in a terminal.
    Codex {
        host: usize,
        script: BTreeMap<String, Vec<Vec<Value>>>,
        prompt: String,
    },
    /// Presses any keys in Claude Code's terminal. Returns the screen, and the results that the model has been sent.
    Session {
        session: usize,
        keys: Vec<String>,
    },
    /// Whether the model has been sent this text as a message, written as in a JSON string.
    WasTold {
        session: usize,
        text: String,
    },
}

/// A real agent, with its scripted model.
enum Session {
    Claude(Claude),
    Editor(Embedded),
    Codex { _terminal: Codex, model: codex::model::Model },
}

impl Session {
    fn was_told(&self, text: &str) -> bool {
        match self {
            Self::Claude(Claude { model, .. }) | Self::Editor(Embedded { model, .. }) => {
                model.has_read_outside_results(text)
            }
            Self::Codex { model, .. } => model.has_read(text),
        }
    }
}

#[derive(Default)]
struct Stage {
    sessions: Vec<Session>,
    agents: Vec<Agent>,
    processes: Vec<Process>,
    hosts: Vec<Host>,
    relay: Option<Relay>,
    newcomer: Option<Newcomer>,
}

fn strs(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

impl Stage {
    fn relay(&mut self) -> &mut Relay {
        self.relay.as_mut().expect("the relay is started first")
    }

    fn newcomer(&self) -> &Newcomer {
        self.newcomer.as_ref().expect("`up` is started first")
    }

    fn keep(&mut self, process: Process) -> Value {
        self.processes.push(process);
        json!({ "process": self.processes.len() - 1 })
    }

    /// Installs the hook for that agent, and starts a session of it.
    fn start(&mut self, host: usize, agent: &str, start: impl FnOnce(&Host) -> Session) -> Value {
        let host = &self.hosts[host];
        host.run(&["install", "--agent", agent]).ok();
        self.sessions.push(start(host));
        json!({ "session": self.sessions.len() - 1 })
    }

    fn obey(&mut self, order: Order) -> Value {
        match order {
            Order::Relay { config, env } => {
                let mut sandbox = Sandbox::default();
                sandbox.env.extend(env);
                let relay = self.relay.insert(Relay::in_sandbox(sandbox, &config));
                return json!({ "url": relay.url, "data": relay.data() });
            }
            Order::KillRelay => self.relay().stop(Signal::KILL),
            Order::RestartRelay => self.relay().crash_and_restart(),
            Order::Up { env } => {
                let newcomer = self.newcomer.insert(Newcomer::start(env));
                let port = newcomer.tailscale.listen_here("198.51.100.1");
                return json!({ "name": tailscale::NAME, "port": port });
            }
            Order::UpTerminal { keys } => {
                self.newcomer().terminal.press(&strs(&keys));
                return self.newcomer().screen();
            }
            Order::TurnFunnelOn => self.newcomer().tailscale.state().has_funnel = true,
            Order::Host { name } => {
                let host = Host::enrol(self.relay(), &name);
                let (project, home) = (&host.project, &host.wristpass_home);
                let reply = json!({
                    "host": self.hosts.len(), "project": project, "home": home,
                    "transcript": host.transcript(),
                });
                self.hosts.push(host);
                return reply;
            }
            Order::Start { host, args } => {
                let process = match host {
                    Some(host) => self.hosts[host].start(&strs(&args)),
                    None => self.relay().sandbox.start(&strs(&args)),
                };
                return self.keep(process);
            }
            Order::Hook { host, event } => return self.keep(self.hosts[host].hook(&event)),
            Order::Process { process } => {
                let process = &mut self.processes[process];
                let code = (!process.is_running()).then(|| process.finish().code);
                return json!({ "code": code, "stdout": process.stdout(), "stderr": process.stderr() });
            }
            Order::Follower { host } => {
                return self.keep(Process::spawn(&mut self.hosts[host].wristpass(&["follow"])));
            }
            Order::BusyAgent { host } => {
                let agent = Agent::start(&self.hosts[host]);
                agent.start_turn();
                self.agents.push(agent);
            }
            Order::Send { process, line } => self.processes[process].send(line + "\n"),
            Order::Terminate { process } => self.processes[process].signal(Signal::TERM),
            Order::Claude { host, script, args } => {
                return self.start(host, "claude", |host| {
                    Session::Claude(Claude::start(host, script, &strs(&args)))
                });
            }
            Order::ClaudeInBackground { host, script, prompt } => {
                return self.start(host, "claude", |host| {
                    Session::Claude(Claude::in_background(host, script, &prompt))
                });
            }
            Order::ClaudeInEditor { host, script, prompt } => {
                return self.start(host, "claude", |host| {
                    Session::Editor(Embedded::as_editor(host, script, &prompt))
                });
            }
            Order::Codex { host, script, prompt } => {
                let script = script.into_iter().map(|(trigger, turns)| (&*trigger.leak(), turns));
                return self.start(host, "codex", |host| {
                    let model = codex::configure(host, script.collect(), "");
                    Session::Codex {
                        _terminal: Codex::start(host, &[&prompt]).trust_hooks(),
                        model,
                    }
                });
            }
            Order::Session { session, keys } => {
                let Session::Claude(claude) = &self.sessions[session] else {
                    panic!("only Claude Code's terminal takes keys");
                };
                claude.press(&strs(&keys));
                return json!({ "screen": claude.screen(), "results": claude.model.results() });
            }
            Order::WasTold { session, text } => {
                return self.sessions[session].was_told(&text).into();
            }
        }
        json!({})
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut stage = Stage::default();
    for line in stdin().lines() {
        println!("{}", stage.obey(serde_json::from_str(&line?)?));
    }
    Ok(())
}
