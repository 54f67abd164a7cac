//! The routes for callers whom the relay doesn't know yet: health, enrolment and a device's side of pairing.

use axum::Json;
use wristpass_protocol::api::{
    Enrolment, Health, HostStatus, JoinRequest, PairingOffer, WelcomePoll,
};

use super::callers::{Joiner, LinkHolder, Stranger};
use super::extract::{Body, Query};
use super::poll::Wait;
use super::{ApiResult, DONE, Relay};
use crate::store::Tx;
use crate::waiters::Topic;

pub(super) async fn health(relay: Relay) -> Json<Health> {
    Json(Health {
        id: relay.id,
        version: env!("CARGO_PKG_VERSION").into(),
        time: relay.clock.now(),
        apns: relay.providers.apns_environments(),
        web_push_key: Some(relay.providers.web_push_key().into()),
    })
}

pub(super) async fn enrol(
    relay: Relay,
    stranger: Stranger,
    Body(enrolment, _room): Body<Enrolment>,
) -> ApiResult<HostStatus> {
    stranger.require_invite(&enrolment, &relay).await?;
    let host = enrolment.host;
    let status = relay.store.write(move |tx| tx.enrol(&enrolment)).await?;
    tracing::info!(%host, name = status.name, "enrolled a host");
    Ok(Json(status))
}

pub(super) async fn offer(
    relay: Relay,
    LinkHolder { pairing: id }: LinkHolder,
) -> ApiResult<PairingOffer> {
    let pairing = relay.store.read(move |tx| tx.pairing(id)).await?;
    Ok(Json(PairingOffer { offer: pairing.offer }))
}

pub(super) async fn join(
    relay: Relay,
    LinkHolder { pairing: id }: LinkHolder,
    Body(join, _room): Body<JoinRequest>,
) -> ApiResult {
    relay.store.write(move |tx| tx.join_pairing(id, join)).await?;
    DONE
}

pub(super) async fn take_join_back(relay: Relay, joiner: Joiner) -> ApiResult {
    relay.store.write(move |tx| tx.take_join_back(joiner.pairing, joiner.id)).await?;
    DONE
}

pub(super) async fn welcome(
    relay: Relay,
    LinkHolder { pairing: id }: LinkHolder,
    Query(wait): Query<Wait>,
) -> ApiResult<WelcomePoll> {
    let read = move |tx: &mut Tx| Ok(tx.pairing(id)?.welcome);
    let welcome = wait.until(&relay, Topic::Pairing(id), read, Option::is_some).await?;
    Ok(Json(WelcomePoll { welcome }))
}
