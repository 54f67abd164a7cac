//! What `tailscale serve status --json` says that this machine serves.

use std::collections::BTreeMap;

use serde::Deserialize;
use wristpass_protocol::link::RelayUrl;

use super::Audience;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct ServeConfig {
    #[serde(rename = "TCP")]
    ports: BTreeMap<u16, Port>,
    /// By `NAME:PORT`.
    web: BTreeMap<String, Site>,
    /// By `NAME:PORT`.
    allow_funnel: BTreeMap<String, bool>,
    /// What runs in a terminal, without `--bg`.
    foreground: BTreeMap<String, ServeConfig>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Port {
    #[serde(rename = "HTTPS")]
    is_https: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Site {
    /// By path.
    handlers: BTreeMap<String, Target>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Target {
    proxy: Option<String>,
}

/// One path of one HTTPS port, which Tailscale passes on to a local server.
#[derive(Debug, Clone)]
pub(super) struct Handler {
    pub url: RelayUrl,
    pub path: String,
    pub target: RelayUrl,
    pub audience: Audience,
    /// Whether the port has other handlers, which have the same audience.
    pub shares_port: bool,
}

impl Handler {
    pub(super) fn leads_to(&self, local: &RelayUrl) -> bool {
        let target =
            self.target.to_string().replace("//localhost:", &format!("//{}:", local.host()));
        target == local.to_string()
    }
}

impl ServeConfig {
    pub(super) fn uses(&self, port: u16) -> bool {
        self.ports.contains_key(&port) || self.foreground.values().any(|it| it.uses(port))
    }

    /// Those for the machine of this name. One for an earlier name is never reached.
    pub(super) fn handlers(&self, name: &str) -> Vec<Handler> {
        let mut handlers = Vec::new();
        for (port, _) in self.ports.iter().filter(|(_, port)| port.is_https) {
            let key = format!("{name}:{port}");
            let Some(site) = self.web.get(&key) else { continue };
            let is_public = self.allow_funnel.get(&key) == Some(&true);
            handlers.extend(site.handlers.iter().filter_map(|(path, target)| {
                Some(Handler {
                    url: format!("https://{key}{path}").parse().ok()?,
                    path: path.clone(),
                    target: target.proxy.as_ref()?.parse().ok()?,
                    audience: if is_public { Audience::Internet } else { Audience::Tailnet },
                    shares_port: site.handlers.len() > 1,
                })
            }));
        }
        handlers
    }
}
