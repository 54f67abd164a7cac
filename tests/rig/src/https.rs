//! A certificate authority of a test's own, and an HTTPS server on loopback under it.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{Request, Response};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use wristpass_client::tls::provider;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// Both in PEM form.
pub struct Certified {
    pub cert: String,
    pub key: String,
}

impl Default for Authority {
    fn default() -> Self {
        let mut root = CertificateParams::default();
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        root.distinguished_name.push(DnType::CommonName, "Wristpass test root");
        let key = KeyPair::generate().expect("a key");
        Self(CertifiedIssuer::self_signed(root, key).expect("a root certificate"))
    }
}

impl Authority {
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn certify(&self, names: &[&str]) -> Certified {
        self.certify_for(names, 1975..4096)
    }

    /// The certificate is valid from the start of one year to the start of the other.
    pub fn certify_for(&self, names: &[&str], years: Range<i32>) -> Certified {
        let names: Vec<String> = names.iter().map(|&name| name.into()).collect();
        let key = KeyPair::generate().expect("a key");
        let mut leaf = CertificateParams::new(names).expect("the names are valid");
        leaf.not_before = rcgen::date_time_ymd(years.start, 1, 1);
        leaf.not_after = rcgen::date_time_ymd(years.end, 1, 1);
        let cert = leaf.signed_by(&key, &self.0).expect("a certificate");
        Certified { cert: cert.pem(), key: key.serialize_pem() }
    }
}

/// Among a request's extensions: which connection it came on, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Connection(pub usize);

/// Runs on a thread of its own, so blocking and async tests can both use it.
pub struct Server {
    address: SocketAddr,
    going_away: watch::Sender<()>,
    runtime: Option<Runtime>,
}

impl Server {
    /// `protocols` are offered in ALPN. Where `handle` gives nothing, the reply never comes.
    pub fn start(
        authority: &Authority,
        protocols: &[&str],
        handle: impl Fn(Request<Bytes>) -> Option<Response<String>> + Send + Sync + 'static,
    ) -> Self {
        let tls = acceptor(&authority.certify(&["127.0.0.1", "localhost"]), protocols);
        let socket = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
        socket.set_nonblocking(true).expect("a socket can be made non-blocking");
        let address = socket.local_addr().expect("a bound socket has an address");
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().expect("a runtime");
        let going_away = watch::Sender::new(());
        runtime.spawn(accept(socket, tls, going_away.clone(), Arc::new(handle)));
        Self { address, going_away, runtime: Some(runtime) }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Ends the open connections in good order: with GOAWAY, in HTTP/2.
    pub fn go_away(&self) {
        self.going_away.send_replace(());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

type Handler = Arc<dyn Fn(Request<Bytes>) -> Option<Response<String>> + Send + Sync>;

pub(crate) fn acceptor(certified: &Certified, protocols: &[&str]) -> TlsAcceptor {
    let cert = CertificateDer::from_pem_slice(certified.cert.as_bytes()).expect("PEM");
    let key = PrivateKeyDer::from_pem_slice(certified.key.as_bytes()).expect("PEM");
    let tls = ServerConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions()
        .expect("suites")
        .with_no_client_auth()
        .with_single_cert(vec![cert], key);
    let mut tls = tls.expect("the key is the certificate's");
    tls.alpn_protocols = protocols.iter().map(|&name| name.into()).collect();
    Arc::new(tls).into()
}

async fn accept(
    socket: std::net::TcpListener,
    tls: TlsAcceptor,
    going_away: watch::Sender<()>,
    handle: Handler,
) {
    let socket = TcpListener::from_std(socket).expect("a listening socket");
    for number in 1.. {
        let Ok((stream, _)) = socket.accept().await else { return };
        let (tls, handle, mut going_away) = (tls.clone(), handle.clone(), going_away.subscribe());
        tokio::spawn(async move {
            let Ok(stream) = tls.accept(stream).await else { return };
            let service = service_fn(move |request: Request<_>| {
                respond(request.map(Body::new), Connection(number), handle.clone())
            });
            let http = auto::Builder::new(TokioExecutor::new());
            let mut serving = Box::pin(http.serve_connection(TokioIo::new(stream), service));
            tokio::select! {
                _ = &mut serving => return,
                _ = going_away.changed() => serving.as_mut().graceful_shutdown(),
            }
            let _ = serving.await;
        });
    }
}

async fn respond(
    request: Request<Body>,
    connection: Connection,
    handle: Handler,
) -> Result<Response<String>, Infallible> {
    let (mut head, body) = request.into_parts();
    head.extensions.insert(connection);
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    match handle(Request::from_parts(head, body)) {
        Some(response) => Ok(response),
        None => std::future::pending().await,
    }
}
