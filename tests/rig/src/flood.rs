//! Strangers at a proxy that the test started: a fixed number of connections that never finish a call,
//! and a fixed rate of calls with no good secret. It ends when it is dropped, or after a minute.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use wristpass_protocol::id::{HostId, InviteCode, PairingId, Token};

use crate::proxy::forwarding::{ForwardingProxy, PRETEND_ADDRESS, USUAL_ADDRESS};
use crate::wait::{PATIENCE, wait_until};

/// More than the relay keeps for strangers. One that it closes comes back a second later.
const SLOW_CONNECTIONS: usize = 1100;
const CALLERS: usize = 20;
const CALL_EVERY: Duration = Duration::from_millis(100);
/// A slow connection takes three in this process: its own, and the proxy's two.
const OPEN_FILES: u64 = 8192;

pub struct Flood {
    pub tally: Arc<Tally>,
    _runtime: Runtime,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub answered_calls: AtomicUsize,
    /// Of those, the ones that got 429.
    pub limited_calls: AtomicUsize,
    /// Slow connections that the relay closed.
    pub evictions: AtomicUsize,
}

impl Flood {
    /// Returns once the strangers hold all the connections that the relay lets them.
    pub fn through(proxy: &ForwardingProxy) -> Self {
        let limit = getrlimit(Resource::Nofile);
        if limit.current.is_some_and(|files| files < OPEN_FILES) {
            let raised = Rlimit { current: Some(OPEN_FILES), ..limit };
            setrlimit(Resource::Nofile, raised).expect("the hard limit on open files is higher");
        }
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let (runtime, tally) = (runtime.expect("a runtime can start"), Arc::<Tally>::default());
        for number in 0..CALLERS + SLOW_CONNECTIONS {
            let (address, tally) = (proxy.address().to_owned(), tally.clone());
            // From here, one at a time, so that the proxy's queue of connections can keep up.
            let mut stream = runtime.block_on(TcpStream::connect(&address));
            runtime.spawn(async move {
                let stranger = async {
                    loop {
                        if let Ok(stream) = stream {
                            let _ = match number < CALLERS {
                                true => keep_calling(stream, number, &tally).await,
                                false => stall(stream, number, &tally).await,
                            };
                        }
                        sleep(Duration::from_secs(1)).await;
                        stream = TcpStream::connect(&address).await;
                    }
                };
                let _ = timeout(PATIENCE, stranger).await;
            });
        }
        wait_until("the relay to be full", || tally.evictions.load(Ordering::Relaxed) > 0);
        Self { tally, _runtime: runtime }
    }
}

/// Half of the strangers share the usual address. The others have an IPv6 network each.
fn head(call: &str, number: usize, body_bytes: usize) -> String {
    let address = match number % 2 {
        0 => USUAL_ADDRESS.into(),
        _ => format!("2001:db8:{number:x}::1"),
    };
    format!(
        "{call} HTTP/1.1\r\n{PRETEND_ADDRESS}: {address}\r\nauthorization: Bearer {}\r\n\
         content-length: {body_bytes}\r\n\r\n",
        Token::random()
    )
}

async fn stall(mut stream: TcpStream, number: usize, tally: &Tally) -> io::Result<()> {
    let start = match number % 3 {
        0 => "GET /health HTTP/1.1\r\n".into(),
        _ => head("POST /v1/hosts", number, 1000) + "{",
    };
    stream.write_all(start.as_bytes()).await?;
    let ending = stream.read_to_end(&mut Vec::new()).await;
    tally.evictions.fetch_add(1, Ordering::Relaxed);
    ending.map(drop)
}

async fn keep_calling(mut stream: TcpStream, number: usize, tally: &Tally) -> io::Result<()> {
    let (invite, host, token) = (InviteCode::random(), HostId::random(), Token::random());
    let enrolment = json!({ "invite": invite, "host": host, "name": "x", "token": token });
    let pairing = format!("/v1/pairings/{}", PairingId::random());
    let calls = [
        ("POST /v1/hosts".into(), enrolment.to_string()),
        (format!("GET {pairing}/welcome?wait=25"), String::new()),
        (format!("DELETE {pairing}/join"), String::new()),
        ("GET /v1/device/inbox?wait=25".into(), String::new()),
        ("GET /health".into(), String::new()),
    ];
    let mut pace = interval(CALL_EVERY);
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    for (call, body) in calls.iter().cycle() {
        pace.tick().await;
        stream.write_all((head(call, number, body.len()) + body).as_bytes()).await?;
        let mut response = Vec::new();
        while !response.ends_with(b"}") {
            if stream.read_buf(&mut response).await? == 0 {
                return Ok(());
            }
        }
        tally.answered_calls.fetch_add(1, Ordering::Relaxed);
        let is_limited = response.starts_with(b"HTTP/1.1 429");
        tally.limited_calls.fetch_add(is_limited.into(), Ordering::Relaxed);
    }
    Ok(())
}
