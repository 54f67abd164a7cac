//! A host's routes. Every id in them is read within the calling host.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use wristpass_protocol::api::{
    Admission, Ending, HostStatus, JoinPoll, NewRequest, PairingOffer, RequestStatus, State,
    UploadReport,
};
use wristpass_protocol::id::{DeviceId, Digest, PairingId, RequestId, Slot};

use super::callers::Host;
use super::extract::{Body, Path, Query};
use super::poll::Wait;
use super::{ApiResult, DONE, Relay};
use crate::refusal::{Refusal, Result};
use crate::store::Tx;
use crate::uploads::Sender;
use crate::waiters::Topic;

pub(super) async fn status(relay: Relay, host: Host) -> ApiResult<HostStatus> {
    relay.store.read(move |tx| tx.host_status(host.id)).await.map(Json)
}

pub(super) async fn ask(
    relay: Relay,
    host: Host,
    Path(id): Path<RequestId>,
    Body(request, _room): Body<NewRequest>,
) -> ApiResult<RequestStatus> {
    let fingerprint = Digest::of(serde_json::to_vec(&request).expect("a request is JSON"));
    let (limits, watch_delay) = (relay.config.limits, relay.config.watch.delay);
    let open = move |tx: &mut Tx| {
        tx.open_request((host.id, id), &request, fingerprint, &limits, watch_delay)
    };
    relay.write_for(host.id, open).await.map(Json)
}

pub(super) async fn upload(
    relay: Relay,
    host: Host,
    Path(id): Path<RequestId>,
) -> ApiResult<UploadReport> {
    let (sender, path) = (Sender::Known(host.id.into()), format!("/v1/host/requests/{id}"));
    // In this order, a try that ends meanwhile shows in one or the other.
    let tries = relay.uploads.tries::<NewRequest>(sender, &path);
    let status = match relay.store.read(move |tx| tx.request_status(host.id, id)).await {
        Err(Refusal::NoSuchRequest) => None,
        status => Some(status?),
    };
    Ok(Json(UploadReport { tries, status }))
}

#[derive(Deserialize)]
pub(super) struct StatusQuery {
    /// The status of a request that is still pending need not be sent.
    #[serde(default)]
    brief: bool,
}

pub(super) async fn wait(
    relay: Relay,
    host: Host,
    Path(id): Path<RequestId>,
    Query(query): Query<StatusQuery>,
    Query(wait): Query<Wait>,
) -> Result<Response> {
    let _lease = relay.leases.hold((host.id, id));
    let read = move |tx: &mut Tx| tx.request_status(host.id, id);
    let ended = |status: &RequestStatus| status.state != State::Pending;
    let status = wait.until(&relay, Topic::Request(host.id, id), read, ended).await?;
    if query.brief && !ended(&status) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    Ok(Json(status).into_response())
}

pub(super) async fn end(
    relay: Relay,
    host: Host,
    Path(id): Path<RequestId>,
    Body(ending, _room): Body<Ending>,
) -> ApiResult<RequestStatus> {
    let limits = relay.config.limits;
    relay
        .write_for(host.id, move |tx| tx.end_request((host.id, id), &ending, &limits))
        .await
        .map(Json)
}

pub(super) async fn clear(relay: Relay, host: Host, Path(slot): Path<Slot>) -> ApiResult {
    relay.write_for(host.id, move |tx| tx.clear_slot(host.id, slot)).await?;
    DONE
}

pub(super) async fn offer(
    relay: Relay,
    host: Host,
    Path(id): Path<PairingId>,
    Body(body, _room): Body<PairingOffer>,
) -> ApiResult {
    let limits = relay.config.limits;
    relay.write_for(host.id, move |tx| tx.offer_pairing(host.id, id, &body.offer, &limits)).await?;
    DONE
}

pub(super) async fn join(
    relay: Relay,
    host: Host,
    Path(id): Path<PairingId>,
    Query(wait): Query<Wait>,
) -> ApiResult<JoinPoll> {
    let read = move |tx: &mut Tx| Ok(tx.own_pairing(host.id, id)?.joined.map(|joined| joined.join));
    let join = wait.until(&relay, Topic::Pairing(id), read, Option::is_some).await?;
    Ok(Json(JoinPoll { join }))
}

pub(super) async fn welcome(
    relay: Relay,
    host: Host,
    Path(id): Path<PairingId>,
    Body(admission, _room): Body<Admission>,
) -> ApiResult {
    let limits = relay.config.limits;
    relay.write_for(host.id, move |tx| tx.welcome(host.id, id, &admission, &limits)).await?;
    DONE
}

pub(super) async fn call_off(relay: Relay, host: Host, Path(id): Path<PairingId>) -> ApiResult {
    let limits = relay.config.limits;
    relay.write_for(host.id, move |tx| tx.call_off_pairing(host.id, id, &limits)).await?;
    DONE
}

pub(super) async fn revoke(relay: Relay, host: Host, Path(device): Path<DeviceId>) -> ApiResult {
    relay.write_for(host.id, move |tx| tx.unpair(host.id, device)).await?;
    DONE
}
