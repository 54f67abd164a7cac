//! The second place for a caller's token, for where a proxy's password takes `Authorization`.

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use wristpass_protocol::api::TOKEN_HEADER;

/// Moves the token to its usual place. A refusal then says that it was read, so that its caller can
/// tell being revoked from a proxy that drops the header.
pub(super) async fn accept(mut call: Request, next: Next) -> Response {
    let Some(token) = call.headers_mut().remove(TOKEN_HEADER) else { return next.run(call).await };
    call.headers_mut().insert(header::AUTHORIZATION, token);
    let mut response = next.run(call).await;
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(TOKEN_HEADER, HeaderValue::from_static("refused"));
    }
    response
}
