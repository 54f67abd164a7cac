//! Proxies that a test can put in front of a server. [`tcp::TcpProxy`] sees only bytes, and so it
//! carries TLS too. [`http::HttpProxy`] sees each request and reply, and can pick one to lose or edit.
//! [`uplink::Uplink`] is a line of a given speed, which all of a host's connections share.
//! [`forwarding::ForwardingProxy`] is what puts a relay on the internet.
//! [`socks::SocksProxy`] is the way out of a network.

pub mod forwarding;
pub mod http;
pub mod socks;
pub mod tcp;
pub mod uplink;

use std::io;
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use tokio::sync::oneshot;

use crate::wait::wait_for;

/// Connects each caller to the server, until it is dropped. That ends every connection. It has a thread
/// of its own, so that it serves tests that are async and tests that are not.
struct Listener {
    address: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Listener {
    /// `carry` is given the connection from each caller, and a new one to the server. If the server is
    /// down, the caller's connection is closed.
    fn start<F: Future<Output = io::Result<()>> + Send>(
        address: &str,
        server_url: &str,
        carry: impl Fn(TcpStream, TcpStream) -> F + Clone + Send + 'static,
    ) -> Self {
        let server = server_url.split_once("://").expect("a URL has a scheme").1.to_owned();
        Self::serve(address, move |caller| {
            let (server, carry) = (server.clone(), carry.clone());
            async move {
                let server = TcpStream::connect(server).await?;
                caller.set_nodelay(true).and(server.set_nodelay(true))?;
                carry(caller, server).await
            }
        })
    }

    fn serve<F: Future<Output = io::Result<()>> + Send + 'static>(
        address: &str,
        serve_one: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> Self {
        let socket =
            wait_for("the address to be free", || std::net::TcpListener::bind(address).ok());
        socket.set_nonblocking(true).expect("the socket is open");
        let address = socket.local_addr().expect("the socket is bound").to_string();
        let accept = async move {
            let socket = TcpListener::from_std(socket).expect("the socket listens");
            while let Ok((caller, _)) = socket.accept().await {
                tokio::spawn(serve_one(caller));
            }
        };
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            let runtime = Builder::new_current_thread().enable_all().build();
            let runtime = runtime.expect("a runtime can start");
            runtime.spawn(accept);
            let _ = runtime.block_on(stopped);
        });
        Self { address, running: Some((stop, thread)) }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().expect("nothing that a test gave the proxy panics")
}

/// The line's value, if it is that header.
fn header<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (found, value) = line.split_once(':')?;
    found.eq_ignore_ascii_case(name).then(|| value.trim())
}
