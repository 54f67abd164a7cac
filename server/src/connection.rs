//! One connection: TLS if the relay has a certificate, then HTTP for as long as the caller makes
//! progress.
//!
//! With TLS the caller may choose HTTP/2. An answer or an ending then goes out beside a held poll,
//! where under HTTP/1.1 it would wait two round trips for a connection of its own.

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::response::Response;
use futures_util::future::OptionFuture;
use hyper::Request;
use hyper::body::Incoming;
use hyper::rt::Executor;
use hyper::server::conn::{http1, http2};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, copy, sink};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::io::{InspectReader, InspectWriter};
use wristpass_protocol::api::LONGEST_POLL;

use crate::relay::Shared;
use crate::routes::Peer;
use crate::tls::HTTP_2;

const MAX_HEADER_BYTES: u32 = 64 * 1024;
/// Under HTTP/2. A browser needs a few, and each can make the relay hold a card in memory.
const CALLS_AT_ONCE: u32 = 16;
const LINGER: Duration = Duration::from_secs(2);

pub(crate) struct Connection {
    pub relay: Arc<Shared>,
    pub router: Router,
    /// `None` if there is no room for the connection. It then ends after its first call.
    pub peer: Option<Peer>,
}

impl Connection {
    pub(crate) async fn run(&self, stream: TcpStream, tls: Option<TlsAcceptor>) {
        let _ = stream.set_nodelay(true);
        let serve = pin!(async {
            match tls {
                None => self.serve_http_1(stream).await,
                // Boxed, so that plain connections don't each carry room for TLS.
                Some(tls) => Box::pin(self.serve_tls(stream, tls)).await,
            }
        });
        let evicted = OptionFuture::from(self.peer.as_ref().map(|peer| peer.visitor.evicted()));
        tokio::select! {
            () = serve => {}
            Some(()) = evicted => {}
        }
    }

    async fn serve_tls(&self, stream: TcpStream, tls: TlsAcceptor) {
        let idle_timeout = self.relay.config.limits.idle_timeout;
        let Ok(Ok(stream)) = timeout(idle_timeout, tls.accept(stream)).await else { return };
        if stream.get_ref().1.alpn_protocol() == Some(HTTP_2) {
            self.serve_http_2(stream).await;
        } else {
            self.serve_http_1(stream).await;
        }
    }

    async fn serve_http_1(&self, mut stream: impl AsyncRead + AsyncWrite + Unpin) {
        let activity = Activity::new();
        {
            let connection = pin!(
                http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(self.relay.config.limits.idle_timeout)
                    .max_header_size(MAX_HEADER_BYTES as usize)
                    .max_buf_size(MAX_HEADER_BYTES as usize)
                    .serve_connection(activity.watch(&mut stream), self.service(&activity.called))
            );
            self.drive(connection, http1::Connection::graceful_shutdown, &activity).await;
        }
        // Closing with a refused body unread would reset the connection, and lose the refusal.
        let discard = async { copy(&mut stream, &mut sink()).await };
        self.relay.stopping.run_until_cancelled(timeout(LINGER, discard)).await;
    }

    async fn serve_http_2(&self, stream: impl AsyncRead + AsyncWrite + Unpin) {
        let activity = Activity::new();
        let connection = pin!(
            http2::Builder::new(RelayTasks(self.relay.clone()))
                .max_concurrent_streams(CALLS_AT_ONCE)
                .max_header_list_size(MAX_HEADER_BYTES)
                .serve_connection(activity.watch(stream), self.service(&activity.called))
        );
        self.drive(connection, http2::Connection::graceful_shutdown, &activity).await;
    }

    /// The routes. `called` is notified of each call.
    fn service(
        &self,
        called: &Arc<Notify>,
    ) -> impl Service<
        Request<Incoming>,
        Response = Response,
        Error = Infallible,
        Future: Send + 'static,
    > + use<> {
        let (routes, peer) = (TowerToHyperService::new(self.router.clone()), self.peer.clone());
        let called = called.clone();
        service_fn(move |mut request: Request<Incoming>| {
            called.notify_one();
            if let Some(peer) = &peer {
                request.extensions_mut().insert(peer.clone());
            }
            routes.call(request)
        })
    }

    /// Returns when the connection has ended, or has gone too long without a first call or any progress.
    async fn drive<Http: Future>(
        &self,
        mut connection: Pin<&mut Http>,
        finish_calls: fn(Pin<&mut Http>),
        activity: &Activity,
    ) {
        let limits = &self.relay.config.limits;
        // Nothing else bounds a caller who doesn't read the response.
        let longest_silence = limits.body_timeout + LONGEST_POLL + limits.idle_timeout;
        let first_call_by = Instant::now() + limits.idle_timeout;
        let mut has_called = false;
        loop {
            let deadline = match has_called {
                true => *activity.last_moved.lock() + longest_silence,
                false => first_call_by,
            };
            if Instant::now() >= deadline {
                return;
            }
            tokio::select! {
                _ = &mut connection => return,
                () = sleep_until(deadline) => continue,
                () = activity.called.notified() => has_called = true,
                () = self.relay.stopping.cancelled() => break,
            }
            if self.peer.is_none() {
                break;
            }
        }
        finish_calls(connection.as_mut());
        let _ = timeout(limits.idle_timeout, connection).await;
    }
}

/// The signs that a connection is in use.
struct Activity {
    /// It is notified of each call.
    called: Arc<Notify>,
    /// When a byte was last read or written.
    last_moved: Mutex<Instant>,
}

impl Activity {
    fn new() -> Self {
        Self { called: Arc::default(), last_moved: Mutex::new(Instant::now()) }
    }

    fn watch<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
    ) -> TokioIo<impl AsyncRead + AsyncWrite + Unpin> {
        let note = |_: &[u8]| *self.last_moved.lock() = Instant::now();
        TokioIo::new(InspectWriter::new(InspectReader::new(stream, note), note))
    }
}

/// Runs the calls of an HTTP/2 connection as tasks that the relay waits for when it stops.
#[derive(Clone)]
struct RelayTasks(Arc<Shared>);

impl<Call: Future<Output = ()> + Send + 'static> Executor<Call> for RelayTasks {
    fn execute(&self, call: Call) {
        let relay = self.0.clone();
        self.0.tasks.spawn(async move { relay.until_drained(pin!(call)).await });
    }
}
