//! The outbox. A push is queued in the transaction that gives cause for it, so a crash loses none,
//! and what it says is worked out only when its turn comes, so none is sent that is out of date.

use std::time::Duration;

use wristpass_protocol::api::{PushTarget, Reason, State};
use wristpass_protocol::envelope::Sealed;
use wristpass_protocol::id::{DeviceId, HostId, RequestId, Slot};
use wristpass_protocol::push::{self, Event, Subject, Sweep};
use wristpass_protocol::time::Timestamp;

use super::Tx;
use super::columns::{Text, length, text};
use super::push_result::PushResult;
use super::requests::RequestRow;
use crate::push::{Attempt, Message};
use crate::refusal::{Refusal, Result};
use crate::waiters::Topic;

const ENDED_FIRST: &str = "it ended first";
const NOT_REGISTERED: &str = "the device has not registered for pushes";
/// How long a push service keeps trying with a push that is no request's alert.
const NON_ALERT_LIFETIME: Duration = Duration::from_secs(3600);

/// A row of the outbox.
#[derive(Clone, Copy)]
pub(crate) struct QueuedPush {
    id: i64,
    device: DeviceId,
    /// The request that this alerts to, whose host hears how it went.
    alert: Option<RequestRow>,
    is_reminder: bool,
    /// How many tries have failed.
    pub tries: usize,
}

/// What to do with a queued push, now that its turn has come.
pub(crate) enum PushPlan {
    Send(Box<Message>),
    Skip(&'static str),
}

/// The request that an entry is about.
struct About {
    host: HostId,
    id: RequestId,
    seq: i64,
    slot: Slot,
    notice: bool,
    quiet: bool,
    expires_at: Timestamp,
    state: State,
    reason: Option<Reason>,
    answered_by: Option<DeviceId>,
}

impl Tx<'_> {
    pub(super) fn queue_alert(
        &mut self,
        key: RequestRow,
        device: DeviceId,
        delay: Duration,
    ) -> Result<()> {
        if self.push_target(device)?.is_none() {
            return self.note_push(key, device, PushResult::Skipped(NOT_REGISTERED));
        }
        self.execute(
            "INSERT INTO outbox (device, request, due_at) VALUES (?, ?, ?)",
            (device.0, key, (self.now + delay).0),
        )?;
        self.wake(Topic::Outbox);
        self.note_push(
            key,
            device,
            if delay.is_zero() { PushResult::Queued } else { PushResult::Held },
        )
    }

    /// Calls off an ended request's alerts, and queues the replacement of those that have left.
    ///
    /// One may be leaving at this moment, so which have left is decided later, in each device's
    /// turn. The device that answered knows already, and a notice that ran out is nobody's news.
    pub(super) fn queue_settlement(&mut self, key: RequestRow) -> Result<()> {
        self.execute("DELETE FROM outbox WHERE request = ?", [key])?;
        self.execute(
            "UPDATE deliveries SET push_result = ? WHERE request = ? AND push_result IN (?, ?)",
            (PushResult::Skipped(ENDED_FIRST), key, PushResult::Queued, PushResult::Held),
        )?;
        let queued = self.execute(
            "INSERT INTO outbox (device, request, due_at)
             SELECT device, key, ?2
             FROM requests CROSS JOIN deliveries ON request = key CROSS JOIN devices ON devices.id = device
             WHERE key = ?1 AND push_target ->> 'provider' = 'apns'
                 AND device IS NOT answered_by AND NOT (notice AND state = 'expired')",
            (key, self.now.0),
        )?;
        if queued > 0 {
            self.wake(Topic::Outbox);
        }
        Ok(())
    }

    /// Tells the device that answered that its answer has lost, unless its update has that revision
    /// already. It has stopped listening, and a notification of its own may still say "sent".
    pub(super) fn queue_overruling(&mut self, key: RequestRow, revision: u32) -> Result<()> {
        let queued = self.execute(
            "INSERT INTO outbox (device, request, due_at)
             SELECT device, key, ?3
             FROM requests CROSS JOIN deliveries ON request = key AND device = answered_by
             WHERE key = ?1 AND coalesce(update_revision, -1) < ?2
                 AND device NOT IN (SELECT device FROM outbox WHERE request = ?1)",
            (key, revision, self.now.0),
        )?;
        if queued > 0 {
            self.wake(Topic::Outbox);
        }
        Ok(())
    }

    /// A device has at most one test waiting.
    pub(crate) fn queue_test(&mut self, device: DeviceId) -> Result<()> {
        self.require_device(device)?;
        self.push_target(device)?.ok_or(Refusal::NoPushTarget)?;
        self.execute("DELETE FROM outbox WHERE request IS NULL AND device = ?", [device.0])?;
        self.execute("INSERT INTO outbox (device, due_at) VALUES (?, ?)", (device.0, self.now.0))?;
        self.wake(Topic::Outbox);
        Ok(())
    }

