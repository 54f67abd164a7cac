//! One try at a call: its bytes going out, and the response coming back.

use std::convert::Infallible;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use flate2::Compression;
use flate2::bufread::GzEncoder;
use http_body::Frame;
use http_body_util::StreamBody;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Body, Client, Method, RequestBuilder, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wristpass_protocol::api::{Problem, TOKEN_HEADER};
use wristpass_protocol::text::{shortened, visible_line};
use wristpass_protocol::time::Timestamp;

use super::clock::Reading;
use super::interception::{self, Carried};
use super::policy::POLL_WAIT;
use super::progress::Progress;
use super::version::lacks_route;
use super::{Relay, RelayError, Result};
use crate::connecting::{cause_of, is_tls_failure};
use crate::forward_proxy::ForwardProxy;

const MAX_RESPONSE_BYTES: usize = 8 * 1024 * 1024;
/// A body is handed over in pieces, so that its progress can be seen.
const PIECE_BYTES: usize = 8 * 1024;

#[derive(Clone, Default)]
pub(super) struct Call {
    method: Method,
    pub path: String,
    query: Vec<(&'static str, String)>,
    body: Option<Bytes>,
    /// How long the relay may hold it.
    pub wait: Duration,
    is_compressed: bool,
    /// The relay can then be asked how far each try has got.
    pub numbers_its_tries: bool,
}

impl Call {
    pub(super) fn new(method: Method, path: String) -> Self {
        Self { method, path, ..Self::default() }
    }

    pub(super) fn get(path: String) -> Self {
        Self::new(Method::GET, path)
    }

    pub(super) fn poll(path: String) -> Self {
        Self { wait: POLL_WAIT, ..Self::get(path) }
    }

    pub(super) fn put(path: String, body: &impl Serialize) -> Self {
        Self::new(Method::PUT, path).with_body(body)
    }

    pub(super) fn delete(path: String) -> Self {
        Self::new(Method::DELETE, path)
    }

    pub(super) fn with_body(self, body: &impl Serialize) -> Self {
        let json = serde_json::to_vec(body).expect("every body of the API is JSON");
        Self { body: Some(json.into()), ..self }
    }

    pub(super) fn with_query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub(super) fn compressed(&self) -> Self {
        let compress = |body: &Bytes| {
            let mut gzip = Vec::new();
            let mut encoder = GzEncoder::new(&body[..], Compression::fast());
            encoder.read_to_end(&mut gzip).expect("reading from memory doesn't fail");
            gzip.into()
        };
        Self { body: self.body.as_ref().map(compress), is_compressed: true, ..self.clone() }
    }

    pub(super) fn body_bytes(&self) -> usize {
        self.body.as_ref().map_or(0, Bytes::len)
    }
}

pub(super) struct HttpResponse {
    status: StatusCode,
    clock: Option<Reading>,
    pub retry_after: Option<Duration>,
    body: Vec<u8>,
}

impl HttpResponse {
    fn without_body(status: StatusCode, headers: &HeaderMap, asked_at: Timestamp) -> Self {
        let text = |name: HeaderName| headers.get(name)?.to_str().ok();
        let time = |text| httpdate::parse_http_date(text).ok().map(Timestamp::from);
        let (date, answered_at) = (text(header::DATE).and_then(time), Timestamp::now());
        // It is either a number of seconds, or a time by the sender's clock.
        let retry_after = text(header::RETRY_AFTER).and_then(|text| match text.parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds)),
            Err(_) => Some(time(text)?.since(date.unwrap_or(answered_at))),
        });
        let clock = date.map(|theirs| Reading { theirs, asked_at, answered_at });
        Self { status, clock, retry_after, body: Vec::new() }
    }
}

impl Relay {
    pub(super) fn exchange(
        &self,
        call: &Call,
        number: u32,
        progress: Arc<Progress>,
    ) -> impl Future<Output = Result<HttpResponse>> + use<> {
        let (relay, sent) = (self.clone(), call.body_bytes());
        let http = self.shared.lock().http.clone();
        let request = self.request(&http, call, number, progress.clone());
        async move {
            let unreachable = |error| relay.failed(&error);
            let (credentials, carried) = relay.credentials()?;
            let asked_at = Timestamp::now();
            let mut incoming = request.headers(credentials).send().await.map_err(unreachable)?;
            let mut response =
                HttpResponse::without_body(incoming.status(), incoming.headers(), asked_at);
            while let Some(chunk) = incoming.chunk().await.map_err(unreachable)? {
                response.body.extend_from_slice(&chunk);
                if response.body.len() > MAX_RESPONSE_BYTES {
                    return Err(relay.nonsense(response.status));
                }
                progress.received(sent + response.body.len());
            }
            // Its connection works, and a new one would be no faster, even if it has seemed to stall.
            relay.shared.lock().http = http;
            let (url, headers) = (&relay.url, incoming.headers());
            match interception::explain(url, carried, response.status, headers, &response.body) {
                Some(explanation) => Err(RelayError::Proxy { url: url.to_string(), explanation }),
                None => Ok(response),
            }
        }
    }

