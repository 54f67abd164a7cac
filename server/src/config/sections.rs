//! The tables of the configuration file, each with its defaults.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use humantime_serde::Serde as Written;
use serde::{Deserialize, Serialize};

const HOUR: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub domain: Option<String>,
    pub acme_email: Option<String>,
    pub acme_directory: String,
}

impl Default for Tls {
    fn default() -> Self {
        let acme_directory = rustls_acme::acme::LETS_ENCRYPT_PRODUCTION_DIRECTORY.into();
        Self { cert: None, key: None, domain: None, acme_email: None, acme_directory }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub format: LogFormat,
    pub level: LogLevel,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Push {
    /// The pause before each further try.
    pub retries: Vec<Written<Duration>>,
    pub ca_file: Option<PathBuf>,
}

impl Default for Push {
    fn default() -> Self {
        // Apple advises 15 minutes after a 5xx, but most prompts would have ended by then.
        let retries = [2, 10, 60, 300, 900].map(|seconds| Duration::from_secs(seconds).into());
        Self { retries: retries.into(), ca_file: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Apns {
    pub team_id: Option<String>,
    pub bundle_id: Option<String>,
    pub replace_settled: bool,
    pub production: ApnsKey,
    pub sandbox: ApnsKey,
}

impl Default for Apns {
    fn default() -> Self {
        let (production, sandbox) = Default::default();
        Self { team_id: None, bundle_id: None, replace_settled: true, production, sandbox }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApnsKey {
    pub key_file: Option<PathBuf>,
    pub key_id: Option<String>,
    /// In place of Apple's server for this environment.
    pub url: Option<url::Url>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebPush {
    /// Each is `host`, `*.domain` or `host:port`.
    pub services: Vec<String>,
    pub contact: Option<url::Url>,
}

impl Default for WebPush {
    fn default() -> Self {
        let services = [
            "fcm.googleapis.com",
            "jmt17.google.com",
            "*.push.apple.com",
            "*.push.services.mozilla.com",
            "*.notify.windows.com",
        ];
        Self { services: services.map(Into::into).into(), contact: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Watch {
    /// How long a Watch's own push waits after its iPhone's.
    #[serde(with = "humantime_serde")]
    pub delay: Duration,
}

impl Default for Watch {
    fn default() -> Self {
        Self { delay: Duration::from_secs(20) }
    }
}

/// Both count from when a request ended.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    #[serde(with = "humantime_serde")]
    pub content: Duration,
    #[serde(with = "humantime_serde")]
    pub history: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        Self { content: 24 * HOUR, history: 7 * 24 * HOUR }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub pending_per_host: NonZeroU32,
    pub stored_mib_per_host: NonZeroU32,
    pub devices_per_host: NonZeroU32,
    pub pairings_per_host: NonZeroU32,
    /// For each host and each device.
    pub calls_per_minute: NonZeroU32,
    /// With each invite or pairing link, and from each address with ones that are no good.
    pub attempts_per_minute: NonZeroU32,
    pub connections: NonZeroU32,
    pub connections_per_address: NonZeroU32,
    #[serde(with = "humantime_serde")]
    pub idle_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub body_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let count = |count| NonZeroU32::new(count).expect("no default is zero");
        Self {
            pending_per_host: count(256),
            stored_mib_per_host: count(256),
            devices_per_host: count(16),
            pairings_per_host: count(16),
            calls_per_minute: count(6000),
            attempts_per_minute: count(300),
            connections: count(16_384),
            connections_per_address: count(4096),
            idle_timeout: Duration::from_secs(30),
            body_timeout: Duration::from_secs(60),
        }
    }
}
