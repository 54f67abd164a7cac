//! A SOCKS 5 proxy that wants a password (RFC 1928 and RFC 1929). For it, every name and address is
//! this machine, so that a test can use names that no one else can look up.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{Listener, lock};

const USER: &str = "alice";
pub const PASSWORD: &str = "open@sesame";
const BY_PASSWORD: u8 = 2;

/// Serves until it is dropped.
pub struct SocksProxy {
    listener: Listener,
    destinations: Arc<Mutex<Vec<String>>>,
}

impl SocksProxy {
    pub fn start() -> Self {
        let destinations = Arc::<Mutex<Vec<String>>>::default();
        let shared = destinations.clone();
        let listener = Listener::serve("127.0.0.1:0", move |caller| carry(caller, shared.clone()));
        Self { listener, destinations }
    }

    /// `scheme` is `socks5` or `socks5h`.
    pub fn variable(&self, scheme: &str, password: &str) -> (String, String) {
        let (password, address) = (password.replace('@', "%40"), &self.listener.address);
        ("ALL_PROXY".into(), format!("{scheme}://{USER}:{password}@{address}"))
    }

    /// Whether a caller has asked for that name or address.
    pub fn has_led_to(&self, destination: &str) -> bool {
        lock(&self.destinations).iter().any(|asked| asked == destination)
    }
}

async fn carry(mut caller: TcpStream, destinations: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let _version = caller.read_u8().await?;
    if !counted_bytes(&mut caller).await?.contains(&BY_PASSWORD) {
        return caller.write_all(&[5, 0xff]).await;
    }
    caller.write_all(&[5, BY_PASSWORD]).await?;

    let _version = caller.read_u8().await?;
    let (user, password) = (counted_bytes(&mut caller).await?, counted_bytes(&mut caller).await?);
    if user != USER.as_bytes() || password != PASSWORD.as_bytes() {
        return caller.write_all(&[1, 1]).await;
    }
    caller.write_all(&[1, 0]).await?;

    let [_version, _command, _reserved, kind] = caller.read_u32().await?.to_be_bytes();
    let destination = match kind {
        1 => Ipv4Addr::from(caller.read_u32().await?).to_string(),
        4 => Ipv6Addr::from(caller.read_u128().await?).to_string(),
        _ => String::from_utf8_lossy(&counted_bytes(&mut caller).await?).into(),
    };
    lock(&destinations).push(destination);
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, caller.read_u16().await?)).await?;
    caller.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    tokio::io::copy_bidirectional(&mut caller, &mut server).await.map(drop)
}

/// A length of one byte, and then so many.
async fn counted_bytes(from: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; from.read_u8().await?.into()];
    from.read_exact(&mut bytes).await?;
    Ok(bytes)
}
