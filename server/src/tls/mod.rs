//! TLS at the relay itself. Either way, a new certificate takes over without a restart.

mod acme;
mod files;

use std::pin::Pin;
use std::sync::Arc;

use anyhow::Result;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::server::ResolvesServerCert;
use tokio_rustls::TlsAcceptor;

use crate::config::Config;
use crate::relay::Shared;

const HTTP: &[u8] = b"http/1.1";

pub struct Certificates {
    resolver: Arc<dyn ResolvesServerCert>,
    /// What else to offer in ALPN, beside HTTP.
    challenge: Option<&'static [u8]>,
    renewal: Pin<Box<dyn Future<Output = ()> + Send>>,
}

/// Where the certificate comes from, once any given files have been found good.
pub fn describe(config: &Config) -> Result<String> {
    Ok(match (&config.tls.domain, &config.tls.cert, &config.tls.key) {
        (Some(domain), ..) => format!("automatic, for {domain}"),
        (None, Some(cert), Some(key)) => {
            files::load(cert, key)?;
            format!("{}, which matches its key", cert.display())
        }
        _ => format!("none here: plain HTTP on {}", config.listen),
    })
}

impl Certificates {
    /// Nothing where the relay speaks plain HTTP.
    pub fn load(config: &Config) -> Result<Option<Self>> {
        match (&config.tls.domain, &config.tls.cert, &config.tls.key) {
            (Some(domain), ..) => acme::load(domain, config).map(Some),
            (None, Some(cert), Some(key)) => files::load(cert, key).map(Some),
            _ => Ok(None),
        }
    }

    pub fn keep_fresh(self, relay: &Shared) -> TlsAcceptor {
        relay.tasks.spawn(relay.stopping.clone().run_until_cancelled_owned(self.renewal));
        let mut tls = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .expect("the provider has suites for them")
            .with_no_client_auth()
            .with_cert_resolver(self.resolver);
        tls.alpn_protocols = [HTTP].into_iter().chain(self.challenge).map(Vec::from).collect();
        Arc::new(tls).into()
    }
}
