//! The marker test: the user's own agent is asked to delete a file, which only a tap allows.
//!
//! An agent may ignore an answer that it doesn't understand, without a word. So this is the one proof
//! that a new version still takes ours.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;
use wristpass_client::home::Home;

use crate::host::log::{Log, Resolution};

pub(super) const MARKER: &str = "wristpass-marker";

pub(super) struct MarkerTest {
    /// Where the agent should run. It holds only the marker, and goes when this is dropped.
    pub folder: PathBuf,
    _temporary: TempDir,
}

impl MarkerTest {
    pub(super) fn prepare() -> Result<Self> {
        let temporary = tempfile::Builder::new().prefix("wristpass-doctor-").tempdir()?;
        let folder = temporary.path().canonicalize()?;
        std::fs::write(folder.join(MARKER), "")?;
        Ok(Self { folder, _temporary: temporary })
    }

    /// Says how the test went, once `agent` has finished. `no_card` gives the likely cause, for where
    /// no card was made.
    pub(super) fn judge(
        &self,
        home: &Home,
        agent: &str,
        no_card: impl FnOnce() -> String,
    ) -> Result<String> {
        let project = self.folder.file_name().unwrap_or_default();
        let entries = Log(home).last(usize::MAX)?;
        match entries.iter().rfind(|entry| *entry.project == *project).map(|entry| entry.outcome) {
            Some(Resolution::Allowed) => ensure!(
                !self.folder.join(MARKER).exists(),
                "{agent} ignored the allow: it did not delete the test file. Upgrade Wristpass, and report this if it still happens"
            ),
            Some(_) => bail!("the card was not allowed. Run this again and tap Allow"),
            None => bail!("{agent} never ran the hook. {}", no_card()),
        }
        Ok(format!("{agent} asked for permission, got your Allow and deleted the test file"))
    }
}
