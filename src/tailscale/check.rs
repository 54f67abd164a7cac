//! Whether a phone would get through Tailscale to the relay and, if not, why. It changes nothing.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use wristpass_client::relay::{Relay, Retry};
use wristpass_hook::host::Host;
use wristpass_protocol::link::RelayUrl;

use super::Audience;
use super::cli::Cli;
use super::record::Record;
use super::tailnet::Tailnet;
use crate::terminal::with_progress;

/// The first handshake waits while Tailscale gets a certificate, which it gives a minute.
const CERTIFICATE_WAIT: Duration = Duration::from_secs(90);

/// A sound handler at the relay's public address.
pub(crate) struct Route {
    pub audience: Audience,
    url: RelayUrl,
    own_address: Option<IpAddr>,
}

impl Route {
    /// `None` if no handler is meant to serve this address. An error has the cause and the remedy.
    pub(crate) async fn find(host: &Host, url: &RelayUrl) -> Result<Option<Self>> {
        if !may_be_tailscales(host, url) {
            return Ok(None);
        }
        let is_remembered = Record::load(&host.home)?.audience_at(url).is_some();
        let Some(cli) = Cli::find() else {
            ensure!(
                !is_remembered,
                "can't find Tailscale, which served the relay. Install it again, or run `wristpass up --tailscale off`"
            );
            return Ok(None);
        };
        match Self::examine(&cli, host, url).await {
            // The person has arranged it in some way of their own, and that works.
            Err(_) if !is_remembered && host.recognise(url).await.is_ok() => Ok(None),
            route => route.map(Some),
        }
    }

    async fn examine(cli: &Cli, host: &Host, url: &RelayUrl) -> Result<Self> {
        const MOVE: &str = "For a new address, run `wristpass up --tailscale serve` (or `funnel`), and pair each device again";
        let tailnet = Tailnet::look(cli, host).await?;
        let (status, port) = (&tailnet.status, url.port());
        ensure!(
            url.host() == status.name(),
            "this machine's name in Tailscale is {}, and devices use {}. Give it that name back. {MOVE}",
            status.name(),
            url.host()
        );
        let Some(handler) = tailnet.ours.iter().find(|handler| handler.url == *url) else {
            ensure!(
                tailnet.is_free(port),
                "port {port} serves something else now, whose pages could use your browsers' keys. Revoke \
                 those with `wristpass devices revoke`. {MOVE}"
            );
            let last = Record::load(&host.home)?.audience_at(url);
            let command = last.map_or("serve", Audience::command);
            bail!("Tailscale has no handler for {url}. Run `wristpass up --tailscale {command}`");
        };
        ensure!(
            handler.leads_to(host.relay.url()),
            "Tailscale passes calls to {}, where the relay no longer listens. Run `wristpass up`",
            handler.target
        );
        if let Some(feature) = status.missing_feature(handler.audience) {
            bail!(
                "your tailnet has {feature} off. Run `wristpass up` for the link that turns it on"
            );
        }
        ensure!(
            status.allows(handler.audience, port),
            "your tailnet doesn't allow Funnel on port {port}. Allow it in the tailnet's policy"
        );
        Ok(Self { audience: handler.audience, url: url.clone(), own_address: status.own_address() })
    }

    /// Calls the relay through Tailscale, which makes that fetch its certificate. A failure may be this
    /// machine's alone, since many can't look up their own name.
    pub(crate) async fn call(&self, host: &Host) -> Result<()> {
        let patient = || {
            anyhow::Ok(Relay::new(&self.url, None)?.retrying(Retry::Patiently(CERTIFICATE_WAIT)))
        };
        let call = async {
            match (host.recognise_through(&patient()?).await, self.own_address) {
                (Err(_), Some(address)) => {
                    host.recognise_through(&patient()?.connecting_to(address)?).await
                }
                (by_name, _) => by_name,
            }
        };
        let call = tokio::time::timeout(CERTIFICATE_WAIT, call);
        let called = with_progress("Waiting for Tailscale's certificate", call).await.ok();
        called.context("Tailscale got no certificate in 90 s. Its log says why")?
    }
}

/// Tailscale passes calls on only to a relay on this machine, under a name in its own domain.
pub(super) fn may_be_tailscales(host: &Host, url: &RelayUrl) -> bool {
    host.has_own_relay() && url.is_https() && url.host().ends_with(".ts.net")
}
