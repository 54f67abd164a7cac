//! The relay that `up` works with: the one that it starts, or one that already runs on the same data,
//! as a service or in another terminal.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use wristpass_hook::host::Host;
use wristpass_server::config::{Log, LogLevel};
use wristpass_server::{AlreadyRunning, Config, Overrides, Relay, SystemClock};

use crate::relay::start_logging;
use crate::service::Service;
use crate::terminal::note;

const HOW_TO_RESTART: &str = "If it is the service, `wristpass service install` restarts it. \
    Otherwise stop it, and run `wristpass up` again.";

pub(super) struct LocalRelay {
    flags: Overrides,
    /// `None` if it runs elsewhere.
    running: Option<Relay>,
}

impl LocalRelay {
    /// The flags are remembered, unless the relay can't start with them.
    pub(super) async fn start(flags: Overrides) -> Result<Self> {
        let config = Config::load(flags.clone())?;
        // What is merely news would scroll the pairing link away.
        let log = config.log;
        let level = if log.level == LogLevel::Info { LogLevel::Warn } else { log.level };
        start_logging(Log { level, ..log });
        let running = match Relay::start(config, Arc::new(SystemClock)).await {
            Err(error) if error.is::<AlreadyRunning>() => None,
            relay => Some(relay?),
        };
        wristpass_server::remember(&flags.data, flags.listen, flags.public_url.as_ref())?;
        if running.is_none() && flags.listen.is_some() {
            note("The relay is already running. It will listen there once it is restarted.");
            note(HOW_TO_RESTART);
        }
        Ok(Self { flags, running })
    }

    pub(super) fn runs_here(&self) -> bool {
        self.running.is_some()
    }

    /// The settings as they are saved now.
    pub(super) fn config(&self) -> Result<Config> {
        Config::load(self.flags.clone())
    }

    /// Puts changed settings in force, or says what will. The relay stays where `host` reaches it.
    pub(super) async fn restart(&mut self, host: &Host) -> Result<()> {
        if self.runs_here() {
            self.stop().await;
            return self.resume(host).await;
        }
        let would_stay = self.config()?.listen_address().port() == host.relay.url().port();
        if would_stay && Service::restart_relay(&self.flags.data).await? {
            note("Restarted the relay's service, for its new settings.");
        } else {
            note(&format!(
                "The relay that is running needs a restart for its new settings. {HOW_TO_RESTART}"
            ));
        }
        Ok(())
    }

    /// Starts it again after [`Self::stop`], on the same port even if the system chose that.
    pub(super) async fn resume(&mut self, host: &Host) -> Result<()> {
        let mut config = self.config()?;
        config.listen =
            Some(SocketAddr::new(config.listen_address().ip(), host.relay.url().port()));
        self.running = Some(Relay::start(config, Arc::new(SystemClock)).await?);
        Ok(())
    }

    pub(super) async fn stop(&mut self) {
        if let Some(relay) = self.running.take() {
            relay.stop().await;
        }
    }
}
