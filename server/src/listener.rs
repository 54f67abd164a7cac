//! Accepts connections. Their number is bounded, in all and for each address. A stranger's
//! connection gives way to a new one. If there is none, the new one is told that there is no room.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use governor::{Quota, RateLimiter};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;
use wristpass_protocol::link::RelayUrl;

use crate::config::Config;
use crate::connection::Connection;
use crate::lobby::Lobby;
use crate::relay::Shared;
use crate::routes::{self, Peer};

/// After a restart, every hook and device comes back at once.
const BACKLOG: u32 = 4096;
/// How many connections over a limit are told why at a time. Any more are just closed.
const REFUSALS: usize = 64;
/// Descriptors kept for those, and for the database, pushes and certificates.
const SPARE_FILES: u64 = 192;
/// `OPEN_MAX` on macOS. Its `setrlimit` may refuse more open files than this, even where the hard
/// limit is "unlimited".
const MACOS_OPEN_MAX: u64 = 10_240;
const MACOS: bool = cfg!(target_os = "macos");

pub(crate) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: bool,
    capacity: usize,
}

impl Listener {
    pub(crate) fn bind(config: &Config) -> Result<Self> {
        let wanted = config.listen_address();
        let bind = || {
            let socket = if wanted.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
            socket.set_reuseaddr(true)?;
            socket.bind(wanted)?;
            socket.listen(BACKLOG)
        };
        let socket = bind().map_err(|error| {
            let remedy = match error.kind() {
                ErrorKind::AddrInUse => "Stop the program that has that port, or choose",
                ErrorKind::PermissionDenied if !MACOS => "Grant CAP_NET_BIND_SERVICE, or choose",
                _ => "Choose",
            };
            anyhow!("can't listen on {wanted}: {error}. {remedy} another address with --listen")
        })?;
        let capacity = make_room_for(config.limits.connections.get().into());
        Ok(Self { address: socket.local_addr()?, socket, tls: config.serves_tls(), capacity })
    }

    pub(crate) fn local_url(&self) -> RelayUrl {
        let ip = Some(self.address.ip()).filter(|ip| !ip.is_unspecified());
        let address =
            SocketAddr::new(ip.unwrap_or(Ipv4Addr::LOCALHOST.into()), self.address.port());
        let scheme = if self.tls { "https" } else { "http" };
        format!("{scheme}://{address}").parse().expect("a socket's address makes a URL")
    }

    pub(crate) async fn serve(self, relay: Arc<Shared>, tls: Option<TlsAcceptor>) {
        let router = routes::router(relay.clone());
        let room = Arc::new(Semaphore::new(self.capacity));
        let refusals = Arc::new(Semaphore::new(REFUSALS));
        let complaints = RateLimiter::direct(Quota::per_minute(NonZeroU32::MIN));
        let complain = |why: &dyn std::fmt::Display| {
            if complaints.check().is_ok() {
                tracing::warn!(%why, "turning connections away");
            }
        };
        while let Some(accepted) = relay.stopping.run_until_cancelled(self.socket.accept()).await {
            let (stream, address) = match accepted {
                Ok(accepted) => accepted,
                Err(error) => {
                    complain(&error);
                    sleep(Duration::from_millis(50)).await;
                    continue;
                }
            };
            let ip = address.ip().to_canonical();
            let share = relay.throttle.connection(ip);
            let place = if share.is_none() && !relay.config.trusts_proxy(ip) {
                complain(&format_args!("{ip} has reached limits.connections_per_address"));
                Err(" from one address")
            } else {
                find_place(&room, &relay.lobby).await.ok_or_else(|| {
                    complain(&"limits.connections is reached");
                    ""
                })
            };
            let (router, peer, permits) = match place {
                Ok(place) => {
                    let peer = Peer { address, visitor: relay.lobby.enter(ip).into() };
                    (router.clone(), Some(peer), (place, share))
                }
                Err(whose) => {
                    let Ok(place) = refusals.clone().try_acquire_owned() else { continue };
                    (routes::turn_away(whose), None, (place, None))
                }
            };
            let connection = Connection { relay: relay.clone(), router, peer };
            let tls = tls.clone();
            relay.tasks.spawn(async move {
                connection.relay.until_drained(pin!(connection.run(stream, tls))).await;
                drop(permits);
            });
        }
    }
}

async fn find_place(room: &Arc<Semaphore>, lobby: &Lobby) -> Option<OwnedSemaphorePermit> {
    if room.available_permits() == 0 && !lobby.evict() {
        return None;
    }
    room.clone().acquire_owned().await.ok()
}

/// Raises the limit on open files, and returns how many connections fit under it.
fn make_room_for(connections: u64) -> usize {
    let connections =
        if MACOS { connections.min(MACOS_OPEN_MAX - SPARE_FILES) } else { connections };
    let wanted = connections + SPARE_FILES;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let mut files = current.unwrap_or(wanted);
    let raised = maximum.map_or(wanted, |maximum| maximum.min(wanted));
    if files < raised
        && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok()
    {
        files = raised;
    }
    let fitting = connections.min(files.saturating_sub(SPARE_FILES).max(files / 2));
    if fitting < connections {
        tracing::warn!(
            "the limit of {files} open files leaves room for {fitting} connections. Raise the hard limit, which `ulimit -Hn` shows"
        );
    }
    fitting.try_into().unwrap_or(Semaphore::MAX_PERMITS)
}
