//! Tailscale at one moment, as it concerns the relay: which handlers are ours, and where a new one
//! could go.

use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result};
use wristpass_hook::host::Host;

use super::Audience;
use super::cli::Cli;
use super::record::Record;
use super::serve_config::{Handler, ServeConfig};
use super::status::Status;

const LISTENER_WAIT: Duration = Duration::from_millis(500);

pub(super) struct Tailnet {
    pub status: Status,
    config: ServeConfig,
    /// The handlers that lead to the relay, or did before it moved. The one that devices use is first.
    pub ours: Vec<Handler>,
    /// The ports of addresses that devices may know.
    known_ports: Vec<u16>,
}

impl Tailnet {
    /// Fails, with the remedy, unless Tailscale is ready.
    pub(super) async fn look(cli: &Cli, host: &Host) -> Result<Self> {
        let status: Status = cli.read(&["status"]).await?;
        status.require_ready()?;
        let config: Option<ServeConfig> = cli.read(&["serve", "status"]).await?;
        let config = config.unwrap_or_default();

        let last = Record::load(&host.home)?.last_handler;
        let was_ours = |handler: &Handler| {
            last.as_ref().is_some_and(|it| it.url == handler.url && it.target == handler.target)
        };
        let mut ours = config.handlers(status.name());
        ours.retain(|handler| handler.leads_to(host.relay.url()) || was_ours(handler));
        ours.sort_by_key(|handler| handler.url != *host.public_url());

        let known = [Some(host.public_url()), last.as_ref().map(|last| &last.url)];
        let known = known.into_iter().flatten().filter(|url| url.host() == status.name());
        let known_ports = known.map(|url| url.port()).collect();
        Ok(Self { status, config, ours, known_ports })
    }

    /// The handlers that put the relay on the internet.
    pub(super) fn funnels(&self) -> impl Iterator<Item = &Handler> {
        self.ours.iter().filter(|handler| handler.audience == Audience::Internet)
    }

    pub(super) fn free_port(&self, audience: Audience) -> Result<u16> {
        let known = self.known_ports.iter().copied();
        let known = known.filter(|&port| self.status.allows(audience, port));
        known.chain(self.status.ports_for(audience)).find(|&port| self.is_free(port)).context(
            "every port that Tailscale allows for this is in use. Free one (`tailscale serve status` lists \
             them), or keep to your tailnet with `wristpass up --tailscale serve`",
        )
    }

    /// A handler would also take the tailnet's callers away from a server that listens here itself.
    pub(super) fn is_free(&self, port: u16) -> bool {
        // Binding wouldn't tell: Linux refuses port 443 to anyone but root, taken or not, and macOS
        // allows it beside a server that listens on every address.
        let has_listener = |address| {
            TcpStream::connect_timeout(&SocketAddr::new(address, port), LISTENER_WAIT).is_ok()
        };
        !self.config.uses(port) && !self.status.own_address().is_some_and(has_listener)
    }
}
