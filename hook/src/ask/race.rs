//! The race between the devices and the agent's own dialog. The first answer wins.

use std::future::pending;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::time::sleep;
use wristpass_cards::Draft;
use wristpass_cards::forms::Form;
use wristpass_cards::prompt::{AgentName, DialogTiming};
use wristpass_client::relay::{CallStatus, RelayError};
use wristpass_protocol::api::Reason;
use wristpass_protocol::card::{ChoiceId, Kind};
use wristpass_protocol::id::Slot;
use wristpass_protocol::time::Timestamp;

use super::followed::{FollowedPrompt, Recall};
use super::record::{Record, SessionUpdate};
use super::request::{OUTAGE_BEFORE_POSTED, Outcome, Request, Tap};
use super::{Dialog, receipts, shows_dialog};
use crate::host::Host;
use crate::host::log::{Entry, Ruling};
use crate::run::context::{Activity, Context};
use crate::session::reports::{Aftermath, HandedAnswer, OpenPrompt, RaceEnd, Report, UserWords};

const LOOK_FOR_DIALOG_EVERY: Duration = Duration::from_secs(1);
/// Another hook that decides by itself has usually done so after this long.
const OTHER_HOOKS_DECIDE_WITHIN: Duration = Duration::from_millis(750);
const LOOK_AFTER_OTHER_HOOKS_EVERY: Duration = Duration::from_millis(100);

pub(super) struct Race<'a> {
    pub host: &'a Host,
    pub card: &'a Draft,
    /// The form that an answer must fit, if the card's questions are a form's.
    pub form: Option<&'a Form>,
    pub timing: DialogTiming,
    /// `None` for a script's question.
    pub context: Option<&'a Context<'a>>,
    /// Another of the user's hooks is asked the same, and may decide.
    pub has_rival: bool,
    pub push_delay: Duration,
    pub remind_after: Duration,
    /// Why the push is delayed or not, for the log.
    pub push_note: Option<String>,
}

pub(super) struct RaceResult<Decision> {
    pub outcome: Outcome,
    /// What the hook should print, if a device's answer has won and there is anything to print.
    pub decision: Option<Decision>,
}

