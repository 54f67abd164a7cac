//! Carries a pairing's three messages. The first join wins, every step may be sent again, and a
//! device's token works only once its host has welcomed it.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wristpass_protocol::api::{Admission, JoinRequest};
use wristpass_protocol::envelope::Sealed;
use wristpass_protocol::id::{DeviceId, HostId, PairingId, Token};
use wristpass_protocol::pairing::{PAIRING_LIFETIME, Vouched};

use super::Tx;
use super::columns::{Text, text};
use crate::config::Limits;
use crate::refusal::{PairingEnd, Refusal, Result};
use crate::waiters::Topic;

/// A join at the last moment still leaves this long for the welcome.
const TIME_TO_FINISH: Duration = Duration::from_secs(120);

pub(crate) struct Pairing {
    host: HostId,
    pub offer: Vouched,
    pub joined: Option<Joined>,
    pub welcome: Option<Sealed>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Joined {
    pub join: Vouched,
    devices: Vec<DeviceId>,
    /// Those that were paired with the host before this join, as a phone is that adds its Watch.
    #[serde(default)]
    already_paired: Vec<DeviceId>,
}

impl Tx<'_> {
    pub(crate) fn pairing(&self, id: PairingId) -> Result<Pairing> {
        let found = self.row(
            "SELECT host, offer, joined, welcome, called_off FROM pairings
             WHERE id = ? AND expires_at > ?",
            (id.0, self.now.0),
            |row| {
                let pairing = Pairing {
                    host: HostId(row.get("host")?),
                    offer: text(row, "offer")?,
                    joined: text(row, "joined")?,
                    welcome: row.get::<_, Option<_>>("welcome")?.map(Sealed),
                };
                Ok((pairing, text(row, "called_off")?))
            },
        )?;
        match found {
            Some((pairing, None)) => Ok(pairing),
            Some((_, Some(end))) => Err(Refusal::PairingGone(end)),
            None => Err(Refusal::PairingGone(PairingEnd::Expired)),
        }
    }

    pub(crate) fn own_pairing(&self, host: HostId, id: PairingId) -> Result<Pairing> {
        self.require_host(host)?;
        let own = Some(self.pairing(id)?).filter(|pairing| pairing.host == host);
        own.ok_or(Refusal::PairingGone(PairingEnd::Expired))
    }

