//! One call, from its headers to its response. Unless it shows a secret on the way, it is a
//! stranger's: its connection waits in the lobby, and its response waits for its turn.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::Request;
use axum::http::Version;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;

use super::Relay;
use crate::address;
use crate::lobby::Visitor;

/// The other end of the connection.
#[derive(Clone)]
pub(crate) struct Peer {
    pub address: SocketAddr,
    pub visitor: Arc<Visitor>,
}

pub(super) struct Visit {
    pub peer: Peer,
    /// The caller's address, as far as trusted proxies tell.
    pub origin: IpAddr,
    /// The connection has shown a secret before, and a call with one may still be under way on it.
    /// Any other connection can be a proxy's, which carries a stranger's call after a device's.
    stays_known: bool,
    has_shown_secret: AtomicBool,
}

impl Visit {
    pub(super) fn of(call: &Parts) -> Arc<Self> {
        Arc::clone(call.extensions.get().expect("every call is attended"))
    }

    pub(super) fn mark_as_known(&self) {
        self.has_shown_secret.store(true, Ordering::Relaxed);
        self.peer.visitor.leave();
    }

    pub(super) fn mark_as_stranger(&self) {
        if !self.stays_known {
            self.peer.visitor.sit_down(self.origin);
        }
    }
}

pub(super) async fn attend(relay: Relay, mut call: Request, routes: Next) -> Response {
    let peer: Peer = call.extensions_mut().remove().expect("the connection names its peer");
    let address = peer.address.ip().to_canonical();
    let visit = Arc::new(Visit {
        origin: address::origin(address, call.headers(), &relay.config),
        stays_known: call.version() == Version::HTTP_2
            && !relay.config.trusts_proxy(address)
            && !peer.visitor.is_seated(),
        has_shown_secret: AtomicBool::new(false),
        peer,
    });
    call.extensions_mut().insert(visit.clone());
    let response = routes.run(call).await;
    if !visit.has_shown_secret.load(Ordering::Relaxed) {
        visit.mark_as_stranger();
        relay.throttle.strangers_turn(visit.origin).await;
    }
    response
}