    pub(crate) fn devices_with_due_pushes(&self) -> Result<Vec<DeviceId>> {
        self.rows(
            "SELECT DISTINCT device FROM outbox CROSS JOIN devices ON devices.id = device
             WHERE due_at <= ?1 AND push_after <= ?1",
            [self.now.0],
            |row| row.get(0).map(DeviceId),
        )
    }

    /// The device's oldest due entry, and what to do with it as things stand now.
    pub(crate) fn next_push(&self, device: DeviceId) -> Result<Option<(QueuedPush, PushPlan)>> {
        let due = self.row(
            "SELECT outbox.id, request, tries, is_reminder
             FROM outbox CROSS JOIN devices ON devices.id = device
             WHERE device = ?1 AND due_at <= ?2 AND push_after <= ?2 ORDER BY due_at, outbox.id LIMIT 1",
            (device.0, self.now.0),
            |row| <(i64, Option<RequestRow>, u16, bool)>::try_from(row),
        )?;
        let Some((id, key, tries, is_reminder)) = due else { return Ok(None) };
        let request = key.map(|key| self.about(key).map(|about| (key, about))).transpose()?;
        let pending = request.as_ref().is_some_and(|(_, about)| about.state == State::Pending);
        let entry = QueuedPush {
            id,
            device,
            alert: key.filter(|_| pending),
            is_reminder,
            tries: tries.into(),
        };
        let plan = match (self.push_target(device)?, request) {
            (None, _) => PushPlan::Skip(NOT_REGISTERED),
            (Some(to), None) => PushPlan::Send(self.non_alert(to, Event::Test)),
            (Some(to), Some((key, about))) if pending => {
                self.alert(to, device, key, &About { quiet: about.quiet && !is_reminder, ..about })?
            }
            (Some(to), Some((_, about))) if about.answered_by == Some(device) => {
                let mut message =
                    self.non_alert(to, Event::Overruled { host: about.host, request: about.id });
                message.may_be_stored = !self.has_pending_prompt(device)?;
                PushPlan::Send(message)
            }
            (Some(to), Some((key, about))) => self.settlement(to, device, key, &about)?,
        };
        Ok(Some((entry, plan)))
    }

    fn alert(
        &self,
        to: PushTarget,
        device: DeviceId,
        key: RequestRow,
        about: &About,
    ) -> Result<PushPlan> {
        if about.expires_at <= self.now {
            return Ok(PushPlan::Skip(ENDED_FIRST));
        }
        let told_before = || {
            self.exists(
                "SELECT 1 FROM requests CROSS JOIN deliveries ON request = key
                 WHERE host = ? AND slot = ? AND device = ? AND push_result = ?",
                (about.host.0, about.slot.0, device.0, PushResult::Sent),
            )
        };
        let sql = "SELECT banner FROM contents WHERE request = ? AND device = ?";
        let event = Event::Request {
            subject: self.subject(about)?,
            banner: Sealed(self.value(sql, (key, device.0))?),
            quiet: about.quiet && told_before()?,
        };
        Ok(PushPlan::Send(Box::new(Message {
            to,
            event,
            urgent: !about.notice,
            may_be_stored: !(about.notice && self.has_pending_prompt(device)?),
            made_at: self.now,
            expires_at: about.expires_at,
        })))
    }

    /// An offline device keeps one push for each app, and a slot shows one banner, so a
    /// replacement could take a live prompt's place in either.
    fn settlement(
        &self,
        to: PushTarget,
        device: DeviceId,
        key: RequestRow,
        about: &About,
    ) -> Result<PushPlan> {
        let alerted = self.exists(
            "SELECT 1 FROM deliveries WHERE request = ? AND device = ? AND push_result = ?",
            (key, device.0, PushResult::Sent),
        )?;
        let succeeded = self.exists(
            "SELECT 1 FROM requests WHERE host = ? AND slot = ? AND seq > ?",
            (about.host.0, about.slot.0, about.seq),
        )?;
        if !alerted {
            return Ok(PushPlan::Skip("there is no banner to replace"));
        }
        if succeeded || self.has_pending_prompt(device)? {
            return Ok(PushPlan::Skip("it could displace a live prompt"));
        }
        let (state, reason) = (about.state, about.reason);
        let event = Event::Settled { subject: self.subject(about)?, state, reason };
        Ok(PushPlan::Send(self.non_alert(to, event)))
    }

