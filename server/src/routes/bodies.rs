//! What each body must satisfy beyond its shape. Ciphertext is only measured, never judged.

use std::collections::HashSet;
use std::hash::Hash;

use serde::de::DeserializeOwned;
use wristpass_protocol::api::{
    Admission, AnswerRequest, Ending, Enrolment, JoinRequest, MAX_SEALED_ANSWER_BYTES,
    MAX_SEALED_CARD_BYTES, MAX_SEALED_MESSAGE_BYTES, NewRequest, PairingOffer, PushTarget,
};
use wristpass_protocol::banner::MAX_SEALED_BANNER_BYTES;
use wristpass_protocol::bridge::Report;
use wristpass_protocol::pairing::MAX_JOINERS;
use wristpass_protocol::session::api::{
    MAX_SEALED_REPORT_BYTES, NewOrder, OrderStatus, SessionUpdate,
};
use wristpass_protocol::text;

use crate::config::Limits;
use crate::refusal::{Refusal, Result};

/// Room for the ids, names and JSON around a sealed message.
const WRAPPING: usize = 8 * 1024;

pub(super) trait Checked: DeserializeOwned {
    fn max_bytes(_: &Limits) -> usize {
        MAX_SEALED_MESSAGE_BYTES + WRAPPING
    }

    fn check(&mut self) -> Result<()>;
}

fn within(what: &'static str, text: &str, limit: usize) -> Result<()> {
    (text.len() <= limit).then_some(()).ok_or(Refusal::TooLarge { what, limit })
}

fn require(holds: bool, rule: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Refusal::BadRequest(rule.into()))
}

fn distinct(mut items: impl Iterator<Item: Hash + Eq>) -> bool {
    let mut seen = HashSet::new();
    items.all(|item| seen.insert(item))
}

/// Names reach the operator's terminal.
fn tidy(name: &mut String) -> Result<()> {
    *name = text::name(name).map_err(|error| Refusal::BadRequest(error.to_string()))?;
    Ok(())
}

fn for_every_device(limits: &Limits, bytes: usize) -> usize {
    (bytes + WRAPPING).saturating_mul(limits.devices_per_host.get() as usize)
}

impl Checked for Enrolment {
    /// It is the only body that the relay takes from a stranger.
    fn max_bytes(_: &Limits) -> usize {
        WRAPPING
    }

    fn check(&mut self) -> Result<()> {
        tidy(&mut self.name)
    }
}

impl Checked for PairingOffer {
    fn check(&mut self) -> Result<()> {
        within("The offer", &self.offer.message, MAX_SEALED_MESSAGE_BYTES)
    }
}

impl Checked for JoinRequest {
    fn check(&mut self) -> Result<()> {
        let counted = (1..=MAX_JOINERS).contains(&self.tokens.len());
        require(
            counted && distinct(self.tokens.iter()),
            "a join has one token, or two that differ",
        )?;
        within("The join", &self.join.message, MAX_SEALED_MESSAGE_BYTES)
    }
}

impl Checked for Admission {
    fn check(&mut self) -> Result<()> {
        require(
            (1..=MAX_JOINERS).contains(&self.devices.len()),
            "a welcome has one or two devices",
        )?;
        self.devices.iter_mut().try_for_each(|device| tidy(&mut device.name))?;
        within("The welcome", &self.welcome.0, MAX_SEALED_MESSAGE_BYTES)
    }
}

impl Checked for NewRequest {
    fn max_bytes(limits: &Limits) -> usize {
        for_every_device(limits, MAX_SEALED_CARD_BYTES)
    }

    fn check(&mut self) -> Result<()> {
        let deliveries = &self.deliveries;
        require(distinct(deliveries.iter().map(|to| to.device)), "a device is named twice")?;
        deliveries.iter().try_for_each(|to| {
            within("A card", &to.content.card.0, MAX_SEALED_CARD_BYTES)?;
            within("A banner", &to.content.banner.0, MAX_SEALED_BANNER_BYTES)?;
            // Anything that JSON must escape would grow, and might not fit in a push.
            let base64url = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
            require(to.content.banner.0.bytes().all(base64url), "a banner is not base64url")
        })
    }
}

impl Checked for Ending {
    /// A device may have both a receipt and an update.
    fn max_bytes(limits: &Limits) -> usize {
        for_every_device(limits, 2 * MAX_SEALED_MESSAGE_BYTES)
    }

    fn check(&mut self) -> Result<()> {
        self.receipts
            .iter()
            .chain(&self.updates)
            .try_for_each(|to| within("A receipt", &to.receipt.0, MAX_SEALED_MESSAGE_BYTES))
    }
}

impl Checked for AnswerRequest {
    fn max_bytes(_: &Limits) -> usize {
        MAX_SEALED_ANSWER_BYTES + WRAPPING
    }

    fn check(&mut self) -> Result<()> {
        within("The answer", &self.answer.0, MAX_SEALED_ANSWER_BYTES)
    }
}

impl Checked for SessionUpdate {
    fn max_bytes(limits: &Limits) -> usize {
        for_every_device(limits, MAX_SEALED_REPORT_BYTES)
    }

    fn check(&mut self) -> Result<()> {
        require(distinct(self.reports.iter().map(|to| to.device)), "a device is named twice")?;
        let fits = |report: &str| within("A report", report, MAX_SEALED_REPORT_BYTES);
        self.reports.iter().try_for_each(|to| fits(&to.report.0))
    }
}

impl Checked for NewOrder {
    fn max_bytes(limits: &Limits) -> usize {
        AnswerRequest::max_bytes(limits)
    }

    fn check(&mut self) -> Result<()> {
        within("The order", &self.order.0, MAX_SEALED_ANSWER_BYTES)
    }
}

impl Checked for OrderStatus {
    fn check(&mut self) -> Result<()> {
        self.receipt
            .iter()
            .try_for_each(|it| within("The receipt", &it.0, MAX_SEALED_MESSAGE_BYTES))
    }
}

impl Checked for PushTarget {
    fn max_bytes(_: &Limits) -> usize {
        WRAPPING
    }

    /// The rest is for its provider to say.
    fn check(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Checked for Report {
    fn max_bytes(_: &Limits) -> usize {
        WRAPPING
    }

    /// It reaches the operator's terminal.
    fn check(&mut self) -> Result<()> {
        within("The report", &self.message, Self::MAX_MESSAGE_BYTES)?;
        self.message = text::visible_line(&self.message);
        Ok(())
    }
}
