//! What `up` has Tailscale do. Each step looks, makes one change, and looks again.

use anyhow::{Context, Result, bail, ensure};
use wristpass_hook::host::Host;
use wristpass_protocol::link::RelayUrl;

use super::cli::Cli;
use super::editor::Editor;
use super::record::Record;
use super::serve_config::Handler;
use super::tailnet::Tailnet;
use super::{Audience, check, question};
use crate::terminal::{confirm_deliberately, is_interactive, note};

/// Enough for a feature that is off, a refusal without `sudo`, and a few lost races.
const MOST_CHANGES: usize = 8;
const NO_EFFECT: &str = "Tailscale doesn't keep the change. See `tailscale serve status`, stop any \
    program that is changing it too, and run `wristpass up` again";
const INSTALL: &str = "\
To add a phone, install Tailscale on this machine (the phone doesn't need it):
  https://tailscale.com/download
Then run `wristpass up` again. If you have an HTTPS address, add --public-url.";
const TURN_ON: &str = "\
To add a phone, run one of these:
  wristpass up --tailscale serve     # for your tailnet only
  wristpass up --tailscale funnel    # for the internet: no VPN on the phone";

/// For a relay with no public address: returns the one that the person takes, or says how to get one.
pub(crate) async fn offer(host: &Host) -> Result<Option<RelayUrl>> {
    let without = |advice: &str| {
        note(&format!("\n{advice}"));
        Ok(None)
    };
    let Some(cli) = Cli::find() else { return without(INSTALL) };
    let record = Record::load(&host.home)?;
    if record.is_off || !is_interactive() || !host.has_own_relay() {
        return without(TURN_ON);
    }
    let tailnet = match Tailnet::look(&cli, host).await {
        Ok(tailnet) => tailnet,
        Err(error) => {
            return without(&format!(
                "No phone can be added yet: {error:#}\nThen run `wristpass up` again."
            ));
        }
    };
    let audience = match tailnet.ours.first() {
        Some(handler) => Some(handler.audience),
        None => question::ask(&tailnet.status)?,
    };
    let Some(audience) = audience else {
        Record { is_off: true, ..record }.save(&host.home)?;
        return without(TURN_ON);
    };
    publish(host, audience).await.map(Some)
}

/// Has Tailscale serve the relay to this audience, and returns the address.
pub(crate) async fn publish(host: &Host, audience: Audience) -> Result<RelayUrl> {
    let cli = Cli::find()
        .context("can't find Tailscale. Install it from https://tailscale.com/download")?;
    let local = host.relay.url();
    ensure!(
        host.has_own_relay(),
        "Tailscale needs a relay with plain HTTP on loopback, and this one is at {local}. Add --listen 127.0.0.1:7717"
    );
    let mut editor = Editor::new(&cli);
    for changes in 0..MOST_CHANGES {
        let tailnet = Tailnet::look(&cli, host).await?;
        let Some(handler) = tailnet.ours.first() else {
            editor.set(audience, (tailnet.free_port(audience)?, "/"), local).await?;
            continue;
        };
        let port = handler.url.port();
        if let Some(obstacle) = obstacle(&tailnet, handler, audience) {
            ensure!(
                handler.url != *host.public_url(),
                "{obstacle}. To move the relay to another port, run `wristpass up --tailscale off` \
                 first. Every device must then be paired again"
            );
            editor.remove(handler).await?;
        } else if handler.audience != audience
            || !handler.leads_to(local)
            || tailnet.status.missing_feature(audience).is_some()
        {
            editor.set(audience, (port, &handler.path), local).await?;
        } else {
            Record::of(handler).save(&host.home)?;
            announce(&tailnet, handler, changes > 0);
            return Ok(handler.url.clone());
        }
    }
    bail!(NO_EFFECT)
}

/// Why this handler can't have that audience where it is.
fn obstacle(tailnet: &Tailnet, handler: &Handler, audience: Audience) -> Option<String> {
    let port = handler.url.port();
    if handler.shares_port && handler.audience != audience {
        return Some(format!(
            "port {port} also serves other things, whose audience would change too"
        ));
    }
    (!tailnet.status.allows(audience, port))
        .then(|| format!("your tailnet doesn't allow Funnel on port {port}"))
}

