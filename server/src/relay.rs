//! A running relay: starts its parts in order, owns every task, and stops them all.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use wristpass_protocol::id::RelayId;
use wristpass_protocol::link::RelayUrl;

use crate::clock::Clock;
use crate::config::Config;
use crate::folder::{self, Lock};
use crate::leases::Leases;
use crate::listener::Listener;
use crate::lobby::Lobby;
use crate::push::{self, Providers, Vapid};
use crate::refusal::Refusal;
use crate::store::{Caller, Database, Store, Work};
use crate::throttle::Throttle;
use crate::tls::Certificates;
use crate::upkeep;
use crate::uploads::Uploads;
use crate::waiters::Waiters;
use crate::watching::Watching;

/// How long a stopping relay waits for work under way.
const DRAIN: Duration = Duration::from_secs(3);

/// Dropping it stops the relay too, but without waiting.
pub struct Relay {
    shared: Arc<Shared>,
    local_url: RelayUrl,
    stop: DropGuard,
}

/// What the routes and the background tasks work with.
pub(crate) struct Shared {
    pub config: Config,
    pub id: RelayId,
    pub clock: Arc<dyn Clock>,
    pub store: Store,
    pub waiters: Arc<Waiters>,
    pub leases: Arc<Leases>,
    pub watching: Watching,
    pub throttle: Throttle,
    pub lobby: Arc<Lobby>,
    pub uploads: Arc<Uploads>,
    pub providers: Providers,
    /// Who has called since the last housekeeping. A write for each call would slow it down.
    pub seen: Mutex<HashSet<Caller>>,
    pub tasks: TaskTracker,
    pub stopping: CancellationToken,
    /// Last, so that the database is closed before the next relay can start.
    _lock: Lock,
}

impl Relay {
    pub async fn start(config: Config, clock: Arc<dyn Clock>) -> Result<Self> {
        config.check()?;
        let lock = Lock::take(&config.data)?;
        let certificates = Certificates::load(&config)?;
        let file = config.data.join(folder::DATABASE);
        let mut database = Database::create_or_upgrade(&file)?;
        if let Err(error) = database.allow_shrinking() {
            tracing::warn!(%error, "the database can't shrink for now. The next start tries again");
        }
        let reader = Database::open_for_reading(&file)?;
        let listener = Listener::bind(&config)?;
        let local_url = listener.local_url();
        let ((id, vapid_key), survivors) = database.write(|tx| {
            let identity =
                tx.record_start(&local_url, config.public_url.as_ref(), &Vapid::new_key())?;
            Ok((identity, tx.leased_requests()?))
        })?;

        let waiters = Arc::new(Waiters::default());
        let leases = Arc::new(Leases::new(config.lease, survivors, config.restart_grace));
        let shared = Arc::new(Shared {
            id,
            store: Store::new(database, reader, clock.clone(), waiters.clone(), leases.clone())?,
            throttle: Throttle::new(&config.limits),
            lobby: Arc::default(),
            uploads: Arc::default(),
            providers: Providers::load(&config, &vapid_key)?,
            seen: Mutex::default(),
            watching: Watching::default(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            _lock: lock,
            config,
            clock,
            waiters,
            leases,
        });

        let tls = certificates.map(|certificates| certificates.keep_fresh(&shared));
        shared.tasks.spawn(listener.serve(shared.clone(), tls));
        shared.tasks.spawn(upkeep::run(shared.clone()));
        shared.tasks.spawn(push::dispatch(shared.clone()));
        tracing::info!(url = %local_url, version = env!("CARGO_PKG_VERSION"), "listening");
        if shared.providers.apns_environments().is_empty() {
            tracing::info!(
                "there is no APNs key, so the iPhone and Watch apps get no pushes (browsers do). \
                 To add one, see `wristpass relay apns --help`"
            );
        }
        Ok(Self { stop: shared.stopping.clone().drop_guard(), shared, local_url })
    }

    pub fn id(&self) -> RelayId {
        self.shared.id
    }

    /// Where this machine reaches the relay.
    pub fn local_url(&self) -> RelayUrl {
        self.local_url.clone()
    }

    /// Answers held polls at once, gives calls and pushes under way a moment to finish, and
    /// returns when the data folder is free.
    pub async fn stop(self) {
        drop(self.stop);
        self.shared.tasks.close();
        self.shared.tasks.wait().await;
        self.shared.store.catch_up().await;
        tracing::info!("stopped");
    }
}

impl Shared {
    /// Makes a caller's change in one of that caller's lanes. The call's body has arrived by now, so
    /// no lane waits for a network.
    pub(crate) async fn write_for<T: Send + 'static>(
        &self,
        caller: impl Into<Caller>,
        work: impl Work<T>,
    ) -> Result<T, Refusal> {
        let _lane = self.throttle.write_lane(caller.into()).await;
        self.store.write(work).await
    }

    /// Runs `work` to its end, or until a stopping relay has waited long enough for it.
    pub(crate) async fn until_drained<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let drained = async {
            self.stopping.cancelled().await;
            tokio::time::sleep(DRAIN).await;
        };
        tokio::select! {
            done = work => Some(done),
            () = drained => None,
        }
    }
}
