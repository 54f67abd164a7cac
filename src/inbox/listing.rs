//! Cards as JSON and as text: `inbox list` and `inbox follow`.

use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use tokio::time::timeout;
use wristpass_client::device::{Device, Entry, Merged, MergedInbox, MergedSessions};
use wristpass_hook::os::stopping::stdout_hung_up;
use wristpass_protocol::card::Kind;
use wristpass_protocol::id::HostId;

use super::changes::Changes;
use super::drawing;
use super::results::{ShownResult, said_to_run};
use crate::terminal::{self, note, print, print_json};

pub(super) async fn list(device: &Device, json: bool, all: bool, wait: Duration) -> Result<()> {
    let mut inbox = MergedInbox::open(device, all).await?;
    let arrival = async {
        while !inbox.entries().iter().any(|entry| entry.is_pending()) {
            inbox.changed().await?;
        }
        anyhow::Ok(())
    };
    timeout(wait, arrival).await.unwrap_or(Ok(()))?;
    tell_problems(&inbox, "cards")?;
    let mut entries = inbox.entries();
    let every = entries.clone();
    let was_sent_again = |entry: &Entry| every.iter().any(|other| entry.was_sent_again_as(other));
    entries.retain(|entry| entry.is_pending() || (all && !was_sent_again(entry)));
    let mut sessions = None;
    if entries.iter().any(|entry| said_to_run(entry)) {
        sessions = MergedSessions::checked(device).await.ok();
    }
    let result = |entry| ShownResult::of(entry, sessions.as_ref());
    if json {
        let cards = entries.into_iter().map(|entry| listed(entry, result(entry)));
        return print_json(&cards.collect::<Value>());
    }
    entries.sort_by_key(|entry| !entry.is_pending() || entry.card.kind == Kind::Notice);
    entries.iter().try_for_each(|it| print(&text(device, it, result(it), &it.id.to_string())))
}

/// Says why some of `what` may be missing from a list, and fails if no relay has answered.
pub(super) fn tell_problems<T: Send + 'static>(list: &Merged<T>, what: &str) -> Result<()> {
    for problem in list.problems() {
        if list.is_offline() {
            bail!("{problem}");
        }
        note(&format!("Some {what} may be missing: {problem}"));
    }
    Ok(())
}

pub(super) async fn follow(device: &Device, json: bool) -> Result<()> {
    let mut changes = Changes::open(device).await?;
    while !stdout_hung_up() {
        for entry in changes.take() {
            let result = changes.result_of(&entry);
            if json {
                print_json(&listed(&entry, result))
            } else {
                print(&text(device, &entry, result, &entry.id.to_string()))
            }?;
        }
        changes.wait().await?;
    }
    Ok(())
}

fn listed(entry: &Entry, result: Option<ShownResult>) -> Value {
    let (card, banner) = (&entry.card, &entry.banner);
    json!({
        "id": entry.id, "state": entry.state(), "ending": entry.ending(), "kind": card.kind,
        "host": card.host, "host_id": entry.item.host,
        "project": card.project, "branch": card.branch, "agent": card.agent,
        "title": card.title, "body": drawing::plain_body(card), "risk": card.risk, "risk_reason": card.risk_reason,
        "choices": card.choices, "questions": card.questions, "details": &entry.card.details,
        "created_at": card.created_at, "expires_at": card.expires_at,
        "result": result.map(|result| result.json()),
        "banner": {
            "title": banner.title, "subtitle": banner.subtitle, "body": banner.body,
            "quick": banner.offers_allow(),
        },
    })
}

/// `name` is what an answer calls the card by.
pub(super) fn text(
    device: &Device,
    entry: &Entry,
    result: Option<ShownResult>,
    name: &str,
) -> String {
    let host = host_name(device, entry.item.host, &entry.card.host);
    drawing::card(entry, result.as_ref(), name, &host, terminal::width())
}

/// `own_name` is what the host calls itself, which another may too.
pub(super) fn host_name(device: &Device, id: HostId, own_name: &str) -> String {
    device.distinct_name(id).unwrap_or_else(|| own_name.into())
}