pub(super) async fn race<D: Dialog>(
    race: Race<'_>,
    dialog: &mut D,
    stop: impl Future<Output = ()>,
) -> Result<RaceResult<D::Decision>> {
    // 1. Post the card, and wait for whichever comes first.
    let mut request = Request::new(race.host, race.card, Slot::random(), race.push_delay)?;
    (request.form, request.remind_after) = (race.form, race.remind_after);
    let mut follower = race.follower(&request, dialog);
    let before_posted = race.gives_up_before_posted(request.call_status());
    let once_posted = race.gives_up_once_posted(request.call_status(), D::LONGEST_OUTAGE);
    let explain_outage = race.explain_outage(request.call_status());
    let ask = async {
        race.let_other_hooks_decide().await;
        request.ask_or_give_up(before_posted, once_posted).await
    };
    let mut ruling = None;
    let mut outcome = tokio::select! {
        biased;
        () = stop => Outcome::Withdrawn(Reason::Interrupted),
        reason = dialog.wait_until_closed() => Outcome::Withdrawn(reason),
        outcome = ask => outcome,
        recall = until_recalled(&mut follower) => Outcome::Withdrawn(match recall {
            Recall::Settled(seen) => {
                ruling = Some(seen);
                Reason::Terminal
            }
            Recall::HandBack => Reason::HandedBack,
        }),
        never = explain_outage => never,
    };
    if let (Outcome::Answered(_), Some(reason)) = (&outcome, dialog.close_reason()) {
        outcome = Outcome::Withdrawn(reason);
    }

    // 2. Unless a device has answered in time, take the card back and decide nothing.
    let Outcome::Answered(tap) = &outcome else {
        dialog.on_unanswered();
        let end = race.withdraw(&mut request, &outcome, ruling).await;
        let record = race.record(&request, &outcome, dialog, None);
        let aftermath = record.aftermath(end);
        record.write().await;
        if request.has_left() {
            hand_over(&mut follower, aftermath).await;
        }
        return Ok(RaceResult { outcome, decision: None });
    };

    // 3. Write the log first, so that no disk can fail between the receipt and the decision.
    let was_surely_open = dialog.is_surely_open();
    let record =
        race.record(&request, &outcome, dialog, SessionUpdate::after_answer(tap, request.card()));
    record.clone().write().await;

    // 4. Decide. If the terminal has answered while the log was being written, that is put right.
    let decided_at = Timestamp::now();
    let decision = match dialog.decide(tap).await {
        Ok(decision) => decision,
        Err(reason) => {
            let outcome = Outcome::Withdrawn(reason);
            let end = race.withdraw(&mut request, &outcome, None).await;
            let update = Some(SessionUpdate::AnswerCameTooLate);
            let record = race.record(&request, &outcome, dialog, update);
            let aftermath = record.aftermath(end);
            Record { evidence: None, ..record }.write().await;
            hand_over(&mut follower, aftermath).await;
            return Ok(RaceResult { outcome, decision: None });
        }
    };

    // 5. Leave the receipt to the follower, which stays to see whether the agent acts on the answer.
    match race.handed(tap, dialog, decided_at, was_surely_open) {
        Some(answer) => {
            let mut receipt = answer.unconfirmed();
            if answer.note.is_some() {
                receipt.message += receipts::NOTE_NOT_DELIVERED;
            }
            let aftermath = record.aftermath(RaceEnd::Answered(answer));
            if !dialog.leaves_signs() || !hand_over(&mut follower, aftermath).await {
                request.close(&receipt).await;
            }
        }
        None => {
            let message = receipts::named(race.agent_to_name(), &tap.as_confirmed(request.card()));
            request.close(&receipts::delivered(tap.winner(), message)).await;
            let why = format!("It was handed back to the terminal on {}.", tap.device);
            hand_over(&mut follower, record.aftermath(RaceEnd::LeftToTerminal { why })).await;
        }
    }
    Ok(RaceResult { outcome, decision })
}

async fn until_recalled(follower: &mut Option<FollowedPrompt>) -> Recall {
    match follower {
        Some(follower) => follower.until_recalled().await,
        None => pending().await,
    }
}

async fn hand_over(follower: &mut Option<FollowedPrompt>, aftermath: Aftermath) -> bool {
    match follower {
        Some(follower) => follower.hand_over(aftermath).await,
        None => false,
    }
}

