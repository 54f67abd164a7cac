//! The cards in `inbox`. Each gets a number that is never used again, and an answer names its card,
//! so what was typed for one can't land on the next.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use wristpass_client::device::{Device, Entry, MergedSessions, PAST_ENTRIES, Verdict};
use wristpass_protocol::answer::{Pick, Response};
use wristpass_protocol::api::State;
use wristpass_protocol::card::{Card, ChoiceId, Question};
use wristpass_protocol::receipt::RECEIPT_TIMEOUT;

use super::{HELP, first_word};
use crate::inbox::changes::Changes;
use crate::inbox::drawing::has_numbered_options;
use crate::inbox::listing::text;
use crate::inbox::results::ShownResult;
use crate::inbox::sentence;
use crate::terminal::{self, print};

#[derive(Default)]
pub(super) struct Cards {
    /// By number. A card stays after its end, since a receipt or a correction can come much later.
    shown: BTreeMap<usize, Shown>,
    count: usize,
}

struct Shown {
    entry: Entry,
    changed_at: Instant,
    /// The ending that has been printed.
    told: Option<String>,
    told_result: Option<ShownResult>,
}

impl Cards {
    /// Prints the new cards, and what has become of the others.
    pub(super) fn tell_changes(&mut self, device: &Device, changes: &mut Changes) -> Result<()> {
        changes.take().into_iter().try_for_each(|entry| self.update(device, entry))?;
        self.tell_endings(changes)
    }

    fn update(&mut self, device: &Device, entry: Entry) -> Result<()> {
        let changed_at = Instant::now();
        if let Some(shown) = self.shown.values_mut().find(|shown| shown.entry.id == entry.id) {
            // An answer from here may have brought a later receipt than the inbox has yet.
            shown.entry.update(entry.item);
            shown.changed_at = changed_at;
        } else if entry.is_pending() {
            self.count += 1;
            print(&text(device, &entry, None, &self.count.to_string()))?;
            self.shown
                .insert(self.count, Shown { entry, changed_at, told: None, told_result: None });
        }
        Ok(())
    }

    fn tell_endings(&mut self, changes: &Changes) -> Result<()> {
        for (number, Shown { entry, changed_at, told, told_result }) in &mut self.shown {
            let receipt_is_due = entry.state() == State::Answered
                && entry.receipt.is_none()
                && (told.is_some() || changed_at.elapsed() < RECEIPT_TIMEOUT);
            let news = entry.ending().filter(|ending| told.as_ref() != Some(ending));
            if let Some(ending) = news.filter(|_| !receipt_is_due) {
                print(&format!("[{number}] {ending}\n"))?;
                *told = Some(ending);
            }
            let news =
                changes.result_of(entry).filter(|result| told_result.as_ref() != Some(result));
            if let Some(result) = news {
                print(&format!("[{number}] {}\n", result.text(terminal::width())))?;
                *told_result = Some(result);
            }
        }
        let oldest_kept = self.count.saturating_sub(PAST_ENTRIES);
        self.shown.retain(|&number, shown| number > oldest_kept || shown.told.is_none());
        Ok(())
    }

    pub(super) async fn answer(&mut self, line: &str, sessions: &MergedSessions) -> Result<()> {
        let (number, rest) = first_word(line);
        let (choice, words) = first_word(rest);
        let (Ok(number), false) = (number.parse(), choice.is_empty()) else { bail!(HELP) };
        let shown = self.shown.get_mut(&number).filter(|shown| shown.told.is_none());
        let Shown { entry, told, .. } =
            shown.with_context(|| format!("no card {number} is waiting for an answer"))?;
        let mut response = Response::from(ChoiceId::from(choice.to_lowercase()));
        if response.choice == ChoiceId::Answer {
            response.picks = picks(&entry.card, words);
        } else if !words.is_empty() {
            response.text = Some(words.into());
        }
        if response.choice == ChoiceId::Reply {
            response.sent_at = sessions.host_time_for(entry);
        }
        let verdict = entry.answer(response.clone()).await?;
        *told = match verdict {
            Verdict::NotConfirmed => Some(sentence(&verdict, &response)),
            _ => entry.ending(),
        };
        print(&format!("[{number}] {}\n", sentence(&verdict, &response)))
    }
}

fn picks(card: &Card, typed: &str) -> Vec<Pick> {
    let pick = |(at, (part, question)): (usize, (&str, &Question))| {
        let (part, options) = (part.trim(), &question.options);
        let numbered = |number: &str| {
            let index = number.trim().parse::<usize>().ok()?.checked_sub(1)?;
            (index < options.len()).then_some(index)
        };
        let picked = if has_numbered_options(&card.details, at) {
            part.split(',').map(numbered).collect()
        } else {
            options.iter().position(|option| option.label == part).map(|index| vec![index])
        };
        match picked {
            Some(options) => Pick { options, text: None },
            None => Pick { options: Vec::new(), text: (!part.is_empty()).then(|| part.into()) },
        }
    };
    typed.splitn(card.questions.len(), ';').zip(&card.questions).enumerate().map(pick).collect()
}
