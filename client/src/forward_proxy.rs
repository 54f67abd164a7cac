//! The proxy through which a network is left, as `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` choose it.
//!
//! reqwest finds the same one by itself. This is for naming it, and for a connection that isn't reqwest's.

use anyhow::{Context, Result};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::SocksV5;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::net::TcpStream;
use tower_service::Service;
use wristpass_protocol::link::RelayUrl;
use wristpass_protocol::text::visible_line;

pub struct ForwardProxy {
    proxy: Intercept,
    destination: RelayUrl,
}

impl ForwardProxy {
    /// This machine itself is always reached directly.
    pub fn for_url(url: &RelayUrl) -> Option<Self> {
        let proxy = Matcher::from_env().intercept(&url.to_string().parse().ok()?)?;
        (!url.is_loopback()).then(|| Self { proxy, destination: url.clone() })
    }

    pub fn is_socks5(&self) -> bool {
        matches!(self.proxy.uri().scheme_str(), Some("socks5" | "socks5h"))
    }

    /// It names the proxy without its user and password.
    pub fn remedy(&self) -> String {
        let uri = self.proxy.uri();
        let (scheme, host) = (uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default());
        let port = uri.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
        visible_line(&format!(
            "The way there is through the proxy {scheme}://{host}{port}. Check that it runs, and that \
             HTTPS_PROXY or ALL_PROXY has its port and any password, as in {scheme}://USER:PASSWORD@HOST:PORT"
        ))
    }

    /// Only for a proxy that [is SOCKS 5](Self::is_socks5).
    pub async fn connect(&self) -> Result<TcpStream> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let mut socks = SocksV5::new(self.proxy.uri().clone(), tcp);
        if let Some((user, password)) = self.proxy.raw_auth() {
            socks = socks.with_auth(user.into(), password.into());
        }
        let mut destination = self.destination.to_string();
        // With socks5h the proxy looks the name up. The library's own lookup would block the thread.
        if self.proxy.uri().scheme_str() == Some("socks5") {
            let url = reqwest::Url::parse(&destination)?;
            let found = tokio::task::spawn_blocking(move || url.socket_addrs(|| None)).await??;
            destination = format!("http://{}", found.first().context("its name has no address")?);
        }
        Ok(socks.call(destination.parse()?).await?.into_inner())
    }
}
