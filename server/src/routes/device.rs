//! A device's routes. A request that was not delivered to the caller does not exist for it.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use wristpass_protocol::api::{
    AnswerRequest, AnswerResponse, Content, Inbox, Item, PushStatus, PushTarget,
};
use wristpass_protocol::bridge::Report;
use wristpass_protocol::id::{HostId, RequestId};

use super::callers::Device;
use super::extract::{Body, Path, Query};
use super::poll::Wait;
use super::{ApiResult, DONE, Relay};
use crate::refusal::Result;
use crate::store::Tx;
use crate::waiters::Topic;

const DEFAULT_ENDED: u32 = 20;
/// More than a device's history holds.
const MAX_ENDED: u32 = 500;

type RequestPath = Path<(HostId, RequestId)>;

#[derive(Deserialize)]
pub(super) struct InboxQuery {
    version: Option<String>,
    ended: Option<u32>,
    /// An inbox that hasn't changed need not be sent again.
    #[serde(default)]
    brief: bool,
    /// Asks for the contents of pending requests whose `seq` is higher than this.
    contents_after: Option<i64>,
}

pub(super) async fn inbox(
    relay: Relay,
    device: Device,
    Query(query): Query<InboxQuery>,
    Query(wait): Query<Wait>,
) -> Result<Response> {
    let ended = query.ended.unwrap_or(DEFAULT_ENDED).min(MAX_ENDED);
    let read = move |tx: &mut Tx| tx.inbox(device.id, ended);
    let changed = |inbox: &Inbox| query.version.as_ref() != Some(&inbox.version);
    let topic = Topic::Inbox(device.id);
    let inbox = wait.until(&relay, topic, read, changed).await?;
    if query.brief && !changed(&inbox) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let Some(after) = query.contents_after else { return Ok(Json(inbox).into_response()) };
    let with_contents = move |tx: &mut Tx| {
        let contents = tx.newest_contents(device.id, &inbox.items, after)?;
        Ok(Inbox { contents, ..inbox })
    };
    let inbox = relay.throttle.polling(topic, relay.store.read(with_contents)).await?;
    Ok(Json(inbox).into_response())
}

#[derive(Deserialize)]
pub(super) struct ItemQuery {
    /// The caller reads `update`, so that ends its wait as a receipt does.
    #[serde(default)]
    updates: bool,
}

pub(super) async fn item(
    relay: Relay,
    device: Device,
    Path(request): RequestPath,
    Query(query): Query<ItemQuery>,
    Query(wait): Query<Wait>,
) -> ApiResult<Item> {
    let read = move |tx: &mut Tx| tx.item(device.id, request);
    let has_receipt =
        |item: &Item| item.receipt.is_some() || (query.updates && item.update.is_some());
    wait.until(&relay, Topic::Inbox(device.id), read, has_receipt).await.map(Json)
}

pub(super) async fn content(
    relay: Relay,
    device: Device,
    Path(request): RequestPath,
) -> ApiResult<Content> {
    relay.store.read(move |tx| tx.content(device.id, request)).await.map(Json)
}

pub(super) async fn answer(
    relay: Relay,
    device: Device,
    Path(request): RequestPath,
    Body(body, _room): Body<AnswerRequest>,
) -> ApiResult<AnswerResponse> {
    relay
        .write_for(device.id, move |tx| tx.answer(device.id, request, &body.answer))
        .await
        .map(Json)
}

pub(super) async fn push_status(relay: Relay, device: Device) -> ApiResult<PushStatus> {
    relay.store.read(move |tx| tx.push_status(device.id)).await.map(Json)
}

pub(super) async fn register(
    relay: Relay,
    device: Device,
    Body(target, _room): Body<PushTarget>,
) -> ApiResult {
    relay.providers.check(&target)?;
    relay.write_for(device.id, move |tx| tx.set_push_target(device.id, Some(&target))).await?;
    DONE
}

pub(super) async fn unregister(relay: Relay, device: Device) -> ApiResult {
    relay.write_for(device.id, move |tx| tx.set_push_target(device.id, None)).await?;
    DONE
}

pub(super) async fn test_push(relay: Relay, device: Device) -> ApiResult {
    relay.write_for(device.id, move |tx| tx.queue_test(device.id)).await?;
    DONE
}

pub(super) async fn report(
    relay: Relay,
    device: Device,
    Body(report, _room): Body<Report>,
) -> ApiResult {
    relay
        .write_for(device.id, move |tx| tx.set_last_push(device.id, report.ok, report.message))
        .await?;
    DONE
}

pub(super) async fn unpair(relay: Relay, device: Device, Path(host): Path<HostId>) -> ApiResult {
    relay.write_for(device.id, move |tx| tx.unpair(host, device.id)).await?;
    DONE
}
