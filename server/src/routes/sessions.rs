//! The routes for sessions and their orders, both a host's and a device's.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use wristpass_protocol::id::{Digest, HostId, Nonce, OrderId, SessionId};
use wristpass_protocol::session::api::{
    NewOrder, OrderStatus, SessionDemands, SessionList, SessionUpdate,
};

use super::callers::{Device, Host};
use super::extract::{Body, Path, Query};
use super::poll::Wait;
use super::{ApiResult, DONE, Relay};
use crate::refusal::Result;
use crate::store::{SessionKey, Tx};
use crate::waiters::Topic;
use crate::watching::Watching;

const VERSION_CHARS: usize = 16;

type OrderPath = Path<(HostId, SessionId, OrderId)>;

#[derive(Deserialize)]
pub(super) struct WatchQuery {
    version: Option<String>,
    challenge: Option<Nonce>,
}

/// A list's version is `RUN.NEWEST.COUNT`. A report that is added or replaced gets a higher number than
/// any before it, so that says both whether a list has changed and which reports its holder has.
pub(super) async fn list(
    relay: Relay,
    device: Device,
    Query(query): Query<WatchQuery>,
    Query(wait): Query<Wait>,
) -> ApiResult<SessionList> {
    if query.challenge.is_some_and(|it| relay.watching.add_challenge(device.id, it)) {
        for host in relay.store.read(move |tx| tx.hosts_of(device.id)).await? {
            relay.waiters.wake(Topic::SessionDemands(host));
        }
    }
    let run = relay.watching.run;
    let known = query.version.as_deref().and_then(|version| {
        version.strip_prefix(&format!("{run}."))?.split_once('.')?.0.parse().ok()
    });
    let read = move |tx: &mut Tx| {
        let (numbers, sessions): (Vec<_>, Vec<_>) =
            tx.sessions_for(device.id, known.unwrap_or(0))?.into_iter().unzip();
        let newest = numbers.into_iter().max().unwrap_or(0);
        Ok(SessionList { version: format!("{run}.{newest}.{}", sessions.len()), sessions })
    };
    let changed = |list: &SessionList| query.version.as_ref() != Some(&list.version);
    wait.until(&relay, Topic::SessionList(device.id), read, changed).await.map(Json)
}

pub(super) async fn order(
    relay: Relay,
    device: Device,
    Path((host, session, id)): OrderPath,
    Body(body, _room): Body<NewOrder>,
) -> ApiResult<OrderStatus> {
    let add = move |tx: &mut Tx| tx.add_order(device.id, (host, session), id, &body.order);
    relay.write_for(device.id, add).await.map(Json)
}

pub(super) async fn order_status(
    relay: Relay,
    device: Device,
    Path((host, session, id)): OrderPath,
    Query(wait): Query<Wait>,
) -> ApiResult<OrderStatus> {
    let read = move |tx: &mut Tx| tx.order_status(device.id, (host, session), id);
    let has_receipt = |status: &OrderStatus| status.receipt.is_some();
    wait.until(&relay, Topic::SessionList(device.id), read, has_receipt).await.map(Json)
}

pub(super) async fn update(
    relay: Relay,
    host: Host,
    Path(id): Path<SessionId>,
    Body(update, _room): Body<SessionUpdate>,
) -> ApiResult {
    relay.write_for(host.id, move |tx| tx.update_session((host.id, id), &update)).await?;
    DONE
}

#[derive(Deserialize)]
pub(super) struct DemandsQuery {
    version: Option<String>,
}

pub(super) async fn demands(
    relay: Relay,
    host: Host,
    Path(id): Path<SessionId>,
    Query(query): Query<DemandsQuery>,
    Query(wait): Query<Wait>,
) -> Result<Response> {
    let (session, shared) = ((host.id, id), Arc::clone(&relay));
    let read = move |tx: &mut Tx| read_demands(tx, &shared.watching, session);
    let changed = |demands: &SessionDemands| query.version.as_ref() != Some(&demands.version);
    let demands = wait.until(&relay, Topic::SessionDemands(host.id), read, changed).await?;
    relay.watching.hear_from(session);
    if !changed(&demands) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    Ok(Json(demands).into_response())
}

fn read_demands(tx: &Tx, watching: &Watching, session: SessionKey) -> Result<SessionDemands> {
    let orders = tx.open_orders(session)?;
    let watchers: Vec<_> =
        tx.devices_of(session.0)?.into_iter().map(|device| watching.watcher(device)).collect();
    let ids: Vec<_> = orders.iter().map(|order| order.id).collect();
    let outline = serde_json::to_vec(&(&watchers, ids)).expect("demands are JSON");
    // Every poll of an idle session repeats it, so it is short.
    let mut version = Digest::of(outline).to_string();
    version.truncate(VERSION_CHARS);
    Ok(SessionDemands { version, watchers, orders })
}

pub(super) async fn settle_order(
    relay: Relay,
    host: Host,
    Path((session, id)): Path<(SessionId, OrderId)>,
    Body(status, _room): Body<OrderStatus>,
) -> ApiResult {
    relay.write_for(host.id, move |tx| tx.settle_order((host.id, session), id, &status)).await?;
    DONE
}
