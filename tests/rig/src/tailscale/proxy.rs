//! The stand-in's HTTPS proxy. It ends TLS, overwrites `X-Forwarded-For` with the true caller, strips
//! the mount's path, and sets no limit on time or size.

use std::convert::Infallible;
use std::io;
use std::net::IpAddr;

use axum::http::{HeaderValue, Request, Response, StatusCode, header};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use reqwest::Body;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use super::{Daemon, NAME};
use crate::https::{Authority, acceptor};

#[derive(Clone)]
pub(super) struct Proxy {
    daemon: Daemon,
    tls: TlsAcceptor,
    upstream: reqwest::Client,
}

impl Proxy {
    pub(super) fn new(daemon: Daemon, authority: &Authority) -> Self {
        let upstream = wristpass_client::tls::http_client()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        let tls = acceptor(&authority.certify(&[NAME]), &["h2", "http/1.1"]);
        Self { daemon, tls, upstream: upstream.build().expect("a client") }
    }

    pub(super) async fn serve_directly(self, socket: TcpListener, caller: IpAddr) {
        while let Ok((stream, _)) = socket.accept().await {
            tokio::spawn(self.clone().carry(stream, caller));
        }
    }

    /// Each connection starts with `CONNECT NAME:PORT`. None goes anywhere but to this proxy.
    pub(super) async fn serve_by_name(self, socket: TcpListener, caller: IpAddr) {
        while let Ok((stream, _)) = socket.accept().await {
            tokio::spawn(self.clone().connect(stream, caller));
        }
    }

    async fn connect(self, stream: TcpStream, caller: IpAddr) -> io::Result<()> {
        let (mut stream, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
        let site = head.split(' ').nth(1).unwrap_or_default();
        if !self.daemon.state().resolves_name || !self.admits(caller, site) {
            return stream.write_all(b"HTTP/1.1 502 Bad Gateway\r\n\r\n").await;
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        self.carry(stream.into_inner(), caller).await
    }

    fn admits(&self, caller: IpAddr, site: &str) -> bool {
        let state = self.daemon.state();
        let is_on_tailnet = matches!(caller, IpAddr::V4(address) if address.octets()[0] == 100);
        state.is_daemon_running
            && state.backend_state == "Running"
            && site.split(':').next() == Some(state.name)
            && state.config.web.contains_key(site)
            && (is_on_tailnet || state.config.allow_funnel.contains_key(site))
    }

    async fn carry(self, stream: TcpStream, caller: IpAddr) -> io::Result<()> {
        stream.set_nodelay(true)?;
        self.daemon.wait_until(|state| state.has_certificate).await;
        let stream = TokioIo::new(self.tls.accept(stream).await?);
        let service = service_fn(move |request| {
            let proxy = self.clone();
            async move {
                let response = proxy.forward(request, caller).await.unwrap_or_else(|status| {
                    let mut response = Response::new(Body::default());
                    *response.status_mut() = status;
                    response
                });
                Ok::<_, Infallible>(response)
            }
        });
        let http = auto::Builder::new(TokioExecutor::new());
        http.serve_connection(stream, service).await.map_err(io::Error::other)
    }

    async fn forward(
        &self,
        request: Request<Incoming>,
        caller: IpAddr,
    ) -> Result<Response<Body>, StatusCode> {
        let (mut head, body) = request.into_parts();
        let named = head.headers.get(header::HOST).and_then(|host| host.to_str().ok());
        let host = head.uri.authority().map(|it| it.as_str()).or(named).unwrap_or_default();
        let site = if host.contains(':') { host.into() } else { format!("{host}:443") };
        let path = head.uri.path_and_query().map_or("/", |it| it.as_str());
        let target = self.daemon.state().config.route(&site, path);
        let target = target.filter(|_| self.admits(caller, &site)).ok_or(StatusCode::NOT_FOUND)?;
        let caller = HeaderValue::from_str(&caller.to_string()).expect("an address is plain text");
        head.headers.insert("x-forwarded-for", caller);
        let call = self.upstream.request(head.method, target).headers(head.headers);
        let response = call.body(Body::wrap(body)).send().await;
        response.map(Response::from).or(Err(StatusCode::BAD_GATEWAY))
    }
}
