//! Synthetic people, each with a host and a phone. They make the calls that real ones make, through
//! the real client. In place of ciphertext, which the relay never opens, they send filler of the
//! size that a prompt for `npm test` has.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::task::JoinSet;
use wristpass_client::relay::Relay as Client;
use wristpass_protocol::api::{
    Admission, AnswerRequest, Content, Delivery, Ending, Enrolment, JoinRequest, NewRequest,
    PairingOffer, Reason, RequestStatus, SealedReceipt, State,
};
use wristpass_protocol::envelope::Sealed;
use wristpass_protocol::id::{Digest, HostId, PairingId, RequestId, Slot, Token};
use wristpass_protocol::link::{Invite, RelayUrl};
use wristpass_protocol::pairing::{Member, Vouched};
use wristpass_protocol::time::Timestamp;
use wristpass_rig::relay::Relay;
use wristpass_rig::wait::wait_until;

use crate::gauges::open_files;

/// For a relay's configuration: the whole crowd has one address, and is faster than people are.
pub(crate) const LIMITS: &str = "[limits]
calls_per_minute = 1_000_000
attempts_per_minute = 1_000_000
connections_per_address = 16_384";

const CARD_BYTES: usize = 1600;
const BANNER_BYTES: usize = 1000;
const ANSWER_BYTES: usize = 800;
const RECEIPT_BYTES: usize = 900;

fn filler(bytes: usize) -> Sealed {
    Sealed("x".repeat(bytes))
}

pub(crate) struct Person {
    relay: RelayUrl,
    host: HostId,
    host_token: Token,
    phone_token: Token,
}

/// A person with connections of their own.
pub(crate) struct Online {
    person: Arc<Person>,
    host: Client,
    phone: Client,
}

pub(crate) async fn enrol(relay: &Relay, people: usize) -> Result<Vec<Arc<Person>>> {
    let mut crowd = Vec::new();
    for _ in 0..people {
        crowd.push(Person::enrol(wristpass_server::admin::invite(&relay.data(), None)?).await?);
    }
    Ok(crowd)
}

/// Returns when the relay holds so many hooks' polls, each on its own connection and for its own
/// request. They wait until the result is dropped, and a task that ends before that has failed.
pub(crate) async fn wait(
    relay: &Relay,
    crowd: &[Arc<Person>],
    hooks: usize,
) -> Result<JoinSet<Result<()>>> {
    let mut waiting = JoinSet::new();
    for person in crowd.iter().cycle().take(hooks) {
        let online = person.online()?;
        let id = online.ask().await?;
        waiting.spawn(async move { online.await_answer(id).await.map(drop) });
    }
    wait_until("the connections", || open_files(&relay.process) >= hooks);
    Ok(waiting)
}

impl Person {
    async fn enrol(Invite { relay, code }: Invite) -> Result<Arc<Self>> {
        let (host, token, phone_token) = (HostId::random(), Token::random(), Token::random());
        let person = Arc::new(Self { relay, host, host_token: token, phone_token });
        let (client, pairing) = (person.online()?.host, PairingId::random());
        let vouched = || Vouched { message: String::new(), mac: Digest::random() };
        let (name, default_name) = ("laptop".into(), false);
        client.enrol(&Enrolment { invite: code, host, name, default_name, token }).await?;
        client.open_pairing(pairing, &PairingOffer { offer: vouched() }).await?;
        client.join(pairing, &JoinRequest { join: vouched(), tokens: vec![phone_token] }).await?;
        let devices = vec![Member { id: phone_token.device_id(), name: "phone".into() }];
        client.admit(pairing, &Admission { devices, welcome: filler(0) }).await?;
        Ok(person)
    }

    pub(crate) fn online(self: &Arc<Self>) -> Result<Online> {
        let client = |token| Client::new(&self.relay, Some(token));
        Ok(Online {
            person: self.clone(),
            host: client(self.host_token)?,
            phone: client(self.phone_token)?,
        })
    }
}

impl Online {
    pub(crate) async fn ask(&self) -> Result<RequestId> {
        self.ask_for(Duration::from_secs(24 * 3600)).await
    }

    pub(crate) async fn ask_for(&self, lifetime: Duration) -> Result<RequestId> {
        let content = Content { card: filler(CARD_BYTES), banner: filler(BANNER_BYTES) };
        let request = NewRequest {
            slot: Slot::random(),
            notice: false,
            takes_reply: false,
            quiet: false,
            push_delay_ms: 0,
            remind_after_ms: None,
            expires_at: Timestamp::now() + lifetime,
            deliveries: vec![Delivery { device: self.person.phone_token.device_id(), content }],
        };
        let id = RequestId::random();
        self.host.post(id, &request).await?;
        Ok(id)
    }

    pub(crate) async fn await_answer(&self, id: RequestId) -> Result<RequestStatus> {
        loop {
            let status = self.host.await_answer(id).await?;
            if status.state != State::Pending {
                ensure!(status.answer.is_some(), "a request ended unanswered: {status:?}");
                return Ok(status);
            }
        }
    }

    pub(crate) async fn answer(&self, id: RequestId) -> Result<()> {
        let answer = AnswerRequest { answer: filler(ANSWER_BYTES) };
        ensure!(self.phone.answer(self.person.host, id, &answer).await?.accepted);
        Ok(())
    }

    pub(crate) async fn end(&self, id: RequestId) -> Result<()> {
        let device = self.person.phone_token.device_id();
        let receipts = vec![SealedReceipt { device, receipt: filler(RECEIPT_BYTES) }];
        self.host
            .end(id, &Ending { receipts, ..Ending::without_receipts(Reason::Terminal) })
            .await?;
        Ok(())
    }
}
