//! Who is calling. A handler that takes a [`Host`], a [`Device`] or a [`LinkHolder`] runs only for a
//! valid secret of that kind, within that secret's rate. Where a call comes from proves nothing,
//! loopback included.
//!
//! A secret is checked by reading alone, so a stranger's call never reaches the store's writer.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use wristpass_protocol::api::Enrolment;
use wristpass_protocol::id::{DeviceId, Digest, HostId, PairingId, Token};

use super::extract::Path;
use super::visit::Visit;
use crate::address::subscriber;
use crate::refusal::{Refusal, Result};
use crate::relay::Shared;
use crate::store::{Caller, Tx, Work};
use crate::throttle::Attempt;
use crate::uploads::Sender;

pub(super) struct Host {
    pub id: HostId,
}

pub(super) struct Device {
    pub id: DeviceId,
}

/// Someone who knows the id of an open pairing, which only its link gives.
pub(super) struct LinkHolder {
    pub pairing: PairingId,
}

/// A link's holder who shows the token with which it joins.
pub(super) struct Joiner {
    pub pairing: PairingId,
    pub id: DeviceId,
}

/// Someone who may have an invite, which is in the body.
pub(super) struct Stranger(Arc<Visit>);

impl FromRequestParts<Arc<Shared>> for Host {
    type Rejection = Refusal;

    async fn from_request_parts(call: &mut Parts, relay: &Arc<Shared>) -> Result<Self> {
        let token = bearer(&call.headers).ok_or(Refusal::UnknownHost)?;
        let check = relay.store.read(move |tx| tx.authenticate_host(&token));
        let id = relay.throttle.in_turn(&token, Visit::of(call).origin, check).await?;
        admit(id.into(), call, relay).map(|()| Self { id })
    }
}

impl FromRequestParts<Arc<Shared>> for Device {
    type Rejection = Refusal;

    async fn from_request_parts(call: &mut Parts, relay: &Arc<Shared>) -> Result<Self> {
        let token = bearer(&call.headers).ok_or(Refusal::UnknownDevice)?;
        let id = token.device_id();
        let check = relay.store.read(move |tx| tx.require_device(id));
        relay.throttle.in_turn(&token, Visit::of(call).origin, check).await?;
        admit(id.into(), call, relay).map(|()| Self { id })
    }
}

impl FromRequestParts<Arc<Shared>> for LinkHolder {
    type Rejection = Refusal;

    async fn from_request_parts(call: &mut Parts, relay: &Arc<Shared>) -> Result<Self> {
        let Path(pairing) = Path::from_request_parts(call, relay).await?;
        let check = move |tx: &mut Tx| tx.pairing(pairing).map(drop);
        try_secret(Attempt::Pairing(pairing), check, &Visit::of(call), relay).await?;
        call.extensions.insert(Sender::LinkHolder(pairing));
        Ok(Self { pairing })
    }
}

impl FromRequestParts<Arc<Shared>> for Joiner {
    type Rejection = Refusal;

    async fn from_request_parts(call: &mut Parts, relay: &Arc<Shared>) -> Result<Self> {
        let id = bearer(&call.headers).ok_or(Refusal::UnknownDevice)?.device_id();
        let LinkHolder { pairing } = LinkHolder::from_request_parts(call, relay).await?;
        Ok(Self { pairing, id })
    }
}

impl FromRequestParts<Arc<Shared>> for Stranger {
    type Rejection = Refusal;

    async fn from_request_parts(call: &mut Parts, _: &Arc<Shared>) -> Result<Self> {
        let visit = Visit::of(call);
        // Already now, because the body may never come.
        visit.mark_as_stranger();
        call.extensions.insert(Sender::Stranger(visit.peer.address));
        Ok(Self(visit))
    }
}

impl Stranger {
    pub(super) async fn require_invite(&self, enrolment: &Enrolment, relay: &Shared) -> Result<()> {
        let (invite, token) = (enrolment.invite, enrolment.token);
        let check = move |tx: &mut Tx| tx.invited_name(invite, &token).map(drop);
        try_secret(Attempt::Invite(Digest::of(invite.0)), check, &self.0, relay).await
    }
}

/// Only a secret that is no good counts against its address, which a phone may share with a stranger.
/// Secrets have 128 bits, so telling a good one at any rate helps no one to guess it.
async fn try_secret(
    secret: Attempt,
    check: impl Work<()>,
    visit: &Visit,
    relay: &Shared,
) -> Result<()> {
    if let Err(refusal) = relay.store.read(check).await {
        relay.throttle.attempt(Attempt::Failed(subscriber(visit.origin)))?;
        return Err(refusal);
    }
    relay.throttle.attempt(secret)?;
    visit.mark_as_known();
    Ok(())
}

fn bearer(headers: &HeaderMap) -> Option<Token> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    token.trim().parse().ok().filter(|_| scheme.eq_ignore_ascii_case("bearer"))
}

fn admit(caller: Caller, call: &mut Parts, relay: &Shared) -> Result<()> {
    relay.throttle.call(caller)?;
    Visit::of(call).mark_as_known();
    relay.seen.lock().insert(caller);
    call.extensions.insert(Sender::Known(caller));
    Ok(())
}
