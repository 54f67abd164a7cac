//! The bridge's files, which only their owner can read.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use wristpass_client::device::Device;
use wristpass_client::files;
use wristpass_client::home::Home;

use crate::home_assistant::Settings;

const NOT_JOINED: &str = "no bridge is set up here. Run `wristpass bridge join LINK --home-assistant URL` with a link from `wristpass pair --bridge`";
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct Folder(Home);

impl Folder {
    pub(crate) fn of(home: &Home) -> Self {
        Self(home.of_bridge())
    }

    /// Where the bridge keeps what every device does.
    pub(crate) fn home(&self) -> &Home {
        &self.0
    }

    fn settings_file(&self) -> PathBuf {
        self.0.data().join("home-assistant.json")
    }

    pub(crate) fn requests_file(&self) -> PathBuf {
        self.0.data().join("requests.json")
    }

    fn lock_file(&self) -> PathBuf {
        self.0.data().join("running.lock")
    }

    /// Puts `settings` in force only if `pair` succeeds. They are written beside their file first, so
    /// that no host is paired with a bridge that has no room for them.
    pub(crate) async fn save_settings_after<T>(
        &self,
        settings: &Settings,
        pair: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (draft, file) = (self.0.data().join("joining.json"), self.settings_file());
        let _lock = files::lock(&draft)?;
        files::save(&draft, settings)?;
        let paired = pair.await.inspect_err(|_| drop(files::remove(&draft)))?;
        let replace = || {
            std::fs::rename(&draft, &file)?;
            files::sync(&File::open(self.0.data())?)
        };
        replace().with_context(|| format!("can't write {}", file.display()))?;
        Ok(paired)
    }

    pub(crate) fn load(&self) -> Result<(Device, Settings)> {
        let device = Device::find(&self.0)?.filter(Device::is_paired);
        device.zip(files::load(&self.settings_file())?).context(NOT_JOINED)
    }

    /// Returns once a `bridge join` has succeeded, counting from this call. Its last step is to replace
    /// the settings.
    pub(crate) fn changed(&self) -> impl Future<Output = ()> {
        let written_at = || self.settings_file().metadata().and_then(|file| file.modified()).ok();
        let before = written_at();
        async move {
            while written_at() == before {
                tokio::time::sleep(LOOK_EVERY).await;
            }
        }
    }

    /// Two bridges on the same files would each buzz.
    pub(crate) async fn lock(&self) -> Result<File> {
        let file = files::append(&self.lock_file())?;
        if file.try_lock().is_err() {
            // Whoever asks whether the bridge is running holds the lock for a moment.
            tokio::time::sleep(LOOK_EVERY).await;
            if file.try_lock().is_err() {
                bail!("this bridge is already running, in a terminal or as a service");
            }
        }
        Ok(file)
    }

    pub(crate) fn is_locked(&self) -> bool {
        File::open(self.lock_file())
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
