//! The command line: arguments and printing. What the commands do is in the library crates.

mod ask;
mod bridge;
mod devices;
mod doctor;
mod hook;
mod inbox;
mod install;
mod log;
mod pair;
mod pause;
mod proxy;
mod public_url;
mod relay;
mod service;
mod session_list;
mod setup;
mod status;
mod tailscale;
mod terminal;
mod up;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;
use wristpass_client::home::Home;

/// Answer the permission prompts of Claude Code and Codex from your Apple Watch or phone.
///
/// Start with `wristpass up`.
///
/// Words used here:
///   host    a machine on which your agent runs
///   hook    the entry in an agent's settings that makes it tell Wristpass about each prompt
///   relay   the server, run by you, that carries encrypted prompts and answers
///   device  a watch, phone, browser or terminal that you have paired to answer prompts
///   card    a prompt as a device shows it, with all of its choices
///   notice  a message that needs no decision, such as that the agent has finished
///   bridge  a program that passes prompts on to Home Assistant's phone app
#[derive(Parser)]
#[command(version, verbatim_doc_comment)]
struct Cli {
    /// Keep all of Wristpass's files in this folder, as WRISTPASS_HOME does
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    home: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

// Each hook would otherwise build the arguments of every command.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Set everything up on this machine: run a relay, install the hook and pair a device
    ///
    /// It asks before it changes an agent's settings or Tailscale's, and ends with a test prompt.
    /// Run it again to repair what is missing. The relay runs until you press Ctrl-C, unless you
    /// accept the offer to run it in the background.
    ///
    /// A phone needs an HTTPS address for the relay, which Tailscale on this machine provides. The
    /// machine's name then enters public certificate logs. A browser here can pair without one.
    ///
    /// Examples:
    ///   wristpass up
    ///   wristpass up --tailscale funnel
    ///   wristpass up --public-url https://relay.example.com
    #[command(verbatim_doc_comment)]
    Up(up::Up),
    /// Keep this machine's relay or bridge running in the background, also after a restart
    #[command(subcommand)]
    Service(service::Command),
    /// Connect this machine to a relay that runs elsewhere, with an invite from that relay
    Setup(setup::Setup),
    /// Tell this machine that its relay has a new address
    Move(setup::Move),
    /// Store the password or the token headers that a proxy in front of a relay wants
    #[command(subcommand)]
    Proxy(proxy::Command),
    /// Add the hook to an agent's settings, so that its prompts reach your devices
    ///
    /// Your other settings are kept. Run it again after you upgrade Wristpass.
    ///
    /// Wristpass gets only the prompts that the agent would show you anyway. To make Claude Code ask
    /// about a call that it would run without asking, add a gate: one of its own `ask` rules.
    ///
    /// Examples:
    ///   wristpass install
    ///   wristpass install --agent codex
    ///   wristpass install --gate 'Bash(git push *)'
    #[command(verbatim_doc_comment)]
    Install(install::Install),
    /// Remove the hook from an agent's settings, with any rules that `install --gate` added
    Uninstall(install::Uninstall),
    /// Show a link that pairs one device with this machine
    ///
    /// Open the link on the device, or scan its QR code, and leave this command running until it
    /// prints "Paired". The link works once, for ten minutes. Keep it to yourself: whoever uses it
    /// can approve your agents' commands.
    ///
    /// Examples:
    ///   wristpass pair --web
    ///   wristpass pair --bridge
    #[command(verbatim_doc_comment)]
    Pair(pair::Pair),
    /// List the paired devices, or revoke one
    Devices(devices::Devices),
    /// Show the relay, the devices and the agents' running sessions
    Status(status::Status),
    /// Check the hook, the relay and the devices, send a test prompt, and say how to fix any fault
    Doctor(doctor::Doctor),
    /// Show what was asked, and who answered
    Log(log::Log),
    /// Stop sending prompts to your devices, for a time or until `wristpass resume`
    ///
    /// You answer at the agent's terminal meanwhile. A run that has no terminal to ask at, such as
    /// `claude -p`, has its prompts denied.
    ///
    /// Example:
    ///   wristpass pause 2h
    #[command(verbatim_doc_comment)]
    Pause(pause::Pause),
    /// End a pause, and send prompts to your devices again
    Resume,
    /// Ask your devices a question. Exits 0 if allowed, 1 if denied, 2 without an answer
    ///
    /// Use it to make a script wait for your approval. It prints the answer and the device that gave
    /// it. If the relay can't be reached, it keeps trying until the timeout.
    ///
    /// Example:
    ///   wristpass ask 'Deploy to production?' --timeout 10m && ./deploy
    #[command(verbatim_doc_comment)]
    Ask(ask::Ask),
    /// Show and answer prompts in this terminal, as a phone would. Start with `inbox join`
    Inbox(inbox::Options),
    /// Show prompts through Home Assistant, whose app has buttons on the Apple Watch
    #[command(subcommand)]
    Bridge(bridge::Command),
    /// Run and look after a relay
    #[command(subcommand)]
    Relay(relay::Command),
    /// Run by an agent, not by you: reads an event on stdin, and prints the decision on stdout
    Hook(hook::Hook),
    /// Run the MCP server for `claude -p --permission-prompt-tool mcp__wristpass__approve`
    Mcp(ask::Mcp),
    /// Send the relay what other commands could not wait to send
    #[command(hide = true)]
    Deliver {
        /// Send the bridge's messages
        #[arg(long)]
        bridge: bool,
    },
    /// Stay with one running agent, for whatever outlives a hook
    #[command(hide = true)]
    Follow(hook::Follow),
    /// Print a shell's completion script
    Completions {
        /// The shell that the script is for
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    wristpass_client::background::enable();
    let Cli { home, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse(&error),
    };
    let home = Home::locate(home.as_deref());
    let failure = match command {
        Command::Hook(hook) => return hook.run(home),
        Command::Ask(_) => ask::NO_ANSWER.into(),
        _ => ExitCode::FAILURE,
    };
    let result = match command {
        Command::Follow(follow) => follow.run(home),
        command => block_on(command, home),
    };
    result.unwrap_or_else(|error| {
        wristpass_hook::complain(&error);
        failure
    })
}

/// Shows help or wrong arguments. Two commands' exit codes mean too much to be left to clap.
fn refuse(error: &clap::Error) -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let command = match arguments.next() {
        Some(flag) if flag == "--home" => arguments.nth(1),
        Some(flag) if flag.starts_with("--home=") => arguments.next(),
        command => command,
    };
    match command.as_deref() {
        Some("hook") if error.use_stderr() => hook::run_despite(error),
        // A script's question may happen to be `-h`, and 0 means allowed.
        Some("ask") => {
            let _ = error.print();
            ask::NO_ANSWER.into()
        }
        _ => error.exit(),
    }
}

