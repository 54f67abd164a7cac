//! Sends an answer, and learns from the host's receipt what became of it.

use anyhow::{Result, anyhow, bail};
use tokio::time::timeout;
use wristpass_protocol::answer::{Pick, Refusal, Response, Via};
use wristpass_protocol::api::{Item, State};
use wristpass_protocol::card::{Card, ChoiceId, Question};
use wristpass_protocol::form::{Field, Misfit, check_all};
use wristpass_protocol::receipt::{RECEIPT_TIMEOUT, REPLY_RECEIPT_TIMEOUT};

use super::{Entry, SignedAnswer};
use crate::relay::{self, CallStatus, Retry, poll_until};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// The host handed this very answer over. Its words say whether it was seen to take effect.
    HandedOver(String),
    /// Something else ended the request.
    Lost(String),
    /// The request has an answer, and the host hasn't said what became of it.
    NotConfirmed,
}

impl Entry {
    /// The verdict is by the first receipt that is seen, which the entry keeps. Giving the same
    /// response again changes nothing, and gives the verdict as it stands then.
    pub async fn answer(&mut self, mut response: Response) -> Result<Verdict> {
        let (card, is_reply) = (&*self.card, response.choice == ChoiceId::Reply);
        if response.choice == ChoiceId::Answer && !card.details.fields.is_empty() {
            response.picks = filled_in(card, &response.picks)?;
        }
        if is_reply && response.check(card) == Err(Refusal::BadPicks) {
            bail!("a reply needs a text (--text), and can't answer questions (--pick)");
        }
        if response.check(card) == Err(Refusal::NoNote) {
            bail!(
                "this card takes no note, so nothing was sent. Give `{}` without words",
                response.choice
            );
        }
        if let Err(refusal) = response.check(card) {
            let choices: Vec<&str> = card.offered().map(ChoiceId::as_str).collect();
            if choices.is_empty() {
                bail!(
                    "a notice takes no answer: it only informs you. This one can't be replied to either"
                );
            }
            bail!(
                "can't send `{}`: {refusal}. The choices: {}",
                response.choice,
                choices.join(", ")
            );
        }
        let takes_words = is_reply
            || response.note().is_some()
            || matches!(response.choice, ChoiceId::Deny | ChoiceId::Stop);
        if response.text.is_some() && !takes_words {
            bail!(
                "can't send `{}` with these words: only a reason for `deny` or `stop`, a reply and a note are passed on",
                response.choice
            );
        }
        let answer = self.channel.sign(self.id, self.banner.digest, Via::Card, response);

        if self.is_pending() {
            let item = self.send(&answer).await?;
            self.update(item);
        }
        let receipt_timeout = if is_reply { REPLY_RECEIPT_TIMEOUT } else { RECEIPT_TIMEOUT };
        if self.state() == State::Answered
            && self.receipt.is_none()
            && let Ok(Ok(item)) = timeout(receipt_timeout, self.await_receipt()).await
        {
            self.update(item);
        }
        Ok(match (&self.receipt, self.ending()) {
            (Some(receipt), _) if answer.was_handed_over(receipt) => {
                Verdict::HandedOver(receipt.message.clone())
            }
            (None, _) if self.state() == State::Answered => Verdict::NotConfirmed,
            (_, Some(ending)) => Verdict::Lost(ending),
            (_, None) => Verdict::NotConfirmed,
        })
    }

    /// An error says "not sent" only if that is certain.
    async fn send(&self, answer: &SignedAnswer) -> Result<Item> {
        let call_status = CallStatus::default();
        let relay =
            self.channel.relay().retrying(Retry::For(RECEIPT_TIMEOUT)).reporting_to(&call_status);
        let sent = relay.answer(self.item.host, self.id, &answer.body()).await;
        sent.map(|response| response.item).map_err(|error| {
            let state = if !call_status.has_sent() {
                "the answer was not sent"
            } else if error.is_transient() {
                "the answer may or may not have arrived. Give the same one again to find out"
            } else {
                "the relay refused the answer"
            };
            anyhow::Error::new(error).context(state)
        })
    }

    async fn await_receipt(&self) -> relay::Result<Item> {
        let relay = self.channel.relay().retrying(Retry::Forever);
        let poll = || async {
            let item = relay.await_receipt(self.item.host, self.id).await?;
            Ok(self.channel.receipt(self.id, &item).map(|_| item))
        };
        poll_until(poll).await
    }

    /// Turns `(question from 1, words)` into picks: an option's label picks that option, and
    /// anything else is the person's own words.
    pub fn picks(&self, typed: &[(usize, String)]) -> Result<Vec<Pick>> {
        let questions: &[Question] = &self.card.questions;
        let mut picks = vec![Pick::default(); if typed.is_empty() { 0 } else { questions.len() }];
        for (number, words) in typed {
            let index = number.checked_sub(1).filter(|&index| index < questions.len());
            let Some(index) = index else {
                bail!("there is no question {number}: this card has {}", questions.len());
            };
            let pick = &mut picks[index];
            match questions[index].options.iter().position(|option| option.label == *words) {
                Some(option) => pick.options.push(option),
                None if pick.text.is_none() => pick.text = Some(words.clone()),
                None => bail!("question {number} takes only one answer in your own words"),
            }
        }
        Ok(picks)
    }
}

/// A form's picks, checked. A field that was given nothing has its default, or else is blank.
fn filled_in(card: &Card, given: &[Pick]) -> Result<Vec<Pick>> {
    let fields = &card.details.fields;
    let or_default = |(at, field): (usize, &Field)| {
        let given = given.get(at).filter(|pick| **pick != Pick::default());
        given.or(field.default.as_ref()).cloned().unwrap_or_default()
    };
    let picks: Vec<_> = fields.iter().enumerate().map(or_default).collect();
    check_all(fields.iter().zip(&card.questions), &picks)
        .map_err(|Misfit(problems)| anyhow!("nothing was sent:\n  {}", problems.join("\n  ")))
}
