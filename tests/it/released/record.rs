//! What a version said about its own files, for later versions to say again.

use std::fs;
use std::path::Path;

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wristpass_protocol::id::{Digest, InviteCode, Token};
use wristpass_protocol::time::Timestamp;
use wristpass_rig::sandbox::{Sandbox, files_in, write};

pub(super) const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/released");
/// The user's own, before `install`.
pub(super) const SETTINGS: &str = "{\n  \"permissions\": {\n    \"ask\": []\n  }\n}\n";
/// The transcript's call that the log has yet to confirm.
pub(super) const OPEN_CALL: &str = "toolu_open";
/// The laptop sends it to a proxy in front of its relay.
pub(super) const PROXY_HEADER: &str = "x-proxy-token";

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub made_at: Timestamp,
    /// The relay's address and the laptop's sandbox, which its files name.
    pub url: String,
    pub root: String,
    pub unused_invite: InviteCode,
    pub used_invite: InviteCode,
    /// Each device's token, and where it is pushed to.
    pub targets: Vec<(Token, Value)>,
    /// The request whose push to the first of them is held for an hour.
    pub held: Value,
    /// Where the first of them can reply to a notice. Version 0.1.0 had no replies.
    pub takes_reply: Option<String>,
    /// A request whose reminder falls due within five minutes. There were none before 0.3.0.
    pub reminded: Option<Value>,
    pub replies: Vec<Reply>,
    pub operator: Vec<Output>,
    pub laptop: Vec<Output>,
    pub desk: Vec<Output>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub token: Option<Token>,
    pub path: String,
    pub body: Value,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Output {
    pub command: String,
    pub printed: Value,
}

/// Each JSON value that the command prints.
pub(super) fn printed(machine: &Sandbox, command: &str) -> Value {
    let stdout = machine.run(&command.split(' ').collect::<Vec<_>>()).ok();
    let values = serde_json::Deserializer::from_str(&stdout).into_iter::<Value>();
    abridged(values.map(Result::unwrap).collect())
}

pub(super) async fn call(url: &str, token: Option<Token>, method: Method, body: &Value) -> Value {
    let client =
        wristpass_client::tls::http_client().no_proxy().tls_certs_only([]).build().unwrap();
    let request = client.request(method, url);
    let request = token.into_iter().fold(request, |request, token| request.bearer_auth(token));
    let request = if body.is_null() { request } else { request.json(body) };
    abridged(request.send().await.unwrap().json().await.unwrap())
}

fn abridged(value: Value) -> Value {
    match value {
        Value::String(text) if text.len() > 200 => Digest::of(text).to_string().into(),
        Value::Array(items) => items.into_iter().map(abridged).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, it)| (key, abridged(it))).collect(),
        short => short,
    }
}

/// Copies the files below `from`, with each of `changes` made to those that are text.
pub(super) fn copy(from: &Path, to: &Path, changes: &[(&str, &str)]) {
    for file in files_in(from) {
        let change = |text: String, &(old, new): &(&str, &str)| text.replace(old, new);
        let bytes = match String::from_utf8(fs::read(&file).unwrap()) {
            Ok(text) => changes.iter().fold(text, change).into_bytes(),
            Err(binary) => binary.into_bytes(),
        };
        write(to.join(file.strip_prefix(from).unwrap()), bytes);
    }
}
