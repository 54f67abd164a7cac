//! Installs, restarts and removes a service, through the system's own service manager.
//!
//! A file that Wristpass didn't write is never changed, and success means that what the service
//! runs has been seen running.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use wristpass_client::files;
use wristpass_client::home::Home;
use wristpass_client::relay::Relay;
use wristpass_protocol::api::Health;
use wristpass_protocol::link::RelayUrl;
use wristpass_server::{Config, Overrides, admin};

use super::job::{Job, Role};
use super::launchd::Launchd;
use super::manager::{LOOK_EVERY, MARK, Manager, START_STOP_TIMEOUT};
use super::systemd::Systemd;

#[derive(Debug)]
pub(super) struct Installed {
    pub file: PathBuf,
    /// `None` for a bridge, and while a relay outside the service holds the data folder.
    pub url: Option<RelayUrl>,
    /// The names of the variables that the service took over from this process.
    pub variables: Vec<String>,
    pub remark: Option<String>,
    /// A command that shows the service's log.
    pub log: String,
}

pub(crate) struct Service(Box<dyn Manager + Send + Sync>);

impl Service {
    /// Fails where there is no service manager, as in most containers.
    pub(super) fn find(role: Role) -> Result<Self> {
        let service = Self::here(role)?;
        service.0.check()?;
        Ok(service)
    }

    fn here(role: Role) -> Result<Self> {
        let home = env::home_dir().context("can't find your home folder. Set HOME")?;
        let path = env::var_os("PATH").unwrap_or_default();
        let has_launchd = env::split_paths(&path).any(|folder| folder.join("launchctl").is_file());
        Ok(Self(match has_launchd {
            true => Box::new(Launchd::new(&home, role)),
            false => Box::new(Systemd::new(&home, role)),
        }))
    }

    /// Installs the service for the relay in `data`, or restarts it with today's settings.
    pub(super) async fn install_relay(
        &self,
        program: &Path,
        data: &Path,
        allow_http: bool,
    ) -> Result<Installed> {
        Config::load(Overrides { data: data.into(), allow_http, ..Overrides::default() })?;
        let job = Job::new(Role::Relay, program, data, allow_http)?;
        self.stop_for(&job)?;
        let is_held = admin::is_running(data)?;
        let installed = self.start(job)?;
        let url = if is_held { None } else { Some(self.await_relay(data).await?) };
        Ok(Installed { url, ..installed })
    }

    /// Installs the service for the bridge of this `home`, or restarts it.
    pub(super) async fn install_bridge(&self, program: &Path, home: &Home) -> Result<Installed> {
        let is_running = || wristpass_bridge::is_running(home);
        let job = Job::new(Role::Bridge, program, home.data(), false)?;
        self.stop_for(&job)?;
        ensure!(!is_running(), "the bridge is running in a terminal. Stop it there first");
        let installed = self.start(job)?;
        let deadline = Instant::now() + START_STOP_TIMEOUT;
        while !is_running() {
            ensure!(
                Instant::now() < deadline,
                "the service is installed, but its bridge doesn't start. To see why: {}",
                installed.log
            );
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Ok(installed)
    }

    /// Stops the service that `job` is to replace, unless the job could not be started afterwards.
    fn stop_for(&self, job: &Job) -> Result<()> {
        let Self(manager) = self;
        manager.describe(job)?;
        let Some(old) = self.own_file()? else { return Ok(()) };
        let flag = if job.role == Role::Bridge { " --bridge" } else { "" };
        ensure!(
            old.contains(&manager.quote(&job.data)),
            "the service in {} runs a {} on other data. Run `wristpass service uninstall{flag}` first",
            manager.file().display(),
            job.role
        );
        manager.stop()
    }

    fn start(&self, job: Job) -> Result<Installed> {
        let Self(manager) = self;
        // A proxy's address may hold a password.
        files::write_private(manager.file(), manager.describe(&job)?.as_bytes())?;
        let remark = manager.start().inspect_err(|_| drop(manager.remove()))?;
        Ok(Installed {
            file: manager.file().into(),
            url: None,
            variables: job.variables.into_iter().map(|(name, _)| name).collect(),
            remark,
            log: manager.log(),
        })
    }

    /// The version of the relay that runs on `data`, if one answers.
    pub(super) async fn running_relay_version(data: &Path) -> Option<String> {
        answering_relay(data).await.map(|(_, health)| health.version)
    }

    /// Restarts the service as it is. Returns whether that is what runs the relay in `data`.
    pub(crate) async fn restart_relay(data: &Path) -> Result<bool> {
        let service = Self::here(Role::Relay)?;
        let (Self(manager), file) = (&service, service.own_file().unwrap_or_default());
        if !file.is_some_and(|text| text.contains(&manager.quote(&data.to_string_lossy()))) {
            return Ok(false);
        }
        manager.check()?;
        manager.stop()?;
        let runs_in_a_terminal = admin::is_running(data);
        manager.start()?;
        service.await_relay(data).await?;
        Ok(!runs_in_a_terminal?)
    }

    /// Returns the file that is gone, if there was one. A relay's data stays, and a bridge stays paired.
    pub(super) fn uninstall(role: Role) -> Result<Option<PathBuf>> {
        let service = Self::here(role)?;
        if service.own_file()?.is_none() {
            return Ok(None);
        }
        let Self(manager) = service;
        manager.check()?;
        manager.stop()?;
        manager.remove()?;
        Ok(Some(manager.file().into()))
    }

    fn own_file(&self) -> Result<Option<String>> {
        let (file, text) = (self.0.file(), files::read(self.0.file())?);
        ensure!(
            fs::symlink_metadata(file).is_err() || text.as_ref().is_some_and(|t| t.contains(MARK)),
            "{} was not written by Wristpass, and is left alone. Move it away first",
            file.display()
        );
        Ok(text)
    }

    async fn await_relay(&self, data: &Path) -> Result<RelayUrl> {
        let deadline = Instant::now() + START_STOP_TIMEOUT;
        while Instant::now() < deadline {
            if let Some((url, _)) = answering_relay(data).await {
                return Ok(url);
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
        bail!(
            "the service is installed, but its relay doesn't answer. To see why: {}",
            self.0.log()
        )
    }
}

async fn answering_relay(data: &Path) -> Option<(RelayUrl, Health)> {
    let own = admin::identity(data).ok()??;
    let health = Relay::new(&own.local_url, None).ok()?.identify().await.ok()?;
    (health.id == own.id).then_some((own.local_url, health))
}
