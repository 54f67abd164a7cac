//! What `tailscale status --json` says of this machine and its tailnet. Almost any part of it can be
//! null or absent.

use std::collections::BTreeMap;
use std::net::IpAddr;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Audience;

const FUNNEL_PORTS: &str = "https://tailscale.com/cap/funnel-ports?ports=";
/// The ports that Funnel usually allows, so that a change of audience can keep the address. 443 is
/// last, since a later `tailscale serve` for something else goes there, and would replace ours.
const USUAL_PORTS: [u16; 3] = [8443, 10000, 443];

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct Status {
    backend_state: String,
    #[serde(rename = "AuthURL")]
    auth_url: String,
    #[serde(rename = "TUN")]
    has_interface: bool,
    cert_domains: Option<Vec<String>>,
    current_tailnet: Option<Settings>,
    #[serde(rename = "Self")]
    own: Option<Machine>,
    peer: Option<BTreeMap<String, Machine>>,
}

#[derive(Debug, Deserialize)]
struct Settings {
    #[serde(rename = "MagicDNSEnabled")]
    has_magic_dns: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Machine {
    #[serde(rename = "DNSName")]
    dns_name: String,
    #[serde(rename = "OS")]
    system: String,
    #[serde(rename = "UserID")]
    user: i64,
    #[serde(rename = "TailscaleIPs")]
    addresses: Option<Vec<IpAddr>>,
    /// Only the keys count: the values are null.
    cap_map: Option<BTreeMap<String, IgnoredAny>>,
    online: bool,
    sharee_node: bool,
    expired: bool,
}

impl Status {
    /// Fails, with the remedy, unless Tailscale is connected and has a name for this machine.
    pub(super) fn require_ready(&self) -> Result<()> {
        match &*self.backend_state {
            "Running" => {}
            "NeedsLogin" if self.auth_url.is_empty() => bail!(
                "Tailscale is logged out, or its login has expired. Log in with its app or `tailscale up`"
            ),
            "NeedsLogin" => bail!(
                "Tailscale is logged out, or its login has expired. Log in at {}",
                self.auth_url
            ),
            "NeedsMachineAuth" => bail!(
                "your tailnet has yet to approve this machine. Its administrator can, at https://login.tailscale.com/admin/machines"
            ),
            "Stopped" => bail!("Tailscale is stopped. Connect with its app or `tailscale up`"),
            "InUseOtherUser" => {
                bail!("another user of this machine is using Tailscale. Have them log out of it")
            }
            "NoState" | "Starting" => bail!("Tailscale is still starting. Give it a moment"),
            other => bail!("Tailscale is in the state {other:?}. See `tailscale status`"),
        }
        let has_magic_dns = self.current_tailnet.as_ref().and_then(|it| it.has_magic_dns);
        ensure!(
            has_magic_dns != Some(false) && !self.name().is_empty(),
            "your tailnet has MagicDNS off, which HTTPS needs. Turn it on at https://login.tailscale.com/admin/dns"
        );
        Ok(())
    }

    /// Such as `desk.tail12ab.ts.net`.
    pub(super) fn name(&self) -> &str {
        self.own.as_ref().map_or("", |own| own.dns_name.trim_end_matches('.'))
    }

    /// This machine's address on the tailnet, unless Tailscale runs in userspace mode, where
    /// programs here can't use it.
    pub(super) fn own_address(&self) -> Option<IpAddr> {
        self.own.as_ref()?.addresses.as_ref()?.first().copied().filter(|_| self.has_interface)
    }

    /// The feature that the tailnet has yet to turn on for this audience.
    pub(super) fn missing_feature(&self, audience: Audience) -> Option<&'static str> {
        let has = |capability| self.capabilities().any(|it| it == capability);
        if !has("https") && self.cert_domains.as_ref().is_none_or(Vec::is_empty) {
            return Some("HTTPS");
        }
        (audience == Audience::Internet && !has("funnel")).then_some("Funnel")
    }

    /// Tailscale's own command checks only port 443, whichever it is given.
    pub(super) fn allows(&self, audience: Audience, port: u16) -> bool {
        audience == Audience::Tailnet || self.funnel_ports().contains(&port)
    }

    /// The ports that this audience could be served on, the best first.
    pub(super) fn ports_for(&self, audience: Audience) -> Vec<u16> {
        let others = match audience {
            Audience::Tailnet => (8444..8500).collect(),
            Audience::Internet => self.funnel_ports(),
        };
        let usual = USUAL_PORTS.into_iter().filter(|&port| self.allows(audience, port));
        usual.chain(others.into_iter().filter(|port| !USUAL_PORTS.contains(port))).collect()
    }

    /// Until Funnel is turned on, the tailnet doesn't say.
    fn funnel_ports(&self) -> Vec<u16> {
        let Some(list) = self.capabilities().find_map(|it| it.strip_prefix(FUNNEL_PORTS)) else {
            return USUAL_PORTS.into();
        };
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse::<u16>().ok()?..=last.parse().ok()?)
        };
        list.split(',').filter_map(range).flatten().collect()
    }

    fn capabilities(&self) -> impl Iterator<Item = &str> {
        self.own.iter().flat_map(|own| &own.cap_map).flat_map(BTreeMap::keys).map(String::as_str)
    }

    /// `None` unless a phone of this user's is on the tailnet.
    pub(super) fn is_phone_online(&self) -> Option<bool> {
        let user = self.own.as_ref()?.user;
        let is_own_phone = |peer: &&Machine| {
            matches!(&*peer.system, "android" | "iOS")
                && peer.user == user
                && !peer.sharee_node
                && !peer.expired
        };
        self.peer.as_ref()?.values().filter(is_own_phone).map(|phone| phone.online).max()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn status(json: Value) -> Status {
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn only_the_users_own_phone_counts() {
        let with = |peer: Value| {
            status(json!({ "Self": { "UserID": 7 }, "Peer": { "nodekey:1": peer } }))
                .is_phone_online()
        };
        assert_eq!(with(json!({ "OS": "android", "UserID": 7, "Online": true })), Some(true));
        assert_eq!(with(json!({ "OS": "iOS", "UserID": 7 })), Some(false));
        for other in [
            json!({ "OS": "macOS", "UserID": 7 }),
            json!({ "OS": "iOS", "UserID": 8 }),
            json!({ "OS": "iOS", "UserID": 7, "ShareeNode": true }),
            json!({ "OS": "iOS", "UserID": 7, "Expired": true }),
        ] {
            assert_eq!(with(other), None);
        }
    }

    #[test]
    fn funnel_gets_only_the_ports_that_the_tailnet_allows() {
        let ports = format!("{FUNNEL_PORTS}443,9000-9001");
        let status = status(json!({ "Self": { "CapMap": { ports: null } } }));
        assert_eq!(status.ports_for(Audience::Internet), [443, 9000, 9001]);
        assert_eq!(status.ports_for(Audience::Tailnet)[..4], [8443, 10000, 443, 8444]);
    }

    #[test]
    fn in_userspace_mode_the_machine_has_no_address_to_call() {
        let with = |tun: bool| {
            status(json!({ "TUN": tun, "Self": { "TailscaleIPs": ["100.64.0.1"] } })).own_address()
        };
        assert_eq!((with(true), with(false)), ("100.64.0.1".parse().ok(), None));
    }
}
