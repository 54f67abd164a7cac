//! `up`: from nothing to a phone that buzzes. Each step is skipped where an earlier run has done it,
//! and ends with the one thing that the person has to do.

mod proof;
mod relay;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use wristpass_client::home::Home;
use wristpass_hook::complain;
use wristpass_hook::host::Host;
use wristpass_hook::host::devices::Devices;
use wristpass_hook::os::stopping::StopSignals;
use wristpass_protocol::link::{Invite, RelayUrl};
use wristpass_server::{Overrides, admin, config};

use self::relay::LocalRelay;
use crate::setup::AllowHttp;
use crate::tailscale::{self, Audience, Route};
use crate::terminal::{is_interactive, note};
use crate::{devices, install, pair, public_url, service};

#[derive(Args)]
pub(crate) struct Up {
    /// How phones reach the relay through Tailscale. It is remembered [default: ask]
    #[arg(long, value_name = "HOW", conflicts_with = "public_url")]
    tailscale: Option<Tailscale>,
    /// An HTTPS address of your own, at which phones reach this machine's relay. It is remembered
    #[arg(long, value_name = "URL")]
    public_url: Option<RelayUrl>,
    /// Where the relay listens. It is remembered [default: 127.0.0.1:7717]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The name that devices show for this machine. Only the first run sets it [default: its host name]
    #[arg(long)]
    name: Option<String>,
    /// If this machine uses another relay, leave that one. Every device must then be paired again
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    http: AllowHttp,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Tailscale {
    /// From your tailnet only, so the phone needs Tailscale too
    Serve,
    /// From the internet, with no VPN on the phone
    Funnel,
    /// Not at all. Whatever else Tailscale serves stays as it is
    Off,
}

impl Up {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        let mut stop = StopSignals::catch()?;
        let own_relay = admin::identity(&home.relay_data())?.map(|relay| relay.id);
        let enrolled = Host::enrolled_with(home, own_relay, self.replace)?;
        let mut relay = LocalRelay::start(Overrides {
            data: home.relay_data(),
            listen: self.listen,
            public_url: self.public_url.clone(),
            allow_http: self.http.allow_http,
            ..Overrides::default()
        })
        .await?;
        let guided = self.guide(home, enrolled, &mut relay, &mut stop).await;
        relay.stop().await;
        guided
    }

    async fn guide(
        &self,
        home: &Home,
        host: Option<Host>,
        relay: &mut LocalRelay,
        stop: &mut StopSignals,
    ) -> Result<()> {
        let known_url = host.as_ref().and_then(|host| host.identity.public_url.clone());
        let host = self.connect(home, host, relay).await?;
        note(&format!("{} is enrolled with the relay at {}", host.identity.name, host.relay.url()));
        install::offer(home).await?;

        let host = tokio::select! {
            host = self.settle_address(host, relay) => host?,
            () = stop.received() => return Ok(()),
        };
        devices::forget_unpaired(&host).await;
        let has_device = !Devices::load(home)?.all().is_empty();
        let is_settled = self.tailscale == Some(Tailscale::Off)
            || (is_interactive() && host.identity.public_url == known_url);
        if has_device && is_settled {
            match Route::find(&host, host.public_url()).await {
                Ok(_) => note("To pair another device, run `wristpass pair`."),
                Err(error) => note(&format!("Phones can't reach the relay: {error:#}")),
            }
        } else {
            pair_and_prove(&host, stop).await?;
        }
        self.keep_running(&host, relay, stop).await
    }

    /// Enrols if need be, and tells the host where its relay is today.
    async fn connect(&self, home: &Home, host: Option<Host>, relay: &LocalRelay) -> Result<Host> {
        let data = home.relay_data();
        let Some(running) = admin::identity(&data)? else { bail!("the relay is still starting") };
        let host = match host {
            Some(host) => host,
            None => {
                let invite =
                    Invite { relay: running.local_url.clone(), ..admin::invite(&data, None)? };
                Host::enrol(home, &invite, self.name.as_deref()).await?
            }
        };
        host.move_to(running.local_url, relay.config()?.public_url).await
    }

    /// Arranges the address at which phones reach the relay, and tells the relay and the host.
    async fn settle_address(&self, host: Host, relay: &mut LocalRelay) -> Result<Host> {
        let url = self.arrange_tailscale(&host).await?;
        if url == host.identity.public_url {
            return Ok(host);
        }
        config::set_public_url(&host.home.relay_data(), url.as_ref())?;
        relay.restart(&host).await?;
        let local_url = host.relay.url().clone();
        host.move_to(local_url, relay.config()?.public_url).await
    }

    /// Returns the public address that the relay then has.
    async fn arrange_tailscale(&self, host: &Host) -> Result<Option<RelayUrl>> {
        Ok(match (self.tailscale, host.identity.public_url.clone()) {
            (Some(Tailscale::Serve), _) => Some(tailscale::publish(host, Audience::Tailnet).await?),
            (Some(Tailscale::Funnel), _) => {
                Some(tailscale::publish(host, Audience::Internet).await?)
            }
            (Some(Tailscale::Off), url) => {
                let has_lost_address = tailscale::withdraw(host).await?;
                url.filter(|_| !has_lost_address)
            }
            (None, None) => tailscale::offer(host).await?,
            (None, Some(url)) => {
                // Devices that are paired on this machine still need the relay.
                tailscale::repair(host, &url).await.unwrap_or_else(|error| complain(&error));
                Some(url)
            }
        })
    }

    /// Hands the relay over to the service, or runs it until Ctrl-C.
    async fn keep_running(
        &self,
        host: &Host,
        relay: &mut LocalRelay,
        stop: &mut StopSignals,
    ) -> Result<()> {
        if !relay.runs_here() {
            return Ok(());
        }
        if let Some(service) = service::offer(stop).await {
            relay.stop().await;
            match service::install_relay(&service, &host.home, self.http.allow_http).await {
                Ok(()) => return Ok(()),
                Err(error) => complain(&error),
            }
            relay.resume(host).await?;
        }
        if !stop.has_come() {
            note("The relay runs until you press Ctrl-C.");
        }
        stop.received().await;
        Ok(())
    }
}

async fn pair_and_prove(host: &Host, stop: &mut StopSignals) -> Result<()> {
    tokio::select! {
        () = await_public_url(host) => {}
        () = stop.received() => return Ok(()),
    }
    let target = pair::first_target(host).await?;
    // The relay is of use even if no one pairs just now.
    match pair::pair(host, target, stop.received()).await {
        Ok(devices) => {
            if let Some(device) = devices.first().filter(|_| is_interactive()) {
                proof::send_test_prompt(host, device, stop).await;
            }
        }
        Err(_) if stop.has_come() => {}
        Err(error) => complain(&error),
    }
    Ok(())
}

/// Returns once the relay answers at its public URL. The person may be setting that up just now.
async fn await_public_url(host: &Host) {
    let mut told = String::new();
    while let Err(error) = public_url::require_reachable(host).await {
        let problem = format!(
            "A phone couldn't pair yet: {error:#}\nWaiting until {} leads to {}...",
            host.public_url(),
            host.relay.url()
        );
        if problem != told {
            note(&problem);
            told = problem;
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}