// Its future is large, and would otherwise be part of every hook's memory.
#[inline(never)]
fn block_on(command: Command, home: Result<Home>) -> Result<ExitCode> {
    let mut builder = match command {
        Command::Up(_) | Command::Relay(_) => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().build()?;
    let code = runtime.block_on(run(command, home));
    // A thread that still reads stdin must not keep the program from exiting.
    runtime.shutdown_background();
    code
}

async fn run(command: Command, home: Result<Home>) -> Result<ExitCode> {
    wristpass_hook::os::stopping::survive_file_size_limit()?;
    // A relay's user may have no home folder.
    if let Command::Relay(command) = command {
        return relay::run(command).await.map(|()| ExitCode::SUCCESS);
    }
    let home = &home?;
    match command {
        Command::Ask(ask) => return ask.run(home).await,
        Command::Doctor(doctor) => return doctor.run(home).await,
        Command::Inbox(inbox) => return inbox.run(home).await,
        Command::Status(status) => return status.run(home).await,
        Command::Hook(_) | Command::Follow(_) | Command::Relay(_) => {
            unreachable!("they have been run above")
        }
        Command::Up(up) => up.run(home).await?,
        Command::Service(service) => service.run(home).await?,
        Command::Setup(setup) => setup.run(home).await?,
        Command::Move(to) => to.run(home).await?,
        Command::Proxy(proxy) => proxy.run(home).await?,
        Command::Install(install) => install.run(home).await?,
        Command::Uninstall(uninstall) => uninstall.run(home)?,
        Command::Pair(pair) => pair.run(home).await?,
        Command::Devices(devices) => devices.run(home).await?,
        Command::Bridge(bridge) => bridge.run(home).await?,
        Command::Log(log) => log.run(home)?,
        Command::Pause(pause) => pause.run(home)?,
        Command::Resume => pause::resume(home)?,
        Command::Mcp(mcp) => mcp.run(home).await?,
        Command::Deliver { bridge } => {
            let home = if bridge { home.of_bridge() } else { home.clone() };
            wristpass_client::outbox::deliver(&home, std::io::stdin().lock()).await?
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "wristpass", &mut script);
            terminal::print(&String::from_utf8(script)?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[test]
fn the_arguments_are_consistent() {
    Cli::command().debug_assert();
}
