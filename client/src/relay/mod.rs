//! The relay's HTTP client: one method for each route in `docs/reference/protocol.md`, and one policy for
//! all of them on a bad network (see `policy.rs`).
//!
//! The relay is not trusted, so every response is bounded in size, no redirect is followed, and the
//! relay's words are made safe to print.

mod call_status;
mod clock;
mod device_sessions;
mod exchange;
mod host_sessions;
mod interception;
mod policy;
mod progress;
mod proxy_credentials;
mod routes;
mod upload;
mod version;

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use reqwest::{Certificate, StatusCode};
use wristpass_protocol::api::Problem;
use wristpass_protocol::id::Token;
use wristpass_protocol::link::RelayUrl;
use wristpass_protocol::time::Timestamp;

pub use self::call_status::CallStatus;
use self::clock::RelayClock;
use self::policy::AskedPause;
pub(crate) use self::policy::LONGEST_PAUSE;
pub use self::policy::{Retry, poll_until};
pub use self::proxy_credentials::{Credential, ProxyCredentials};
pub use self::routes::InboxQuery;
use self::version::OLDEST_SUPPORTED;
use crate::home::Home;

#[derive(Debug, Clone, thiserror::Error)]
pub enum RelayError {
    #[error("can't reach the relay at {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("{url} answered {status}, and not as a Wristpass relay would")]
    Nonsense { url: String, status: StatusCode },
    /// A proxy has answered in the relay's place, or has kept the token from it.
    #[error("a proxy in front of the relay at {url} {explanation}")]
    Proxy { url: String, explanation: String },
    #[error("{}", problem.message)]
    Refused { status: StatusCode, problem: Problem },
    /// `version` is the relay's, if that is how it showed.
    #[error(
        "the relay at {url} {}, and this program needs {OLDEST_SUPPORTED} or later. Upgrade the relay, and restart it",
        version.as_ref().map_or("is too old".into(), |version| format!("runs version {version}"))
    )]
    TooOld { url: String, version: Option<String> },
    /// It still carries cards.
    #[error("the relay at {url} is too old to list sessions. Upgrade the relay, and restart it")]
    TooOldForSessions { url: String },
}

impl RelayError {
    /// Whether the same call may succeed later. Nonsense may: a proxy answers for as long as the
    /// relay is out of reach. And once a proxy lets the call through, the relay may still want it.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Nonsense { .. } | Self::Proxy { .. } => true,
            Self::Refused { status, .. } => matches!(status.as_u16(), 408 | 429 | 500..),
            Self::TooOld { .. } | Self::TooOldForSessions { .. } => false,
        }
    }

    pub fn is_too_old(&self) -> bool {
        matches!(self, Self::TooOld { .. })
    }

    pub fn is_from_proxy(&self) -> bool {
        matches!(self, Self::Proxy { .. })
    }

    pub fn has_code(&self, code: &str) -> bool {
        matches!(self, Self::Refused { problem, .. } if problem.code == code)
    }
}

pub type Result<T> = std::result::Result<T, RelayError>;

/// Refuses to send a token across a network in the clear, unless the user has asked for that.
pub fn require_tls(url: &RelayUrl, allow_http: bool) -> anyhow::Result<()> {
    ensure!(
        url.is_https() || url.is_loopback() || allow_http,
        "{url} is plain HTTP on another machine. Use HTTPS, or pass --allow-http on a network that you trust"
    );
    Ok(())
}

/// Clones share their connections.
#[derive(Debug, Clone)]
pub struct Relay {
    url: RelayUrl,
    token: Option<Token>,
    proxy_credentials: Option<ProxyCredentials>,
    retry: Retry,
    call_status: Option<CallStatus>,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Debug)]
struct Shared {
    http: reqwest::Client,
    /// Where to connect, in place of wherever the URL's name leads.
    address: Option<IpAddr>,
    clock: RelayClock,
    pause: Option<AskedPause>,
}

