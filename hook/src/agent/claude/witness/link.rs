//! The follower's end of the pipes to the mod, and what it has learnt through them.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::sync::oneshot;
use tokio::task::spawn_local;
use wristpass_protocol::text::shortened;

use super::super::decision::{is_auto_modes_refusal, is_own_refusal};
use super::super::status::activity_of;
use super::launch::Launch;
use super::reports::ModReport;
use crate::follower::witness::{LocalFuture, Sighting};
use crate::host::log::{Decider, Ruling};
use crate::run::context::Activity;
use crate::session::reports::{CallShape, FieldDigests, SessionEvent};

const ANSWERS_WITHIN: Duration = Duration::from_secs(4);
const MAX_ROW_CHARS: usize = 100;

/// One line to the mod. A message and a stop have a number, which the mod's answer repeats.
#[derive(Serialize)]
#[serde(untagged)]
enum Order {
    Rows {
        rows: Vec<Row>,
    },
    /// With a `call`, it is a note, which the mod keeps until that call starts to run.
    Message {
        message: u32,
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        call: Option<String>,
    },
    Stop {
        stop: u32,
    },
}

#[derive(Serialize)]
struct Row {
    key: String,
    text: String,
}

#[derive(Default)]
pub(super) struct Known {
    /// The last that a hook has reported on. A process runs one at a time.
    pub session: String,
    /// `None` until it has reported a change.
    pub activity: Option<Activity>,
    pub mode: Option<String>,
    /// Who is in a turn: a subagent or, as `None`, the main agent.
    pub in_turn: HashSet<Option<String>>,
}

pub(super) struct ModLink {
    pub known: RefCell<Known>,
    launch: Rc<Launch>,
    orders: UnboundedSender<Order>,
    sightings: UnboundedSender<Sighting>,
    /// When it was given an order that it must confirm at once, unless it has spoken since.
    silent_since: Cell<Option<Instant>>,
    last_number: Cell<u32>,
    /// Each hears why its order was refused, if it was.
    unconfirmed: RefCell<HashMap<u32, oneshot::Sender<Option<String>>>>,
}

impl ModLink {
    pub(super) fn start(
        launch: Rc<Launch>,
        sightings: UnboundedSender<Sighting>,
    ) -> Result<Rc<Self>> {
        // Tokio's own stdin and stdout take a thread each.
        let input = pipe::Receiver::from_owned_fd_unchecked(without_blocking(io::stdin())?)?;
        let mut output = pipe::Sender::from_owned_fd_unchecked(without_blocking(io::stdout())?)?;
        let (orders, mut unsent) = mpsc::unbounded_channel();
        spawn_local(async move {
            while let Some(order) = unsent.recv().await {
                output.write_all((serde_json::to_string(&order)? + "\n").as_bytes()).await?;
            }
            anyhow::Ok(())
        });
        let (known, silent_since, last_number, unconfirmed) = Default::default();
        let link =
            Self { known, launch, orders, sightings, silent_since, last_number, unconfirmed };
        let link = Rc::new(link);
        let listener = link.clone();
        spawn_local(async move {
            let mut lines = BufReader::new(input).split(b'\n');
            while let Ok(Some(line)) = lines.next_segment().await {
                if let Ok(report) = serde_json::from_slice(&line) {
                    listener.take_in(report);
                }
            }
            listener.tell(Sighting::Dismissed);
        });
        Ok(link)
    }

    /// Claude Code can drop a mod without a word, and leave its child running.
    pub(super) fn answers(&self) -> bool {
        self.silent_since.get().is_none_or(|at| at.elapsed() < ANSWERS_WITHIN)
    }

    fn tell(&self, sighting: Sighting) {
        // If this fails, the follower is leaving.
        let _ = self.sightings.send(sighting);
    }

    fn learn(&self, change: impl FnOnce(&mut Known)) {
        change(&mut self.known.borrow_mut());
        self.tell(Sighting::Activity);
    }

