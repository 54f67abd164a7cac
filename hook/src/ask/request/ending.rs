//! A request's end: the card leaves every device, and each gets a receipt.
//!
//! An ending always arrives in the end, and never holds the agent up: what the relay doesn't
//! confirm within a moment is left to the outbox.

use std::time::Duration;

use tokio::time::timeout;
use wristpass_client::outbox::{self, Message};
use wristpass_protocol::api::{Ending, Reason, RequestStatus, SealedReceipt};
use wristpass_protocol::card::ChoiceId;
use wristpass_protocol::id::RequestId;
use wristpass_protocol::receipt::{self, Receipt};
use wristpass_protocol::text::{shortened, visible_line};
use wristpass_protocol::time::Timestamp;

use super::{Outcome, Request};
use crate::ask::receipts;
use crate::host::Host;
use crate::host::devices::{Devices, PairedDevice};

/// Well within the 1.5 s that an agent may give a hook after SIGTERM, and at a session's end.
const CONFIRMATION_WAIT: Duration = Duration::from_millis(500);
const MAX_CAUSE_CHARS: usize = 200;

/// Returns the relay's reply, if that comes at once.
pub(crate) async fn send(host: &Host, request: RequestId, ending: Ending) -> Option<RequestStatus> {
    match timeout(CONFIRMATION_WAIT, host.relay.end(request, &ending)).await {
        Ok(Ok(status)) => return Some(status),
        Ok(Err(refusal)) if !refusal.is_transient() => {}
        _ => send_later(host, request, ending),
    }
    None
}

pub(crate) fn send_later(host: &Host, request: RequestId, ending: Ending) {
    let queued = outbox::send_later(&host.home, &host.relay, Message::End { request, ending });
    queued.unwrap_or_else(|error| crate::complain(&error));
}

/// The ending that gives each of `devices` this receipt.
pub(crate) fn sealed(host: &Host, id: RequestId, devices: &Devices, receipt: &Receipt) -> Ending {
    let seal = |device: &PairedDevice| SealedReceipt {
        device: device.id,
        receipt: host.seal(receipt, id, device),
    };
    let has_result = receipt.result.is_some();
    let recipients = devices.all().iter().filter(|device| !(has_result && device.is_bridge()));
    let (copies, revision) = (recipients.map(seal).collect::<Vec<_>>(), receipt.revision);
    // A device keeps the first of `receipts` for good, so that must never be a passing state.
    let is_settled = receipt.outcome != receipt::Outcome::Sent && !has_result;
    Ending {
        // A receipt without a reason is for a request that has an answer. The route needs one all the
        // same, and ignores it.
        reason: receipt.reason.unwrap_or(Reason::Replaced),
        receipts: if is_settled { copies.clone() } else { Vec::new() },
        updates: if is_settled && revision == 0 { Vec::new() } else { copies },
        revision,
        overruled_in: None,
    }
}

impl Request<'_> {
    /// The reason and the words for an outcome that is no answer.
    pub(crate) fn explain(&self, outcome: &Outcome) -> (Reason, String) {
        match outcome {
            Outcome::Withdrawn(reason) => (*reason, reason.to_string()),
            Outcome::Failed(_) if Timestamp::now() >= self.card.expires_at => {
                (Reason::Expired, "Expired while the computer could not reach the relay".into())
            }
            Outcome::Failed(error) => {
                let what = if self.card.offers(&ChoiceId::Terminal) {
                    "Handed back to the terminal"
                } else {
                    "The computer stopped waiting"
                };
                let cause = visible_line(&shortened(&format!("{error:#}"), MAX_CAUSE_CHARS, 1));
                (Reason::HandedBack, format!("{what}: {cause}"))
            }
            Outcome::Answered(_) => unreachable!("an answer has a receipt of its own"),
        }
    }

    pub(super) async fn reject(&mut self, refusal: &anyhow::Error) {
        self.close(&receipts::rejected(refusal)).await;
    }

    /// Whether any device may have the card.
    pub(crate) fn has_left(&self) -> bool {
        self.call_status.has_sent()
    }

    /// Takes the card off every device, and leaves each the receipt. It takes half a second at most.
    pub(crate) async fn close(&mut self, receipt: &Receipt) {
        if self.call_status.failure().is_some() {
            self.close_later(receipt);
        } else if self.has_left() {
            let ending = sealed(self.host, self.id, &self.recipients, receipt);
            self.status = send(self.host, self.id, ending).await.or(self.status.take());
        }
    }

    /// The same, without waiting for the relay at all.
    pub(crate) fn close_later(&self, receipt: &Receipt) {
        if self.has_left() {
            send_later(self.host, self.id, sealed(self.host, self.id, &self.recipients, receipt));
        }
    }
}
