//! What the devices have last been told of one request. Each new word is a higher revision.

use anyhow::Result;
use wristpass_protocol::api::Ending;
use wristpass_protocol::id::RequestId;
use wristpass_protocol::receipt::{CallResult, Receipt};

use super::Follower;
use crate::ask::request::ending;
use crate::host::Host;
use crate::host::config::Config;
use crate::host::devices::Devices;
use crate::session::reports::RaceEnd;

pub(super) struct Told<'a> {
    follower: &'a Follower,
    host: Host,
    request: RequestId,
    message: Option<String>,
    result: Option<CallResult>,
    revision: u32,
    has_named_winner: bool,
    /// Every later revision repeats it, since the outbox keeps only the last.
    overruled_in: Option<u32>,
}

impl<'a> Told<'a> {
    pub(super) fn new(follower: &'a Follower, request: RequestId, end: &RaceEnd) -> Result<Self> {
        let message = match end {
            RaceEnd::Closed { message, .. } => Some(message.clone()),
            RaceEnd::Answered(_) | RaceEnd::LeftToTerminal { .. } => None,
        };
        let host = Host::load(follower.home())?;
        // The first revision is the hook's own, whether or not it has sent one.
        Ok(Self {
            follower,
            host,
            request,
            message,
            result: None,
            revision: 0,
            has_named_winner: false,
            overruled_in: None,
        })
    }

    pub(super) fn has_said_anything(&self) -> bool {
        self.message.is_some()
    }

    /// A result goes in a revision of its own, since not every device may have it.
    pub(super) async fn say(&mut self, receipt: Receipt, result: Option<CallResult>) {
        if self.message.as_ref() != Some(&receipt.message) {
            (self.message, self.result) = (Some(receipt.message.clone()), None);
            self.send(receipt.clone()).await;
        }
        let is_wanted = || Config::load(&self.host.home).is_ok_and(|config| config.show_context);
        if result.is_some() && result != self.result && is_wanted() {
            self.result = result.clone();
            self.send(Receipt { result, ..receipt }).await;
        }
    }

    async fn send(&mut self, receipt: Receipt) {
        self.revision += 1;
        let receipt = Receipt { revision: self.revision, ..receipt };
        if self.has_named_winner && receipt.winner.is_none() {
            self.overruled_in.get_or_insert(self.revision);
        }
        self.has_named_winner |= receipt.winner.is_some();
        let devices = Devices::load(&self.host.home).unwrap_or_default();
        let ending = ending::sealed(&self.host, self.request, &devices, &receipt);
        let ending = Ending { overruled_in: self.overruled_in, ..ending };
        self.follower.end_request(&self.host, self.request, ending).await;
    }
}
