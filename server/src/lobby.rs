//! The connections of strangers: callers who have shown no token, invite or pairing link.
//!
//! Every connection starts here, since no one can tell a phone from a stranger before its first call.
//! So a full lobby refuses no one. It closes the connection that has waited longest, and nothing that
//! strangers hold can keep anyone out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::address::network;

/// It bounds the memory that strangers can tie up in headers, bodies and responses.
const SEATS: usize = 1024;
/// A network with so many seats loses its own first. One browser that loads the web app has fewer.
const LARGE_SHARE: usize = SEATS / 8;

#[derive(Default)]
pub(crate) struct Lobby(Mutex<Seats>);

#[derive(Default)]
struct Seats {
    /// Each network's connections, by the order in which they sat down. Cancelling one closes it.
    by_network: HashMap<IpAddr, BTreeMap<u64, CancellationToken>>,
    taken: usize,
    last_number: u64,
}

#[derive(Clone, Copy)]
struct Seat {
    network: IpAddr,
    number: u64,
}

/// One connection, which has a seat for as long as it is a stranger's.
pub(crate) struct Visitor {
    lobby: Arc<Lobby>,
    seat: Mutex<Option<Seat>>,
    eviction: CancellationToken,
}

impl Lobby {
    pub(crate) fn enter(self: &Arc<Self>, from: IpAddr) -> Visitor {
        let visitor =
            Visitor { lobby: self.clone(), seat: Mutex::default(), eviction: Default::default() };
        visitor.sit_down(from);
        visitor
    }

    /// Closes one connection, and says whether there was any.
    pub(crate) fn evict(&self) -> bool {
        self.0.lock().evict().is_some()
    }
}

impl Seats {
    fn take(&mut self, network: IpAddr, eviction: CancellationToken) -> Seat {
        if self.taken == SEATS {
            self.evict();
        }
        self.taken += 1;
        self.last_number += 1;
        self.by_network.entry(network).or_default().insert(self.last_number, eviction);
        Seat { network, number: self.last_number }
    }

    fn vacate(&mut self, seat: Seat) -> Option<CancellationToken> {
        let neighbours = self.by_network.get_mut(&seat.network)?;
        let eviction = neighbours.remove(&seat.number)?;
        if neighbours.is_empty() {
            self.by_network.remove(&seat.network);
        }
        self.taken -= 1;
        Some(eviction)
    }

    fn evict(&mut self) -> Option<()> {
        let candidates = self.by_network.iter().filter_map(|(&network, seats)| {
            let (&oldest, _) = seats.first_key_value()?;
            Some((seats.len() / LARGE_SHARE, Reverse(oldest), network))
        });
        let (_, Reverse(number), network) = candidates.max()?;
        self.vacate(Seat { network, number }).map(|eviction| eviction.cancel())
    }
}

impl Visitor {
    /// Takes the newest seat, for a stranger at that address.
    pub(crate) fn sit_down(&self, from: IpAddr) {
        let (mut seat, mut seats) = (self.seat.lock(), self.lobby.0.lock());
        if let Some(old) = seat.take() {
            seats.vacate(old);
        }
        if !self.eviction.is_cancelled() {
            *seat = Some(seats.take(network(from), self.eviction.clone()));
        }
    }

    pub(crate) fn leave(&self) {
        if let Some(seat) = self.seat.lock().take() {
            self.lobby.0.lock().vacate(seat);
        }
    }

    pub(crate) fn is_seated(&self) -> bool {
        self.seat.lock().is_some()
    }

    /// Returns once the connection must close.
    pub(crate) async fn evicted(&self) {
        self.eviction.cancelled().await;
    }
}

impl Drop for Visitor {
    fn drop(&mut self) {
        self.leave();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crowd(lobby: &Arc<Lobby>, size: usize, address: impl Fn(usize) -> String) -> Vec<Visitor> {
        (0..size).map(|index| lobby.enter(address(index).parse().unwrap())).collect()
    }

    fn evicted(visitors: &[Visitor]) -> Vec<usize> {
        (0..visitors.len()).filter(|&index| visitors[index].eviction.is_cancelled()).collect()
    }

    #[test]
    fn a_flood_from_one_range_of_addresses_closes_only_its_own_connections() {
        let lobby = Arc::default();
        let phone = crowd(&lobby, 1, |_| "192.0.2.1".into());
        let flood = crowd(&lobby, 3 * SEATS, |index| format!("2001:db8:0:{index:x}::1"));
        assert_eq!(evicted(&phone), [0; 0]);
        assert_eq!(evicted(&flood), Vec::from_iter(0..=2 * SEATS));
    }

    #[test]
    fn among_many_networks_the_longest_wait_ends_first_and_a_browser_keeps_its_connections() {
        let lobby = Arc::default();
        let flood = crowd(&lobby, SEATS, |index| format!("2001:db8:{index:x}::1"));
        flood[0].leave();
        flood[1].sit_down([192, 0, 2, 1].into());
        let browser = crowd(&lobby, 100, |_| "198.51.100.1".into());
        assert_eq!(evicted(&browser), [0; 0]);
        assert_eq!(evicted(&flood), Vec::from_iter(2..=100));

        drop((flood, browser));
        let seats = lobby.0.lock();
        assert_eq!((seats.taken, seats.by_network.len()), (0, 0));
    }
}
