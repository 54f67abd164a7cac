//! One card's way to the devices, and its answer's way back.
//!
//! Nothing that the relay says can allow anything: an answer counts only once it has been
//! verified against the host's own list of devices, as that list is at that moment.

pub(crate) mod ending;
mod tap;

use std::future::pending;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use tokio::time::sleep;
use wristpass_cards::Draft;
use wristpass_cards::forms::Form;
use wristpass_client::relay::{CallStatus, Relay, RelayError, Retry, poll_until};
use wristpass_protocol::api::{
    Content, Delivery, Ending, NewRequest, REMINDERS_MERGE_WITHIN, Reason, RequestStatus, State,
    StoredAnswer,
};
use wristpass_protocol::banner::Banner;
use wristpass_protocol::bridge::Instructions;
use wristpass_protocol::card::{Card, CardBytes, ChoiceId, Kind};
use wristpass_protocol::form::Misfit;
use wristpass_protocol::id::{RequestId, Slot};
use wristpass_protocol::time::Timestamp;

pub use self::tap::Tap;
use self::tap::banner_for;
use crate::host::Host;
use crate::host::devices::{Devices, PairedDevice};
use crate::os::clock::wall_clock_reaches;

/// How long a hook that holds the agent up waits through an outage, while no device can have the card.
/// It leaves time to replace one stalled connection, and still to be gone within three seconds.
pub(crate) const OUTAGE_BEFORE_POSTED: Duration = Duration::from_millis(2750);
/// The same, once someone may be reading the card.
pub(crate) const OUTAGE_ONCE_POSTED: Duration = Duration::from_secs(60);
const LOOK_FOR_NEW_DEVICES_EVERY: Duration = Duration::from_secs(2);
/// Without it, a relay that ends each request at once would be asked in a tight loop.
const PAUSE_BEFORE_ASKING_AGAIN: Duration = Duration::from_millis(250);
const MAX_REJECTED_ANSWERS: u32 = 3;
const NO_ANSWER_IN_TIME: &str = "no device answered in time";

/// How a request ended.
#[derive(Debug)]
pub enum Outcome {
    Answered(Tap),
    Withdrawn(Reason),
    Failed(anyhow::Error),
}

pub struct Request<'a> {
    host: &'a Host,
    /// This client retries for ever, and tells `call_status` how it is getting on.
    relay: Relay,
    call_status: CallStatus,
    /// Its times are by this machine's clock, which alone decides how long an answer counts.
    card: Card,
    /// The card as it is sent. Its times are by the relay's clock, which the devices go by.
    dated_card: CardBytes,
    /// The banner of `dated_card`.
    banner: Banner,
    slot: Slot,
    push_delay: Duration,
    /// Zero for no reminder.
    pub(crate) remind_after: Duration,
    first_asked_at: Timestamp,
    /// The form that the answers must fit, if the card's questions are a form's.
    pub(crate) form: Option<&'a Form>,
    /// Asking again takes a new id, since an ended request never revives.
    id: RequestId,
    /// Devices that have been alerted to the slot get no second sound.
    pub(crate) again: bool,
    recipients: Devices,
    /// What the relay last said about it.
    status: Option<RequestStatus>,
    /// The latest time at which there was surely no answer yet.
    unanswered_at: AtomicI64,
    /// It has been ended here, in order to be posted to one more device or with other times.
    is_being_resent: bool,
}

impl<'a> Request<'a> {
    pub fn new(host: &'a Host, draft: &Draft, slot: Slot, push_delay: Duration) -> Result<Self> {
        let call_status = CallStatus::default();
        let mut banner = Banner::new(&draft.card, &draft.summary);
        Ok(Self {
            host,
            relay: host.relay.retrying(Retry::Forever).reporting_to(&call_status),
            call_status,
            card: draft.card.clone(),
            dated_card: date(&draft.card, &mut banner, &host.relay),
            banner,
            slot,
            push_delay,
            remind_after: Duration::ZERO,
            first_asked_at: Timestamp::now(),
            form: None,
            id: RequestId::random(),
            again: false,
            recipients: Devices::require(&host.home)?,
            status: None,
            unanswered_at: Timestamp::now().0.into(),
            is_being_resent: false,
        })
    }

    pub fn id(&self) -> RequestId {
        self.id
    }

    pub fn card(&self) -> &Card {
        &self.card
    }

    pub fn banner(&self) -> &Banner {
        &self.banner
    }

    pub fn recipients(&self) -> &Devices {
        &self.recipients
    }

    pub fn status(&self) -> Option<&RequestStatus> {
        self.status.as_ref()
    }

    /// How the calls to the relay are getting on.
    pub(crate) fn call_status(&self) -> CallStatus {
        self.call_status.clone()
    }

    /// How long the relay has had the answer. Where it doesn't say, the longest that it can have.
    pub(crate) fn answer_age(&self) -> Duration {
        let stated = self.status.as_ref().and_then(|status| status.answer.as_ref()?.age_ms);
        stated.map_or_else(
            || Timestamp::now().since(Timestamp(self.unanswered_at.load(Ordering::Relaxed))),
            Duration::from_millis,
        )
    }

