//! The requests that the bridge is following, and what the phone should show for each.
//!
//! They are kept on disk with their buttons, so that a restart neither alerts again nor leaves a
//! button dead. A button works once, and only for the request and the card that it was made for.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wristpass_client::device::{RequestKey, SignedAnswer};
use wristpass_client::files;
use wristpass_protocol::answer::{MAX_TEXT_CHARS, Response};
use wristpass_protocol::api::REMINDERS_MERGE_WITHIN;
use wristpass_protocol::banner::Banner;
use wristpass_protocol::bridge::Instructions;
use wristpass_protocol::card::{ChoiceId, Kind};
use wristpass_protocol::id::Digest;
use wristpass_protocol::push;
use wristpass_protocol::receipt::{RECEIPT_TIMEOUT, Receipt};
use wristpass_protocol::text::shortened;
use wristpass_protocol::time::Timestamp;

use crate::notification::{Action, Button, ButtonPress, Notification, Urgency};

const FORGOTTEN_AFTER_EXPIRY: Duration = Duration::from_secs(24 * 3600);
/// Beyond this many requests, the oldest whose outcome has been shown are no longer corrected.
const MAX_KEPT: usize = 200;
const MAX_OUTCOME_CHARS: usize = 200;
/// More would only push the request off a Watch's screen.
const MAX_PLACES: usize = 3;

/// How a request ended, as far as the bridge knows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Conclusion {
    /// The host's signed word. Only a correction replaces it.
    Receipt(Receipt),
    /// The relay has an answer, and the receipt should follow.
    Answered,
    /// A newer request should follow in the same slot.
    Replaced,
    /// The relay's word, as a sentence.
    Withdrawn(String),
}

/// What the phone should have under a request's tag.
#[derive(Debug, PartialEq, Serialize)]
pub(crate) enum OnPhone {
    Show(Notification),
    Clear,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub key: RequestKey,
    pub tag: String,
    pub banner: Banner,
    elsewhere: Vec<String>,
    /// The host's push delay ends then.
    due_at: Timestamp,
    /// `None` once it has had its reminder, or if it gets none.
    remind_at: Option<Timestamp>,
    /// Empty once one has been tapped, or the request has ended.
    buttons: Vec<Button>,
    /// The bridge's own answer. It is sent until the relay has it.
    pub answer: Option<SignedAnswer>,
    #[serde(rename = "ending")]
    pub conclusion: Option<Conclusion>,
    /// When it was answered or ended, whichever came first.
    closed_at: Option<Timestamp>,
    /// A notification with sound has left, or may have.
    pub has_alerted: bool,
    /// Of what the phone was last sent under this tag.
    shown: Option<Digest>,
}