fn announce(tailnet: &Tailnet, handler: &Handler, is_new: bool) {
    note(&format!("Tailscale serves the relay to {} at {}", handler.audience, handler.url));
    match handler.audience {
        Audience::Internet if is_new => {
            note("A new name can take ten minutes to be found on the internet.");
        }
        Audience::Tailnet if tailnet.status.is_phone_online() != Some(true) => {
            note("A phone reaches that only while Tailscale is on there.");
        }
        _ => {}
    }
    for other in tailnet.funnels().filter(|other| other.url != handler.url) {
        note(&format!("Warning: the relay is also on the internet at {}", other.url));
    }
}

/// For a relay that has moved to an address of the person's own. Its Funnel is not removed, since
/// the devices that were paired through it know no other address.
async fn warn_of_old_funnel(cli: &Cli, host: &Host) {
    let Ok(tailnet) = Tailnet::look(cli, host).await else { return };
    for funnel in tailnet.funnels() {
        note(&format!("Warning: the relay is still on the internet at {}", funnel.url));
        note("Once no device uses that address, run `wristpass up --tailscale off`.");
    }
}

/// Puts back what is missing at the relay's address, and takes note of a handler that was made by
/// hand. The address stays, and so does the audience of a handler that is there. What this can't
/// mend is left for [`check`] to explain.
pub(crate) async fn repair(host: &Host, url: &RelayUrl) -> Result<()> {
    let Some(cli) = Cli::find() else { return Ok(()) };
    if !check::may_be_tailscales(host, url) {
        warn_of_old_funnel(&cli, host).await;
        return Ok(());
    }
    let remembered = Record::load(&host.home)?.audience_at(url);
    let Ok(tailnet) = Tailnet::look(&cli, host).await else { return Ok(()) };
    let root: Option<RelayUrl> =
        format!("https://{}:{}", tailnet.status.name(), url.port()).parse().ok();
    let audience = match tailnet.ours.first() {
        Some(handler) => (handler.url == *url).then_some(handler.audience),
        None => remembered.filter(|&audience| {
            root.as_ref() == Some(url)
                && tailnet.is_free(url.port())
                && tailnet.status.allows(audience, url.port())
        }),
    };
    let Some(audience) = audience else { return Ok(()) };
    // The person may have removed it just so that the relay is no longer public.
    if audience == Audience::Internet
        && tailnet.ours.is_empty()
        && !confirm_deliberately("The relay's Funnel has gone. Put it on the internet again?")?
    {
        return Ok(());
    }
    publish(host, audience).await.map(drop)
}

/// Removes the handlers that lead to the relay. Returns whether its public address has gone with them.
pub(crate) async fn withdraw(host: &Host) -> Result<bool> {
    let mut record = Record::load(&host.home)?;
    let mut has_lost_address = record.audience_at(host.public_url()).is_some();
    let cli = match Cli::find() {
        // A Tailscale that isn't ready matters only if the relay's address is one of its own.
        Some(cli) if !check::may_be_tailscales(host, host.public_url()) => {
            Tailnet::look(&cli, host).await.is_ok().then_some(cli)
        }
        found => found,
    };
    if let Some(cli) = cli {
        let mut editor = Editor::new(&cli);
        let mut changes = 0..MOST_CHANGES;
        while let Some(handler) = Tailnet::look(&cli, host).await?.ours.first() {
            changes.next().context(NO_EFFECT)?;
            editor.remove(handler).await?;
            if handler.url == *host.public_url() {
                (record, has_lost_address) = (Record::of(handler), true);
            }
        }
        note("Tailscale doesn't serve the relay now.");
    } else {
        note("Tailscale isn't running here, so nothing was removed from it.");
    }
    Record { is_off: true, ..record }.save(&host.home)?;
    Ok(has_lost_address)
}
