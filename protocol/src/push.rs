//! What a push carries, whichever service delivers it. The relay writes it, so only the sealed
//! banner inside can be trusted.

use serde::{Deserialize, Serialize};

use crate::api::{Reason, State};
use crate::envelope::Sealed;
use crate::id::{Digest, HostId, RequestId, Slot};

/// How many pending requests a sweep can name.
pub const MAX_LIVE: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Push {
    pub v: u32,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Request {
        #[serde(flatten)]
        subject: Subject,
        banner: Sealed,
        /// Show it without a sound: the person has been told before.
        quiet: bool,
    },
    /// Replaces the banner of a request that has ended.
    Settled {
        #[serde(flatten)]
        subject: Subject,
        state: State,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<Reason>,
    },
    /// The host has corrected what it said of this device's answer, which did not count after all.
    Overruled {
        host: HostId,
        request: RequestId,
    },
    Test,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub host: HostId,
    pub request: RequestId,
    /// Rises with each of the host's requests.
    pub seq: i64,
    /// The collapse id: see [`tag`].
    pub tag: String,
    pub sweep: Sweep,
}

/// The collapse id of a slot. It covers the host, so no host can replace another's banner.
pub fn tag(host: HostId, slot: Slot) -> String {
    hex::encode(Digest::of([host.0, slot.0].concat()).truncated())
}

/// "Of this host's requests up to `through`, only those in `live` are pending."
///
/// An ended request never revives, so what a sweep calls ended stays true in whatever order pushes
/// arrive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sweep {
    pub through: i64,
    pub live: Vec<i64>,
}

impl Sweep {
    /// `pending` is in rising order. Past [`MAX_LIVE`], the sweep says nothing of the newer ones.
    pub fn new(latest: i64, mut pending: Vec<i64>) -> Self {
        let through = pending.get(MAX_LIVE).map_or(latest, |first_unnamed| first_unnamed - 1);
        pending.truncate(MAX_LIVE);
        Self { through, live: pending }
    }

    pub fn has_ended(&self, seq: i64) -> bool {
        seq <= self.through && !self.live.contains(&seq)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_never_calls_a_pending_request_ended() {
        let pending: Vec<i64> = (1..=40).map(|n| n * 2).collect();
        let sweep = Sweep::new(100, pending.clone());
        assert_eq!(sweep.live.len(), MAX_LIVE);
        assert!(pending.iter().all(|&seq| !sweep.has_ended(seq)));
        assert!(sweep.has_ended(33));
    }

    #[test]
    fn a_sweep_says_nothing_of_later_requests() {
        let sweep = Sweep::new(5, vec![2]);
        let ended: Vec<i64> = (1..=6).filter(|&seq| sweep.has_ended(seq)).collect();
        assert_eq!(ended, [1, 3, 4, 5]);
    }
}
