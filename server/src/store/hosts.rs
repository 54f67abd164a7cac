//! Hosts, the relay's tenants. Only a single-use invite makes one, and only hashes of invites and
//! tokens are stored.

use std::time::Duration;

use wristpass_protocol::api::{DeviceStatus, Enrolment, HostStatus};
use wristpass_protocol::id::{DeviceId, Digest, HostId, InviteCode, Token};
use wristpass_protocol::time::Timestamp;

use super::columns::text;
use super::{Caller, Tx};
use crate::refusal::{Refusal, Result};

const INVITE_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// A host, as the operator sees it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct HostEntry {
    pub id: HostId,
    pub name: String,
    pub last_seen_at: Timestamp,
    pub devices: u32,
    pub pending: u32,
    pub stored_bytes: i64,
}

impl Tx<'_> {
    pub(crate) fn invite(&mut self, name: Option<&str>) -> Result<InviteCode> {
        let code = InviteCode::random();
        self.execute(
            "INSERT INTO invites (code_hash, name, expires_at) VALUES (?, ?, ?)",
            (Digest::of(code.0).0, name, (self.now + INVITE_LIFETIME).0),
        )?;
        Ok(code)
    }

    /// An invite that is unused in a backup may have been used since.
    pub(crate) fn cancel_unused_invites(&mut self) -> Result<()> {
        self.execute("DELETE FROM invites WHERE used_by IS NULL", ()).map(drop)
    }

    /// Fails unless the invite is unused, or was used with this very token.
    pub(crate) fn invited_name(&self, invite: InviteCode, token: &Token) -> Result<Option<String>> {
        let name = self.row(
            "SELECT name FROM invites WHERE code_hash = ? AND expires_at > ?
             AND (used_by IS NULL OR used_by = (SELECT id FROM hosts WHERE token_hash = ?))",
            (Digest::of(invite.0).0, self.now.0, Digest::of(token.0).0),
            |row| row.get(0),
        )?;
        name.ok_or(Refusal::BadInvite)
    }

    /// A host that is already enrolled under the same token keeps all it has, and takes the name.
    pub(crate) fn enrol(&mut self, enrolment: &Enrolment) -> Result<HostStatus> {
        let (host, code_hash) = (enrolment.host, Digest::of(enrolment.invite.0));
        let token_hash = Digest::of(enrolment.token.0);
        let invited_as = self.invited_name(enrolment.invite, &enrolment.token)?;
        let invited_as = invited_as.filter(|_| enrolment.default_name);
        let taken = "SELECT 1 FROM hosts WHERE (id = ?) <> (token_hash = ?)";
        if self.exists(taken, (host.0, token_hash.0))? {
            return Err(Refusal::Conflict(
                "This host is enrolled under another token. Remove it with `wristpass relay hosts revoke`, and try again.",
            ));
        }
        self.execute(
            "INSERT INTO hosts (id, token_hash, name, last_seen_at) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET name = ?3",
            (host.0, token_hash.0, invited_as.as_ref().unwrap_or(&enrolment.name), self.now.0),
        )?;
        self.execute("UPDATE invites SET used_by = ? WHERE code_hash = ?", (host.0, code_hash.0))?;
        self.host_status(host)
    }

    pub(crate) fn authenticate_host(&self, token: &Token) -> Result<HostId> {
        let sql = "SELECT id FROM hosts WHERE token_hash = ?";
        let host = self.row(sql, [Digest::of(token.0).0], |row| row.get(0).map(HostId))?;
        host.ok_or(Refusal::UnknownHost)
    }

    /// A host can be revoked between its authentication and its work, or in the middle of a poll.
    pub(super) fn require_host(&self, host: HostId) -> Result<()> {
        let enrolled = self.exists("SELECT 1 FROM hosts WHERE id = ?", [host.0])?;
        enrolled.then_some(()).ok_or(Refusal::UnknownHost)
    }

    pub(crate) fn host_status(&self, host: HostId) -> Result<HostStatus> {
        let name = self.row("SELECT name FROM hosts WHERE id = ?", [host.0], |row| row.get(0))?;
        let devices = self.rows(
            "SELECT id, push_target ->> 'provider' AS push, last_push
             FROM pairs JOIN devices ON id = device WHERE host = ? ORDER BY pairs.rowid",
            [host.0],
            |row| {
                let id = DeviceId(row.get("id")?);
                Ok(DeviceStatus { id, push: row.get("push")?, last_push: text(row, "last_push")? })
            },
        )?;
        Ok(HostStatus { name: name.ok_or(Refusal::UnknownHost)?, devices })
    }

    pub(crate) fn mark_seen(&mut self, callers: impl IntoIterator<Item = Caller>) -> Result<()> {
        for caller in callers {
            let (sql, id) = match caller {
                Caller::Host(id) => ("UPDATE hosts SET last_seen_at = ? WHERE id = ?", id.0),
                Caller::Device(id) => ("UPDATE devices SET last_seen_at = ? WHERE id = ?", id.0),
            };
            self.execute(sql, (self.now.0, id))?;
        }
        Ok(())
    }

    pub(crate) fn hosts(&self) -> Result<Vec<HostEntry>> {
        self.rows(
            "SELECT id, name, last_seen_at, stored_bytes,
                 (SELECT count(*) FROM pairs WHERE host = hosts.id) AS devices,
                 (SELECT count(*) FROM requests INDEXED BY pending_requests
                  WHERE host = hosts.id AND ended_at IS NULL) AS pending
             FROM hosts ORDER BY name, id",
            (),
            |row| {
                Ok(HostEntry {
                    id: HostId(row.get("id")?),
                    name: row.get("name")?,
                    last_seen_at: Timestamp(row.get("last_seen_at")?),
                    devices: row.get("devices")?,
                    pending: row.get("pending")?,
                    stored_bytes: row.get("stored_bytes")?,
                })
            },
        )
    }

    /// Deletes the host with all that it stored, and the devices that had no other.
    pub(crate) fn revoke_host(&mut self, host: HostId) -> Result<()> {
        self.execute("DELETE FROM hosts WHERE id = ?", [host.0])?;
        self.execute("DELETE FROM devices WHERE id NOT IN (SELECT device FROM pairs)", ())?;
        Ok(())
    }
}
