//! What happens with no call to cause it: expiry, lapsed leases, the effect of an operator's
//! commands, forgetting and shrinking. A round that fails is reported, and the next one tries again.

use std::sync::Arc;
use std::time::Duration;

use wristpass_protocol::time::Timestamp;

use crate::refusal::Result;
use crate::relay::Shared;
use crate::store::Tx;
use crate::waiters::Topic;

const TICK: Duration = Duration::from_millis(250);
const HOUSEKEEPING: Duration = Duration::from_secs(60);

struct Upkeep {
    relay: Arc<Shared>,
    outside_version: Option<i64>,
    last_housekeeping: Timestamp,
}

pub(crate) async fn run(relay: Arc<Shared>) {
    let mut upkeep =
        Upkeep { relay: relay.clone(), outside_version: None, last_housekeeping: Timestamp(0) };
    let mut failing = false;
    let rounds = async {
        loop {
            let round = upkeep.round().await;
            if let (Err(failure), false) = (&round, failing) {
                failure.log();
            }
            failing = round.is_err();
            tokio::time::sleep(TICK).await;
        }
    };
    relay.stopping.run_until_cancelled(rounds).await;
    if let Err(failure) = record_seen(&relay).await {
        failure.log();
    }
}

impl Upkeep {
    /// Each step runs whether or not the others fail: on a full disk, forgetting is what makes room.
    async fn round(&mut self) -> Result<()> {
        self.relay.throttle.forget_idle();
        let steps = [self.wake_waiters().await, self.end_overdue().await, self.keep_house().await];
        steps.into_iter().collect()
    }

    async fn wake_waiters(&mut self) -> Result<()> {
        let Shared { store, waiters, .. } = &*self.relay;
        // It changes nothing, but only the writer's connection can tell others' writes from our own.
        let look = store.write(|tx| Ok((tx.outside_version()?, tx.devices_with_due_pushes()?)));
        let (version, due) = look.await?;
        // Another process may have revoked anyone. Each poll finds out for itself.
        if self.outside_version.replace(version) != Some(version) {
            waiters.wake_all();
        }
        if !due.is_empty() {
            waiters.wake(Topic::Outbox);
        }
        Ok(())
    }

    async fn end_overdue(&self) -> Result<()> {
        let leases = self.relay.leases.clone();
        let overdue = self.relay.store.write(move |tx| {
            tx.expire_overdue()?;
            tx.withdraw_abandoned(leases.lapsed())
        });
        overdue.await
    }

    async fn keep_house(&mut self) -> Result<()> {
        let now = self.relay.clock.now();
        if (self.last_housekeeping..self.last_housekeeping + HOUSEKEEPING).contains(&now) {
            return Ok(());
        }
        self.relay.watching.forget_idle();
        let seen = record_seen(&self.relay).await;
        let retention = self.relay.config.retention;
        let store = &self.relay.store;
        let has_more_to_do = store.write(move |tx| tx.forget_old(&retention)).await?
            || store.write(|tx| tx.shrink()).await?;
        // Otherwise the next round goes on.
        if !has_more_to_do {
            self.last_housekeeping = now;
        }
        seen
    }
}

/// The callers are forgotten only once they are on disk, since a stop may cut this short.
async fn record_seen(relay: &Shared) -> Result<()> {
    let seen = relay.seen.lock().clone();
    let (to_record, sessions) = (seen.clone(), relay.watching.take_heard());
    let record = move |tx: &mut Tx| {
        tx.mark_sessions_heard(&sessions)?;
        tx.mark_seen(to_record)
    };
    relay.store.write(record).await?;
    relay.seen.lock().retain(|caller| !seen.contains(caller));
    Ok(())
}
