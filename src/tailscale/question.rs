//! `up`'s one question about Tailscale.

use anyhow::Result;

use super::Audience;
use super::status::Status;
use crate::terminal::{answered, note};

/// `None` is "not now". A stray Enter never makes the relay public: without a phone on the tailnet,
/// nothing is chosen at first.
pub(super) fn ask(status: &Status) -> Result<Option<Audience>> {
    let phone = status.is_phone_online();
    let on_tailnet = match phone {
        Some(true) => "Only my tailnet: my phone is on it",
        Some(false) => "Only my tailnet: my phone is on it, though offline now",
        None => "Only my tailnet: the phone needs Tailscale too",
    };
    let choices = [
        (on_tailnet, Some(Audience::Tailnet)),
        (
            "The internet (Funnel): no VPN on the phone; only paired devices get in",
            Some(Audience::Internet),
        ),
        ("Not now: pair a browser on this machine", None),
    ];
    note(&format!(
        "\nTailscale can give the relay an HTTPS address for your phone. The name {} then enters public certificate logs.",
        status.name()
    ));
    let mut dialog = dialoguer::Select::new()
        .with_prompt("Who may reach the relay? (arrow keys, Enter)")
        .items(choices.map(|(label, _)| label))
        .report(false);
    if phone.is_some() {
        dialog = dialog.default(0);
    }
    Ok(choices[answered(dialog.interact())?].1)
}
