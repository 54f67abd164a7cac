//! The bodies that the relay holds in memory, from their first byte until their call has ended.
//!
//! A body never waits for another, so one that is slow or dead holds nothing up. Memory is bounded
//! all the same: each sender has room for a few of the largest bodies of each kind. When that is
//! full, the body that has been silent for longest gives way.

use std::any::TypeId;
use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use wristpass_protocol::id::PairingId;

use crate::refusal::{Refusal, Result};
use crate::store::Caller;

/// A room holds so many bodies of the largest size.
const LARGEST_BODIES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sender {
    Known(Caller),
    LinkHolder(PairingId),
    /// By connection, since others may share its address. The lobby bounds how many there are.
    Stranger(SocketAddr),
}

/// Which try at which call a body belongs to, if its sender may ask after it.
pub(crate) struct NumberedTry {
    pub path: String,
    pub number: u32,
}

/// Whose bodies, and of which type.
type RoomKey = (Sender, TypeId);

#[derive(Default)]
pub(crate) struct Uploads {
    rooms: Mutex<HashMap<RoomKey, Room>>,
    last_key: AtomicU64,
}

#[derive(Default)]
struct Room {
    bytes: usize,
    bodies: HashMap<u64, HeldBody>,
}

struct HeldBody {
    numbered: Option<NumberedTry>,
    bytes: usize,
    /// `None` once all of it has arrived.
    last_progress: Option<Instant>,
    eviction: CancellationToken,
}

impl Uploads {
    /// Starts on a body of the type `T`, which has `max_bytes` at most.
    pub(crate) fn begin<T: 'static>(
        self: &Arc<Self>,
        sender: Sender,
        numbered: Option<NumberedTry>,
        max_bytes: usize,
    ) -> Upload {
        let upload = Upload {
            uploads: self.clone(),
            room: (sender, TypeId::of::<T>()),
            key: self.last_key.fetch_add(1, Ordering::Relaxed),
            room_bytes: max_bytes.saturating_mul(LARGEST_BODIES),
            eviction: CancellationToken::new(),
        };
        let (last_progress, eviction) = (Some(Instant::now()), upload.eviction.clone());
        let body = HeldBody { numbered, bytes: 0, last_progress, eviction };
        self.rooms.lock().entry(upload.room).or_default().bodies.insert(upload.key, body);
        upload
    }

    /// How many bytes are here of each numbered try to send a `T` to `path`.
    pub(crate) fn tries<T: 'static>(&self, sender: Sender, path: &str) -> BTreeMap<u32, usize> {
        let rooms = self.rooms.lock();
        let room = rooms.get(&(sender, TypeId::of::<T>()));
        let if_wanted = |body: &HeldBody| {
            let numbered = body.numbered.as_ref().filter(|numbered| numbered.path == path)?;
            Some((numbered.number, body.bytes))
        };
        room.into_iter().flat_map(|room| room.bodies.values()).filter_map(if_wanted).collect()
    }
}

impl Room {
    fn remove(&mut self, key: u64) {
        if let Some(body) = self.bodies.remove(&key) {
            self.bytes -= body.bytes;
            body.eviction.cancel();
        }
    }

    /// Of the bodies that take up room and are still arriving.
    fn silent_for_longest(&self, except: u64) -> Option<u64> {
        let others = self.bodies.iter().filter(|(key, body)| **key != except && body.bytes > 0);
        let arriving = others.filter_map(|(key, body)| Some((body.last_progress?, *key)));
        arriving.min().map(|(_, key)| key)
    }
}

/// One body's place in its room, until this is dropped.
pub(crate) struct Upload {
    uploads: Arc<Uploads>,
    room: RoomKey,
    key: u64,
    room_bytes: usize,
    eviction: CancellationToken,
}

impl Upload {
    /// Makes room for the body, of which there are now so many bytes.
    pub(crate) fn grow_to(&self, bytes: usize) -> Result<()> {
        self.resize(bytes, Some(Instant::now()))
    }

    /// The same, for the whole body. From now on it gives way to no other.
    pub(crate) fn complete(&self, bytes: usize) -> Result<()> {
        self.resize(bytes, None)
    }

    /// Returns once the body has had to give way.
    pub(crate) async fn evicted(&self) {
        self.eviction.cancelled().await;
    }

    fn resize(&self, bytes: usize, last_progress: Option<Instant>) -> Result<()> {
        let mut rooms = self.uploads.rooms.lock();
        let room = rooms.get_mut(&self.room).ok_or(Refusal::TooSlow)?;
        let body = room.bodies.get_mut(&self.key).ok_or(Refusal::TooSlow)?;
        room.bytes = room.bytes - body.bytes + bytes;
        (body.bytes, body.last_progress) = (bytes, last_progress);
        while room.bytes > self.room_bytes {
            // Otherwise the room is full of whole bodies, which will soon have been written.
            let silent = room.silent_for_longest(self.key);
            room.remove(silent.ok_or(Refusal::RateLimited(Duration::ZERO))?);
        }
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let mut rooms = self.uploads.rooms.lock();
        let Some(room) = rooms.get_mut(&self.room) else { return };
        room.remove(self.key);
        if room.bodies.is_empty() {
            rooms.remove(&self.room);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LARGEST: usize = 100;

    fn begin(uploads: &Arc<Uploads>, address: u8) -> Upload {
        uploads.begin::<()>(Sender::Stranger(([192, 0, 2, address], 1).into()), None, LARGEST)
    }

    #[test]
    fn in_a_full_room_the_senders_own_longest_silent_body_gives_way() {
        let uploads = Arc::default();
        let bodies = [2, 1, 1, 1, 1].map(|address| begin(&uploads, address));
        bodies.iter().for_each(|body| body.grow_to(LARGEST - 1).unwrap());
        bodies[1].complete(LARGEST).unwrap();
        bodies[2].grow_to(LARGEST).unwrap();

        begin(&uploads, 1).grow_to(LARGEST / 2).unwrap();
        let has_given_way = bodies.each_ref().map(|body| body.eviction.is_cancelled());
        assert_eq!(has_given_way, [false, false, false, true, false]);
        assert!(matches!(bodies[3].grow_to(LARGEST), Err(Refusal::TooSlow)));
        drop(bodies);
        assert!(uploads.rooms.lock().is_empty());
    }

    #[test]
    fn a_room_that_is_full_of_whole_bodies_takes_no_more() {
        let uploads = Arc::default();
        let bodies = [1; LARGEST_BODIES].map(|address| begin(&uploads, address));
        bodies.iter().for_each(|body| body.complete(LARGEST).unwrap());
        assert!(matches!(begin(&uploads, 1).grow_to(1), Err(Refusal::RateLimited(_))));
    }
}
