//! Where a call comes from. An address proves nothing and keeps no one out who has a secret: it only
//! shares out what strangers may use. So a proxy that hides or misstates it does little harm.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

use crate::config::Config;

/// One IPv6 subscriber has a whole /64 to call from.
pub(crate) fn subscriber(address: IpAddr) -> IpAddr {
    range(address, 32, 64)
}

/// The range of addresses that one person can easily come by.
pub(crate) fn network(address: IpAddr) -> IpAddr {
    range(address, 24, 48)
}

fn range(address: IpAddr, ipv4_bits: u8, ipv6_bits: u8) -> IpAddr {
    let address = address.to_canonical();
    IpNet::new_assert(address, if address.is_ipv4() { ipv4_bits } else { ipv6_bits }).network()
}

/// Follows `X-Forwarded-For` backwards for as long as a trusted proxy wrote it. Anything before
/// that is the caller's own claim.
pub(crate) fn origin(peer: IpAddr, headers: &HeaderMap, config: &Config) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')).map(parse);
    let mut origin = peer;
    while config.trusts_proxy(origin)
        && let Some(Some(hop)) = hops.next()
    {
        origin = hop;
    }
    origin
}

/// Some proxies add the port.
fn parse(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let address = hop.parse().or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip()));
    address.ok().map(|address| address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unless_proxies_are_listed_only_one_that_ends_tls_on_this_machine_is_believed() {
        let forwarded = "192.0.2.1";
        let mut headers = HeaderMap::new();
        headers.insert("x-forwarded-for", forwarded.parse().unwrap());
        for (settings, peer, is_believed) in [
            ("", "127.0.0.1", true),
            ("", "::1", true),
            ("", "10.0.0.1", false),
            ("tls.domain = 'relay.example.com'", "127.0.0.1", false),
            ("trusted_proxies = ['10.0.0.0/8']", "127.0.0.1", false),
            ("trusted_proxies = ['10.0.0.0/8']", "10.0.0.1", true),
        ] {
            let found = origin(peer.parse().unwrap(), &headers, &toml::from_str(settings).unwrap());
            assert_eq!(found.to_string(), if is_believed { forwarded } else { peer }, "{settings}");
        }
    }
}
