//! The follower: one process for each running agent, which owns whatever outlives an event.
//!
//! Any hook starts it if none runs, and it ends with its agent. It decides no prompt, so if it dies,
//! approvals go on and the next event starts another.
//!
//! Hooks report to it through [`serving`], and the agent's [`witness`] adds what it sees. Both change
//! a [`session`]'s [`state`], which says what [`notice`] the devices should have. Each [`prompt`] is
//! tied to one of the agent's [`calls`], to learn what became of it. A [`glance`] at each session goes
//! to the devices in its [`listing`], which brings their [`orders`] back.

mod calls;
mod glance;
mod listing;
mod memory;
mod messages;
pub(crate) mod notice;
mod orders;
mod prompt;
mod reviewing;
mod serving;
mod session;
mod sighted;
mod state;
mod told;
pub(crate) mod witness;

use std::cell::{Cell, RefCell};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::net::UnixListener;
use tokio::sync::{Notify, mpsc};
use tokio::task::LocalSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use wristpass_cards::prompt::AgentName;
use wristpass_client::home::Home;
use wristpass_client::outbox;
use wristpass_protocol::api::Ending;
use wristpass_protocol::id::RequestId;
use wristpass_protocol::receipt::Receipt;
use wristpass_protocol::time::Timestamp;

use self::calls::Calls;
use self::memory::Memory;
pub use self::serving::listed_sessions;
use self::session::FollowedSession;
use self::witness::{Sighting, Witness, WitnessSetup};
use crate::ask::request::{Request, ending};
use crate::host::Host;
use crate::os::processes;
use crate::os::stopping::StopSignals;
use crate::session::link::FollowerAddress;
use crate::session::reports::{OpenPrompt, SessionFacts, Word};

/// How often to look at what nothing reports, while a change may be due and while none is.
const LOOK_CLOSELY_EVERY: Duration = Duration::from_millis(100);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// The same for an agent that has long been silent, and will say so itself when it goes on or exits.
const LOOK_AT_RESTING_EVERY: Duration = Duration::from_secs(4);
const CHECK_OUTBOX_EVERY: Duration = Duration::from_secs(10);
/// An agent may kill its child half a second after it has dismissed it.
const LEAVE_WITHIN: Duration = Duration::from_millis(400);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Leaving {
    WithAgent,
    /// Another follower takes over, and finds the sessions in the memory.
    GivingWay,
}

/// A prompt whose hook waits for the devices.
struct WaitingPrompt {
    hook: u32,
    session: String,
    row: String,
    /// Its hook keeps its dialog off the screen.
    is_held: bool,
    hand_back: mpsc::Sender<()>,
}

struct Follower {
    address: FollowerAddress,
    agent: AgentName,
    is_agents_child: bool,
    witness: Box<dyn Witness>,
    sessions: RefCell<Vec<FollowedSession>>,
    calls: RefCell<Calls>,
    open: RefCell<Vec<WaitingPrompt>>,
    /// That of the latest report on any session.
    revision: Cell<i64>,
    /// The last check of the relay has failed.
    is_out_of_reach: Cell<bool>,
    /// Has the main loop review the sessions.
    has_changed: Notify,
    tasks: TaskTracker,
    must_leave: Cell<Option<Leaving>>,
    /// The agent has no more use for its child, but may run on without it.
    is_dismissed: Cell<bool>,
    /// Tells every task to hand what it still has to say to the outbox, and to end.
    leaving: CancellationToken,
}

/// `wristpass follow`. To an agent that has started it, a failure means that it may start another.
pub(crate) async fn run(
    address: FollowerAddress,
    agent: AgentName,
    is_agents_child: bool,
    witness: fn(WitnessSetup) -> Result<Box<dyn Witness>>,
) -> Result<ExitCode> {
    let signals = StopSignals::catch()?;
    let listener = match is_agents_child {
        true => serving::take_over(&address).await?,
        false => Some(serving::inherited()?),
    };
    let Some(listener) = listener else { return Ok(ExitCode::SUCCESS) };
    let work = async {
        let (sightings, seen) = mpsc::unbounded_channel();
        let (mut memory, sessions) = Memory::open(&address);
        let follower = Rc::new(Follower {
            witness: witness(WitnessSetup {
                address: address.clone(),
                is_agents_child,
                sightings,
            })?,
            address,
            agent,
            is_agents_child,
            sessions: sessions.into(),
            calls: RefCell::default(),
            open: RefCell::default(),
            revision: Cell::new(0),
            is_out_of_reach: Cell::new(false),
            has_changed: Notify::new(),
            tasks: TaskTracker::new(),
            must_leave: Cell::new(None),
            is_dismissed: Cell::new(false),
            leaving: CancellationToken::new(),
        });
        follower.resume();
        let why = follower.follow(&listener, seen, signals, &mut memory).await;
        follower.let_go(why);
        let _ = memory.keep(&follower.sessions.borrow());
        drop(listener);
        if follower.is_dismissed.get() && !follower.sessions.borrow().is_empty() {
            // If this fails, the next event starts one.
            let _ = follower.address.start();
        }
        // The outbox would bring a deleted home back, so then the tasks try the relay themselves.
        if follower.home().data().exists() {
            follower.leaving.cancel();
        }
        follower.tasks.close();
        let _ = timeout(LEAVE_WITHIN, follower.tasks.wait()).await;
        Ok(ExitCode::FAILURE)
    };
    LocalSet::new().run_until(work).await
}

