//! What an authenticating proxy in front of a relay wants: token headers, or a password.
//!
//! They are kept for each origin in one private file, and are sent to that origin alone, and never in
//! the clear across a network. Nothing here shows a value, in an error or otherwise.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Url;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use wristpass_protocol::api::TOKEN_HEADER;
use wristpass_protocol::link::RelayUrl;

use crate::files;
use crate::home::Home;

/// A call would break if these were replaced.
const OWN_HEADERS: [&str; 7] = [
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
    TOKEN_HEADER,
];

/// One thing that a proxy wants, without its secret.
#[derive(Debug)]
pub enum Credential {
    Header(HeaderName),
    /// For HTTP's Basic scheme.
    Password {
        user: String,
    },
}

impl Credential {
    pub fn header(name: &str) -> Result<Self> {
        let name = HeaderName::try_from(name.trim()).ok().context(
            "give only the header's name, such as CF-Access-Client-Id. Its value is asked for",
        )?;
        ensure!(!OWN_HEADERS.contains(&name.as_str()), "Wristpass needs the header {name} itself");
        Ok(Self::Header(name))
    }

    pub fn password_of(user: &str) -> Result<Self> {
        ensure!(!user.contains(':'), "give only the user's name. The password is asked for");
        Ok(Self::Password { user: user.into() })
    }

    /// What to ask a person for.
    pub fn secret_name(&self) -> String {
        match self {
            Self::Header(name) => format!("value of {name}"),
            Self::Password { .. } => "password".into(),
        }
    }

    fn as_header(&self, secret: &str) -> Result<(String, String)> {
        let what = self.secret_name();
        ensure!(!secret.trim().is_empty(), "the {what} is empty");
        let (name, value) = match self {
            Self::Header(name) => (name.clone(), secret.trim().into()),
            Self::Password { user } => {
                let encoded = STANDARD.encode(format!("{user}:{secret}"));
                (header::AUTHORIZATION, format!("Basic {encoded}"))
            }
        };
        let is_plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        ensure!(is_plain, "the {what} has a character that no header may hold. Copy it again");
        Ok((name.to_string(), value))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// Each origin's headers, by their names.
    origins: BTreeMap<String, BTreeMap<String, String>>,
}

/// The credentials of one home. Its host, its terminal device and its bridge share them.
#[derive(Debug, Clone)]
pub struct ProxyCredentials {
    file: PathBuf,
}

impl ProxyCredentials {
    pub fn of(home: &Home) -> Self {
        Self { file: home.outer().unwrap_or(home).data().join("proxy-credentials.json") }
    }

    /// Replaces all that the origin of `url` has. `secret_of` is asked for each secret in turn.
    pub fn set(
        &self,
        url: &RelayUrl,
        wanted: &[Credential],
        mut secret_of: impl FnMut(&Credential) -> Result<String>,
    ) -> Result<()> {
        ensure!(
            keeps_secrets(url),
            "{url} is plain HTTP on another machine, which would show the proxy's credentials to the network. Use HTTPS"
        );
        let mut headers = BTreeMap::new();
        for credential in wanted {
            let (name, value) = credential.as_header(&secret_of(credential)?)?;
            ensure!(!headers.contains_key(&name), "the header {name} can be sent only once");
            headers.insert(name, value);
        }
        files::update(&self.file, |stored: &mut Stored| {
            stored.origins.insert(origin(url), headers);
            Ok(())
        })
    }

    /// Returns whether there were any.
    pub fn remove(&self, url: &RelayUrl) -> Result<bool> {
        files::update(&self.file, |stored: &mut Stored| {
            Ok(stored.origins.remove(&origin(url)).is_some())
        })
    }

    /// Each origin, with the names of its headers.
    pub fn names(&self) -> Result<Vec<(String, Vec<String>)>> {
        let origins = files::load::<Stored>(&self.file)?.unwrap_or_default().origins.into_iter();
        Ok(origins.map(|(origin, headers)| (origin, headers.into_keys().collect())).collect())
    }

    /// It reads the file each time, so that a change reaches every process that is running.
    pub(super) fn headers_for(&self, url: &RelayUrl) -> Result<HeaderMap> {
        let stored = files::load::<Stored>(&self.file)?.filter(|_| keeps_secrets(url));
        let headers = stored.and_then(|mut stored| stored.origins.remove(&origin(url)));
        let parse = |(name, value): (String, String)| {
            let mut value = HeaderValue::try_from(value).ok()?;
            value.set_sensitive(true);
            Some((HeaderName::try_from(name).ok()?, value))
        };
        let parsed: Option<HeaderMap> = headers.into_iter().flatten().map(parse).collect();
        parsed.with_context(|| format!("{} holds a header that is not valid", self.file.display()))
    }
}

fn keeps_secrets(url: &RelayUrl) -> bool {
    url.is_https() || url.is_loopback()
}

fn origin(url: &RelayUrl) -> String {
    let url = Url::parse(&url.to_string()).expect("a relay's address is a URL");
    url.origin().ascii_serialization()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> RelayUrl {
        text.parse().unwrap()
    }

    #[test]
    fn a_password_goes_only_to_its_own_origin_and_never_in_the_clear() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let (own, wanted) = (ProxyCredentials::of(&home), [Credential::password_of("a").unwrap()]);
        let set = |at| own.set(&url(at), &wanted, |_| Ok(" b:c".into()));
        set("https://Relay.example.com:443/path").unwrap();
        let sent_to = |at| ProxyCredentials::of(&home.of_bridge()).headers_for(&url(at)).unwrap();
        assert_eq!(sent_to("https://relay.example.com")["authorization"], "Basic YTogYjpj");
        assert!(!format!("{:?}", sent_to("https://relay.example.com")).contains("YTogYjpj"));
        for other in ["https://relay.example.com:8443", "https://example.com"] {
            assert!(sent_to(other).is_empty(), "{other}");
        }

        assert!(set("http://relay.example.com").is_err());
        let edited = std::fs::read_to_string(&own.file).unwrap().replace("https:", "http:");
        std::fs::write(&own.file, edited).unwrap();
        assert!(sent_to("http://relay.example.com").is_empty());
    }

    #[test]
    fn a_secret_that_is_misplaced_or_malformed_is_refused_and_not_repeated() {
        let value = |secret| Credential::header("X-Token").unwrap().as_header(secret);
        assert_eq!(value(" hunter22x\r").unwrap().1, "hunter22x");
        for error in [
            Credential::header("X-Token: hunter22x").unwrap_err(),
            Credential::header("Host").unwrap_err(),
            Credential::password_of("a:hunter22x").unwrap_err(),
            value("hunter22x\r\nHost: example.com").unwrap_err(),
            value("hunter22x\u{200b}").unwrap_err(),
            value(" ").unwrap_err(),
        ] {
            assert!(!format!("{error:?}").contains("hunter22x"), "{error:?}");
        }
    }
}