    /// A test, a correction or the replacement of a banner. No one waits for it.
    fn non_alert(&self, to: PushTarget, event: Event) -> Box<Message> {
        let expires_at = self.now + NON_ALERT_LIFETIME;
        Box::new(Message {
            to,
            event,
            urgent: false,
            may_be_stored: true,
            made_at: self.now,
            expires_at,
        })
    }

    /// Records how a try went. A failure that may pass is tried again after `retry_in`, if given.
    pub(crate) fn finish_push(
        &mut self,
        entry: QueuedPush,
        attempt: &Attempt,
        retry_in: Option<Duration>,
    ) -> Result<()> {
        let device = entry.device;
        let (result, last_push) = match attempt {
            Attempt::Sent => (PushResult::Sent, Some((true, "The push service took it"))),
            Attempt::Skipped(why) => (PushResult::Skipped(why), None),
            Attempt::Failed { why, .. } => (PushResult::Failed(why), Some((false, why.as_str()))),
        };
        if let Some((ok, message)) = last_push {
            self.set_last_push(device, ok, message.into())?;
        }
        let requeued = match retry_in {
            Some(wait) => self.execute(
                "UPDATE outbox SET tries = tries + 1, due_at = ? WHERE id = ?",
                ((self.now + wait).0, entry.id),
            )?,
            None => self.execute("DELETE FROM outbox WHERE id = ?", [entry.id]).map(|_| 0)?,
        };
        let result = if requeued == 1 { PushResult::Queued } else { result };
        let Some(key) = entry.alert else { return Ok(()) };
        match attempt {
            Attempt::Sent if entry.is_reminder => self.note_reminder(key, device)?,
            Attempt::Sent => {}
            _ => self.release_watch(key, device, entry.is_reminder)?,
        }
        // A reminder that fails leaves the first alert where it is.
        if entry.is_reminder && !matches!(attempt, Attempt::Sent) {
            return Ok(());
        }
        self.note_push(key, device, result)
    }

    /// Holds back all of a device's pushes, as its push service asked.
    pub(crate) fn pause_pushes(&mut self, device: DeviceId, pause: Duration) -> Result<()> {
        let sql = "UPDATE devices SET push_after = ? WHERE id = ?";
        self.execute(sql, ((self.now + pause).0, device.0)).map(drop)
    }

    /// Forgets a target that died at `since`, unless the device has registered again after that.
    pub(crate) fn drop_push_target(
        &mut self,
        device: DeviceId,
        target: &PushTarget,
        since: Timestamp,
    ) -> Result<()> {
        self.execute(
            "UPDATE devices SET push_target = NULL
             WHERE id = ? AND push_target = ? AND push_registered_at <= ?",
            (device.0, Text(target), since.0),
        )?;
        Ok(())
    }

    fn note_push(&self, key: RequestRow, device: DeviceId, result: PushResult<'_>) -> Result<()> {
        let sql = "UPDATE deliveries SET push_result = ? WHERE request = ? AND device = ?";
        self.execute(sql, (result, key, device.0)).map(drop)
    }

    fn push_target(&self, device: DeviceId) -> Result<Option<PushTarget>> {
        let Text(target) =
            self.value("SELECT push_target FROM devices WHERE id = ?", [device.0])?;
        Ok(target)
    }

    fn has_pending_prompt(&self, device: DeviceId) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM deliveries CROSS JOIN requests ON key = request
             WHERE device = ? AND deliveries.ended_at IS NULL AND NOT notice",
            [device.0],
        )
    }

    fn about(&self, key: RequestRow) -> Result<About> {
        let about = self.row("SELECT * FROM requests WHERE key = ?", [key], |row| {
            Ok(About {
                host: HostId(row.get("host")?),
                id: RequestId(row.get("id")?),
                seq: row.get("seq")?,
                slot: Slot(row.get("slot")?),
                notice: row.get("notice")?,
                quiet: row.get("quiet")?,
                expires_at: Timestamp(row.get("expires_at")?),
                state: text(row, "state")?,
                reason: text(row, "reason")?,
                answered_by: row.get::<_, Option<_>>("answered_by")?.map(DeviceId),
            })
        })?;
        about.ok_or(Refusal::NoSuchRequest)
    }

    fn subject(&self, about: &About) -> Result<Subject> {
        let host = about.host;
        let latest = self.value("SELECT last_seq FROM hosts WHERE id = ?", [host.0])?;
        let pending = self.rows(
            "SELECT seq FROM requests INDEXED BY pending_requests
             WHERE host = ? AND ended_at IS NULL ORDER BY seq LIMIT ?",
            (host.0, length(push::MAX_LIVE + 1)),
            |row| row.get(0),
        )?;
        let (tag, sweep) = (push::tag(host, about.slot), Sweep::new(latest, pending));
        Ok(Subject { host, request: about.id, seq: about.seq, tag, sweep })
    }
}
