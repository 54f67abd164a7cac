//! Requests as a device sees and answers them. Everything here starts from the device's own
//! deliveries, so no other request is within its reach. The first answer wins.

use rusqlite::Row;
use serde::Serialize;
use wristpass_protocol::api::{AnswerResponse, Content, Inbox, Item, ListedContent, State};
use wristpass_protocol::envelope::Sealed;
use wristpass_protocol::id::{DeviceId, Digest, HostId, RequestId};
use wristpass_protocol::time::Timestamp;

use super::Tx;
use super::columns::{length, text};
use super::requests::RequestRow;
use crate::refusal::{Refusal, Result};

/// How much content is sent along with an inbox. More would hold the list up on a slow link.
const LISTED_CONTENT_BYTES: usize = 64 * 1024;

fn read_item(row: &Row) -> rusqlite::Result<Item> {
    Ok(Item {
        host: HostId(row.get("host")?),
        request: RequestId(row.get("id")?),
        seq: row.get("seq")?,
        state: text(row, "state")?,
        reason: text(row, "reason")?,
        answered_by: row.get::<_, Option<_>>("answered_by")?.map(DeviceId),
        ended_at: row.get::<_, Option<_>>("ended_at")?.map(Timestamp),
        receipt: row.get::<_, Option<_>>("receipt")?.map(Sealed),
        update: row.get::<_, Option<_>>("receipt_update")?.map(Sealed),
    })
}

fn read_content(row: &Row) -> rusqlite::Result<Content> {
    Ok(Content { card: Sealed(row.get(0)?), banner: Sealed(row.get(1)?) })
}

/// All of an item that can change. Its first receipt is never replaced.
fn outline(item: &Item) -> impl Serialize {
    let Item { host, request, seq, state, reason, answered_by, ended_at, receipt, update } = item;
    (host, request, seq, state, reason, answered_by, ended_at, receipt.is_some(), update)
}

struct Delivered {
    key: RequestRow,
    is_answerable: bool,
    item: Item,
}

impl Tx<'_> {
    /// The version is a hash of the rest, so it needs no counter and survives a restore.
    pub(crate) fn inbox(&self, device: DeviceId, ended: u32) -> Result<Inbox> {
        self.require_device(device)?;
        let hosts = self.hosts_of(device)?;
        let items = self.rows(
            "SELECT host, id, seq, state, reason, answered_by, ended_at, receipt, receipt_update
             FROM (
                 SELECT request, receipt, receipt_update FROM deliveries
                 WHERE device = ?1 AND ended_at IS NULL
                 UNION ALL
                 SELECT * FROM (
                     SELECT request, receipt, receipt_update FROM deliveries
                     WHERE device = ?1 AND ended_at IS NOT NULL
                     ORDER BY ended_at DESC, request DESC LIMIT ?2
                 )
             ) CROSS JOIN requests ON key = request ORDER BY request",
            (device.0, ended),
            read_item,
        )?;
        let outlines: Vec<_> = items.iter().map(outline).collect();
        let snapshot = serde_json::to_vec(&(&hosts, outlines)).expect("an inbox is JSON");
        Ok(Inbox { version: Digest::of(snapshot).to_string(), hosts, items, contents: Vec::new() })
    }

    pub(crate) fn item(&self, device: DeviceId, request: (HostId, RequestId)) -> Result<Item> {
        Ok(self.delivered(device, request)?.item)
    }

    pub(crate) fn content(
        &self,
        device: DeviceId,
        request: (HostId, RequestId),
    ) -> Result<Content> {
        let content = self.row(
            "SELECT card, banner FROM contents WHERE request = ? AND device = ?",
            (self.delivered(device, request)?.key, device.0),
            read_content,
        )?;
        content.ok_or(Refusal::ContentGone)
    }

    /// The contents of the pending `items` whose `seq` is over `after`, newest first, as far as they fit.
    pub(crate) fn newest_contents(
        &self,
        device: DeviceId,
        items: &[Item],
        after: i64,
    ) -> Result<Vec<ListedContent>> {
        let (mut contents, mut room) = (Vec::new(), LISTED_CONTENT_BYTES);
        for item in items.iter().rev().filter(|it| it.state == State::Pending && it.seq > after) {
            let fitting = self.row(
                "SELECT card, banner FROM requests CROSS JOIN contents ON request = key
                 WHERE host = ? AND id = ? AND device = ?
                     AND octet_length(card) + octet_length(banner) <= ?",
                (item.host.0, item.request.0, device.0, length(room)),
                read_content,
            )?;
            if let Some(content) = fitting {
                room -= content.card.0.len() + content.banner.0.len();
                contents.push(ListedContent { host: item.host, request: item.request, content });
            }
        }
        Ok(contents)
    }

    /// No limit on the host's storage applies: a tap is never turned away for that.
    pub(crate) fn answer(
        &mut self,
        device: DeviceId,
        request: (HostId, RequestId),
        answer: &Sealed,
    ) -> Result<AnswerResponse> {
        let Delivered { key, is_answerable, .. } = self.delivered(device, request)?;
        if !is_answerable {
            return Err(Refusal::NotAnswerable);
        }
        let won = self.execute(
            "UPDATE requests SET answered_by = ?, answer = ?, awaited = 1, bytes = bytes + ?
             WHERE key = ? AND ended_at IS NULL AND expires_at > ?",
            (device.0, &answer.0, length(answer.0.len()), key, self.now.0),
        )?;
        if won == 1 {
            self.close(key, State::Answered, None)?;
        }
        let accepted = self.exists(
            "SELECT 1 FROM requests WHERE key = ? AND answered_by = ? AND answer = ?",
            (key, device.0, &answer.0),
        )?;
        Ok(AnswerResponse { accepted, item: self.item(device, request)? })
    }

    fn delivered(&self, device: DeviceId, (host, id): (HostId, RequestId)) -> Result<Delivered> {
        self.require_device(device)?;
        let delivered = self.row(
            "SELECT key, takes_reply OR NOT notice AS is_answerable,
                 host, id, seq, state, reason, answered_by, requests.ended_at, receipt,
                 receipt_update
             FROM requests CROSS JOIN deliveries ON request = key
             WHERE host = ? AND id = ? AND device = ?",
            (host.0, id.0, device.0),
            |row| {
                Ok(Delivered {
                    key: row.get("key")?,
                    is_answerable: row.get("is_answerable")?,
                    item: read_item(row)?,
                })
            },
        )?;
        delivered.ok_or(Refusal::NoSuchRequest)
    }
}
