//! `proxy`: the credentials for a proxy in front of a relay.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Subcommand};
use wristpass_client::home::Home;
use wristpass_client::relay::{Credential, ProxyCredentials, Relay};
use wristpass_protocol::link::RelayUrl;

use crate::terminal::{answered, note, print, table};

// Every value is parsed later, because clap would repeat a wrong one, which may hold a secret.
#[derive(Subcommand)]
pub(crate) enum Command {
    /// Store a password or token headers for a relay's proxy, in place of any earlier ones
    ///
    /// Run it before `setup`, `inbox join` or `bridge join`, and again when they change. Each secret
    /// is asked for, or read from stdin, one a line: first the headers' values, then the password.
    ///
    /// Examples:
    ///   wristpass proxy set https://relay.example.com --user alice
    ///   wristpass proxy set https://relay.example.com --header CF-Access-Client-Id --header CF-Access-Client-Secret
    #[command(verbatim_doc_comment, group = ArgGroup::new("wanted").required(true).multiple(true))]
    Set {
        /// The relay's address
        url: String,
        /// Send a header of this name. It may be repeated
        #[arg(long, value_name = "NAME", group = "wanted")]
        header: Vec<String>,
        /// Send this user's password, by HTTP's Basic scheme
        #[arg(long, value_name = "NAME", group = "wanted")]
        user: Option<String>,
    },
    /// Show which headers are sent to which address, without their values
    List,
    /// Forget the credentials for a relay's proxy
    Remove {
        /// The relay's address
        url: String,
    },
}

impl Command {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        let stored = ProxyCredentials::of(home);
        match self {
            Self::Set { url, header, user } => {
                let url: RelayUrl = url.parse()?;
                let headers = header.iter().map(|name| Credential::header(name));
                let wanted = headers.chain(user.as_deref().map(Credential::password_of));
                stored.set(&url, &wanted.collect::<Result<Vec<_>>>()?, read_secret)?;
                print(&format!("Stored the credentials for {url}"))?;
                try_out(home, &url).await
            }
            Self::List => {
                let row = |(origin, names): (String, Vec<String>)| [origin, names.join(", ")];
                let rows: Vec<_> = stored.names()?.into_iter().map(row).collect();
                print(&if rows.is_empty() { "None are stored.".into() } else { table(&rows) })
            }
            Self::Remove { url } => {
                let url: RelayUrl = url.parse()?;
                let had_any = stored.remove(&url)?;
                ensure!(had_any, "none are stored for {url}. See `wristpass proxy list`");
                print(&format!("Removed the credentials for {url}"))
            }
        }
    }
}

fn read_secret(credential: &Credential) -> Result<String> {
    let (what, input) = (credential.secret_name(), io::stdin());
    if input.is_terminal() {
        return answered(dialoguer::Password::new().with_prompt(format!("The {what}")).interact());
    }
    let line = input.lines().next().with_context(|| format!("stdin has no line for the {what}"))?;
    Ok(line.context("can't read stdin")?.trim_start_matches('\u{feff}').into())
}

/// Calls a route that no proxy exempts. Without a token, the relay's refusal shows that the call got through.
async fn try_out(home: &Home, url: &RelayUrl) -> Result<()> {
    match Relay::new(url, None)?.with_proxy_credentials_of(home).host_status().await {
        Err(error) if error.is_from_proxy() => return Err(error.into()),
        Err(error) if !error.has_code("unauthorized") => {
            note(&format!("They could not be tried: {error}"));
        }
        _ => note("With them, the relay answers."),
    }
    Ok(())
}
