//! One request in a terminal device's inbox, opened.

use std::sync::Arc;

use wristpass_protocol::api::{Content, Item, State};
use wristpass_protocol::banner::Banner;
use wristpass_protocol::card::{Card, CardBytes};
use wristpass_protocol::id::RequestId;
use wristpass_protocol::receipt::{CallResult, Receipt};

use super::HostChannel;

/// A request whose card and banner were signed by a paired host.
#[derive(Debug, Clone)]
pub struct Entry {
    pub id: RequestId,
    pub card: Arc<Card>,
    pub banner: Banner,
    /// The relay's word on the request.
    pub item: Item,
    /// The host's latest word on it.
    pub receipt: Option<Receipt>,
    pub(super) channel: Arc<HostChannel>,
}

impl Entry {
    /// `None` unless the host signed both parts of `content`, and they belong together.
    pub(super) fn open(channel: HostChannel, item: Item, content: &Content) -> Option<Self> {
        let id = item.request;
        let bytes: CardBytes = channel.open(id, &content.card)?;
        let banner: Banner = channel.open(id, &content.banner)?;
        if banner.digest != bytes.digest() {
            return None;
        }
        let card = Arc::new(bytes.parse().ok()?);
        let receipt = channel.receipt(id, &item);
        Some(Self { id, card, banner, item, receipt, channel: Arc::new(channel) })
    }

    /// Takes the relay's latest word on the request. Once there is a receipt, only one of a higher
    /// revision changes anything: nothing revives, and no correction is undone.
    pub fn update(&mut self, item: Item) {
        if item == self.item {
            return;
        }
        let offered = self.channel.receipt(self.id, &item);
        self.item = match self.receipt {
            Some(_) => Item { receipt: item.receipt, update: item.update, ..self.item.clone() },
            None => Item { host: self.item.host, request: self.id, ..item },
        };
        self.receipt = Receipt::latest(self.receipt.take().into_iter().chain(offered));
    }

    /// By the host's receipt and the time too, since the relay may have been out of reach for a while.
    pub fn state(&self) -> State {
        match (self.item.state, &self.receipt) {
            (State::Pending, Some(_)) => State::Withdrawn,
            (State::Pending, None) if self.channel.relay().now() >= self.card.expires_at => {
                State::Expired
            }
            (state, _) => state,
        }
    }

    pub fn is_pending(&self) -> bool {
        self.state() == State::Pending
    }

    /// Whether it ended without a word from its host, which then sent the same card again as `other`.
    pub fn was_sent_again_as(&self, other: &Self) -> bool {
        let is_same_card = self.item.host == other.item.host && self.card.nonce == other.card.nonce;
        is_same_card && self.item.seq < other.item.seq && self.receipt.is_none()
    }

    /// The host's latest word on the call that was allowed.
    pub fn result(&self) -> Option<&CallResult> {
        self.receipt.as_ref()?.result.as_ref()
    }

    /// How it ended, as a sentence.
    pub fn ending(&self) -> Option<String> {
        Some(match (&self.receipt, self.state(), self.item.reason) {
            (Some(receipt), ..) => receipt.message.clone(),
            (None, State::Pending, _) => return None,
            (None, State::Answered, _) => "Answered, and not confirmed by the computer".into(),
            (None, State::Expired, _) => "Expired".into(),
            (None, _, Some(reason)) => reason.to_string(),
            (None, _, None) => "Ended".into(),
        })
    }
}
