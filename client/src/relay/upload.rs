//! Posting a large request. It is compressed, and while it is on its way the relay is asked how much
//! has arrived. So a slow link is waited for and carries one copy, and a dead one is soon replaced.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use wristpass_protocol::api::{RequestStatus, UploadReport};

use super::exchange::Call;
use super::progress::Progress;
use super::{Relay, RelayError, Result};

/// A smaller body takes a second at most, even at 64 kbit/s.
pub(super) const LARGE_REQUEST_BYTES: usize = 8 * 1024;
/// On most links the request has arrived by then, and nothing is asked.
const FIRST_ASK_AFTER: Duration = Duration::from_secs(1);
/// A body this large can fill a modem's queue, after which a new connection takes many seconds. So the
/// first question sets out along with it.
const QUEUE_FILLING_BYTES: usize = 32 * 1024;
const ASK_EVERY: Duration = Duration::from_millis(500);

impl Relay {
    pub(super) async fn upload(&self, mut call: Call) -> Result<RequestStatus> {
        call.numbers_its_tries = true;
        // Ciphertext doesn't compress, but its base64 does, by a quarter.
        match self.send_and_follow(call.compressed()).await {
            // A relay of version 0.2.0 can't read that.
            Err(refusal) if refusal.has_code("bad_request") => self.send_and_follow(call).await,
            result => result,
        }
    }

    async fn send_and_follow(&self, call: Call) -> Result<RequestStatus> {
        let (progress, path) = (self.progress_of(&call), format!("{}/upload", call.path));
        let may_fill_queue = call.body_bytes() >= QUEUE_FILLING_BYTES;
        let follow = async {
            if !may_fill_queue {
                sleep(FIRST_ASK_AFTER).await;
            }
            self.follow(&path, &progress).await
        };
        tokio::select! {
            biased;
            response = self.send_with(call, &progress) => response,
            status = follow => status,
        }
    }

    /// Returns if the relay turns out to have the request, whose response may have been lost.
    async fn follow(&self, path: &str, progress: &Progress) -> Result<RequestStatus> {
        // Under HTTP/2, a question on the upload's own connection would wait behind the body.
        let apart = Self::new(&self.url, self.token);
        let apart = apart.map_err(|error| self.unreachable(format!("{error:#}")))?;
        let apart = Self { proxy_credentials: self.proxy_credentials.clone(), ..apart };
        loop {
            if self.asked_pause().is_none() {
                let asked_at = Instant::now();
                match apart.send(Call::get(path.into())).await {
                    Ok(UploadReport { status: Some(status), .. }) => {
                        progress.call_status.note_progress();
                        return Ok(status);
                    }
                    Ok(UploadReport { tries, .. }) => progress.report(tries, asked_at.elapsed()),
                    Err(RelayError::Unreachable { .. }) => {}
                    // The link works, though the relay can't say what has arrived.
                    Err(_) => progress.report(Default::default(), asked_at.elapsed()),
                }
            }
            sleep(ASK_EVERY).await;
        }
    }
}
