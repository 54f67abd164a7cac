//! The one way to call the relay. Every route may be repeated with the same bytes, so:
//!
//! 1. A try that fails for a passing reason is repeated, after a pause that grows to a second,
//!    or after as long as `Retry-After` asks.
//! 2. When all has been silent for two seconds longer than the call needs, another try starts on a
//!    new connection. The earlier ones go on, since they may only be slow. The first response wins.
//!    A large body is sent again only once the relay has said that it isn't arriving.
//! 3. A poll waits three seconds at most, so that a half-open connection soon shows as silence.
//! 4. A deadline counts from the last progress, never from the start of the call.
//!
//! The caller chooses only the deadline, with [`Retry`].

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until};

use super::exchange::{Call, HttpResponse};
use super::progress::Progress;
use super::{Relay, RelayError, Result};

/// How long the relay is asked to hold a poll.
pub(super) const POLL_WAIT: Duration = Duration::from_secs(3);
/// Beyond this many, one is dropped. The first stays, since it may be the furthest along.
const MAX_OPEN_TRIES: usize = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// The most that `Retry-After` is followed for, so that one mistaken header silences no one for hours.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(60);

const BRIEF_FAILURES: u32 = 4;
const BRIEF_DEADLINE: Duration = Duration::from_secs(10);
/// The least time between two polls that bring no news.
const POLL_SPACING: Duration = Duration::from_millis(250);

/// When a call stops trying.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    /// For someone who waits at a terminal: after four failures, a proxy's refusal, or ten seconds
    /// without progress.
    Briefly,
    /// For a server that may be slow to answer: the same, but after this long without progress.
    Patiently(Duration),
    /// After this long without progress.
    For(Duration),
    /// Never. The caller has a timeout of its own, and drops the call.
    Forever,
}

/// A refusal that came with `Retry-After`.
#[derive(Debug, Clone)]
pub(super) struct AskedPause {
    until: Instant,
    refusal: RelayError,
}

/// Repeats `poll` until it has news or fails, and not in a tight loop if the relay doesn't wait.
pub async fn poll_until<T, Poll>(poll: impl Fn() -> Poll) -> Result<T>
where
    Poll: Future<Output = Result<Option<T>>>,
{
    loop {
        let next = Instant::now() + POLL_SPACING;
        match poll().await? {
            Some(news) => return Ok(news),
            None => sleep_until(next).await,
        }
    }
}

impl Relay {
    pub(super) async fn send<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        let progress = self.progress_of(&call);
        self.send_with(call, &progress).await
    }

    pub(super) fn progress_of(&self, call: &Call) -> Arc<Progress> {
        Arc::new(Progress::new(call, self.call_status.clone().unwrap_or_default()))
    }

    pub(super) async fn send_with<T: DeserializeOwned>(
        &self,
        call: Call,
        progress: &Arc<Progress>,
    ) -> Result<T> {
        let tries = self.try_until_responded(call, progress);
        let deadline = match self.retry {
            Retry::Briefly => BRIEF_DEADLINE,
            Retry::Patiently(length) | Retry::For(length) => length,
            Retry::Forever => return tries.await,
        };
        tokio::select! {
            biased;
            response = tries => response,
            failure = progress.call_status.lost_for(deadline) => Err(failure),
        }
    }

    async fn try_until_responded<T: DeserializeOwned>(
        &self,
        mut call: Call,
        progress: &Arc<Progress>,
    ) -> Result<T> {
        let call_status = &progress.call_status;
        let (mut tries, mut open) = (JoinSet::new(), VecDeque::<AbortHandle>::new());
        let (mut number, mut failures, mut pause) = (0, 0, FIRST_PAUSE);
        loop {
            open.retain(|try_| !try_.is_finished());
            if open.len() == MAX_OPEN_TRIES
                && let Some(second) = open.remove(1)
            {
                second.abort();
            }
            number += 1;
            open.push_back(tries.spawn(self.start_try(&call, number, progress.clone())));
            // A repeated poll is there to see whether the relay answers at all.
            call.wait = Duration::ZERO;

            while !tries.is_empty() {
                let finished = tokio::select! {
                    biased;
                    finished = tries.join_next() => finished,
                    () = progress.needs_another_try(self.unreachable("it is slow to answer")) => {
                        progress.allow_for_a_slower_link();
                        self.reconnect();
                        break;
                    }
                };
                // Otherwise it is a try that was dropped or overtaken.
                let Some(Ok(Some(response))) = finished else { continue };
                let retry_after = response.as_ref().ok().and_then(|response| response.retry_after);
                let failure = match response.and_then(|response| self.read(&call, response)) {
                    Err(failure) if failure.is_transient() => failure,
                    result => {
                        call_status.note_progress();
                        return result;
                    }
                };
                if let Some(length) = retry_after {
                    let until = Instant::now() + length.min(LONGEST_ASKED_PAUSE);
                    self.shared.lock().pause = Some(AskedPause { until, refusal: failure.clone() });
                }
                failures += 1;
                let counts_failures = matches!(self.retry, Retry::Briefly | Retry::Patiently(_));
                // A proxy may lock out someone who repeats a wrong password.
                let is_enough = failures == BRIEF_FAILURES || failure.is_from_proxy();
                if counts_failures && is_enough {
                    return Err(failure);
                }
                call_status.note_failure(Instant::now(), failure);
            }
            if tries.is_empty() {
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
    }

    /// The pause that this client has been asked for, if it still lasts. It holds for every call.
    pub(super) fn asked_pause(&self) -> Option<AskedPause> {
        self.shared.lock().pause.clone().filter(|pause| Instant::now() < pause.until)
    }

    /// The try gives `None` if it is overtaken.
    fn start_try(
        &self,
        call: &Call,
        number: u32,
        progress: Arc<Progress>,
    ) -> impl Future<Output = Option<Result<HttpResponse>>> + use<> {
        let starts_at = self.asked_pause().map(|AskedPause { until, refusal }| {
            progress.call_status.note_failure(Instant::now(), refusal);
            until
        });
        progress
            .expect_within(starts_at.map_or(Duration::ZERO, |at| at - Instant::now()) + call.wait);
        let exchange = self.exchange(call, number, progress.clone());
        async move {
            if let Some(time) = starts_at {
                sleep_until(time).await;
            }
            tokio::select! {
                biased;
                response = exchange => Some(response),
                () = progress.overtakes(number) => None,
            }
        }
    }
}