    /// The request as it is posted, sealed to each device.
    pub(crate) fn body(&self) -> NewRequest {
        let as_ms = |wait: Duration| wait.as_millis().try_into().unwrap_or(u32::MAX);
        let push_delay_ms = as_ms(self.push_delay);
        let (slot, again, elsewhere) = (self.slot, self.again, self.elsewhere());
        let remind_after_ms = self.time_until_reminder().map(as_ms);
        let instructions =
            Instructions { slot, delay_ms: push_delay_ms, again, elsewhere, remind_after_ms };
        let deliver = |device: &PairedDevice| {
            let card = if device.is_bridge() {
                self.host.seal(&instructions, self.id, device)
            } else {
                self.host.seal(&self.dated_card, self.id, device)
            };
            let banner = self.host.seal(&banner_for(device, &self.banner), self.id, device);
            Delivery { device: device.id, content: Content { card, banner } }
        };
        NewRequest {
            slot: self.slot,
            notice: self.card.kind == Kind::Notice,
            quiet: self.again,
            push_delay_ms,
            expires_at: self.banner.expires_at,
            deliveries: self.recipients.all().iter().map(deliver).collect(),
            takes_reply: self.card.offers(&ChoiceId::Reply),
            remind_after_ms,
        }
    }

    /// Asking again doesn't start the wait anew. But a device that was paired meanwhile is alerted
    /// only now, so a reminder that is overdue still waits a little.
    fn time_until_reminder(&self) -> Option<Duration> {
        let left = (self.first_asked_at + self.remind_after).since(Timestamp::now());
        let least = self.remind_after.min(REMINDERS_MERGE_WITHIN);
        (!self.remind_after.is_zero()).then(|| left.max(least))
    }

    /// Hands the request to the relay, unless `gives_up` returns first.
    async fn post_or_give_up(
        &mut self,
        gives_up: impl Future<Output = RelayError>,
    ) -> Result<&RequestStatus, RelayError> {
        let post = async {
            match self.relay.post(self.id, &self.body()).await {
                Err(refusal) if refusal.has_code("bad_expiry") && self.is_misdated() => {
                    self.renew();
                    self.relay.post(self.id, &self.body()).await
                }
                status => status,
            }
        };
        let status = tokio::select! {
            biased;
            status = post => status?,
            failure = gives_up => return Err(failure),
        };
        Ok(self.status.insert(status))
    }

    /// Whether the relay's clock has turned out to be other than the card was dated for.
    fn is_misdated(&self) -> bool {
        self.relay.time_at(self.card.expires_at) != self.banner.expires_at
    }

    /// Makes it a new request, to which no earlier answer applies.
    fn renew(&mut self) {
        self.id = RequestId::random();
        self.dated_card = date(&self.card, &mut self.banner, &self.relay);
    }

    /// Where the request can be answered in full, for a bridge to say.
    fn elsewhere(&self) -> Vec<String> {
        let terminal = self.card.offers(&ChoiceId::Terminal).then(|| "the terminal".into());
        let devices = self.recipients.all().iter().filter(|device| !device.is_bridge());
        terminal.into_iter().chain(devices.map(|device| device.name.clone())).collect()
    }

    /// Posts the request and waits for its end, through any outage. [`Self::close`] must follow,
    /// even if this is cancelled.
    pub async fn wait_until_expiry(&mut self) -> Outcome {
        self.ask_or_give_up(pending(), pending()).await
    }

    /// The same, but it fails when `before_posted` returns before the relay has the request, or
    /// `once_posted` after.
    pub(crate) async fn ask_or_give_up(
        &mut self,
        before_posted: impl Future<Output = RelayError>,
        once_posted: impl Future<Output = RelayError>,
    ) -> Outcome {
        let expires_at = self.card.expires_at;
        let ask = async {
            self.post_or_give_up(before_posted).await?;
            tokio::select! {
                biased;
                outcome = self.ask_until_answered() => outcome,
                failure = once_posted => Err(failure.into()),
            }
        };
        tokio::select! {
            // The clock comes first, or a process that wakes late would blame the relay's silence.
            biased;
            () = wall_clock_reaches(expires_at) => {}
            outcome = ask => if Timestamp::now() < expires_at {
                return outcome.unwrap_or_else(Outcome::Failed);
            },
        }
        match self.call_status.failure() {
            Some(failure) => Outcome::Failed(anyhow!(failure).context(NO_ANSWER_IN_TIME)),
            None => Outcome::Withdrawn(Reason::Expired),
        }
    }

