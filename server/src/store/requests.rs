//! A request's life, as its host drives it.
//!
//! ```text
//! pending --> answered | withdrawn(reason) | expired
//! ```
//!
//! Every way out of `pending` goes through [`Tx::close`], a compare-and-set, and there is no way
//! back in: an end that arrives before its request leaves a row that blocks it.

use std::time::Duration;

use wristpass_protocol::api::{
    Ending, LONGEST_REQUEST, NewRequest, PushNote, Reason, RequestStatus, SealedReceipt, State,
    StoredAnswer,
};
use wristpass_protocol::envelope::Sealed;
use wristpass_protocol::id::{DeviceId, Digest, HostId, RequestId, Slot};

use super::Tx;
use super::columns::{Text, length, text};
use super::tx::Change;
use crate::config::Limits;
use crate::leases::Leased;
use crate::refusal::{Refusal, Result};
use crate::waiters::Topic;

/// A request's row. Keys rise in the order of arrival, and are never reused.
pub(super) type RequestRow = i64;

const OVERDUE: &str = "SELECT key FROM requests WHERE ended_at IS NULL AND expires_at <= ?";

struct Known {
    key: RequestRow,
    fingerprint: Option<Digest>,
    leased: bool,
}

impl Tx<'_> {
    /// `fingerprint` tells a retry from another request under the same id.
    pub(crate) fn open_request(
        &mut self,
        (host, id): Leased,
        request: &NewRequest,
        fingerprint: Digest,
        limits: &Limits,
        watch_delay: Duration,
    ) -> Result<RequestStatus> {
        self.require_host(host)?;
        let leased = match self.find(host, id)? {
            Some(known) if known.fingerprint.is_some_and(|first| first != fingerprint) => {
                return Err(Refusal::Conflict("Another request has this id. Ask under a new one."));
            }
            Some(known) => known.leased,
            None => {
                self.insert((host, id), request, fingerprint, limits, watch_delay)?;
                !request.notice
            }
        };
        if leased {
            self.changes.push(Change::Lease((host, id)));
        }
        self.request_status(host, id)
    }

    fn insert(
        &mut self,
        (host, id): Leased,
        request: &NewRequest,
        fingerprint: Digest,
        limits: &Limits,
        watch_delay: Duration,
    ) -> Result<()> {
        let NewRequest { slot, notice, takes_reply, quiet, expires_at, .. } = *request;
        if expires_at <= self.now || expires_at > self.now + LONGEST_REQUEST {
            return Err(Refusal::BadExpiry);
        }
        let paired = self.devices_of(host)?;
        let deliveries: Vec<_> =
            request.deliveries.iter().filter(|to| paired.contains(&to.device)).collect();
        if deliveries.is_empty() {
            return Err(Refusal::NoDevices);
        }
        if let Some((predecessor, _)) = self.pending_in(host, slot)? {
            self.withdraw(predecessor, Reason::Replaced)?;
        }
        self.make_room_for_pending(host, limits)?;

        // Never below the clock, so that a relay restored from a backup doesn't reuse a number.
        let seq: i64 = self.value(
            "UPDATE hosts SET last_seq = max(last_seq + 1, ?) WHERE id = ? RETURNING last_seq",
            (self.now.0, host.0),
        )?;
        let sizes = deliveries.iter().map(|to| to.content.card.0.len() + to.content.banner.0.len());
        let bytes = length(sizes.sum());
        self.require_disk_space(bytes.unsigned_abs())?;
        let key: RequestRow = self.value(
            "INSERT INTO requests
                 (host, id, seq, slot, fingerprint, notice, takes_reply, quiet, expires_at, bytes)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
            (
                host.0,
                id.0,
                seq,
                slot.0,
                fingerprint.0,
                notice,
                takes_reply,
                quiet,
                expires_at.0,
                bytes,
            ),
        )?;
        self.keep_within_stored_bytes(host, limits)?;

        for to in &deliveries {
            self.execute(
                "INSERT INTO deliveries (request, device, push_result) VALUES (?, ?, '')",
                (key, to.device.0),
            )?;
            self.execute(
                "INSERT INTO contents (request, device, banner, card) VALUES (?, ?, ?, ?)",
                (key, to.device.0, &to.content.banner.0, &to.content.card.0),
            )?;
            self.wake(Topic::Inbox(to.device));
        }
        for to in deliveries {
            let mut delay = Duration::from_millis(request.push_delay_ms.into());
            let mut reminder =
                request.remind_after_ms.map(|it| delay + Duration::from_millis(it.into()));
            if !watch_delay.is_zero() && self.is_reached_through_phone(key, to.device)? {
                // A notice stays up unanswered, so the Watch's own push would always buzz again, as
                // its own reminder would. Those wait for good, unless the phone's fails.
                delay += if notice { LONGEST_REQUEST } else { watch_delay };
                reminder = reminder.and(Some(LONGEST_REQUEST));
            }
            self.queue_alert(key, to.device, delay)?;
            reminder
                .into_iter()
                .try_for_each(|delay| self.queue_reminder(key, to.device, delay))?;
        }
        Ok(())
    }

    /// Withdraws notices, oldest first: no agent waits for one, so they must not lock a prompt out.
    fn make_room_for_pending(&mut self, host: HostId, limits: &Limits) -> Result<()> {
        let limit = limits.pending_per_host.get();
        let count = "SELECT count(*) FROM requests INDEXED BY pending_requests
             WHERE host = ? AND ended_at IS NULL";
        while self.value::<u32>(count, [host.0])? >= limit {
            let oldest = self.row(
                "SELECT key FROM requests INDEXED BY pending_requests
                 WHERE host = ? AND ended_at IS NULL AND notice ORDER BY seq LIMIT 1",
                [host.0],
                |row| row.get(0),
            )?;
            let full = Refusal::LimitReached {
                limit: limit.into(),
                of: "pending requests",
                remedy: "Answer some of them first.",
            };
            self.withdraw(oldest.ok_or(full)?, Reason::Replaced)?;
        }
        Ok(())
    }

    pub(crate) fn request_status(&self, host: HostId, id: RequestId) -> Result<RequestStatus> {
        self.require_host(host)?;
        let found = self.row(
            "SELECT key, state, reason, answered_by, answer, max(? - ended_at, 0) AS age
             FROM requests WHERE host = ? AND id = ?",
            (self.now.0, host.0, id.0),
            |row| {
                let device = row.get::<_, Option<_>>("answered_by")?.map(DeviceId);
                let answer = row.get::<_, Option<_>>("answer")?.map(Sealed);
                let age_ms = row.get::<_, Option<i64>>("age")?.map(i64::unsigned_abs);
                let answer = device.zip(answer).map(|(device, answer)| StoredAnswer {
                    device,
                    answer,
                    age_ms,
                });
                Ok((
                    row.get::<_, RequestRow>("key")?,
                    text(row, "state")?,
                    text(row, "reason")?,
                    answer,
                ))
            },
        )?;
        let (key, state, reason, answer) = found.ok_or(Refusal::NoSuchRequest)?;
        let pushes = self.rows(
            "SELECT device, push_result FROM deliveries WHERE request = ? ORDER BY rowid",
            [key],
            |row| Ok(PushNote { device: DeviceId(row.get(0)?), result: row.get(1)? }),
        )?;
        Ok(RequestStatus { state, reason, answer, pushes })
    }

    pub(crate) fn end_request(
        &mut self,
        (host, id): Leased,
        ending: &Ending,
        limits: &Limits,
    ) -> Result<RequestStatus> {
        self.require_host(host)?;
        let Some(Known { key, .. }) = self.find(host, id)? else {
            self.execute(
                "INSERT INTO requests (host, id, expires_at, state, reason, ended_at)
                 VALUES (?, ?, ?, 'withdrawn', ?, ?)",
                (host.0, id.0, (self.now + LONGEST_REQUEST).0, Text(ending.reason), self.now.0),
            )?;
            self.keep_within_stored_bytes(host, limits)?;
            return self.request_status(host, id);
        };
        self.withdraw(key, ending.reason)?;
        if let Some(revision) = ending.overruled_in {
            self.queue_overruling(key, revision)?;
        }
        let mut added = 0;
        for to in &ending.receipts {
            added += self.keep_first_receipt(key, to)?;
        }
        for to in &ending.updates {
            added += self.keep_latest_update(key, to, ending.revision)?;
        }
        let sql = "UPDATE requests SET awaited = 0, bytes = bytes + ? WHERE key = ?";
        self.execute(sql, (added, key))?;
        // An end is never refused for room. At worst its own receipts give way.
        self.make_room(host, limits)?;
        self.request_status(host, id)
    }

    /// Returns how many bytes that adds.
    fn keep_first_receipt(&mut self, key: RequestRow, to: &SealedReceipt) -> Result<i64> {
        let stored = self.execute(
            "UPDATE deliveries SET receipt = ? WHERE request = ? AND device = ? AND receipt IS NULL",
            (&to.receipt.0, key, to.device.0),
        )?;
        if stored == 0 {
            return Ok(0);
        }
        self.wake(Topic::Inbox(to.device));
        Ok(length(to.receipt.0.len()))
    }

    /// Returns how many bytes that adds, which is negative if it replaces a longer update.
    ///
    /// The request then counts as the last to have ended in that device's inbox, so a device that
    /// follows only the latest few still sees it.
    fn keep_latest_update(
        &mut self,
        key: RequestRow,
        to: &SealedReceipt,
        revision: u32,
    ) -> Result<i64> {
        let replaced = self.row(
            "SELECT coalesce(octet_length(receipt_update), 0) FROM deliveries
             WHERE request = ? AND device = ? AND coalesce(update_revision, -1) < ?",
            (key, to.device.0, revision),
            |row| row.get::<_, i64>(0),
        )?;
        let Some(replaced_bytes) = replaced else { return Ok(0) };
        self.execute(
            "UPDATE deliveries SET receipt_update = ?, update_revision = ?, ended_at = ?
             WHERE request = ? AND device = ?",
            (&to.receipt.0, revision, self.now.0, key, to.device.0),
        )?;
        self.wake(Topic::Inbox(to.device));
        Ok(length(to.receipt.0.len()) - replaced_bytes)
    }

    pub(crate) fn clear_slot(&mut self, host: HostId, slot: Slot) -> Result<()> {
        match self.pending_in(host, slot)? {
            Some((key, true)) => self.withdraw(key, Reason::Cleared),
            _ => Ok(()),
        }
    }

    pub(super) fn has_overdue(&self) -> Result<bool> {
        self.exists(OVERDUE, [self.now.0])
    }

    pub(crate) fn expire_overdue(&mut self) -> Result<()> {
        for key in self.rows(OVERDUE, [self.now.0], |row| row.get(0))? {
            self.close(key, State::Expired, None)?;
        }
        Ok(())
    }

    /// The requests that a host should be polling for.
    pub(crate) fn leased_requests(&self) -> Result<Vec<Leased>> {
        let sql = "SELECT host, id FROM requests WHERE ended_at IS NULL AND NOT notice";
        self.rows(sql, (), |row| Ok((HostId(row.get(0)?), RequestId(row.get(1)?))))
    }

    pub(crate) fn withdraw_abandoned(&mut self, requests: Vec<Leased>) -> Result<()> {
        for (host, id) in requests {
            if let Some(known) = self.find(host, id)? {
                self.withdraw(known.key, Reason::HostGone)?;
            }
            // Also where the row is gone, with its revoked host.
            self.changes.push(Change::Release((host, id)));
        }
        Ok(())
    }

    /// What was pending in a backup may have ended since, and must not come back. A hook that still
    /// waits asks again.
    pub(crate) fn withdraw_restored(&mut self) -> Result<()> {
        let sql = "SELECT key FROM requests WHERE ended_at IS NULL";
        for key in self.rows(sql, (), |row| row.get(0))? {
            self.withdraw(key, Reason::HostGone)?;
        }
        self.execute("DELETE FROM outbox", ()).map(drop)
    }

    fn withdraw(&mut self, key: RequestRow, reason: Reason) -> Result<()> {
        self.close(key, State::Withdrawn, Some(reason))
    }

    /// Ends the request if it is pending, and otherwise does nothing.
    pub(super) fn close(
        &mut self,
        key: RequestRow,
        state: State,
        reason: Option<Reason>,
    ) -> Result<()> {
        let closed = self.row(
            "UPDATE requests SET state = ?, reason = ?, ended_at = ?
             WHERE key = ? AND ended_at IS NULL RETURNING host, id",
            (Text(state), Text(reason), self.now.0, key),
            |row| Ok((HostId(row.get(0)?), RequestId(row.get(1)?))),
        )?;
        let Some((host, id)) = closed else { return Ok(()) };
        self.changes.push(Change::Release((host, id)));
        self.wake(Topic::Request(host, id));
        let sql = "UPDATE deliveries SET ended_at = ? WHERE request = ? RETURNING device";
        for device in self.rows(sql, (self.now.0, key), |row| row.get(0).map(DeviceId))? {
            self.wake(Topic::Inbox(device));
        }
        self.queue_settlement(key)
    }

    fn find(&self, host: HostId, id: RequestId) -> Result<Option<Known>> {
        self.row(
            "SELECT key, fingerprint, ended_at IS NULL AND NOT notice AS leased
             FROM requests WHERE host = ? AND id = ?",
            (host.0, id.0),
            |row| {
                let fingerprint = row.get::<_, Option<_>>("fingerprint")?.map(Digest);
                Ok(Known { key: row.get("key")?, fingerprint, leased: row.get("leased")? })
            },
        )
    }

    /// The slot's pending request, and whether it is a notice. Only the newest can be pending.
    fn pending_in(&self, host: HostId, slot: Slot) -> Result<Option<(RequestRow, bool)>> {
        self.row(
            "SELECT key, notice FROM (
                 SELECT * FROM requests WHERE host = ? AND slot = ? ORDER BY seq DESC LIMIT 1
             ) WHERE ended_at IS NULL",
            (host.0, slot.0),
            |row| row.try_into(),
        )
    }
}
