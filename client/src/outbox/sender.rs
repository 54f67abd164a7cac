//! The one process that sends a home's messages.
//!
//! It looks at the folder several times a second, which also works between containers that share
//! the home. Each relay is called apart from the others, so one that has gone for good holds up
//! nothing else.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;
use wristpass_protocol::id::Token;
use wristpass_protocol::link::RelayUrl;
use wristpass_protocol::time::Timestamp;

use super::folder::{self, SavedMessage};
use super::lock::SenderLock;
use super::{GIVE_UP_AFTER, QueuedMessage, TRY_EACH_FOR, rest_after};
use crate::files;
use crate::home::Home;
use crate::relay::Relay;

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Returns at once if another process is the sender, and otherwise when nothing is left to send.
pub(super) async fn run(home: &Home) -> Result<()> {
    let mut sender = Sender::new(home);
    // The folder is read again after the lock has been let go, in case a process that saved a
    // message just then found it taken.
    while sender.may_go_on()
        && folder::messages(home).next().is_some()
        && let Some(mut lock) = SenderLock::take(home)
    {
        sender.send_all(&mut lock).await?;
    }
    Ok(())
}

struct Waiting {
    saved: SavedMessage,
    failures: u32,
}

impl Waiting {
    /// What has just been queued goes before a backlog, and what keeps failing goes last.
    fn place_in_line(&self) -> impl Ord + use<> {
        let queued_at = self.saved.queued.queued_at;
        (self.failures, Timestamp::now().since(queued_at) > TRY_EACH_FOR, queued_at)
    }
}

/// A relay, as one of its callers reaches it. It has one call at a time.
struct Destination {
    url: RelayUrl,
    token: Option<Token>,
    client: Option<Relay>,
    is_busy: bool,
    failing_since: Option<Instant>,
    rests_until: Instant,
}

impl Destination {
    fn is_for(&self, queued: &QueuedMessage) -> bool {
        self.url == queued.relay && self.token == queued.token
    }

    /// A new message is tried at once, and starts the rests again from the shortest.
    fn end_rest(&mut self) {
        (self.failing_since, self.rests_until) = (None, Instant::now());
    }

    fn rest(&mut self) {
        let failing_for = self.failing_since.get_or_insert_with(Instant::now).elapsed();
        self.rests_until = Instant::now() + rest_after(failing_for);
    }
}

/// How one try has ended.
struct Tried {
    destination: usize,
    path: PathBuf,
    is_done: bool,
}

struct Sender<'a> {
    home: &'a Home,
    waiting: HashMap<PathBuf, Waiting>,
    destinations: Vec<Destination>,
    tries: JoinSet<Tried>,
    last_arrival: Instant,
}

impl<'a> Sender<'a> {
    fn new(home: &'a Home) -> Self {
        let (waiting, destinations, tries) = Default::default();
        Self { home, waiting, destinations, tries, last_arrival: Instant::now() }
    }

    fn may_go_on(&self) -> bool {
        self.last_arrival.elapsed() < GIVE_UP_AFTER && self.home.data().exists()
    }

    async fn send_all(&mut self, lock: &mut SenderLock) -> Result<()> {
        while self.may_go_on() && lock.renew() {
            if self.read_folder() {
                self.remove_overtaken()?;
            }
            self.remove_expired()?;
            if self.waiting.is_empty() && self.tries.is_empty() {
                break;
            }
            self.start_tries();
            if self.tries.is_empty() {
                tokio::time::sleep(LOOK_EVERY).await;
            } else if let Ok(Some(tried)) = timeout(LOOK_EVERY, self.tries.join_next()).await {
                self.finish_try(tried?)?;
            }
        }
        Ok(())
    }

    /// Returns whether there is a new message.
    fn read_folder(&mut self) -> bool {
        let mut paths: HashSet<_> = folder::paths(self.home).collect();
        self.waiting.retain(|path, _| paths.remove(path));
        let arrivals: Vec<_> = paths.into_iter().filter_map(SavedMessage::load).collect();
        if arrivals.is_empty() {
            return false;
        }
        let unsynced: Vec<_> = arrivals.iter().map(|saved| saved.path.clone()).collect();
        spawn_blocking(move || unsynced.iter().for_each(|path| folder::sync(path)));
        for saved in arrivals {
            self.destination_of(&saved.queued).end_rest();
            self.waiting.insert(saved.path.clone(), Waiting { saved, failures: 0 });
        }
        self.last_arrival = Instant::now();
        true
    }

    fn destination_of(&mut self, queued: &QueuedMessage) -> &mut Destination {
        let known = self.destinations.iter().position(|it| it.is_for(queued));
        let index = known.unwrap_or_else(|| {
            self.destinations.push(Destination {
                url: queued.relay.clone(),
                token: queued.token,
                client: None,
                is_busy: false,
                failing_since: None,
                rests_until: Instant::now(),
            });
            self.destinations.len() - 1
        });
        &mut self.destinations[index]
    }

    fn remove_overtaken(&mut self) -> Result<()> {
        let mut messages: Vec<_> = self.waiting.values().map(|waiting| &waiting.saved).collect();
        messages.sort_by(|one, other| other.rank().cmp(&one.rank()));
        let mut subjects = HashSet::new();
        messages.retain(|saved| !subjects.insert(saved.queued.message.subject()));
        let overtaken: Vec<_> = messages.into_iter().map(|saved| saved.path.clone()).collect();
        overtaken.into_iter().try_for_each(|path| self.remove(path))
    }

    fn remove_expired(&mut self) -> Result<()> {
        let mut expired = self.waiting.extract_if(|_, waiting| waiting.saved.queued.has_expired());
        expired.try_for_each(|(path, _)| files::remove(&path))
    }

    fn remove(&mut self, path: PathBuf) -> Result<()> {
        self.waiting.remove(&path);
        files::remove(&path)
    }

    fn start_tries(&mut self) {
        for (index, destination) in self.destinations.iter_mut().enumerate() {
            if destination.is_busy || Instant::now() < destination.rests_until {
                continue;
            }
            let own = self.waiting.values().filter(|it| destination.is_for(&it.saved.queued));
            let Some(next) = own.min_by_key(|waiting| waiting.place_in_line()) else { continue };
            let SavedMessage { path, queued } = next.saved.clone();
            destination.client = destination.client.take().or_else(|| queued.connect(self.home));
            let Some(relay) = destination.client.clone() else {
                destination.rest();
                continue;
            };
            destination.is_busy = true;
            self.tries.spawn(async move {
                Tried { destination: index, is_done: queued.send(&relay).await, path }
            });
        }
    }

    fn finish_try(&mut self, Tried { destination, path, is_done }: Tried) -> Result<()> {
        let destination = &mut self.destinations[destination];
        destination.is_busy = false;
        if is_done {
            destination.end_rest();
            return self.remove(path);
        }
        destination.rest();
        self.waiting.entry(path).and_modify(|waiting| waiting.failures += 1);
        Ok(())
    }
}
