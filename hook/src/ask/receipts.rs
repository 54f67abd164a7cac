//! What devices are told of a prompt. A receipt says what the host has seen, and no more.

use wristpass_cards::mask::{Source, masked};
use wristpass_cards::prompt::AgentName;
use wristpass_protocol::api::Reason;
use wristpass_protocol::card::{Card, ChoiceId, Kind};
use wristpass_protocol::receipt::{Outcome, Receipt, Winner};
use wristpass_protocol::text::shortened;

use super::request::Tap;
use crate::host::log::{Decider, Ruling};
use crate::session::reports::HandedAnswer;

const MAX_GRANT_CHARS: usize = 400;
const MAX_REFUSAL_CHARS: usize = 1000;
/// It follows the rest of a receipt's message.
pub(crate) const NOTE_NOT_DELIVERED: &str = ". The note was not delivered";
pub(crate) const WITH_NOTE: &str = ", with a note";

impl Tap {
    pub(crate) fn winner(&self) -> Winner {
        Winner {
            device: self.answer.device(),
            name: self.device.clone(),
            choice: self.choice().clone(),
            answer: self.answer.digest(),
        }
    }

    /// The words for when this answer has taken effect.
    pub(crate) fn as_confirmed(&self, card: &Card) -> String {
        let done = match self.choice() {
            ChoiceId::Deny if card.kind == Kind::Plan => "Sent back",
            ChoiceId::Deny => "Denied",
            ChoiceId::Stop => "Stopped",
            ChoiceId::Terminal => "Handed back to the terminal",
            ChoiceId::Answer => "Answered",
            ChoiceId::Always => "Always allowed",
            ChoiceId::Reply => "Replied",
            _ if card.kind == Kind::Plan => "Approved",
            _ => "Allowed",
        };
        let chosen = card.choices.iter().find(|choice| choice.id == *self.choice());
        let granted = chosen.and_then(|choice| choice.detail.as_ref());
        // A rule may hold a whole command, and a receipt is shown in notifications and by bridges.
        let granted = granted.map(|it| masked(it, Source::Command { writes_secrets: false }));
        let granted = granted.map(|it| format!(". {}", shortened(&it, MAX_GRANT_CHARS, 1)));
        format!("{done} on {}{}", self.device, granted.unwrap_or_default())
    }

    /// The words for when the agent has been given it, and has not been seen to act on it.
    pub(crate) fn as_sent(&self, card: &Card, agent: AgentName) -> String {
        let chosen = card.choices.iter().find(|choice| choice.id == *self.choice());
        let label = chosen.map_or(self.choice().as_str(), |choice| &choice.label);
        format!("Sent to {}: {label}, from {}", agent.product, self.device)
    }
}

/// `message`, with the agent's name in front if there is one to give.
pub(crate) fn named(agent: Option<AgentName>, message: &str) -> String {
    agent.map_or(message.into(), |agent| format!("{}: {message}", agent.product))
}

pub(crate) fn delivered(winner: Winner, message: String) -> Receipt {
    Receipt { winner: Some(winner), ..plain(Outcome::Delivered, message) }
}

pub(crate) fn too_late(reason: Reason, message: String) -> Receipt {
    Receipt { reason: Some(reason), ..plain(Outcome::TooLate, message) }
}

pub(crate) fn plain(outcome: Outcome, message: String) -> Receipt {
    Receipt { outcome, winner: None, reason: None, message, revision: 0, result: None }
}

pub(crate) fn rejected(why: &anyhow::Error) -> Receipt {
    // It may name every field of a form.
    let why = shortened(&why.to_string(), MAX_REFUSAL_CHARS, usize::MAX);
    plain(Outcome::Rejected, format!("The answer was refused: {why}"))
}

impl Ruling {
    /// For a prompt that no device has decided.
    pub(crate) fn as_news(self, was_question: bool) -> &'static str {
        match (self.accepted, self.by) {
            (true, _) if was_question => "Answered at the computer",
            (true, Decider::Rule) => "Allowed by the rule",
            (true, _) => "Allowed at the computer",
            (false, Decider::Timeout) => "Refused by the agent, as no one answered in time",
            // It may only have been cancelled along with its turn.
            (false, Decider::Unstated) => "Not run",
            (false, _) => "Denied at the computer",
        }
    }
}

impl HandedAnswer {
    pub(crate) fn allows(&self) -> bool {
        !matches!(self.winner.choice, ChoiceId::Deny | ChoiceId::Stop)
    }

    /// The receipt while nothing has been seen of it.
    pub(crate) fn unconfirmed(&self) -> Receipt {
        let outcome = if self.is_uncontested { Outcome::Delivered } else { Outcome::Sent };
        Receipt { outcome, ..delivered(self.winner.clone(), self.sent.clone()) }
    }

    /// Whether the agent's `ruling` is this answer's doing.
    pub(crate) fn has_caused(&self, ruling: Ruling) -> bool {
        ruling.accepted == self.allows()
            && match ruling.by {
                Decider::Hook => true,
                // A stop leaves the same trace as Esc, and a call that runs may leave none.
                Decider::Unstated => self.winner.choice != ChoiceId::Deny,
                Decider::Rule | Decider::Person | Decider::Timeout | Decider::Misreading => false,
            }
    }

    pub(crate) fn won(&self) -> Receipt {
        delivered(self.winner.clone(), self.confirmed.clone())
    }

    pub(crate) fn lost_to(&self, ruling: Ruling, agent: Option<AgentName>) -> Receipt {
        let what = match (ruling.accepted, ruling.by) {
            (true, _) if self.was_question => "answered at the computer",
            (true, _) => "allowed at the computer",
            (false, Decider::Timeout) => "refused, as no one answered in time",
            (false, _) => "denied at the computer",
        };
        let message = match self.winner.choice {
            // The agent obeys a stop that comes late, and ends the command with it.
            ChoiceId::Stop => format!("It was already {what}. The stop was sent all the same"),
            _ if ruling.by == Decider::Misreading => "Refused, though you allowed it".into(),
            _ => format!("Too late: it was already {what}"),
        };
        too_late(Reason::Terminal, named(agent, &message))
    }
}