    fn take_in(&self, report: ModReport) {
        self.silent_since.set(None);
        let session = self.known.borrow().session.clone();
        match report {
            ModReport::Shown => {}
            ModReport::State { status } => {
                self.learn(|known| known.activity = Some(activity_of(&status)));
            }
            ModReport::Mode { mode } => self.learn(|known| known.mode = mode),
            ModReport::TurnStarted { subagent } => {
                self.learn(|known| _ = known.in_turn.insert(subagent));
            }
            ModReport::Interrupted { subagent: None } => {
                self.known.borrow_mut().in_turn.remove(&None);
                self.tell(Sighting::Event { session, event: SessionEvent::TurnInterrupted });
            }
            ModReport::TurnCompleted { subagent } | ModReport::Interrupted { subagent } => {
                self.learn(|known| _ = known.in_turn.remove(&subagent));
            }
            ModReport::Asked { id, subagent, input, call } => {
                let what = call.in_words();
                let shape =
                    CallShape { subagent, tool: call.tool, fields: FieldDigests::of(&input) };
                self.tell(Sighting::Asked { id, shape: Some(shape), what });
            }
            ModReport::Ran { id, has_asked, call } => {
                self.tell(Sighting::Runs { session, id: id.clone(), what: call.in_words() });
                if has_asked {
                    let ruling = Ruling { accepted: true, by: Decider::Unstated };
                    self.tell(Sighting::Settled { id, ruling });
                }
            }
            ModReport::Ended { id, end } => {
                self.tell(Sighting::Ended { id, end: end.into_end(|| self.launch.read_limit()) });
            }
            ModReport::Refused { id, text, call } => {
                let text = text.unwrap_or_default();
                if is_auto_modes_refusal(&text) {
                    self.tell(Sighting::RefusedByCheck { session, what: call.in_words() });
                }
                let ruling = Ruling { accepted: false, by: refuser(&text) };
                self.tell(Sighting::Settled { id, ruling });
            }
            ModReport::Pressed { key } => {
                if let Ok(hook) = key.parse() {
                    self.tell(Sighting::WantsDialog { hook });
                }
            }
            ModReport::Submitted { message: number, refusal }
            | ModReport::Stopped { stop: number, refusal } => {
                if let Some(confirm) = self.unconfirmed.borrow_mut().remove(&number) {
                    // Its sender may have given up.
                    let _ = confirm.send(refusal);
                }
            }
        }
    }

    pub(super) fn show_rows(&self, prompts: &[(u32, String)]) {
        let row = |(hook, text): &(u32, String)| Row {
            key: hook.to_string(),
            text: shortened(text, MAX_ROW_CHARS, 1),
        };
        self.silent_since.set(self.silent_since.get().or(Some(Instant::now())));
        // If this fails, Claude Code has gone.
        let _ = self.orders.send(Order::Rows { rows: prompts.iter().map(row).collect() });
    }

    pub(super) fn submit(
        &self,
        text: &str,
        call: Option<&str>,
    ) -> LocalFuture<'static, Result<()>> {
        let (text, call) = (text.into(), call.map(Into::into));
        self.order(|message| Order::Message { message, text, call })
    }

    pub(super) fn stop(&self) -> LocalFuture<'static, Result<()>> {
        self.order(|stop| Order::Stop { stop })
    }

    /// Sends the order at once. The future gives the mod's answer.
    fn order(&self, numbered: impl FnOnce(u32) -> Order) -> LocalFuture<'static, Result<()>> {
        let (number, (confirm, confirmed)) = (self.last_number.get() + 1, oneshot::channel());
        self.last_number.set(number);
        self.unconfirmed.borrow_mut().insert(number, confirm);
        let sent = self.orders.send(numbered(number));
        Box::pin(async {
            sent?;
            match confirmed.await? {
                Some(refusal) => bail!("{refusal}"),
                None => Ok(()),
            }
        })
    }
}

fn without_blocking(stream: impl AsFd) -> io::Result<OwnedFd> {
    rustix::io::ioctl_fionbio(&stream, true)?;
    stream.as_fd().try_clone_to_owned()
}

/// Who has refused a call, by what the model is told of it.
fn refuser(text: &str) -> Decider {
    if is_own_refusal(text) {
        Decider::Hook
    } else if is_auto_modes_refusal(text) {
        Decider::Timeout
    } else {
        Decider::Unstated
    }
}
