//! What the stand-in's `tailscale` does. Failures come in the order in which the real one checks.

use std::io;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::{Daemon, FEATURE_LINK, State};

const DENIED: &str = "sending serve config: Access denied: serve config denied\n\n\
    To not require root, use 'sudo tailscale set --operator=$USER' once.";

/// What goes to stdout with exit code 0, or to stderr with 1.
type Output = Result<String, String>;

pub(super) async fn serve(socket: TcpListener, daemon: Daemon) {
    while let Ok((stream, _)) = socket.accept().await {
        tokio::spawn(answer(BufReader::new(stream), daemon.clone()));
    }
}

async fn answer(mut program: BufReader<TcpStream>, daemon: Daemon) -> io::Result<()> {
    let mut line = String::new();
    program.read_line(&mut line).await?;
    let words: Vec<&str> = line.split_whitespace().collect();
    let state = daemon.state().clone();
    let output = match &words[..] {
        // As the Mac app does without TAILSCALE_BE_CLI.
        ["0", ..] => Ok("The Tailscale GUI failed to start".into()),
        _ if !state.is_daemon_running => {
            Err("failed to connect to local tailscaled; it doesn't appear to be running".into())
        }
        [_, _, "status", "--json"] => Ok(format!("{:#}", status(&state))),
        [_, _, "serve", "status", "--json"] => Ok(format!("{:#}", json!(state.config))),
        [_, root, command @ ("serve" | "funnel"), arguments @ ..] => {
            let is_root = *root == "1";
            let sudo = if is_root { "sudo " } else { "" };
            daemon.state().changes.push(format!("{sudo}{command} {}", arguments.join(" ")));
            match Change::parse(command, arguments) {
                Ok(change) => change.run(&daemon, is_root, &mut program).await?,
                Err(error) => Err(error),
            }
        }
        _ => Err(format!("the stand-in has no such command: {line}")),
    };
    match output {
        Ok(text) => say(&mut program, "out", &text).await.and(say(&mut program, "exit", "0").await),
        Err(text) => {
            say(&mut program, "err", &text).await.and(say(&mut program, "exit", "1").await)
        }
    }
}

async fn say(program: &mut BufReader<TcpStream>, stream: &str, text: &str) -> io::Result<()> {
    for line in text.lines() {
        program.write_all(format!("{stream}:{line}\n").as_bytes()).await?;
    }
    Ok(())
}

fn status(state: &State) -> Value {
    let mut status = json!({
        "BackendState": state.backend_state, "AuthURL": state.auth_url, "TUN": state.has_interface,
        "CertDomains": null, "CurrentTailnet": null, "Peer": null,
        "Self": { "DNSName": "", "UserID": 0, "TailscaleIPs": null },
    });
    if state.backend_state != "Running" {
        return status;
    }
    status["CurrentTailnet"] = json!({ "MagicDNSEnabled": state.has_magic_dns });
    status["Self"] = json!({ "DNSName": format!("{}.", state.name), "UserID": 7, "TailscaleIPs": ["127.0.0.1"] });
    if state.has_https {
        status["CertDomains"] = json!([state.name]);
        status["Self"]["CapMap"]["https"] = Value::Null;
    }
    if state.has_funnel {
        let ports = format!("https://tailscale.com/cap/funnel-ports?ports={}", state.funnel_ports);
        status["Self"]["CapMap"]["funnel"] = Value::Null;
        status["Self"]["CapMap"][ports] = Value::Null;
    }
    if state.has_phone {
        status["Peer"]["nodekey:ab12"] =
            json!({ "HostName": "pixel", "OS": "android", "Online": true, "UserID": 7 });
    }
    status
}

struct Change<'a> {
    is_funnel: bool,
    port: u16,
    path: Option<&'a str>,
    /// `None` for `off`.
    target: Option<&'a str>,
}

impl<'a> Change<'a> {
    fn parse(command: &str, arguments: &[&'a str]) -> Result<Self, String> {
        let (&target, flags) = arguments.split_last().ok_or("Error: invalid argument format")?;
        let target = (target != "off").then_some(target);
        let mut change = Self { is_funnel: command == "funnel", port: 443, path: None, target };
        for flag in flags {
            match flag.split_once('=') {
                Some(("--https", port)) => change.port = port.parse().or(Err("invalid port"))?,
                Some(("--set-path", path)) => change.path = Some(path),
                None if matches!(*flag, "--bg" | "--yes") => {}
                // That includes a flag after the target.
                _ => return Err("Error: invalid argument format".into()),
            }
        }
        if target.is_some_and(|target| !target.starts_with("http") || !flags.contains(&"--bg")) {
            return Err("the stand-in serves only a URL, and only with --bg".into());
        }
        Ok(change)
    }

    async fn run(
        &self,
        daemon: &Daemon,
        is_root: bool,
        program: &mut BufReader<TcpStream>,
    ) -> io::Result<Output> {
        let state = daemon.state().clone();
        match state.backend_state {
            "Running" => {}
            "Stopped" => return Ok(Err("Tailscale is stopped.".into())),
            "NeedsMachineAuth" => {
                return Ok(Err("Machine is not yet approved by tailnet admin.".into()));
            }
            _ => return Ok(Err("Logged out.".into())),
        }
        let is_enabled = |state: &State| state.has_https && (state.has_funnel || !self.is_funnel);
        if self.target.is_some() && !is_enabled(&state) {
            let feature = if self.is_funnel { "Funnel" } else { "Serve" };
            let text = format!(
                "\n{feature} is not enabled on your tailnet.\nTo enable, visit:\n\n         {FEATURE_LINK}\n\n"
            );
            if !state.waits_for_features {
                return Ok(Ok(text));
            }
            say(program, "out", &text).await?;
            let mut unused = String::new();
            tokio::select! {
                () = daemon.wait_until(is_enabled) => say(program, "out", "Success.").await?,
                _ = program.read_line(&mut unused) => return Err(io::ErrorKind::BrokenPipe.into()),
            }
        }
        Ok(self.apply(&mut daemon.state(), is_root))
    }

    fn apply(&self, state: &mut State, is_root: bool) -> Output {
        let Self { is_funnel, port, path, target } = *self;
        if is_funnel && !state.funnel_ports.split(',').any(|port| port == "443") {
            return Err("port 443 is not allowed for funnel".into());
        }
        let mut config = state.config.clone();
        match target {
            Some(target) => {
                config.set((state.name, port, path.unwrap_or("/")), target, is_funnel)?
            }
            None => config.remove(state.name, port, path)?,
        }
        if !state.is_operator && !is_root {
            return Err(DENIED.into());
        }
        if let Some(rival) = state.rival_change.take() {
            state.config = rival;
            return Err("Another client is changing the serve config; please try again.".into());
        }
        if state.has_shields_up && !config.allow_funnel.is_empty() {
            return Err("Unable to turn on Funnel while shields-up is enabled".into());
        }
        if state.is_config_locked {
            return Err(
                "can't reconfigure tailscaled when using a config file; config file is locked"
                    .into(),
            );
        }
        state.config = config;
        let audience = if is_funnel { "on the internet" } else { "within your tailnet" };
        Ok(target.map_or_else(String::new, |target| {
            format!(
                "Available {audience}:\n\nhttps://{}:{port}/\n|-- proxy {target}\n\n\
                 To disable the proxy, run: tailscale serve --https={port} off",
                state.name
            )
        }))
    }
}
