//! What the stand-in serves, with Tailscale's rules for changing it and its JSON.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct ServeConfig {
    #[serde(rename = "TCP", skip_serializing_if = "BTreeMap::is_empty")]
    pub ports: BTreeMap<u16, Value>,
    /// By `NAME:PORT`, as `allow_funnel` is.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub web: BTreeMap<String, Site>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub allow_funnel: BTreeMap<String, bool>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub foreground: BTreeMap<String, ServeConfig>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Site {
    handlers: BTreeMap<String, Handler>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Handler {
    proxy: String,
}

impl ServeConfig {
    /// Replaces a handler that is there, and turns Funnel on or off for the whole port.
    pub fn set(
        &mut self,
        (name, port, path): (&str, u16, &str),
        target: &str,
        is_funnel: bool,
    ) -> Result<(), String> {
        if self.foreground.values().any(|session| session.ports.contains_key(&port)) {
            return Err(format!("foreground listener already exists for port {port}"));
        }
        let https = json!({ "HTTPS": true });
        if *self.ports.entry(port).or_insert(https.clone()) != https {
            return Err("cannot serve web; already serving TCP".into());
        }
        let key = format!("{name}:{port}");
        let handlers = &mut self.web.entry(key.clone()).or_default().handlers;
        handlers.insert(path.into(), Handler { proxy: target.into() });
        self.allow_funnel.remove(&key);
        self.allow_funnel.extend(is_funnel.then_some((key, true)));
        Ok(())
    }

    /// Without a path, it removes every handler on the port.
    pub(super) fn remove(
        &mut self,
        name: &str,
        port: u16,
        path: Option<&str>,
    ) -> Result<(), String> {
        let key = format!("{name}:{port}");
        let has_path = |site: &&mut Site| path.is_none_or(|path| site.handlers.contains_key(path));
        let site = self.web.get_mut(&key).filter(has_path);
        let site = site.ok_or("failed to remove web serve: handler does not exist")?;
        site.handlers.retain(|mount, _| path.is_some_and(|path| path != mount));
        if site.handlers.is_empty() {
            self.web.remove(&key);
            self.allow_funnel.remove(&key);
            self.ports.remove(&port);
        }
        Ok(())
    }

    /// Where a call goes: the longest mount that fits, with that part of the path stripped.
    pub(super) fn route(&self, site: &str, path: &str) -> Option<String> {
        self.web.get(site)?.handlers.iter().rev().find_map(|(mount, handler)| {
            let rest = path.strip_prefix(mount.trim_end_matches('/'))?;
            rest.starts_with('/').then(|| format!("{}{rest}", handler.proxy))
        })
    }
}
