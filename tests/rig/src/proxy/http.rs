//! An HTTP/1.1 proxy between one party and its relay. As a bad network, it holds up or loses any request
//! or reply. As a dishonest relay, it edits them. It alters no byte unless it is told to.
//!
//! It names a call by its method and path, such as `GET /health`. Each id in the path reads as `*`.

use std::future::pending;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::{Listener, header, lock};
use crate::host::Host;
use crate::relay::Relay;
use crate::sandbox::{read, write};
use crate::stage::Stage;
use crate::terminal::Terminal;

pub const POST_REQUEST: &str = "PUT /v1/host/requests/*";
pub const AWAIT_ANSWER: &str = "GET /v1/host/requests/*";
pub const END_REQUEST: &str = "PUT /v1/host/requests/*/end";
pub const AWAIT_WELCOME: &str = "GET /v1/pairings/*/welcome";
pub const READ_INBOX: &str = "GET /v1/device/inbox";
pub const SEND_ANSWER: &str = "PUT /v1/device/requests/*/*/answer";
pub const UPDATE_SESSION: &str = "PUT /v1/host/sessions/*";
pub const AWAIT_DEMANDS: &str = "GET /v1/host/sessions/*";
pub const SETTLE_ORDER: &str = "PUT /v1/host/sessions/*/orders/*";
pub const READ_SESSIONS: &str = "GET /v1/device/sessions";
pub const SEND_ORDER: &str = "PUT /v1/device/sessions/*/*/orders/*";
pub const AWAIT_ORDER_RECEIPT: &str = "GET /v1/device/sessions/*/*/orders/*";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leg {
    Request,
    Reply,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// It arrives late, even if its sender has gone by then.
    Delay(Duration),
    /// It arrives at so many bytes a second.
    Slow(u32),
    /// It never arrives, and both ends stay connected.
    Stall,
    /// It never arrives, and both ends are disconnected.
    Cut,
    /// Half of it arrives. The relay is disconnected, and the caller is not told.
    HalfOpen,
    /// The request arrives, and is cut off if its reply takes longer than this.
    CutWhenIdle(Duration),
    /// The request never arrives. The proxy answers 503, with a `Retry-After` of so many seconds.
    Busy(u32),
    /// The request never arrives. The proxy answers with this status line, header and body.
    Intercept([&'static str; 3]),
}

/// Is asked once for each request and once for each reply, with the call.
type Rule = Box<dyn FnMut(&str, Leg) -> Option<Fault> + Send>;
/// Is given the call and the body, for each body that is JSON.
type Edit = Box<dyn FnMut(&str, &mut Value) + Send>;

/// Gives the time for the `Date` of a reply.
type Clock = Box<dyn Fn() -> SystemTime + Send>;

#[derive(Default)]
struct State {
    rule: Option<Rule>,
    edit_requests: Option<Edit>,
    edit_replies: Option<Edit>,
    clock: Option<Clock>,
    calls: Vec<String>,
}

/// Serves until it is dropped.
pub struct HttpProxy {
    pub url: String,
    relay_url: String,
    state: Arc<Mutex<State>>,
    listener: Mutex<Option<Listener>>,
}

impl HttpProxy {
    pub fn to(relay: &Relay) -> Self {
        Self::at("127.0.0.1:0", relay)
    }

    pub fn at(address: &str, relay: &Relay) -> Self {
        Self::between(address, &relay.url)
    }

    pub fn between(address: &str, relay_url: &str) -> Self {
        let state = Arc::default();
        let listener = listen(address, relay_url, Arc::clone(&state));
        let url = format!("http://{}", listener.address);
        Self { url, relay_url: relay_url.into(), state, listener: Mutex::new(Some(listener)) }
    }

    /// Puts a proxy in the way of a host. Devices that are paired already go on as before.
    pub fn for_host(host: &Host, relay: &Relay) -> Self {
        let proxy = Self::to(relay);
        host.run(&["move", &proxy.url]).ok();
        proxy
    }

    pub fn for_device(device: &Terminal, relay: &Relay) -> Self {
        let (proxy, file) = (Self::to(relay), device.0.wristpass_home.join("device.json"));
        write(&file, read(&file).replace(&relay.url, &proxy.url));
        proxy
    }

    pub fn set_rule(&self, rule: impl FnMut(&str, Leg) -> Option<Fault> + Send + 'static) {
        lock(&self.state).rule = Some(Box::new(rule));
    }

    /// From now on, every request and reply meets `fault`.
    pub fn break_all(&self, fault: Fault) {
        self.set_rule(move |_, _| Some(fault));
    }

    /// From now on, that leg of that call meets `fault`.
    pub fn break_every(&self, call: &'static str, leg: Leg, fault: Fault) {
        self.set_rule(move |now, now_leg| ((now, now_leg) == (call, leg)).then_some(fault));
    }

    /// The same, but only once. Returns a way to see whether that has happened.
    pub fn break_next(&self, call: &'static str, leg: Leg, fault: Fault) -> impl Fn() -> bool {
        let unused = Arc::new(Mutex::new(Some(fault)));
        let shared = unused.clone();
        self.set_rule(move |now, now_leg| lock(&shared).take_if(|_| (now, now_leg) == (call, leg)));
        move || lock(&unused).is_none()
    }

    pub fn mend(&self) {
        lock(&self.state).rule = None;
    }

    pub fn edit_requests(&self, edit: impl FnMut(&str, &mut Value) + Send + 'static) {
        lock(&self.state).edit_requests = Some(Box::new(edit));
    }

    pub fn edit_replies(&self, edit: impl FnMut(&str, &mut Value) + Send + 'static) {
        lock(&self.state).edit_replies = Some(Box::new(edit));
    }

    /// From now on, the `Date` of each reply is by this clock.
    pub fn set_clock(&self, clock: impl Fn() -> SystemTime + Send + 'static) {
        lock(&self.state).clock = Some(Box::new(clock));
    }

    /// How often that call has been made, whatever became of it.
    pub fn count(&self, call: &str) -> usize {
        lock(&self.state).calls.iter().filter(|made| *made == call).count()
    }

    /// Ends every connection, and refuses new ones until [`Self::reopen`].
    pub fn close(&self) {
        *lock(&self.listener) = None;
    }

    /// Only a port from [`crate::relay::free_address`] is sure to be still free.
    pub fn reopen(&self) {
        let address = self.url.trim_start_matches("http://");
        *lock(&self.listener) = Some(listen(address, &self.relay_url, self.state.clone()));
    }
}

impl Stage {
    pub fn host_proxy(&self) -> HttpProxy {
        HttpProxy::for_host(&self.host, &self.relay)
    }

    pub fn device_proxy(&self) -> HttpProxy {
        HttpProxy::for_device(&self.device, &self.relay)
    }
}

type Connection = BufReader<TcpStream>;

fn listen(address: &str, relay_url: &str, state: Arc<Mutex<State>>) -> Listener {
    Listener::start(address, relay_url, move |caller, relay| carry(caller, relay, state.clone()))
}

impl State {
    /// Returns the bytes to pass on, and what is to become of them.
    fn handle(&mut self, call: &str, leg: Leg, mut message: Message) -> (Vec<u8>, Option<Fault>) {
        let edit = match leg {
            Leg::Request => {
                self.calls.push(call.into());
                &mut self.edit_requests
            }
            Leg::Reply => {
                if let Some(clock) = &self.clock {
                    message.set_header("date", &httpdate::fmt_http_date(clock()));
                }
                &mut self.edit_replies
            }
        };
        if let Some(edit) = edit
            && let Ok(mut body) = serde_json::from_slice(&message.body)
        {
            edit(call, &mut body);
            message.body = body.to_string().into_bytes();
            message.set_header("content-length", &message.body.len().to_string());
        }
        (message.into_bytes(), self.rule.as_mut().and_then(|rule| rule(call, leg)))
    }
}

async fn carry(caller: TcpStream, relay: TcpStream, state: Arc<Mutex<State>>) -> io::Result<()> {
    let (mut caller, mut relay) = (BufReader::new(caller), BufReader::new(relay));
    loop {
        let request = tokio::select! {
            request = Message::read(&mut caller) => request?,
            () = hang_up(&mut relay) => return Ok(()),
        };
        let call = request.call();
        let (request, fault) = lock(&state).handle(&call, Leg::Request, request);
        if !deliver(&request, &mut relay, fault).await? {
            return strand(caller, relay, fault).await;
        }
        let idle_limit = match fault {
            Some(Fault::CutWhenIdle(limit)) => limit,
            _ => Duration::MAX,
        };
        let reply = tokio::select! {
            reply = timeout(idle_limit, Message::read(&mut relay)) => reply??,
            () = hang_up(&mut caller) => {
                // The relay gets the time to act on a request that has come late.
                sleep(Duration::from_millis(100)).await;
                return Ok(());
            }
        };

        let (reply, fault) = lock(&state).handle(&call, Leg::Reply, reply);
        if !deliver(&reply, &mut caller, fault).await? {
            return strand(caller, relay, fault).await;
        }
    }
}

/// Returns whether the whole message was passed on.
async fn deliver(message: &[u8], to: &mut Connection, fault: Option<Fault>) -> io::Result<bool> {
    match fault {
        Some(Fault::Stall | Fault::Cut | Fault::Busy(_) | Fault::Intercept(_)) => return Ok(false),
        Some(Fault::HalfOpen) => {
            return to.write_all(&message[..message.len() / 2]).await.map(|()| false);
        }
        Some(Fault::Slow(bytes_a_second)) => {
            for piece in message.chunks(4096) {
                sleep(Duration::from_secs(piece.len() as u64) / bytes_a_second).await;
                to.write_all(piece).await?;
            }
            return Ok(true);
        }
        Some(Fault::Delay(time)) => sleep(time).await,
        Some(Fault::CutWhenIdle(_)) | None => {}
    }
    to.write_all(message).await.map(|()| true)
}

/// Ends a connection on which a message was lost.
async fn strand(mut caller: Connection, relay: Connection, fault: Option<Fault>) -> io::Result<()> {
    match fault {
        Some(Fault::Busy(seconds)) => {
            let headers =
                format!("retry-after: {seconds}\r\ncontent-length: 0\r\nconnection: close");
            caller.write_all(format!("HTTP/1.1 503 Busy\r\n{headers}\r\n\r\n").as_bytes()).await?;
        }
        Some(Fault::Intercept([status, header, body])) => {
            let headers =
                format!("{header}\r\ncontent-length: {}\r\nconnection: close", body.len());
            let reply = format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}");
            caller.write_all(reply.as_bytes()).await?;
        }
        Some(Fault::Stall) => hang_up(&mut caller).await,
        Some(Fault::HalfOpen) => {
            drop(relay);
            hang_up(&mut caller).await;
        }
        _ => {}
    }
    Ok(())
}

/// Returns when the other end closes, if it sends nothing first.
async fn hang_up(connection: &mut Connection) {
    if connection.fill_buf().await.is_ok_and(|bytes| !bytes.is_empty()) {
        pending().await
    }
}

/// A request or a reply.
struct Message {
    /// The first line, and then the headers.
    head: Vec<String>,
    body: Vec<u8>,
}

impl Message {
    /// Every body of the API states its length.
    async fn read(from: &mut Connection) -> io::Result<Self> {
        let mut head = Vec::new();
        loop {
            match from.lines().next_line().await? {
                None => return Err(io::ErrorKind::UnexpectedEof.into()),
                Some(line) if line.is_empty() => break,
                Some(line) => head.push(line),
            }
        }
        let length = head.iter().find_map(|line| header(line, "content-length")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        from.read_exact(&mut body).await?;
        Ok(Self { head, body })
    }

    fn call(&self) -> String {
        let mut words = self.head[0].split([' ', '?']);
        let (method, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let segments: Vec<_> =
            path.split('/').map(|it| if it.len() >= 32 { "*" } else { it }).collect();
        format!("{method} {}", segments.join("/"))
    }

    fn set_header(&mut self, name: &str, value: &str) {
        self.head.retain(|line| header(line, name).is_none());
        self.head.push(format!("{name}: {value}"));
    }

    fn into_bytes(self) -> Vec<u8> {
        [self.head.join("\r\n").as_bytes(), b"\r\n\r\n", &self.body].concat()
    }
}