impl Race<'_> {
    fn agent_to_name(&self) -> Option<AgentName> {
        self.context?.agent_to_name()
    }

    fn follower(&self, request: &Request<'_>, dialog: &impl Dialog) -> Option<FollowedPrompt> {
        let (context, is_held) = (self.context?, self.timing == DialogTiming::AfterHook);
        if !is_held && !dialog.leaves_signs() {
            return None;
        }
        let (card, banner) = (request.card(), request.banner());
        let asker = card.agent.as_deref().unwrap_or(context.agent.name().speaker);
        let prompt = OpenPrompt {
            hook: std::process::id(),
            started: context.launch.started,
            call: dialog.call(),
            title: match self.form {
                // It names the server that asks.
                Some(_) => banner.title.clone(),
                None => format!("{asker} asks: {}", banner.title),
            },
            summary: banner.body.clone(),
            is_held,
            has_result: card.kind == Kind::Permission,
        };
        let session = context.session_facts();
        let holds_up = session.keyboard.clone().filter(|_| is_held);
        Some(FollowedPrompt::new(context.follower(), Report::Asks { session, prompt }, holds_up))
    }

    /// A card for a call that another hook settles at once would buzz for nothing.
    async fn let_other_hooks_decide(&self) {
        let Some(context) = self.context.filter(|_| self.has_rival) else { return };
        sleep(OTHER_HOOKS_DECIDE_WITHIN).await;
        let shows_none = || context.agent.activity().is_some_and(|it| it != Activity::ShowsDialog);
        while self.timing == DialogTiming::Now && shows_none() {
            sleep(LOOK_AFTER_OTHER_HOOKS_EVERY).await;
        }
    }

    /// Takes the card back. `ruling` is how the call was settled, if that is known already.
    async fn withdraw(
        &self,
        request: &mut Request<'_>,
        outcome: &Outcome,
        ruling: Option<Ruling>,
    ) -> RaceEnd {
        let was_question = request.card().kind == Kind::Question;
        let (reason, words) = request.explain(outcome);
        let news = ruling.map_or(&*words, |ruling| ruling.as_news(was_question));
        let message = receipts::named(self.agent_to_name(), news);
        request.close(&receipts::too_late(reason, message.clone())).await;
        match reason {
            Reason::Terminal | Reason::Interrupted => RaceEnd::Closed { message, was_question },
            _ => RaceEnd::LeftToTerminal { why: format!("Its card is gone. {words}.") },
        }
    }

    /// `None` where there is nothing to see an agent act on: a script has asked, or the answer leaves
    /// the prompt to the terminal.
    fn handed(
        &self,
        tap: &Tap,
        dialog: &impl Dialog,
        at: Timestamp,
        was_surely_open: bool,
    ) -> Option<HandedAnswer> {
        let context = self.context.filter(|_| *tap.choice() != ChoiceId::Terminal)?;
        let card = &self.card.card;
        // A device that reads no details may have asked for a reason all the same.
        let drops_reason =
            tap.reason().is_some() && card.details.without_reason.contains(tap.choice());
        let caveat = dialog.caveat().or(drops_reason.then_some("Your reason was not passed on"));
        let caveat = caveat.map(|caveat| format!(". {caveat}")).unwrap_or_default();
        let with_note = if dialog.has_given_note() { receipts::WITH_NOTE } else { "" };
        Some(HandedAnswer {
            winner: tap.winner(),
            at,
            sent: tap.as_sent(card, context.agent.name()) + &caveat,
            confirmed: receipts::named(self.agent_to_name(), &tap.as_confirmed(card))
                + with_note
                + &caveat,
            was_question: card.kind == Kind::Question,
            // An agent that leaves no sign at all has no dialog either.
            is_uncontested: !dialog.leaves_signs() && !self.has_rival,
            was_surely_open: was_surely_open && self.timing == DialogTiming::Now,
            note: UserWords::of_answer(&tap.answer).filter(|_| !dialog.has_given_note()),
        })
    }

    /// Returns when an outage should end the wait, while no device can have the card yet. That is
    /// only where waiting may be keeping a dialog off the screen.
    async fn gives_up_before_posted(&self, call_status: CallStatus) -> RelayError {
        loop {
            let failure = call_status.lost_for(OUTAGE_BEFORE_POSTED).await;
            match (self.timing, self.context) {
                (DialogTiming::Never, _) => return pending().await,
                (DialogTiming::Now, Some(context)) if shows_dialog(context.agent).await => {
                    sleep(LOOK_FOR_DIALOG_EVERY).await;
                }
                (DialogTiming::Now | DialogTiming::AfterHook, _) => return failure,
            }
        }
    }

    /// The same, once someone may be reading the card.
    async fn gives_up_once_posted(&self, call_status: CallStatus, after: Duration) -> RelayError {
        match self.timing {
            DialogTiming::AfterHook => call_status.lost_for(after).await,
            DialogTiming::Now | DialogTiming::Never => pending().await,
        }
    }

    /// Says on stderr why nothing happens, where someone may be watching that. It never returns.
    async fn explain_outage(&self, call_status: CallStatus) -> Outcome {
        if self.timing == DialogTiming::Never {
            let failure = call_status.lost_for(OUTAGE_BEFORE_POSTED).await;
            crate::complain(&anyhow!("{failure}. Trying until the timeout"));
        }
        pending().await
    }

    fn record(
        &self,
        request: &Request<'_>,
        outcome: &Outcome,
        dialog: &impl Dialog,
        update: Option<SessionUpdate>,
    ) -> Record {
        let mut entry = Entry::new(request, outcome);
        entry.push = self.push_note.clone();
        let evidence = dialog.complete_entry(&mut entry);
        let update = self.context.map(|context| context.session.clone()).zip(update);
        Record { home: self.host.home.clone(), entry, evidence, update }
    }
}