impl Follower {
    async fn follow(
        self: &Rc<Self>,
        listener: &UnixListener,
        mut sightings: mpsc::UnboundedReceiver<Sighting>,
        mut signals: StopSignals,
        memory: &mut Memory,
    ) -> Leaving {
        let (had_home, mut last_news) = (self.home().data().exists(), Instant::now());
        let mut outbox_checked_at = Instant::now();
        loop {
            let has_lost_home = had_home && !self.home().data().exists();
            if has_lost_home || !processes::is_running(self.address.pid) {
                return Leaving::WithAgent;
            }
            if let Some(why) = self.must_leave.get() {
                return why;
            }
            // Its sender may have died or frozen.
            if outbox_checked_at.elapsed() >= CHECK_OUTBOX_EVERY {
                outbox::resume(self.home());
                outbox_checked_at = Instant::now();
            }
            self.review();
            // On a full disk, only a successor is the worse for it.
            let _ = memory.keep(&self.sessions.borrow());
            let until_next_look = self.time_between_looks(last_news.elapsed());
            tokio::select! {
                biased;
                // It says nothing of the sessions, which may go on.
                () = signals.received() => {
                    self.is_dismissed.set(self.is_agents_child);
                    self.leave(Leaving::GivingWay);
                }
                Some(sighting) = sightings.recv() => self.on_sighting(sighting),
                Ok((stream, _)) = listener.accept() => {
                    self.tasks.spawn_local(serving::serve(self.clone(), stream));
                }
                () = self.has_changed.notified() => {}
                () = sleep(until_next_look) => continue,
            }
            last_news = Instant::now();
        }
    }

    fn time_between_looks(&self, silent_for: Duration) -> Duration {
        let sessions = self.sessions.borrow();
        let is_at_rest = |it: &FollowedSession| it.listed.is_some_and(|it| it.0.is_at_rest());
        // What an agent writes down may lag behind what it has just reported.
        if silent_for < LOOK_EVERY || sessions.iter().any(|it| it.state.needs_watching()) {
            LOOK_CLOSELY_EVERY
        } else if silent_for >= LOOK_AT_RESTING_EVERY
            && self.witness.is_inside()
            && sessions.iter().all(is_at_rest)
        {
            LOOK_AT_RESTING_EVERY
        } else {
            LOOK_EVERY
        }
    }

    fn on_sighting(self: &Rc<Self>, sighting: Sighting) {
        let now = Timestamp::now();
        match sighting {
            Sighting::Asked { id, shape, what } => {
                self.calls.borrow_mut().asked(id, shape, what, now)
            }
            Sighting::Settled { id, ruling } => self.calls.borrow_mut().settled(id, ruling, now),
            Sighting::Runs { session, id, what } => {
                self.calls.borrow_mut().runs(&id);
                self.with_session(&session, |session| session.running.push((id, what)));
            }
            Sighting::Ended { id, end } => {
                self.calls.borrow_mut().ended(&id, end);
                for session in self.sessions.borrow_mut().iter_mut() {
                    session.running.retain(|(running, _)| *running != id);
                }
            }
            Sighting::RefusedByCheck { session, what } => {
                self.with_session(&session, |session| session.note_refusal(what));
            }
            Sighting::WantsDialog { hook } => self.hand_back(|held| held.hook == hook),
            Sighting::Event { session, event } => self.apply(&session, now, event),
            Sighting::Session(facts) if !self.follows(&facts.id) => self.meet(&facts, None),
            Sighting::Session(_) | Sighting::Activity => {}
            Sighting::Dismissed => {
                self.is_dismissed.set(true);
                self.leave(Leaving::GivingWay);
            }
        }
    }

    fn leave(&self, why: Leaving) {
        self.must_leave.set(self.must_leave.get().or(Some(why)));
        self.has_changed.notify_one();
    }

    fn home(&self) -> &Home {
        &self.address.home
    }

    fn heard(&self) -> Word {
        Word::Heard { has_witness: self.witness.is_inside() }
    }

    /// Notes that a prompt waits, and shows a held one at the desk. The receiver hears when its dialog
    /// is wanted.
    fn hold(&self, session: &SessionFacts, prompt: &OpenPrompt) -> mpsc::Receiver<()> {
        let (hand_back, is_wanted) = mpsc::channel(1);
        let OpenPrompt { hook, is_held, .. } = *prompt;
        let first_line = prompt.summary.lines().next().unwrap_or_default();
        let (session, row) = (session.id.clone(), format!("{}: {first_line}", prompt.title));
        self.open.borrow_mut().push(WaitingPrompt { hook, session, row, is_held, hand_back });
        self.show_open(is_held);
        is_wanted
    }

    fn release(&self, hook: u32) {
        let released = self.open.borrow_mut().extract_if(.., |open| open.hook == hook).last();
        self.show_open(released.is_some_and(|prompt| prompt.is_held));
    }

    fn show_open(&self, held_have_changed: bool) {
        self.has_changed.notify_one();
        if held_have_changed {
            let open = self.open.borrow();
            let rows = open.iter().filter(|it| it.is_held).map(|it| (it.hook, it.row.clone()));
            self.witness.show_held(&rows.collect::<Vec<_>>());
        }
    }

    fn hand_back(&self, is_wanted: impl Fn(&WaitingPrompt) -> bool) {
        for held in self.open.borrow().iter().filter(|open| open.is_held && is_wanted(open)) {
            // It may have been asked for already.
            let _ = held.hand_back.try_send(());
        }
    }

    /// Sends an ending. A follower that is leaving has no time to wait for the relay.
    async fn end_request(&self, host: &Host, request: RequestId, ending: Ending) {
        let sending = ending::send(host, request, ending.clone());
        if self.leaving.run_until_cancelled(sending).await.is_none() {
            ending::send_later(host, request, ending);
        }
    }

    /// The same, for a request of the follower's own.
    async fn close_request(&self, request: &mut Request<'_>, receipt: &Receipt) {
        if self.leaving.run_until_cancelled(request.close(receipt)).await.is_none() {
            request.close_later(receipt);
        }
    }
}
