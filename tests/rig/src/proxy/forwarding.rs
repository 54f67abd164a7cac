//! A reverse proxy that names each caller in `X-Forwarded-For`, and protects the relay from nothing. It
//! has no time-out and no limit, and each of its connections is one to the relay too.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};

use super::{Listener, header};
use crate::relay::Relay;

/// Every caller is really on loopback, so it says in this header where it is meant to be.
pub const PRETEND_ADDRESS: &str = "x-pretend-address";
/// Where the callers are that don't say.
pub const USUAL_ADDRESS: &str = "203.0.113.7";

/// Serves until it is dropped.
pub struct ForwardingProxy {
    pub url: String,
    listener: Listener,
}

impl ForwardingProxy {
    pub fn to(relay: &Relay) -> Self {
        let listener = Listener::start("127.0.0.1:0", &relay.url, carry);
        Self { url: format!("http://{}", listener.address), listener }
    }

    pub fn address(&self) -> &str {
        &self.listener.address
    }
}

async fn carry(mut caller: TcpStream, mut relay: TcpStream) -> io::Result<()> {
    let ((from_caller, mut to_caller), (mut from_relay, to_relay)) =
        (caller.split(), relay.split());
    tokio::select! {
        ended = pass_calls_on(from_caller, to_relay) => ended,
        ended = copy(&mut from_relay, &mut to_caller) => ended.map(drop),
    }
}

async fn pass_calls_on(caller: ReadHalf<'_>, mut relay: WriteHalf<'_>) -> io::Result<()> {
    let mut caller = BufReader::new(caller);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if caller.read_line(&mut head).await? == 0 {
                return Ok(());
            }
        }
        let value_of = |name| head.lines().find_map(|line| header(line, name));
        let address = value_of(PRETEND_ADDRESS).unwrap_or(USUAL_ADDRESS);
        let length = value_of("content-length").and_then(|it| it.parse().ok()).unwrap_or(0);
        let head = format!("{}\r\nx-forwarded-for: {address}\r\n\r\n", head.trim_end());
        relay.write_all(head.as_bytes()).await?;
        copy(&mut (&mut caller).take(length), &mut relay).await?;
    }
}
