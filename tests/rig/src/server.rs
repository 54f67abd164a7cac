//! An HTTP server on loopback, for tests that are not async themselves.

use axum::Router;
use tokio::runtime::{Builder, Runtime};

use crate::wait::wait_for;

/// Serves until it is dropped.
pub struct Server {
    pub url: String,
    _runtime: Runtime,
}

impl Server {
    pub fn start(routes: Router) -> Self {
        Self::at("127.0.0.1:0", routes)
    }

    pub fn at(address: &str, routes: Router) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.expect("a runtime can start");
        // It may take the place of a server that has only just ended.
        let bind = || runtime.block_on(tokio::net::TcpListener::bind(address)).ok();
        let listener = wait_for("the address to be free", bind);
        let url = format!("http://{}", listener.local_addr().expect("the socket is bound"));
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { url, _runtime: runtime }
    }
}