    async fn ask_until_answered(&mut self) -> Result<Outcome> {
        let mut rejected = 0;
        loop {
            match self.follow().await? {
                Some(RequestStatus { answer: Some(stored), .. }) => match self.verify(&stored)? {
                    Ok(tap) => return Ok(Outcome::Answered(tap)),
                    Err(refusal) => {
                        self.reject(&refusal).await;
                        // A typo comes from a paired device, whose owner may try for as long as they like.
                        rejected += u32::from(!refusal.is::<Misfit>());
                        if rejected == MAX_REJECTED_ANSWERS {
                            bail!("{rejected} answers were refused, the last because {refusal}");
                        }
                    }
                },
                Some(RequestStatus { reason: Some(Reason::Replaced), .. })
                    if self.card.kind == Kind::Notice && !self.is_being_resent =>
                {
                    return Ok(Outcome::Withdrawn(Reason::Replaced));
                }
                // This machine slept, a device was paired, or the relay was restored from a backup.
                Some(RequestStatus {
                    reason: Some(Reason::HostGone | Reason::Replaced), ..
                })
                | None => {}
                Some(RequestStatus { state: State::Expired, .. }) if self.is_misdated() => {}
                Some(RequestStatus { state: State::Expired, .. }) => {
                    return Ok(Outcome::Withdrawn(Reason::Expired));
                }
                Some(_) => bail!("the relay ended the request without an answer"),
            }
            sleep(PAUSE_BEFORE_ASKING_AGAIN).await;
            self.recipients = Devices::require(&self.host.home)?;
            self.again = true;
            self.renew();
            self.post_or_give_up(pending()).await?;
        }
    }

    /// Polls while the request is pending. `None` if the relay no longer knows it.
    async fn follow(&mut self) -> Result<Option<RequestStatus>> {
        let if_ended = |status: RequestStatus| (status.state != State::Pending).then_some(status);
        if let Some(ended) = self.status.clone().and_then(if_ended) {
            return Ok(Some(ended));
        }
        let poll = || async {
            let asked_at = Timestamp::now();
            let status = match self.card.kind {
                Kind::Notice => self.relay.await_reply(self.id).await?,
                _ => self.relay.await_answer(self.id).await?,
            };
            if status.state == State::Pending {
                self.unanswered_at.store(asked_at.0, Ordering::Relaxed);
            }
            Ok(if_ended(status))
        };
        let needs_resending = async {
            if !self.is_misdated() {
                self.new_device().await;
            }
        };
        let mut is_being_resent = false;
        let ended = tokio::select! {
            ended = poll_until(poll) => ended,
            // A tap that got in first comes back in the status, and counts.
            () = needs_resending => {
                is_being_resent = true;
                self.relay.end(self.id, &Ending::without_receipts(Reason::Replaced)).await
            }
        };
        self.is_being_resent = is_being_resent;
        self.status = match ended {
            Err(error) if error.has_code("not_found") => None,
            ended => Some(ended?),
        };
        Ok(self.status.clone())
    }

    /// Returns once both host and relay know a device that hasn't got this card: the replacement
    /// of a lost phone, or one that was unpaired and has been paired again.
    async fn new_device(&self) {
        let is_new = |device: &&PairedDevice| {
            self.recipients.get(device.id).is_none_or(|then| then.paired_at != device.paired_at)
        };
        loop {
            sleep(LOOK_FOR_NEW_DEVICES_EVERY).await;
            let now = Devices::load(&self.host.home).unwrap_or_default();
            let new: Vec<_> = now.all().iter().filter(is_new).map(|device| device.id).collect();
            if !new.is_empty()
                && let Ok(at_relay) = self.host.relay.host_status().await
                && at_relay.devices.iter().any(|device| new.contains(&device.id))
            {
                return;
            }
        }
    }

    /// The inner error is why the answer is refused. The outer one is a failure to check it.
    fn verify(&self, stored: &StoredAnswer) -> Result<Result<Tap>> {
        let verified = self.check(stored)?;
        Ok(verified.and_then(|tap| {
            if let Some(form) = self.form.filter(|_| *tap.choice() == ChoiceId::Answer) {
                // The content is made again for the agent. Here it only has to be possible.
                form.content(&tap.answer.response().picks)?;
            }
            Ok(tap)
        }))
    }
}

/// The card with its times by the relay's clock. `banner` is changed to match.
fn date(card: &Card, banner: &mut Banner, relay: &Relay) -> CardBytes {
    let [created_at, expires_at] = [card.created_at, card.expires_at].map(|it| relay.time_at(it));
    let dated = CardBytes::new(&Card { created_at, expires_at, ..card.clone() });
    (banner.digest, banner.expires_at) = (dated.digest(), expires_at);
    dated
}

impl Outcome {
    /// The tap, or why there is none.
    pub fn into_tap(self) -> Result<Tap> {
        match self {
            Self::Answered(tap) => Ok(tap),
            Self::Withdrawn(Reason::Expired) => Err(anyhow!(NO_ANSWER_IN_TIME)),
            Self::Withdrawn(_) => Err(anyhow!("the request was withdrawn")),
            Self::Failed(error) => Err(error),
        }
    }
}
