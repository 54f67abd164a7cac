//! The relay's HTTP client: one method for each route in `docs/protocol.md`.
//!
//! The relay is not trusted, so every call is bounded in time and size, no redirect is followed,
//! and the relay's words are made safe to print.

mod routes;

use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::{Certificate, Method, RequestBuilder, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wristpass_protocol::api::Problem;
use wristpass_protocol::id::Token;
use wristpass_protocol::link::RelayUrl;
use wristpass_protocol::text::{shortened, visible_line};

/// How long a call may take, beyond what it asks the relay to wait.
const PATIENCE: Duration = Duration::from_secs(10);
/// For a body that may hold a full card for each of many devices.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 8 * 1024 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum RelayError {
    #[error("can't reach the relay at {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("{url} answered {status}, and not as a Wristpass relay would")]
    Nonsense { url: String, status: StatusCode },
    #[error("{}", problem.message)]
    Refused { status: StatusCode, problem: Problem },
}

impl RelayError {
    /// Whether the same call may succeed later. Nonsense may: a proxy or a hotel's login page
    /// answers for as long as the relay is out of reach.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Nonsense { .. } => true,
            Self::Refused { status, .. } => matches!(status.as_u16(), 408 | 429 | 500..),
        }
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

/// Pauses that grow, but stay short enough to return well within the relay's lease.
#[derive(Debug)]
pub struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(Duration::from_millis(50))
    }
}

impl Backoff {
    pub async fn pause(&mut self) {
        tokio::time::sleep(self.0).await;
        self.0 = (self.0 * 2).min(Duration::from_secs(2));
    }
}

/// Repeats a call that fails for a passing reason, until `patience` has run out.
pub async fn retry<T, Call: Future<Output = Result<T>>>(
    patience: Duration,
    call: impl Fn() -> Call,
) -> Result<T> {
    let start = tokio::time::Instant::now();
    let mut backoff = Backoff::default();
    loop {
        match call().await {
            Err(error) if error.is_transient() && start.elapsed() < patience => {
                backoff.pause().await;
            }
            result => return result,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Relay {
    http: reqwest::Client,
    url: RelayUrl,
    token: Option<Token>,
}

impl Relay {
    pub fn new(url: &RelayUrl, token: Option<Token>) -> anyhow::Result<Self> {
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("wristpass/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(PATIENCE / 2);
        if url.is_loopback() {
            http = http.no_proxy();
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
        Ok(Self { http: http.build()?, url: url.clone(), token })
    }

    pub fn url(&self) -> &RelayUrl {
        &self.url
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url)).timeout(PATIENCE);
        match self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    fn poll(&self, path: &str, wait: Duration) -> RequestBuilder {
        self.get(path).query(&[("wait", wait.as_secs())]).timeout(wait + PATIENCE)
    }

    fn put(&self, path: &str, body: &impl Serialize) -> RequestBuilder {
        self.request(Method::PUT, path).json(body)
    }

    fn delete(&self, path: &str) -> RequestBuilder {
        self.request(Method::DELETE, path)
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let unreachable = |error| RelayError::Unreachable {
            url: self.url.to_string(),
            cause: visible_line(
                &anyhow::Error::new::<reqwest::Error>(error).root_cause().to_string(),
            ),
        };
        let mut response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let nonsense = || RelayError::Nonsense { url: self.url.to_string(), status };
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(nonsense());
            }
        }
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(|_| nonsense());
        }
        let Problem { code, message } = serde_json::from_slice(&body).map_err(|_| nonsense())?;
        let message = visible_line(&shortened(&message, 500, 1));
        Err(RelayError::Refused { status, problem: Problem { code, message } })
    }
}
