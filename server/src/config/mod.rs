//! The relay's settings: defaults, then one TOML file, then the environment, then the command line.
//!
//! `deploy/relay.toml` explains each of them. An unknown key or an unsafe mix stops the start.

mod edit;
mod environment;
mod network;
mod sections;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wristpass_client::toml_file;
use wristpass_protocol::link::RelayUrl;

pub(crate) use self::edit::edit;
pub use self::edit::{remember, set_public_url};
pub use self::environment::variable_names;
pub use self::network::Network;
pub use self::sections::*;
use crate::folder;

const DEFAULT_LISTEN: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 7717);
const HTTPS_LISTEN: (Ipv6Addr, u16) = (Ipv6Addr::UNSPECIFIED, 443);
const LONGEST_WATCH_DELAY: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The data folder, which no file can set: it is where the default file is.
    #[serde(skip)]
    pub data: PathBuf,
    /// Its default depends on `tls`: see [`Self::listen_address`].
    pub listen: Option<SocketAddr>,
    pub public_url: Option<RelayUrl>,
    pub allow_http: bool,
    pub trusted_proxies: Vec<Network>,
    #[serde(with = "humantime_serde")]
    pub lease: Duration,
    #[serde(with = "humantime_serde")]
    pub restart_grace: Duration,
    pub tls: Tls,
    pub log: Log,
    pub push: Push,
    pub apns: Apns,
    pub web_push: WebPush,
    pub retention: Retention,
    pub limits: Limits,
    pub watch: Watch,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data: PathBuf::new(),
            listen: None,
            public_url: None,
            allow_http: false,
            trusted_proxies: Vec::new(),
            lease: Duration::from_secs(15),
            restart_grace: Duration::from_secs(60),
            tls: Tls::default(),
            log: Log::default(),
            push: Push::default(),
            apns: Apns::default(),
            web_push: WebPush::default(),
            retention: Retention::default(),
            limits: Limits::default(),
            watch: Watch::default(),
        }
    }
}

/// What a command line can say.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// A file that must exist, in place of `relay.toml` in the data folder, which need not.
    pub config: Option<PathBuf>,
    pub data: PathBuf,
    pub listen: Option<SocketAddr>,
    pub public_url: Option<RelayUrl>,
    pub allow_http: bool,
    pub domain: Option<String>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
}

impl Overrides {
    pub(crate) fn file(&self) -> Result<PathBuf> {
        let Some(file) = &self.config else { return Ok(self.data.join(folder::CONFIG)) };
        ensure!(file.is_file(), "there is no file {}. Check --config", file.display());
        Ok(file.clone())
    }
}

impl Config {
    /// Reads the file and the environment, applies `overrides`, and checks the result.
    pub fn load(overrides: Overrides) -> Result<Self> {
        let file = overrides.file()?;
        let from_file = toml_file::read::<Self>(&file)?.relative_to(&file);
        let variables = environment::set(std::env::vars_os());
        let mut config = environment::apply(from_file, &variables)?;

        config.data = overrides.data;
        config.allow_http |= overrides.allow_http;
        config.tls.domain = overrides.domain.or(config.tls.domain);
        config.tls.cert = overrides.tls_cert.or(config.tls.cert);
        config.tls.key = overrides.tls_key.or(config.tls.key);
        if let Some(domain) = &mut config.tls.domain {
            *domain = domain.trim().trim_end_matches('.').to_lowercase();
            let url = url_of_domain(domain)?;
            config.public_url.get_or_insert(url);
        }
        config.listen = overrides.listen.or(config.listen);
        config.public_url = overrides.public_url.or(config.public_url);
        config.check()?;
        Ok(config)
    }

    /// Paths in a file start from that file's folder, wherever the relay is started.
    fn relative_to(mut self, file: &Path) -> Self {
        let paths = [
            &mut self.tls.cert,
            &mut self.tls.key,
            &mut self.push.ca_file,
            &mut self.apns.production.key_file,
            &mut self.apns.sandbox.key_file,
        ];
        for path in paths.into_iter().flatten() {
            *path = file.with_file_name(&path);
        }
        self
    }

    /// A relay that gets its own certificate must be reached on port 443.
    pub fn listen_address(&self) -> SocketAddr {
        self.listen.unwrap_or(match self.tls.domain {
            Some(_) => HTTPS_LISTEN.into(),
            None => DEFAULT_LISTEN.into(),
        })
    }

    pub(crate) fn serves_tls(&self) -> bool {
        self.tls.domain.is_some() || self.tls.cert.is_some()
    }

    /// Plain HTTP from this machine is a hook's, or comes from the proxy that ended its TLS. So that
    /// proxy needs no listing.
    pub fn trusts_proxy(&self, address: IpAddr) -> bool {
        match &self.trusted_proxies[..] {
            [] => address.is_loopback() && !self.serves_tls(),
            listed => listed.iter().any(|proxies| proxies.contains(address)),
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        const OPT_IN: &str =
            "pass --allow-http (or set allow_http = true, or WRISTPASS_ALLOW_HTTP=1)";
        let Self { tls, allow_http, .. } = self;
        let listen = self.listen_address();
        ensure!(
            tls.cert.is_some() == tls.key.is_some(),
            "a certificate and its key go together. Give both --tls-cert and --tls-key"
        );
        ensure!(
            tls.domain.is_none() || tls.cert.is_none(),
            "--domain gets a certificate by itself. Give either that, or --tls-cert and --tls-key"
        );
        ensure!(
            *allow_http || self.serves_tls() || listen.ip().to_canonical().is_loopback(),
            "listening on {listen} without TLS would show tokens to the network. \
             Use --domain or --tls-cert; or, if only a proxy can reach that address, {OPT_IN}"
        );
        if let Some(url) = &self.public_url {
            ensure!(
                *allow_http || url.is_https() || url.is_loopback(),
                "{url} is plain HTTP, which would show tokens to the network. Use https://, or {OPT_IN}"
            );
        }
        for service in &self.web_push.services {
            let name = service.strip_prefix("*.").unwrap_or(service);
            ensure!(
                !name.is_empty()
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-:[]".contains(c)),
                "{service:?} in web_push.services is not a host. Write it as push.example.com or *.example.com"
            );
        }
        for (key, duration) in [
            ("lease", self.lease),
            ("restart_grace", self.restart_grace),
            ("limits.idle_timeout", self.limits.idle_timeout),
            ("limits.body_timeout", self.limits.body_timeout),
        ] {
            let sane = Duration::from_millis(1)..=Duration::from_secs(24 * 3600);
            ensure!(sane.contains(&duration), "{key} must be between \"1ms\" and \"24h\"");
        }
        ensure!(self.watch.delay <= LONGEST_WATCH_DELAY, "watch.delay must be at most \"1h\"");
        Ok(())
    }
}

fn url_of_domain(domain: &str) -> Result<RelayUrl> {
    let bare = domain.contains('.')
        && domain.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
    let url = format!("https://{domain}").parse().ok().filter(|_| bare);
    url.with_context(|| {
        format!("{domain:?} is not a domain. Give a bare name, such as relay.example.com")
    })
}
