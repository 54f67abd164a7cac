//! The routes of `docs/reference/protocol.md`. A handler extracts, calls one operation of the store, and
//! responds. Whatever fails, the response is a [`Refusal`].

mod bodies;
mod callers;
mod device;
mod extract;
mod host;
mod open;
mod poll;
mod sessions;
mod token_header;
mod visit;
mod web;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::{delete, get, post, put};
use wristpass_protocol::api::Done;

pub(crate) use self::visit::Peer;
use crate::refusal::{Refusal, Result};
use crate::relay::Shared;

type Relay = State<Arc<Shared>>;
type ApiResult<T = Done> = Result<axum::Json<T>>;

const DONE: ApiResult = Ok(axum::Json(Done {}));

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; manifest-src 'self'; worker-src 'self'; connect-src 'self'; \
    frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

pub(crate) fn router(relay: Arc<Shared>) -> Router {
    Router::new()
        .route("/health", get(open::health))
        .route("/v1/hosts", post(open::enrol))
        .route("/v1/pairings/{id}", get(open::offer))
        .route("/v1/pairings/{id}/join", put(open::join).delete(open::take_join_back))
        .route("/v1/pairings/{id}/welcome", get(open::welcome))
        .route("/v1/device/inbox", get(device::inbox))
        .route("/v1/device/requests/{host}/{id}", get(device::item))
        .route("/v1/device/requests/{host}/{id}/content", get(device::content))
        .route("/v1/device/requests/{host}/{id}/answer", put(device::answer))
        .route(
            "/v1/device/push",
            get(device::push_status).put(device::register).delete(device::unregister),
        )
        .route("/v1/device/push/test", post(device::test_push))
        .route("/v1/device/push/report", put(device::report))
        .route("/v1/device/hosts/{host}", delete(device::unpair))
        .route("/v1/device/sessions", get(sessions::list))
        .route(
            "/v1/device/sessions/{host}/{id}/orders/{order}",
            put(sessions::order).get(sessions::order_status),
        )
        .route("/v1/host", get(host::status))
        .route("/v1/host/requests/{id}", put(host::ask).get(host::wait))
        .route("/v1/host/requests/{id}/upload", get(host::upload))
        .route("/v1/host/requests/{id}/end", put(host::end))
        .route("/v1/host/slots/{slot}", delete(host::clear))
        .route("/v1/host/sessions/{id}", put(sessions::update).get(sessions::demands))
        .route("/v1/host/sessions/{id}/orders/{order}", put(sessions::settle_order))
        .route("/v1/host/pairings/{id}", put(host::offer).get(host::join).delete(host::call_off))
        .route("/v1/host/pairings/{id}/welcome", put(host::welcome))
        .route("/v1/host/devices/{id}", delete(host::revoke))
        .method_not_allowed_fallback(async || Refusal::MethodNotAllowed)
        .fallback(web::asset)
        .layer(axum::middleware::from_fn(token_header::accept))
        .layer(axum::middleware::map_response(harden))
        .layer(axum::middleware::from_fn_with_state(relay.clone(), visit::attend))
        .with_state(relay)
}

/// For a connection that there is no room for.
pub(crate) fn turn_away(whose: &'static str) -> Router {
    Router::new().fallback(async move || ([(header::CONNECTION, "close")], Refusal::Crowded(whose)))
}

/// A page's policies would be most of a poll's bytes, and do nothing there: with `nosniff` no browser
/// takes JSON for a page or a script.
async fn harden(mut response: Response) -> Response {
    let has_content = response.status() != StatusCode::NO_CONTENT;
    let is_json =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it == "application/json");
    let may_be_page = has_content && !is_json;
    for (name, value, applies) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY, may_be_page),
        (header::REFERRER_POLICY, "no-referrer", may_be_page),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff", has_content),
        (header::CACHE_CONTROL, "no-store", true),
    ] {
        if applies {
            response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
        }
    }
    response
}
