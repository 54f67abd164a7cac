//! Keeps one caller from crowding out the others.
//!
//! A host or a device has a rate of its own and a few lanes for writes, and its calls take turns at
//! having their token checked and at reading for a poll. So however much it sends, only a few of its
//! calls stand ahead of someone else's. Strangers all take turns with each other.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::IpAddr;
use std::sync::Arc;

use governor::clock::Clock as _;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wristpass_protocol::id::{Digest, PairingId, Token};

use crate::address::{network, subscriber};
use crate::config::Limits;
use crate::refusal::{Refusal, Result};
use crate::store::Caller;
use crate::waiters::Topic;

const WRITE_LANES: usize = 4;
const CHECKS_PER_ADDRESS: usize = 4;

/// What a call with an invite or a pairing link counts against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Attempt {
    Invite(Digest),
    Pairing(PairingId),
    /// It was no good, and came from this subscriber.
    Failed(IpAddr),
}

pub(crate) struct Throttle {
    calls: DefaultKeyedRateLimiter<Caller>,
    attempts: DefaultKeyedRateLimiter<Attempt>,
    /// By a byte of the token's hash, so that made-up tokens can't fill the memory.
    token_checks: Slots<(IpAddr, u8)>,
    address_checks: Slots<IpAddr>,
    lanes: Slots<Caller>,
    polls: Slots<Option<Caller>>,
    connections: Slots<IpAddr>,
    strangers_by_network: Slots<IpAddr>,
    strangers: Semaphore,
}

impl Throttle {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            calls: RateLimiter::keyed(Quota::per_minute(limits.calls_per_minute)),
            attempts: RateLimiter::keyed(Quota::per_minute(limits.attempts_per_minute)),
            token_checks: Slots::new(1),
            address_checks: Slots::new(CHECKS_PER_ADDRESS),
            lanes: Slots::new(WRITE_LANES),
            polls: Slots::new(1),
            connections: Slots::new(limits.connections_per_address.get() as usize),
            strangers_by_network: Slots::new(1),
            strangers: Semaphore::new(1),
        }
    }

    pub(crate) fn call(&self, caller: Caller) -> Result<()> {
        count(&self.calls, &caller)
    }

    pub(crate) fn attempt(&self, attempt: Attempt) -> Result<()> {
        count(&self.attempts, &attempt)
    }

    /// Lets one stranger through at a time, and all other work go first. However many connections
    /// strangers keep busy, they then take the processor as one would. Each network has one place in
    /// the queue, so a browser that loads the web app doesn't wait behind a whole flood.
    pub(crate) async fn strangers_turn(&self, from: IpAddr) {
        let _place = self.strangers_by_network.take(network(from)).await;
        let _turn = self.strangers.acquire().await;
        tokio::task::yield_now().await;
    }

    /// Runs the check of a token in its turn. A flood with one token queues behind itself, and one
    /// with many behind its address.
    pub(crate) async fn in_turn<T>(
        &self,
        token: &Token,
        from: IpAddr,
        check: impl Future<Output = T>,
    ) -> T {
        let from = subscriber(from);
        let _token = self.token_checks.take((from, Digest::of(token.0).0[0])).await;
        let _address = self.address_checks.take(from).await;
        check.await
    }

    pub(crate) async fn write_lane(&self, caller: Caller) -> OwnedSemaphorePermit {
        self.lanes.take(caller).await
    }

    /// Runs a poll's reading in its turn, since one change can wake thousands of one caller's polls.
    /// Those for pairings count as one caller's.
    pub(crate) async fn polling<T>(&self, topic: Topic, read: impl Future<Output = T>) -> T {
        let caller = match topic {
            Topic::Request(host, _) | Topic::SessionDemands(host) => Some(Caller::Host(host)),
            Topic::Inbox(device) | Topic::SessionList(device) => Some(Caller::Device(device)),
            Topic::Pairing(_) | Topic::Outbox => None,
        };
        let _turn = self.polls.take(caller).await;
        read.await
    }

    /// Nothing if the address has too many connections already.
    pub(crate) fn connection(&self, address: IpAddr) -> Option<OwnedSemaphorePermit> {
        self.connections.of(subscriber(address)).try_acquire_owned().ok()
    }

    /// Frees what is kept for callers who have gone quiet. Strangers can bring a new address with each
    /// call, so this must run often.
    pub(crate) fn forget_idle(&self) {
        self.calls.retain_recent();
        self.attempts.retain_recent();
        self.token_checks.forget_idle();
        self.address_checks.forget_idle();
        self.lanes.forget_idle();
        self.polls.forget_idle();
        self.connections.forget_idle();
        self.strangers_by_network.forget_idle();
    }
}

fn count<K: Hash + Eq + Clone>(limiter: &DefaultKeyedRateLimiter<K>, key: &K) -> Result<()> {
    let refuse = |wait: governor::NotUntil<_>| wait.wait_time_from(limiter.clock().now());
    limiter.check_key(key).map_err(refuse).map_err(Refusal::RateLimited)
}

/// So many permits for each key.
struct Slots<K> {
    each: usize,
    by_key: Mutex<HashMap<K, Arc<Semaphore>>>,
}

impl<K: Hash + Eq> Slots<K> {
    fn new(each: usize) -> Self {
        Self { each, by_key: Mutex::default() }
    }

    fn of(&self, key: K) -> Arc<Semaphore> {
        self.by_key.lock().entry(key).or_insert_with(|| Semaphore::new(self.each).into()).clone()
    }

    async fn take(&self, key: K) -> OwnedSemaphorePermit {
        self.of(key).acquire_owned().await.expect("slots are never closed")
    }

    fn forget_idle(&self) {
        self.by_key.lock().retain(|_, slots| Arc::strong_count(slots) > 1);
    }
}
