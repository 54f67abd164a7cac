//! Whether devices would reach the relay at its public address. `up`, `pair` and `doctor` all ask.

use std::net::{Ipv4Addr, Ipv6Addr};

use anyhow::Result;
use wristpass_hook::doctor::checks::{Finding, Grade};
use wristpass_hook::host::Host;
use wristpass_protocol::link::RelayUrl;
use wristpass_server::{Config, Overrides};

use crate::tailscale::{Audience, Route};
use crate::terminal::note;

/// Fails if they wouldn't. Where this machine can't tell, it says so, and leaves the proof to them.
pub(crate) async fn require_reachable(host: &Host) -> Result<()> {
    let Some(url) = &host.identity.public_url else { return Ok(()) };
    let Some(route) = Route::find(host, url).await? else { return host.recognise(url).await };
    if let Err(error) = route.call(host).await {
        note(&format!("Warning: {}.", unconfirmed(&error)));
    }
    Ok(())
}

/// The same for `doctor`.
pub(crate) async fn findings(host: &Host) -> Vec<Finding> {
    let Some(url) = &host.identity.public_url else { return Vec::new() };
    match Route::find(host, url).await {
        Ok(None) => {
            let reached = host.recognise(url).await;
            vec![Finding::of("relay", reached.map(|()| format!("devices reach it at {url}")))]
        }
        Ok(Some(route)) => {
            [route_finding(host, url, &route).await].into_iter().chain(distrust(host)).collect()
        }
        Err(error) => vec![Finding::of("tailscale", Err(error))],
    }
}

async fn route_finding(host: &Host, url: &RelayUrl, route: &Route) -> Finding {
    let served = format!("serves the relay to {} at {url}", route.audience);
    match (route.call(host).await, route.audience) {
        (Err(error), _) => Grade::Warning.on("tailscale", unconfirmed(&error)),
        (Ok(()), Audience::Tailnet) => Grade::Ok.on("tailscale", served),
        (Ok(()), Audience::Internet) => Grade::Ok
            .on("tailscale", format!("{served}. Only a phone can prove the way from outside")),
    }
}

fn unconfirmed(error: &anyhow::Error) -> String {
    format!(
        "Tailscale is set up, but this machine can't call the relay through it ({error:#}). A phone \
         may get through all the same, since some machines can't reach their own name"
    )
}

/// The relay believes Tailscale about who calls, unless its settings list only other proxies. Settings
/// that can't be read are for `relay check` to explain.
fn distrust(host: &Host) -> Option<Finding> {
    let data = host.home.relay_data();
    let config = Config::load(Overrides { data, allow_http: true, ..Overrides::default() }).ok()?;
    let is_ipv6 = host.relay.url().host().starts_with('[');
    let proxy = if is_ipv6 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
    (!config.trusts_proxy(proxy)).then(|| {
        let remedy = format!("Add \"{proxy}\" to trusted_proxies in relay.toml");
        Grade::Warning.on("tailscale", format!("the relay takes all callers for one. {remedy}"))
    })
}
