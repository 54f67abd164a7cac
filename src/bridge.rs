//! `bridge join` and `bridge run`.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use wristpass_bridge::{AccessToken, Address, Phone, Setup};
use wristpass_client::device::Device;
use wristpass_client::home::Home;
use wristpass_client::relay::require_tls;
use wristpass_hook::os::stopping::StopSignals;
use wristpass_protocol::bridge::BridgeLink;
use wristpass_protocol::text::{self, visible_line};
use wristpass_server::config::Log;

use crate::pair::SameAccount;
use crate::relay::start_logging;
use crate::setup::AllowHttp;
use crate::terminal::{answered, duration, is_interactive, note, print};

const TOKEN_VARIABLE: &str = "WRISTPASS_HOME_ASSISTANT_TOKEN";
const NO_ALLOW: &str = "\
This phone's notifications will have no Allow, since it may not ask for an unlock first. That takes
Android 12, the app from 2026.8 on, and a Home Assistant that is recent enough to tell the app's version.
To have Allow all the same, for whoever holds the phone, stop here and add --allow-while-locked.";
const ALLOW_WHILE_LOCKED: &str =
    "Allow may work on this phone while it is locked, for whoever holds it.";

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Connect to Home Assistant, and pair with the machine on which your agent runs
    ///
    /// First run `wristpass pair --bridge` on the agent's machine, to get a link. Then run this on
    /// another machine, such as Home Assistant's, where the agent can't read the bridge's key. It
    /// sends your phone a test notification, and pairs once you have tapped its button.
    ///
    /// It needs a long-lived access token of a Home Assistant administrator. That is read from
    /// WRISTPASS_HOME_ASSISTANT_TOKEN, or asked for.
    ///
    /// Example:
    ///   wristpass bridge join 'LINK' --home-assistant http://127.0.0.1:8123
    ///   wristpass bridge run
    #[command(verbatim_doc_comment)]
    Join(Join),
    /// Show the paired machines' prompts through Home Assistant, until stopped
    Run,
}

#[derive(Args)]
pub(crate) struct Join {
    /// The link from `wristpass pair --bridge`
    link: String,
    /// Home Assistant's address, such as http://127.0.0.1:8123
    #[arg(long, value_name = "URL")]
    home_assistant: Address,
    /// The phone's notify service, such as mobile_app_my_iphone [default: ask]
    #[arg(long, value_name = "SERVICE")]
    phone: Option<String>,
    /// This bridge's name in `wristpass devices` and in the log
    #[arg(long, default_value = "Home Assistant")]
    name: String,
    /// How long to wait for you to tap the test notification
    #[arg(long, value_parser = duration, value_name = "DURATION", default_value = "5m")]
    timeout: Duration,
    /// Offer Allow even on an Android phone that may not ask for an unlock first. Whoever holds it can then allow
    #[arg(long)]
    allow_while_locked: bool,
    #[command(flatten)]
    http: AllowHttp,
    #[command(flatten)]
    same_account: SameAccount,
}

impl Command {
    pub(crate) async fn run(self, home: &Home) -> Result<()> {
        match self {
            Self::Join(join) => join.run(home).await,
            Self::Run => {
                start_logging(Log::default());
                wristpass_bridge::run(home, StopSignals::catch()?.received()).await
            }
        }
    }
}

impl Join {
    async fn run(self, home: &Home) -> Result<()> {
        // Parsed here, because clap would repeat a wrong value, and this one holds a secret.
        let link: BridgeLink = self.link.parse()?;
        let (address, name) = (self.home_assistant, text::name(&self.name)?);
        require_tls(&link.pairing().relay, self.http.allow_http)?;
        ensure!(
            !address.is_exposed() || self.http.allow_http,
            "{address} is plain HTTP on another machine, which would show an administrator's token to the network. \
             Use HTTPS, or pass --allow-http on a network that you trust"
        );
        self.same_account.check(home, &link.pairing()).await?;
        Device::host_of(home, &link.pairing()).await?;

        let setup = Setup::new(address, access_token()?);
        let phone = choose_phone(setup.phones().await?, self.phone.as_deref())?;
        if !phone.asks_for_unlock() {
            note(if self.allow_while_locked { ALLOW_WHILE_LOCKED } else { NO_ALLOW });
        }
        let sent = format!("Sent a test to {}. Tap its button.", visible_line(phone.name()));
        let mut settings = setup.test(phone, self.timeout, || note(&sent)).await?;
        settings.allow_while_locked = self.allow_while_locked;

        let mut stop = StopSignals::catch()?;
        let host = wristpass_bridge::join(home, &link, &name, &settings, stop.received()).await?;
        print(&format!("Paired with {host}"))?;
        if !wristpass_bridge::is_running(home) {
            note(
                "Now run `wristpass bridge run`, or keep it running with `wristpass service install --bridge`.",
            );
        }
        Ok(())
    }
}

fn access_token() -> Result<AccessToken> {
    if let Some(token) = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty()) {
        return token.parse();
    }
    let how = "In an administrator's profile in Home Assistant, under Security, make a long-lived access token";
    ensure!(is_interactive(), "{TOKEN_VARIABLE} is not set. {how}");
    note(&format!("{how}."));
    answered(dialoguer::Password::new().with_prompt("Paste the token").interact())?.parse()
}

fn choose_phone(mut phones: Vec<Phone>, named: Option<&str>) -> Result<Phone> {
    let label = |phone: &Phone| visible_line(&format!("{} ({})", phone.service(), phone.name()));
    let labels: Vec<String> = phones.iter().map(label).collect();
    let index = match named {
        Some(named) => {
            phones.iter().position(|phone| phone.is_called(named)).with_context(|| {
                format!(
                    "Home Assistant has no phone {named:?}. Give --phone one of: {}",
                    labels.join(", ")
                )
            })?
        }
        None if phones.len() == 1 => 0,
        None if is_interactive() => {
            let dialog = dialoguer::Select::new().with_prompt("Which phone?").items(&labels);
            answered(dialog.default(0).interact())?
        }
        None => {
            bail!("Home Assistant has several phones. Give --phone one of: {}", labels.join(", "))
        }
    };
    Ok(phones.swap_remove(index))
}
