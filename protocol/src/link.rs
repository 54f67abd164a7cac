//! Relay addresses, and the links that people copy between machines.
//!
//! A link needs no quoting in a POSIX shell, and no error repeats one: it holds a secret.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::id::{HostId, InviteCode, PairingSecret};

const APP_PREFIX: &str = "wristpass://pair/";
const WEB_MARK: &str = "/#pair/";
const INVITE_MARK: &str = "/#invite/";
/// Quotes, brackets, a sentence's end, and the invisible marks that editors add.
const WRAPPING: &str = "\"'`“”‘’«»„<>()[]{}*.,;:!?…。،\u{feff}\u{200b}\u{200e}\u{200f}";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadLink {
    #[error("a relay's address looks like https://relay.example.com, with no user, query or #")]
    Relay,
    #[error(
        "this is not a whole invite. Copy all of the line that `wristpass relay invite` printed"
    )]
    Invite,
    #[error("this is not a whole pairing link. Copy all of the line that `wristpass pair` printed")]
    Pairing,
    #[error("this is an invite, which enrols a host. Give it to `wristpass setup`")]
    InviteForPairing,
    #[error("this is a pairing link, for a device. Give it to the app, or `wristpass inbox join`")]
    PairingForInvite,
}

/// Where a relay is: HTTP or HTTPS, perhaps under a path. Written without a closing slash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RelayUrl(Url);

impl RelayUrl {
    pub fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// A name or an address, with brackets if it is IPv6.
    pub fn host(&self) -> &str {
        self.0.host_str().expect("an HTTP URL has a host")
    }

    pub fn port(&self) -> u16 {
        self.0.port_or_known_default().expect("HTTP and HTTPS have default ports")
    }

    /// Whether this names the machine that uses it, which is of no use to a phone.
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name.trim_end_matches('.') == "localhost",
            Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_unspecified(),
            Some(Host::Ipv6(ip)) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
            None => false,
        }
    }
}

impl FromStr for RelayUrl {
    type Err = BadLink;

    fn from_str(text: &str) -> Result<Self, BadLink> {
        let mut url = Url::parse(text.trim()).map_err(|_| BadLink::Relay)?;
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(&path);
        let plain = matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none();
        if plain { Ok(Self(url)) } else { Err(BadLink::Relay) }
    }
}

impl fmt::Display for RelayUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

impl TryFrom<String> for RelayUrl {
    type Error = BadLink;

    fn try_from(text: String) -> Result<Self, BadLink> {
        text.parse()
    }
}

impl From<RelayUrl> for String {
    fn from(url: RelayUrl) -> String {
        url.to_string()
    }
}

/// Drops what mail, chat and shells put around a pasted link.
fn trimmed(pasted: &str) -> &str {
    pasted.trim_matches(|c: char| c.is_whitespace() || WRAPPING.contains(c))
}

/// The link as it was printed, though it was broken into lines or a keyboard gave it a capital.
fn mended(pasted: &str) -> String {
    let mut link: String = trimmed(pasted).split_whitespace().collect();
    if let Some(scheme) = link.find("://") {
        link[..scheme].make_ascii_lowercase();
    }
    link
}

/// Enrols one host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invite {
    pub relay: RelayUrl,
    pub code: InviteCode,
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{INVITE_MARK}{}", self.relay, self.code)
    }
}

impl FromStr for Invite {
    type Err = BadLink;

    fn from_str(pasted: &str) -> Result<Self, BadLink> {
        let link = mended(pasted);
        if link.starts_with(APP_PREFIX) || link.contains(WEB_MARK) {
            return Err(BadLink::PairingForInvite);
        }
        let (relay, code) = link.split_once(INVITE_MARK).ok_or(BadLink::Invite)?;
        Ok(Self { relay: relay.parse()?, code: code.parse().map_err(|_| BadLink::Invite)? })
    }
}

/// Pairs one device, or a phone with its Watch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PairingLink {
    pub relay: RelayUrl,
    pub host: HostId,
    pub secret: PairingSecret,
}

impl PairingLink {
    /// Opens in the native app, so no web page ever reads the secret.
    pub fn for_app(&self) -> String {
        self.with_prefix(APP_PREFIX)
    }

    pub(crate) fn with_prefix(&self, prefix: &str) -> String {
        let relay = self.relay.to_string();
        let mut relay = utf8_percent_encode(&relay, RESERVED).to_string();
        // A reader would drop a closing dot as a sentence's end.
        if relay.ends_with('.') {
            relay.replace_range(relay.len() - 1.., "%2E");
        }
        format!("{prefix}{}/{}/{relay}", self.host, self.secret)
    }

    /// Opens the relay's web app. Browsers keep the part after `#` to themselves.
    pub fn for_browser(&self) -> String {
        format!("{}{WEB_MARK}{}/{}", self.relay, self.host, self.secret)
    }
}

impl FromStr for PairingLink {
    type Err = BadLink;

    fn from_str(pasted: &str) -> Result<Self, BadLink> {
        let link = mended(pasted);
        if link.contains(INVITE_MARK) {
            return Err(BadLink::InviteForPairing);
        }
        let parsed = if link.starts_with(APP_PREFIX) {
            parse_with_prefix(pasted, APP_PREFIX)
        } else {
            link.split_once(WEB_MARK).and_then(|(relay, keys)| from_parts(relay, keys))
        };
        parsed.ok_or(BadLink::Pairing)
    }
}

/// Reads what [`PairingLink::with_prefix`] wrote.
pub(crate) fn parse_with_prefix(pasted: &str, prefix: &str) -> Option<PairingLink> {
    // Words after the link would pass for more of the relay's address.
    if trimmed(pasted).rsplit('/').next()?.contains(char::is_whitespace) {
        return None;
    }
    let link = mended(pasted);
    let (keys, relay) = link.strip_prefix(prefix)?.rsplit_once('/')?;
    from_parts(&percent_decode_str(relay).decode_utf8().ok()?, keys)
}

fn from_parts(relay: &str, keys: &str) -> Option<PairingLink> {
    let (host, secret) = keys.split_once('/')?;
    Some(PairingLink {
        relay: relay.parse().ok()?,
        host: host.parse().ok()?,
        secret: secret.parse().ok()?,
    })
}