impl Request {
    pub(crate) fn new(
        key: RequestKey,
        banner: Banner,
        instructions: &Instructions,
        may_offer_allow: bool,
    ) -> Self {
        // Deny comes first, since a Watch's Double Tap presses the first button.
        let actions: &[Action] = match banner.kind {
            Kind::Notice | Kind::Unknown => &[],
            _ if may_offer_allow && banner.without_reason => &[Action::Deny, Action::Allow],
            _ if may_offer_allow => &[Action::Deny, Action::Allow, Action::DenyWithReason],
            _ if banner.without_reason => &[Action::Deny],
            _ => &[Action::Deny, Action::DenyWithReason],
        };
        let due_at = Timestamp::now() + Duration::from_millis(instructions.delay_ms.into());
        Self {
            key,
            tag: push::tag(key.0, instructions.slot),
            banner,
            elsewhere: instructions.elsewhere.clone(),
            due_at,
            remind_at: instructions
                .remind_after_ms
                .map(|it| due_at + Duration::from_millis(it.into())),
            buttons: actions.iter().copied().map(Button::new).collect(),
            answer: None,
            conclusion: None,
            closed_at: None,
            has_alerted: false,
            shown: None,
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    pub(crate) fn remove_allow(&mut self) {
        self.buttons.retain(|button| button.action != Action::Allow);
    }

    fn close(&mut self) {
        self.buttons.clear();
        self.closed_at.get_or_insert_with(Timestamp::now);
    }

    pub(crate) fn end(&mut self, conclusion: Conclusion) {
        self.close();
        let counts = match (&self.conclusion, &conclusion) {
            (Some(Conclusion::Receipt(earlier)), Conclusion::Receipt(new)) => new.corrects(earlier),
            (Some(Conclusion::Receipt(_)), _) => false,
            _ => true,
        };
        if counts {
            self.conclusion = Some(conclusion);
        }
    }

    /// If the tap is on one of this request's buttons, uses them all up and says what it means.
    pub(crate) fn take_tap(&mut self, tap: &ButtonPress) -> Option<Response> {
        let action = self.buttons.iter().find(|button| button.id == tap.button)?.action;
        self.close();
        let reason = tap.text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        Some(match action {
            Action::Allow => ChoiceId::Allow.into(),
            Action::Deny | Action::Confirm => ChoiceId::Deny.into(),
            Action::DenyWithReason => Response {
                text: reason.map(|text| shortened(text, MAX_TEXT_CHARS, MAX_TEXT_CHARS)),
                ..ChoiceId::Deny.into()
            },
        })
    }

    pub(crate) fn urgency(&self) -> Urgency {
        match self.banner.kind {
            _ if self.has_alerted || !self.is_open() => Urgency::Silent,
            Kind::Notice => Urgency::Notice,
            _ => Urgency::Prompt,
        }
    }

    /// What to send now, if the phone's notification is out of date.
    pub(crate) fn update(&self, now: Timestamp) -> Option<OnPhone> {
        self.display(now).filter(|display| Some(display.digest()) != self.shown)
    }

    pub(crate) fn note_shown(&mut self, display: &OnPhone) {
        self.shown = Some(display.digest());
    }

    /// `None` while the phone should be left as it is.
    fn display(&self, now: Timestamp) -> Option<OnPhone> {
        let Some(closed_at) = self.closed_at else {
            return (now >= self.due_at).then(|| OnPhone::Show(self.open_notification()));
        };
        let news_is_due = now < closed_at + RECEIPT_TIMEOUT
            && matches!(self.conclusion, None | Some(Conclusion::Answered | Conclusion::Replaced));
        if news_is_due || !self.is_on_the_phone() {
            return None;
        }
        if self.banner.kind == Kind::Notice {
            return Some(OnPhone::Clear);
        }
        let title = shortened(&self.outcome(), MAX_OUTCOME_CHARS, 1);
        Some(OnPhone::Show(Notification { title, footer: None, ..self.open_notification() }))
    }

    fn is_on_the_phone(&self) -> bool {
        self.has_alerted || self.shown.is_some()
    }

    fn open_notification(&self) -> Notification {
        let Banner { title, subtitle, body, kind, .. } = self.banner.clone();
        let offers_allow = self.buttons.iter().any(|button| button.action == Action::Allow);
        let footer = (kind != Kind::Notice && !offers_allow).then(|| self.where_to_answer());
        let (tag, buttons) = (self.tag.clone(), self.buttons.clone());
        // An outcome must take the buttons' place, however late the phone comes online.
        let expires_at = self.is_open().then_some(self.banner.expires_at);
        Notification { tag, title, subtitle, body, footer, buttons, expires_at }
    }

    fn where_to_answer(&self) -> String {
        let verb = match self.banner.kind {
            Kind::Permission => "allow",
            Kind::Plan => "approve",
            _ => "answer",
        };
        match &self.elsewhere[..self.elsewhere.len().min(MAX_PLACES)] {
            [] => format!("To {verb} this, you would need a device that is not a bridge."),
            places => format!("To {verb} this, use {}.", places.join(" or ")),
        }
    }

    /// Success is said only on a receipt.
    fn outcome(&self) -> String {
        let (text, counted) = match &self.conclusion {
            None | Some(Conclusion::Answered) => {
                return "Not confirmed: the computer or the relay may be offline".into();
            }
            Some(Conclusion::Receipt(receipt)) => (
                &*receipt.message,
                self.answer.as_ref().is_some_and(|it| it.was_handed_over(receipt)),
            ),
            Some(Conclusion::Replaced) => ("No longer waiting", false),
            Some(Conclusion::Withdrawn(text)) => (&**text, false),
        };
        if self.answer.is_some() && !counted {
            return format!("Your answer did not count. {text}");
        }
        text.into()
    }

    /// A prompt whose outcome is on the phone is kept: its host may correct that, or ask again, and
    /// then its successor must know of the alert.
    fn is_finished(&self, now: Timestamp) -> bool {
        let is_final = match &self.conclusion {
            None => false,
            Some(_) if !self.is_on_the_phone() => true,
            Some(_) => self.banner.kind == Kind::Notice && self.display(now).is_some(),
        };
        (is_final && self.update(now).is_none())
            || now > self.banner.expires_at + FORGOTTEN_AFTER_EXPIRY
    }
}

impl OnPhone {
    fn digest(&self) -> Digest {
        Digest::of(serde_json::to_vec(self).expect("a notification is JSON"))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Requests {
    #[serde(skip)]
    file: PathBuf,
    /// Oldest first.
    pub all: Vec<Request>,
}

impl Requests {
    pub(crate) fn load(file: PathBuf) -> Result<Self> {
        Ok(Self { all: files::load::<Self>(&file)?.unwrap_or_default().all, file })
    }

    /// On a full disk the bridge goes on from memory.
    pub(crate) fn save(&self) {
        if let Err(error) = files::save(&self.file, self) {
            tracing::warn!("{error:#}. A restart may now alert twice, or leave a button dead");
        }
    }

    pub(crate) fn get(&mut self, key: RequestKey) -> Option<&mut Request> {
        self.all.iter_mut().find(|request| request.key == key)
    }

    /// Records that a request's notification is about to leave with sound, if it is still open.
    pub(crate) fn note_alert(&mut self, key: RequestKey) {
        if let Some(request) = self.get(key).filter(|it| it.is_open() && !it.has_alerted) {
            request.has_alerted = true;
            self.save();
        }
    }

    /// It takes over the tag of an earlier request in its slot, whose buttons die with that. If
    /// the host is only asking `again`, an earlier alert counts for it too, unless the person has
    /// tapped that one and believes it done.
    pub(crate) fn add(&mut self, mut new: Request, again: bool) {
        if self.get(new.key).is_some() {
            return;
        }
        for earlier in self.all.extract_if(.., |earlier| earlier.tag == new.tag) {
            // Something else is on the phone, even if a new notice reads just like the last.
            new.shown = earlier.is_on_the_phone().then(|| Digest::of("an earlier request"));
            if again && earlier.has_alerted && earlier.answer.is_none() {
                (new.has_alerted, new.due_at) = (true, Timestamp::now());
                new.remind_at = earlier.remind_at;
            }
        }
        self.all.push(new);
        self.save();
    }

    /// Has the oldest request whose reminder is due sent again with sound. That buzz stands for the
    /// others whose reminders would follow at once.
    pub(crate) fn remind(&mut self, now: Timestamp) {
        let is_due = |it: &Request, by| it.is_open() && it.remind_at.is_some_and(|at| at <= by);
        let Some(oldest) = self.all.iter_mut().find(|it| is_due(it, now)) else { return };
        oldest.shown = oldest.is_on_the_phone().then(|| Digest::of("before its reminder"));
        oldest.has_alerted = false;
        let merged = self.all.iter_mut().filter(|it| is_due(it, now + REMINDERS_MERGE_WITHIN));
        merged.for_each(|request| request.remind_at = None);
        self.save();
    }

    /// A tap takes its notification off the phone, even a tap that was lost. So after any time in
    /// which that could happen, each banner that still has buttons is shown again, silently.
    pub(crate) fn show_buttons_again(&mut self) {
        let with_buttons = self.all.iter_mut().filter(|request| !request.buttons.is_empty());
        with_buttons.filter(|request| request.has_alerted).for_each(|request| request.shown = None);
    }

    pub(crate) fn forget_finished(&mut self, now: Timestamp) {
        let count = self.all.len();
        self.all.retain(|request| !request.is_finished(now));
        let mut surplus = self.all.len().saturating_sub(MAX_KEPT);
        self.all.retain(|request| {
            let gives_way = surplus > 0
                && request.conclusion.is_some()
                && request.display(now).is_some()
                && request.update(now).is_none();
            surplus -= usize::from(gives_way);
            !gives_way
        });
        if self.all.len() != count {
            self.save();
        }
    }
}
