//! Tells a proxy's refusal from the relay's own. It matters, since the relay's means "revoked", and
//! a caller then gives up for good.

use reqwest::StatusCode;
use reqwest::header::{self, HeaderMap};
use wristpass_protocol::api::{Problem, TOKEN_HEADER};
use wristpass_protocol::link::RelayUrl;

use crate::forward_proxy::ForwardProxy;

/// What a call has carried for a proxy.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Carried {
    Nothing,
    Credentials,
    /// The credentials have taken `Authorization`, so the token went in [`TOKEN_HEADER`].
    CredentialsInPlaceOfToken,
}

/// What a proxy has done to the call, with the remedy, if the response shows that one has.
pub(super) fn explain(
    url: &RelayUrl,
    carried: Carried,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
) -> Option<String> {
    let mentions = |name, text| {
        headers.get_all(name).iter().any(|value| value.to_str().is_ok_and(|it| it.contains(text)))
    };
    let is_bad_invite =
        || serde_json::from_slice(body).is_ok_and(|it: Problem| it.code == "bad_invite");
    let did = match status.as_u16() {
        401 if mentions(header::WWW_AUTHENTICATE, "Bearer realm=\"wristpass\"") => {
            let is_token_lost = carried == Carried::CredentialsInPlaceOfToken
                && !headers.contains_key(TOKEN_HEADER);
            return is_token_lost.then(|| format!(
                "takes the Authorization header, and the relay has not read the header {TOKEN_HEADER} in its place. \
                 Upgrade the relay, and have the proxy pass that header on"
            ));
        }
        403 if is_bad_invite() => return None,
        407 if let Some(proxy) = ForwardProxy::for_url(url) => {
            return Some(format!("answered {status}. {}", proxy.remedy()));
        }
        401 | 403 | 407 => format!("answered {status}"),
        300..=399 => "redirects, as to a sign-in page. Check the address".into(),
        200..=299 if mentions(header::CONTENT_TYPE, "text/html") => {
            "shows a page, such as one to sign in. Check the address".into()
        }
        _ => return None,
    };
    let remedy = match carried {
        Carried::Nothing => "If it wants a password or a token, run",
        _ => "If the stored password or token is wrong or has run out, run",
    };
    Some(format!(
        "{did}. {remedy} `wristpass proxy set {url}` with `--user NAME` or `--header NAME`"
    ))
}
