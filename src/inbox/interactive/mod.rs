//! `inbox` for a person: cards and sessions as they change, and a line of input for each thing to do.

mod cards;
mod sessions;

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, BufReader, stdin};
use wristpass_client::device::Device;

use self::cards::Cards;
use self::sessions::Sessions;
use super::changes::Changes;
use crate::terminal::note;

const HELP: &str = "\
Type a card's number and a choice: `1 allow`, or `1 deny` and your reason.
For a card that takes a note: `1 allow` and your note.
For questions: `1 answer 2`, or `1 answer 1,3; your own words`, with `;` between questions.
In a form, put nothing between two `;` for a field's default, or to leave it blank.
For a notice that takes one: `1 reply` and your words.
For a session: `s1 send` and your words, or `s1 stop`. `sessions` lists them all.
Ctrl-D quits.
";

pub(super) async fn run(device: &Device) -> Result<()> {
    let mut changes = Changes::open(device).await?;
    let mut lines = BufReader::new(stdin()).lines();
    let (mut cards, mut sessions) = (Cards::default(), Sessions::default());
    note(HELP);
    loop {
        sessions.tell_changes(device, &changes.sessions)?;
        cards.tell_changes(device, &mut changes)?;
        let line = tokio::select! {
            changed = changes.wait() => {
                changed?;
                continue;
            }
            line = lines.next_line() => line?,
        };
        let Some(line) = line else { break };
        let done = match sessions.take(&line, device, &changes.sessions).await {
            Ok(false) => cards.answer(&line, &changes.sessions).await,
            taken => taken.map(drop),
        };
        done.unwrap_or_else(|error| note(&format!("{error:#}")));
    }
    sessions.finish().await;
    Ok(())
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}