    /// The headers that show who calls, to a proxy and to the relay.
    fn credentials(&self) -> Result<(HeaderMap, Carried)> {
        let stored = self.proxy_credentials.as_ref().map(|it| it.headers_for(&self.url));
        let stored = stored.transpose().map_err(|error| self.unreachable(format!("{error:#}")))?;
        let mut headers = stored.unwrap_or_default();
        let mut carried = if headers.is_empty() { Carried::Nothing } else { Carried::Credentials };
        if let Some(token) = self.token {
            let mut bearer =
                HeaderValue::try_from(format!("Bearer {token}")).expect("a token is plain text");
            bearer.set_sensitive(true);
            if headers.contains_key(header::AUTHORIZATION) {
                headers.insert(TOKEN_HEADER, bearer);
                carried = Carried::CredentialsInPlaceOfToken;
            } else {
                headers.insert(header::AUTHORIZATION, bearer);
            }
        }
        Ok((headers, carried))
    }

    fn failed(&self, error: &reqwest::Error) -> RelayError {
        let (cause, has_no_way) = (cause_of(error), error.is_connect() && !is_tls_failure(error));
        match ForwardProxy::for_url(&self.url).filter(|_| has_no_way) {
            Some(proxy) => self.unreachable(format!("{cause}. {}", proxy.remedy())),
            None => self.unreachable(cause),
        }
    }

    fn request(
        &self,
        http: &Client,
        call: &Call,
        number: u32,
        progress: Arc<Progress>,
    ) -> RequestBuilder {
        let url = format!("{}{}", self.url, call.path);
        let mut request = http.request(call.method.clone(), url);
        if !call.wait.is_zero() {
            request = request.query(&[("wait", call.wait.as_secs())]);
        }
        if call.numbers_its_tries {
            request = request.query(&[("try", number)]);
        }
        if call.is_compressed {
            request = request.header(header::CONTENT_ENCODING, "gzip");
        }
        if let Some(body) = call.body.clone() {
            request = request
                .header(header::CONTENT_TYPE, "application/json")
                .header(header::CONTENT_LENGTH, body.len())
                .body(in_pieces(body, progress));
        }
        request.query(&call.query)
    }

    /// A response without content reads as `null`.
    pub(super) fn read<T: DeserializeOwned>(
        &self,
        call: &Call,
        response: HttpResponse,
    ) -> Result<T> {
        let HttpResponse { status, clock, body, .. } = response;
        // Only for a response that is the relay's: a login page has a clock of its own.
        let correct_clock =
            || clock.into_iter().for_each(|it| self.shared.lock().clock.correct(it));
        let body: &[u8] = if status == StatusCode::NO_CONTENT { b"null" } else { &body };
        if status.is_success() {
            let value = serde_json::from_slice(body).map_err(|_| self.nonsense(status))?;
            correct_clock();
            return Ok(value);
        }
        let Problem { code, message } =
            serde_json::from_slice(body).map_err(|_| self.nonsense(status))?;
        correct_clock();
        let problem = Problem { code, message: visible_line(&shortened(&message, 500, 1)) };
        if lacks_route(&call.path, &problem) {
            return Err(self.too_old(None));
        }
        Err(RelayError::Refused { status, problem })
    }

    fn nonsense(&self, status: StatusCode) -> RelayError {
        RelayError::Nonsense { url: self.url.to_string(), status }
    }
}

fn in_pieces(body: Bytes, progress: Arc<Progress>) -> Body {
    let pieces = (0..body.len()).step_by(PIECE_BYTES).map(move |start| {
        let end = (start + PIECE_BYTES).min(body.len());
        progress.sent(end);
        Ok::<_, Infallible>(Frame::data(body.slice(start..end)))
    });
    Body::wrap(StreamBody::new(futures_util::stream::iter(pieces)))
}