impl Relay {
    /// Its calls are retried [briefly](Retry::Briefly).
    pub fn new(url: &RelayUrl, token: Option<Token>) -> anyhow::Result<Self> {
        let shared = Shared {
            http: http_client(url, None)?,
            address: None,
            clock: RelayClock::default(),
            pause: None,
        };
        let shared = Arc::new(Mutex::new(shared));
        let (url, retry) = (url.clone(), Retry::Briefly);
        Ok(Self { url, token, proxy_credentials: None, retry, call_status: None, shared })
    }

    /// Each call carries whatever that home then has for a proxy at this relay's origin.
    pub fn with_proxy_credentials_of(self, home: &Home) -> Self {
        Self { proxy_credentials: Some(ProxyCredentials::of(home)), ..self }
    }

    /// Shares what is known of the relay's clock with other processes, so that each can date its first
    /// call rightly. The file is written only when this machine's clock turns out to differ.
    pub fn keeping_its_clock_in(self, file: PathBuf) -> Self {
        self.shared.lock().clock = RelayClock::kept_in(file);
        self
    }

    /// For a name that can't be looked up here. The certificate must still be that name's.
    pub fn connecting_to(self, address: IpAddr) -> anyhow::Result<Self> {
        self.shared.lock().address = Some(address);
        self.shared.lock().http = http_client(&self.url, Some(address))?;
        Ok(self)
    }

    /// The same relay, for calls that are worth more or less waiting.
    pub fn retrying(&self, retry: Retry) -> Self {
        Self { retry, ..self.clone() }
    }

    /// The same relay, whose calls tell `call_status` how they are getting on.
    pub fn reporting_to(&self, call_status: &CallStatus) -> Self {
        Self { call_status: Some(call_status.clone()), ..self.clone() }
    }

    pub fn url(&self) -> &RelayUrl {
        &self.url
    }

    pub(crate) fn token(&self) -> Option<Token> {
        self.token
    }

    /// The time by the relay's clock, as of its last response. This machine's may be days off.
    pub fn now(&self) -> Timestamp {
        self.time_at(Timestamp::now())
    }

    /// What the relay's clock shows when this machine's shows `ours`.
    pub fn time_at(&self, ours: Timestamp) -> Timestamp {
        self.shared.lock().clock.at(ours)
    }

    /// Leaves the open connections to the calls that are using them. Whatever stalled one has
    /// probably stalled the idle ones too, and under HTTP/2 they are all the same connection.
    fn reconnect(&self) {
        let address = self.shared.lock().address;
        if let Ok(http) = http_client(&self.url, address) {
            self.shared.lock().http = http;
        }
    }

    fn unreachable(&self, cause: impl Into<String>) -> RelayError {
        RelayError::Unreachable { url: self.url.to_string(), cause: cause.into() }
    }
}

fn http_client(url: &RelayUrl, address: Option<IpAddr>) -> anyhow::Result<reqwest::Client> {
    let mut http = crate::tls::http_client()
        .user_agent(concat!("wristpass/", env!("CARGO_PKG_VERSION")))
        // A dead connection shows as a poll's silence, so probes would only add traffic.
        .tcp_keepalive(None)
        .redirect(reqwest::redirect::Policy::none());
    if url.is_loopback() {
        http = http.no_proxy();
    }
    if let Some(address) = address {
        http = http.no_proxy().resolve(url.host(), (address, url.port()).into());
    }
    if !url.is_https() {
        // Loading the system's roots takes longer than all else that a hook does.
        http = http.tls_certs_only([]);
    } else if let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|p| !p.is_empty()) {
        // The verifier of macOS doesn't look at this variable by itself.
        let pem = std::fs::read(path).context("can't read SSL_CERT_FILE")?;
        let roots = Certificate::from_pem_bundle(&pem).context("SSL_CERT_FILE is not PEM")?;
        http = http.tls_certs_merge(roots);
    }
    Ok(http.build()?)
}