    pub(crate) fn offer_pairing(
        &mut self,
        host: HostId,
        id: PairingId,
        offer: &Vouched,
        limits: &Limits,
    ) -> Result<()> {
        self.require_host(host)?;
        if self.exists("SELECT 1 FROM pairings WHERE id = ?", [id.0])? {
            let pairing = self.pairing(id)?;
            let repeated = pairing.host == host && pairing.offer == *offer;
            let taken = Refusal::Conflict("This pairing id is taken. Run `wristpass pair` again.");
            return repeated.then_some(()).ok_or(taken);
        }
        let open: u32 = self.value(
            "SELECT count(*) FROM pairings
             WHERE host = ? AND expires_at > ? AND welcome IS NULL AND called_off IS NULL",
            (host.0, self.now.0),
        )?;
        if open >= limits.pairings_per_host.get() {
            return Err(Refusal::LimitReached {
                limit: limits.pairings_per_host.get().into(),
                of: "open pairing links",
                remedy: "Use one of them, or wait ten minutes.",
            });
        }
        // Finished ones are no reason to refuse, but must not pile up either.
        self.execute(
            "DELETE FROM pairings WHERE rowid IN (
                 SELECT rowid FROM pairings
                 WHERE host = ? AND (welcome IS NOT NULL OR called_off IS NOT NULL)
                 ORDER BY rowid DESC LIMIT -1 OFFSET ?
             )",
            (host.0, limits.pairings_per_host.get()),
        )?;
        self.execute(
            "INSERT INTO pairings (id, host, expires_at, offer) VALUES (?, ?, ?, ?)",
            (id.0, host.0, (self.now + PAIRING_LIFETIME).0, Text(offer)),
        )?;
        Ok(())
    }

    pub(crate) fn join_pairing(&mut self, id: PairingId, request: JoinRequest) -> Result<()> {
        let devices: Vec<_> = request.tokens.iter().map(Token::device_id).collect();
        let pairing = self.pairing(id)?;
        if let Some(first) = pairing.joined {
            let is_repeated = first.join == request.join && first.devices == devices;
            return is_repeated.then_some(()).ok_or(Refusal::PairingUsed);
        }
        let mut already_paired = self.devices_of(pairing.host)?;
        already_paired.retain(|device| devices.contains(device));
        let joined = Joined { join: request.join, devices, already_paired };
        self.execute(
            "UPDATE pairings SET joined = ?, expires_at = max(expires_at, ?) WHERE id = ?",
            (Text(joined), (self.now + TIME_TO_FINISH).0, id.0),
        )?;
        self.wake(Topic::Pairing(id));
        Ok(())
    }

    pub(crate) fn welcome(
        &mut self,
        host: HostId,
        id: PairingId,
        admission: &Admission,
        limits: &Limits,
    ) -> Result<()> {
        let pairing = self.own_pairing(host, id)?;
        if let Some(first) = pairing.welcome {
            let over = Refusal::Conflict("This pairing is over. Run `wristpass pair` again.");
            return (first == admission.welcome).then_some(()).ok_or(over);
        }
        let joiners = pairing.joined.map(|joined| joined.devices).unwrap_or_default();
        for device in &admission.devices {
            // Or a host could push to any device whose id it had learnt.
            if !joiners.contains(&device.id) {
                return Err(Refusal::Conflict(
                    "A device in this welcome did not join with its token. Run `wristpass pair` again.",
                ));
            }
            self.pair(host, device)?;
        }
        if let [phone, watch] = &admission.devices[..] {
            self.add_companion(host, phone.id, watch.id)?;
        }
        let paired: u32 = self.value("SELECT count(*) FROM pairs WHERE host = ?", [host.0])?;
        if paired > limits.devices_per_host.get() {
            return Err(Refusal::LimitReached {
                limit: limits.devices_per_host.get().into(),
                of: "devices",
                remedy: "Remove one with `wristpass devices revoke`.",
            });
        }
        self.execute("UPDATE pairings SET welcome = ? WHERE id = ?", (&admission.welcome.0, id.0))?;
        self.wake(Topic::Pairing(id));
        tracing::info!(%host, devices = admission.devices.len(), "paired");
        Ok(())
    }

    /// The device that joined, or whose join may still be on its way, has stopped waiting. The link
    /// is dead afterwards, and what a welcome added meanwhile is undone.
    pub(crate) fn take_join_back(&mut self, id: PairingId, caller: DeviceId) -> Result<()> {
        let Pairing { host, joined, welcome, .. } = self.pairing(id)?;
        if let Some(Joined { devices, already_paired, .. }) = joined {
            if !devices.contains(&caller) {
                return Err(Refusal::PairingUsed);
            }
            if welcome.is_some() {
                let mut new = devices.into_iter().filter(|device| !already_paired.contains(device));
                new.try_for_each(|device| self.unpair(host, device))?;
            }
        }
        self.end_pairing(id, PairingEnd::CancelledByDevice)
    }

    /// Too late once there is a welcome, which the device may not have fetched yet.
    pub(crate) fn call_off_pairing(
        &mut self,
        host: HostId,
        id: PairingId,
        limits: &Limits,
    ) -> Result<()> {
        let joined = match self.own_pairing(host, id) {
            Ok(Pairing { welcome: None, joined, .. }) => joined,
            Ok(_) | Err(Refusal::PairingGone(_)) => return Ok(()),
            Err(refusal) => return Err(refusal),
        };
        let Some(joined) = joined else {
            return self.end_pairing(id, PairingEnd::CancelledByHost);
        };
        // A welcome that was over the limit has been rolled back, and left no trace.
        let devices: HashSet<_> =
            self.devices_of(host)?.into_iter().chain(joined.devices).collect();
        let has_room = devices.len() <= limits.devices_per_host.get() as usize;
        self.end_pairing(id, if has_room { PairingEnd::Refused } else { PairingEnd::DeviceLimit })
    }

    fn end_pairing(&mut self, id: PairingId, end: PairingEnd) -> Result<()> {
        self.execute("UPDATE pairings SET called_off = ? WHERE id = ?", (Text(end), id.0))?;
        self.wake(Topic::Pairing(id));
        Ok(())
    }
}
