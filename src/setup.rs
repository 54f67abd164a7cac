//! `setup` and `move`: this machine and a relay that runs elsewhere.

use anyhow::{Result, bail};
use clap::Args;
use wristpass_client::home::Home;
use wristpass_client::relay::require_tls;
use wristpass_hook::host::Host;
use wristpass_protocol::link::{Invite, RelayUrl};

use crate::install;
use crate::pair::Pair;
use crate::terminal::{confirm, note, print};

#[derive(Args)]
pub(crate) struct AllowHttp {
    /// Allow plain HTTP to or from another machine. Anyone on the network can then read the access tokens
    #[arg(long, env = "WRISTPASS_ALLOW_HTTP", value_parser = clap::builder::FalseyValueParser::new())]
    pub allow_http: bool,
}

#[derive(Args)]
pub(crate) struct Setup {
    /// The link from `wristpass relay invite`
    invite: String,
    /// The name that devices show for this machine [default: the name in the invite, or its host name]
    #[arg(long)]
    name: Option<String>,
    /// If this machine is already set up, start afresh. Every device must then be paired again
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    http: AllowHttp,
}

impl Setup {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        // Parsed here, because clap would repeat a wrong value, and this one holds a secret.
        let invite: Invite = self.invite.parse()?;
        require_tls(&invite.relay, self.http.allow_http)?;
        if !self.replace
            && let Some(host) = Host::find(home)?
        {
            bail!(
                "this machine is already set up with {}. To start afresh, add --replace. Every device must then be paired again",
                host.relay.url()
            );
        }
        let host = Host::enrol(home, &invite, self.name.as_deref()).await?;
        print(&format!("Enrolled as {} with {}", host.identity.name, invite.relay))?;
        install::offer(home).await?;
        if confirm("Pair a device now?")? {
            return Pair::default().run(home).await;
        }
        note("Run `wristpass pair` to pair a device.");
        Ok(())
    }
}

#[derive(Args)]
pub(crate) struct Move {
    /// The relay's new address
    url: String,
    #[command(flatten)]
    http: AllowHttp,
}

impl Move {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        // Parsed here, because clap would repeat a wrong value, and this one may hold a password.
        let url: RelayUrl = self.url.parse()?;
        require_tls(&url, self.http.allow_http)?;
        Host::load(home)?.move_to(url.clone(), None).await?;
        print(&format!("This machine now uses {url}"))?;
        note("Devices know only the old address. Unless that still works, pair each again.");
        Ok(())
    }
}
