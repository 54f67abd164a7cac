//! `service install` and `service uninstall`, and `up`'s offer of the service.

mod job;
mod launchd;
mod lifecycle;
mod manager;
mod systemd;

use std::env;

use anyhow::{Result, ensure};
use clap::Subcommand;
use semver::Version;
use wristpass_client::home::Home;
use wristpass_hook::os::stopping::StopSignals;
use wristpass_protocol::text::visible_line;

use self::job::Role;
use self::lifecycle::Installed;
pub(crate) use self::lifecycle::Service;
use crate::install::settle_binary;
use crate::terminal::{confirm, is_interactive, note, print};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run this machine's relay in the background, now and after each restart
    ///
    /// It runs the relay that `wristpass up` has set up, as a systemd user unit on Linux or a launchd
    /// agent on macOS. Don't use sudo. Run it again to restart the service, as after an upgrade or a
    /// change to relay.toml.
    ///
    /// Examples:
    ///   wristpass service install
    ///   wristpass service install --bridge
    #[command(verbatim_doc_comment)]
    Install {
        /// Allow plain HTTP from other machines, as `up --allow-http` does
        #[arg(long)]
        allow_http: bool,
        /// Run the bridge that `bridge join` has set up here, in place of the relay
        #[arg(long, conflicts_with = "allow_http")]
        bridge: bool,
    },
    /// Stop the service and remove it. Its data stays
    Uninstall {
        /// Remove the bridge's service, in place of the relay's
        #[arg(long)]
        bridge: bool,
    },
}

impl Command {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        match self {
            Self::Install { bridge: true, .. } => install_bridge(home).await,
            Self::Install { allow_http, .. } => {
                install_relay(&Service::find(Role::Relay)?, home, allow_http).await
            }
            Self::Uninstall { bridge } => {
                match Service::uninstall(if bridge { Role::Bridge } else { Role::Relay })? {
                    Some(file) => {
                        print(&format!("Stopped the service, and removed {}", file.display()))
                    }
                    None => print("No service is installed"),
                }
            }
        }
    }
}

async fn install_bridge(home: &Home) -> Result<()> {
    wristpass_bridge::require_joined(home)?;
    let program = settle_binary(home)?.path;
    let installed = Service::find(Role::Bridge)?.install_bridge(&program, home).await?;
    describe(&installed, "The bridge now runs in the background.")
}

pub(crate) async fn install_relay(service: &Service, home: &Home, allow_http: bool) -> Result<()> {
    let program = settle_binary(home)?.path;
    let installed = service.install_relay(&program, &home.relay_data(), allow_http).await?;
    let state = match &installed.url {
        Some(url) => format!("The relay now runs in the background, at {url}"),
        None => {
            "The relay is running in a terminal. Stop it there, and the service takes over.".into()
        }
    };
    describe(&installed, &state)
}

/// After an upgrade, a relay or a bridge on this machine runs the old program until it is restarted.
pub(crate) async fn restart_if_outdated(home: &Home) -> Result<()> {
    if wristpass_bridge::is_running(home) {
        note(
            "If you have upgraded, restart this machine's bridge too. If it is a service, run \
             `wristpass service install --bridge`.",
        );
    }
    let (data, ours) = (home.relay_data(), env!("CARGO_PKG_VERSION"));
    let Some(old) = Service::running_relay_version(&data).await.filter(|theirs| theirs != ours)
    else {
        return Ok(());
    };
    ensure!(
        Version::parse(&old)? < Version::parse(ours)?,
        "this is version {ours}, which may not be able to open the data of the newer relay that runs \
         here. Run `install` with the newer program before that relay is next restarted"
    );
    Service::restart_relay(&data).await?;
    let old = visible_line(&old);
    note(&if Service::running_relay_version(&data).await.is_some_and(|now| now == ours) {
        format!("Restarted the relay's service, which was running version {old}.")
    } else {
        format!(
            "The relay on this machine still runs version {old}. Stop it and run `wristpass up` \
             again or, if it is a service, run `wristpass service install`."
        )
    });
    Ok(())
}

fn describe(installed: &Installed, state: &str) -> Result<()> {
    print(&format!("Installed {}", installed.file.display()))?;
    note(state);
    if !installed.variables.is_empty() {
        note(&format!(
            "The service uses these variables, with their values in this shell: {}.",
            installed.variables.join(", ")
        ));
    }
    installed.remark.iter().for_each(|remark| note(remark));
    note(&format!("For its log: {}", installed.log));
    Ok(())
}

/// The service, if there can be one and the person wants it.
pub(crate) async fn offer(stop: &mut StopSignals) -> Option<Service> {
    // A shell without this variable, as in a container, has no systemd session to ask.
    let has_session = cfg!(target_os = "macos") || env::var_os("XDG_RUNTIME_DIR").is_some();
    if stop.has_come() || !is_interactive() || !has_session {
        return None;
    }
    let service = Service::find(Role::Relay).ok()?;
    let question = "Keep the relay running in the background, also after a restart?";
    let wanted = tokio::select! {
        answer = tokio::task::spawn_blocking(|| confirm(question)) => matches!(answer, Ok(Ok(true))),
        () = stop.received() => false,
    };
    wanted.then_some(service)
}
