//! `pair`. A loopback link is never offered to a phone, which could not use it.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use clap::Args;
use wristpass_client::home::Home;
use wristpass_hook::host::devices::PairedDevice;
use wristpass_hook::host::pairing::Pairing;
use wristpass_hook::host::{Host, same_account};
use wristpass_hook::os::stopping::StopSignals;
use wristpass_protocol::link::PairingLink;

use crate::public_url;
use crate::terminal::{answered, is_interactive, note, print, print_qr_code};

const BROWSER_ADVICE: &str = "Chrome and Edge get buttons on the notification. An iPhone needs the \
    page on its Home Screen, and its Apple Watch only buzzes. For buttons on the Watch, use Home \
    Assistant's app: `wristpass pair --bridge`.";
const BRIDGE_ADVICE: &str = "\
A bridge is a weaker device. It gets only the text of each notification (its banner), never the full \
request. It can deny any request, but allow only a short one that is not rated dangerous.
Who can then read banners: Home Assistant, its push gateway, Google and Apple.
Who can approve: Home Assistant's administrators, and whoever can relabel a button on its way.
Don't run the bridge on the agent's machine: the agent could read the bridge's key there.";
const APP_ADVICE: &str =
    "For a terminal on another machine, run `wristpass inbox join LINK --name NAME` there.";
const LOCAL_ADVICE: &str = "Only this machine can use this link. Your agents can read the key of a \
    device in their own account, so revoke such a one once `wristpass up` has added a phone.";
const LINK_ADVICE: &str = "The link works once, for ten minutes. Whoever uses it can approve commands here \
    and, while replies are on, give your agents new work.";

#[derive(Args, Default)]
pub(crate) struct Pair {
    /// A link for a browser
    #[arg(long, conflicts_with = "app")]
    web: bool,
    /// A link for the iPhone app or `inbox join` [default when not run in a terminal]
    #[arg(long)]
    app: bool,
    /// A link for a bridge, which shows prompts through Home Assistant
    #[arg(long, conflicts_with_all = ["web", "app"])]
    bridge: bool,
    /// Don't check that the relay answers at its public URL. Use it if your devices can reach that address but this machine can't
    #[arg(long)]
    no_check: bool,
}

/// The flag of the commands that take a link.
#[derive(Args)]
pub(crate) struct SameAccount {
    /// Pair even in the agent's own account, where it can read this device's key and approve its own requests
    #[arg(long)]
    same_account: bool,
}

impl SameAccount {
    pub(crate) async fn check(&self, home: &Home, link: &PairingLink) -> Result<()> {
        same_account::check(home, link, self.same_account).await
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    App,
    Browser,
    Bridge,
}

impl Pair {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        let host = Host::load(home)?;
        if !self.no_check {
            public_url::require_reachable(&host)
                .await
                .context("devices would not reach the relay")?;
        }
        let target = match (self.web, self.app || !is_interactive()) {
            _ if self.bridge => Target::Bridge,
            (true, _) => Target::Browser,
            (_, true) => Target::App,
            _ => choose_target(&host).await?,
        };
        pair(&host, target, StopSignals::catch()?.received()).await.map(drop)
    }
}

/// What `up` pairs. Only a browser gets notifications from a relay without an APNs key, so there is
/// then nothing to ask.
pub(crate) async fn first_target(host: &Host) -> Result<Target> {
    if host.relay.health().await?.apns.is_empty() {
        return Ok(Target::Browser);
    }
    choose_target(host).await
}

/// Asks the person, where there is one and a choice.
async fn choose_target(host: &Host) -> Result<Target> {
    if host.public_url().is_loopback() {
        return Ok(Target::Browser);
    }
    let has_apns_key = !host.relay.health().await?.apns.is_empty();
    let targets = [Target::Browser, Target::App, Target::Bridge];
    let mut chosen = usize::from(has_apns_key);
    if is_interactive() {
        let dialog = dialoguer::Select::new()
            .with_prompt("Pair the app or a browser?")
            .item("A browser: any phone, nothing to build")
            .item("The iPhone and Apple Watch app")
            .item("Home Assistant's app: buttons on the Watch, with no Apple developer account")
            .default(chosen);
        chosen = answered(dialog.interact())?;
    }
    if targets[chosen] == Target::App && !has_apns_key {
        note(
            "This relay has no APNs key, which Apple's push service needs, so the app will get no notifications. To add one, see `wristpass relay apns -h`.",
        );
    }
    Ok(targets[chosen])
}

/// Shows a link, and waits for a device to use it. A phone may bring its Watch.
pub(crate) async fn pair(
    host: &Host,
    target: Target,
    stop: impl Future<Output = ()>,
) -> Result<Vec<PairedDevice>> {
    let url = host.public_url();
    let (pairing, link) = match target {
        Target::Bridge => {
            let (pairing, link) = Pairing::open_for_bridge(host).await?;
            (pairing, link.to_string())
        }
        Target::App | Target::Browser => {
            let pairing = Pairing::open(host).await?;
            let link = pairing.link(url);
            (pairing, if target == Target::App { link.for_app() } else { link.for_browser() })
        }
    };
    show(&link, target, url.is_loopback())?;
    let devices = pairing.complete(stop).await?;
    for device in &devices {
        print(&format!("Paired {}", device.name))?;
    }
    Ok(devices)
}

/// The advice comes first, so that the link and what to do with it are the last things on the screen.
fn show(link: &str, target: Target, is_local: bool) -> Result<()> {
    let (advice, action) = match (target, is_local) {
        (Target::Browser, false) => (Some(BROWSER_ADVICE), "Scan this with your phone's camera."),
        (Target::Browser, true) => (None, "Open this link in a browser on this machine."),
        (Target::App, false) => (Some(APP_ADVICE), "Scan this in the Wristpass app."),
        (Target::App, true) => (None, "As another user here, run `wristpass inbox join LINK`."),
        (Target::Bridge, _) => (
            Some(BRIDGE_ADVICE),
            "Where Home Assistant runs: `wristpass bridge join LINK --home-assistant URL`",
        ),
    };
    note("");
    advice.into_iter().chain(is_local.then_some(LOCAL_ADVICE)).for_each(note);
    note(LINK_ADVICE);
    print(link)?;
    if std::io::stdout().is_terminal() && !is_local && target != Target::Bridge {
        print_qr_code(link)?;
    }
    note(action);
    Ok(())
}
