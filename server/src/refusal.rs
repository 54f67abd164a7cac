//! Every way in which a call fails. One enum decides the status, the stable code and the remedy.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use wristpass_protocol::api::Problem;

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("The relay can't read this request: {0}. Compare it with the protocol, or upgrade.")]
    BadRequest(String),
    #[error(
        "The expiry is past, or over seven days away. Check this machine's and the relay's clocks."
    )]
    BadExpiry,
    #[error("The relay can't push there: {0}.")]
    BadPushTarget(&'static str),
    #[error(
        "The relay doesn't know this host. Enrol it again with `wristpass setup` and a new invite."
    )]
    UnknownHost,
    #[error("The relay doesn't know this device. Pair it again with `wristpass pair`.")]
    UnknownDevice,
    #[error(
        "This invite is unknown, used or expired. Make a new one with `wristpass relay invite`."
    )]
    BadInvite,
    #[error("The relay has no such route. Check its address and its version.")]
    NoSuchRoute,
    #[error("The relay has no such request for you. It may have ended long ago.")]
    NoSuchRequest,
    #[error(transparent)]
    PairingGone(PairingEnd),
    #[error("This session has ended, or is not listed for you.")]
    SessionGone,
    #[error("This route doesn't take that method. Compare the call with the protocol.")]
    MethodNotAllowed,
    #[error("The body stopped arriving. Send it again.")]
    TooSlow,
    #[error("{0}")]
    Conflict(&'static str),
    #[error("Another device used this pairing link first. Run `wristpass pair` again.")]
    PairingUsed,
    #[error("None of these devices is paired with this host at the relay. Run `wristpass pair`.")]
    NoDevices,
    #[error("This is a notice, which takes no answer.")]
    NotAnswerable,
    #[error("This device has not registered for pushes. Turn its notifications on.")]
    NoPushTarget,
    #[error("This host has reached the relay's limit of {limit} {of}. {remedy}")]
    LimitReached { limit: i64, of: &'static str, remedy: &'static str },
    #[error("This request ended long ago, and the relay has deleted its content.")]
    ContentGone,
    #[error("{what} is over the limit of {limit} bytes. Send less.")]
    TooLarge { what: &'static str, limit: usize },
    #[error("Too many calls. Try again in {} s.", whole_seconds(*.0))]
    RateLimited(Duration),
    #[error("The relay has reached its limit of connections{0}. Try again shortly.")]
    Crowded(&'static str),
    #[error("The relay's disk is full. Its operator must free some space.")]
    StorageFull,
    /// The cause goes to the log, never to the caller.
    #[error("The relay failed. See its log.")]
    Internal(#[source] Box<dyn std::error::Error + Send + Sync>),
}

/// Why a pairing link no longer works, in words that every kind of device shows as they are.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PairingEnd {
    /// Also said of a pairing that the relay never had.
    #[error(
        "This pairing link has expired: it works once, for ten minutes. Run `wristpass pair` again."
    )]
    Expired,
    #[error(
        "This pairing was cancelled on the computer. Run `wristpass pair` again, and leave it running."
    )]
    CancelledByHost,
    #[error("This pairing was cancelled on the device. Run `wristpass pair` again.")]
    CancelledByDevice,
    #[error(
        "The computer already has as many devices as the relay allows. Remove one with `wristpass devices revoke`, then run `wristpass pair` again."
    )]
    DeviceLimit,
    #[error("The computer did not accept this device. `wristpass pair` has said why there.")]
    Refused,
}

impl Refusal {
    fn status_and_code(&self) -> (StatusCode, &'static str) {
        use StatusCode as Status;
        match self {
            Self::BadRequest(_) => (Status::BAD_REQUEST, "bad_request"),
            Self::BadExpiry => (Status::BAD_REQUEST, "bad_expiry"),
            Self::BadPushTarget(_) => (Status::BAD_REQUEST, "bad_push_target"),
            Self::UnknownHost | Self::UnknownDevice => (Status::UNAUTHORIZED, "unauthorized"),
            Self::BadInvite => (Status::FORBIDDEN, "bad_invite"),
            Self::NoSuchRoute | Self::NoSuchRequest => (Status::NOT_FOUND, "not_found"),
            Self::SessionGone => (Status::NOT_FOUND, "session_gone"),
            Self::PairingGone(_) => (Status::NOT_FOUND, "pairing_gone"),
            Self::MethodNotAllowed => (Status::METHOD_NOT_ALLOWED, "method_not_allowed"),
            Self::TooSlow => (Status::REQUEST_TIMEOUT, "too_slow"),
            Self::Conflict(_) => (Status::CONFLICT, "conflict"),
            Self::PairingUsed => (Status::CONFLICT, "pairing_used"),
            Self::NoDevices => (Status::CONFLICT, "no_devices"),
            Self::NotAnswerable => (Status::CONFLICT, "not_answerable"),
            Self::NoPushTarget => (Status::CONFLICT, "no_push_target"),
            Self::LimitReached { .. } => (Status::CONFLICT, "limit_reached"),
            Self::ContentGone => (Status::GONE, "content_gone"),
            Self::TooLarge { .. } => (Status::PAYLOAD_TOO_LARGE, "too_large"),
            Self::RateLimited(_) => (Status::TOO_MANY_REQUESTS, "rate_limited"),
            Self::Internal(_) => (Status::INTERNAL_SERVER_ERROR, "internal"),
            Self::Crowded(_) => (Status::SERVICE_UNAVAILABLE, "too_many_connections"),
            Self::StorageFull => (Status::INSUFFICIENT_STORAGE, "storage_full"),
        }
    }

    /// Tells the operator of a failure that is the relay's own.
    pub(crate) fn log(&self) {
        match self {
            Self::Internal(cause) => tracing::error!(%cause, "the database failed"),
            Self::StorageFull => tracing::error!("the disk is full: free some space"),
            _ => tracing::debug!(code = self.status_and_code().1, "refused a call"),
        }
    }
}

fn whole_seconds(wait: Duration) -> u64 {
    wait.as_secs() + 1
}

/// SQLite has a code of its own for finding no room to grow the index of its log.
pub(crate) fn is_disk_full(error: &rusqlite::Error) -> bool {
    let code = error.sqlite_error().map(|failure| failure.extended_code);
    matches!(code, Some(rusqlite::ffi::SQLITE_FULL | rusqlite::ffi::SQLITE_IOERR_SHMSIZE))
}

impl From<rusqlite::Error> for Refusal {
    fn from(error: rusqlite::Error) -> Self {
        if is_disk_full(&error) { Self::StorageFull } else { Self::Internal(error.into()) }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        self.log();
        let (status, code) = self.status_and_code();
        let problem = Problem { code: code.into(), message: self.to_string() };
        let mut response = (status, Json(problem)).into_response();
        let headers = response.headers_mut();
        if let Self::RateLimited(wait) = self {
            headers.insert(header::RETRY_AFTER, whole_seconds(wait).into());
        } else if status == StatusCode::UNAUTHORIZED {
            // RFC 6750 wants a parameter, and some clients crash without one.
            let challenge = HeaderValue::from_static("Bearer realm=\"wristpass\"");
            headers.insert(header::WWW_AUTHENTICATE, challenge);
        }
        response
    }
}
