//! `inbox`: the terminal device.

mod changes;
pub(crate) mod drawing;
mod interactive;
mod listing;
mod results;
mod sessions;
mod strips;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use wristpass_client::device::{Device, Entry, MergedInbox, Verdict};
use wristpass_client::home::Home;
use wristpass_client::outbox;
use wristpass_client::relay::require_tls;
use wristpass_hook::os::stopping::StopSignals;
use wristpass_protocol::answer::Response;
use wristpass_protocol::bridge::BridgeLink;
use wristpass_protocol::card::ChoiceId;
use wristpass_protocol::id::RequestId;
use wristpass_protocol::link::PairingLink;
use wristpass_protocol::pairing::DeviceKind;
use wristpass_protocol::session::order::Wish;

use crate::pair::SameAccount;
use crate::setup::AllowHttp;
use crate::terminal::{duration, print};

#[derive(Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Pair this terminal with a machine on which an agent runs
    ///
    /// Do it on another machine, or as another user, so that the agent can't read this terminal's key.
    Join {
        /// The link from `wristpass pair`
        link: String,
        /// This terminal's name in `wristpass devices` and in the log
        #[arg(long, default_value = "terminal")]
        name: String,
        #[command(flatten)]
        http: AllowHttp,
        #[command(flatten)]
        same_account: SameAccount,
    },
    /// Print the pending cards, oldest first. Without --json, prompts come before notices
    List {
        /// One JSON array
        #[arg(long)]
        json: bool,
        /// Also print the most recent cards that have ended
        #[arg(long)]
        all: bool,
        /// If none is pending, wait this long for one, such as 30s or 5m
        #[arg(long, value_parser = duration, value_name = "DURATION")]
        wait: Option<Duration>,
    },
    /// Print each card as it arrives, and again when it changes
    Follow {
        /// One JSON object a line
        #[arg(long)]
        json: bool,
    },
    /// Answer a card. Exits 0 if the agent's machine confirms that it took this answer
    ///
    /// Otherwise it exits 1 and says what happened, for example that another device answered first.
    /// `wristpass inbox list` shows each card's id and its choices.
    ///
    /// Examples:
    ///   wristpass inbox answer ID allow
    ///   wristpass inbox answer ID allow --text 'Then run the linter'
    ///   wristpass inbox answer ID deny --text 'Use the staging database'
    ///   wristpass inbox answer ID answer --pick 1=Red --pick '2=My own words'
    #[command(verbatim_doc_comment)]
    Answer {
        /// The card's id, from `inbox list`
        id: RequestId,
        /// The id of one of the card's choices, such as allow or deny. To reply to a notice, give reply and --text
        choice: String,
        /// The reason for a deny or a stop, the words of a reply, or a note for the agent with an allow
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        /// Your answer to the card's question N, counted from 1: an option's label, or your own words
        #[arg(long, value_name = "N=LABEL", value_parser = pick)]
        pick: Vec<(usize, String)>,
    },
    /// List the running sessions, with those that need you first
    Sessions {
        /// One JSON array
        #[arg(long)]
        json: bool,
    },
    /// Send a message to a session. Exits 0 once its agent has it
    ///
    /// An idle or failed session starts a turn, and a working one takes the message in. If that is not
    /// confirmed, it exits 1, says what happened and prints your text.
    Send {
        /// The session's id, or its start, from `inbox sessions`
        session: String,
        /// The message
        #[arg(long, allow_hyphen_values = true)]
        text: String,
        /// Send it even if the session asks for no permissions
        #[arg(long)]
        yes: bool,
    },
    /// End a session's turn, and the command that it is running. Exits 0 once the turn has ended
    Stop {
        /// The session's id, or its start, from `inbox sessions`
        session: String,
    },
    /// Unpair this terminal from an agent's machine
    Leave {
        /// Its name, or its id
        host: String,
    },
}

fn pick(typed: &str) -> Result<(usize, String)> {
    let parts = typed.split_once('=');
    let pick = parts.and_then(|(number, words)| Some((number.trim().parse().ok()?, words.into())));
    pick.context("write it as 1=Red")
}

impl Options {
    pub(crate) async fn run(self, home: &Home) -> Result<ExitCode> {
        outbox::resume(home);
        match self.command {
            None => interactive::run(&Device::load(home)?).await?,
            Some(Command::Join { link, name, http, same_account }) => {
                // Parsed here, because clap would repeat a wrong value, and this one holds a secret.
                ensure!(
                    link.parse::<BridgeLink>().is_err(),
                    "this link is for a bridge. Give it to `wristpass bridge join`"
                );
                ensure!(
                    link.contains("://") || !link.contains("#pair/"),
                    "the start of this link is missing. Put https:// or http:// before it"
                );
                let link: PairingLink = link.parse()?;
                require_tls(&link.relay, http.allow_http)?;
                same_account.check(home, &link).await?;
                let mut stop = StopSignals::catch()?;
                let host =
                    Device::join(home, &link, DeviceKind::Terminal, &name, stop.received()).await?;
                print(&format!("Paired with {host}"))?;
            }
            Some(Command::List { json, all, wait }) => {
                listing::list(&Device::load(home)?, json, all, wait.unwrap_or_default()).await?;
            }
            Some(Command::Follow { json }) => listing::follow(&Device::load(home)?, json).await?,
            Some(Command::Answer { id, choice, text, pick }) => {
                let (device, choice) = (Device::load(home)?, ChoiceId::from(choice));
                let mut entry = find(&device, id).await?;
                let is_dated = choice == ChoiceId::Reply && entry.card.offers(&choice);
                let sent_at = if is_dated { device.date_reply(home, &entry).await? } else { None };
                let response = Response { choice, text, picks: entry.picks(&pick)?, sent_at };
                let verdict = entry.answer(response.clone()).await?;
                print(&sentence(&verdict, &response))?;
                return Ok(u8::from(!matches!(verdict, Verdict::HandedOver(_))).into());
            }
            Some(Command::Sessions { json }) => sessions::list(&Device::load(home)?, json).await?,
            Some(Command::Send { session, text, yes }) => {
                let message = Wish::Message { text, knows_it_never_asks: yes };
                return sessions::order(&Device::load(home)?, &session, message).await;
            }
            Some(Command::Stop { session }) => {
                return sessions::order(&Device::load(home)?, &session, Wish::Stop).await;
            }
            Some(Command::Leave { host }) => {
                Device::leave(home, &host).await?;
                print(&format!("Unpaired from {host}"))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Looks among the ended cards only if it must: each of them has to be fetched and opened.
async fn find(device: &Device, id: RequestId) -> Result<Entry> {
    for with_ended in [false, true] {
        let inbox = MergedInbox::snapshot(device, with_ended).await?;
        if let Some(entry) = inbox.entries().into_iter().find(|entry| entry.id == id) {
            return Ok(entry.clone());
        }
        if let Some(problem) = inbox.problems().next().filter(|_| with_ended) {
            bail!("{problem}");
        }
    }
    bail!("there is no card {id}. `wristpass inbox list` shows the pending ones")
}

fn sentence(verdict: &Verdict, sent: &Response) -> String {
    match verdict {
        Verdict::HandedOver(message) => message.clone(),
        Verdict::Lost(message) if sent.choice == ChoiceId::Reply => {
            let text = sent.text.as_deref().unwrap_or_default();
            format!("Not delivered. {message}. Your reply was:\n{text}")
        }
        Verdict::Lost(message) => format!("This answer did not count. {message}"),
        Verdict::NotConfirmed => "Not confirmed: the computer may be asleep or offline".into(),
    }
}
