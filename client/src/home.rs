//! Where Wristpass keeps its files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

/// The user's XDG folders, on macOS too, or one chosen folder that holds everything.
#[derive(Debug, Clone)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
    bin: PathBuf,
    chosen: bool,
    outer: Option<Box<Home>>,
}

impl Home {
    /// The `chosen` folder, or `WRISTPASS_HOME` if it is set, or the platform's folders.
    pub fn locate(chosen: Option<&Path>) -> Result<Self> {
        let variable = std::env::var_os("WRISTPASS_HOME").filter(|path| !path.is_empty());
        if let Some(folder) = chosen.or(variable.as_deref().map(Path::new)) {
            return Self::at(folder);
        }
        Self::of_platform()
    }

    /// The folders that are used unless another is chosen.
    pub fn of_platform() -> Result<Self> {
        let platform = etcetera::choose_base_strategy()
            .context("can't find your home folder. Set HOME or WRISTPASS_HOME")?;
        Ok(Self {
            config: platform.config_dir().join("wristpass"),
            data: platform.data_dir().join("wristpass"),
            bin: platform.home_dir().join(".local/bin"),
            chosen: false,
            outer: None,
        })
    }

    pub fn at(folder: &Path) -> Result<Self> {
        Ok(Self::all_in(std::path::absolute(folder)?))
    }

    fn all_in(folder: PathBuf) -> Self {
        let (config, bin) = (folder.clone(), folder.join("bin"));
        Self { config, bin, data: folder, chosen: true, outer: None }
    }

    /// A bridge has a home of its own within this one, so that it shares no key with a terminal device.
    #[must_use]
    pub fn of_bridge(&self) -> Self {
        Self { outer: Some(Box::new(self.clone())), ..Self::all_in(self.data.join("bridge")) }
    }

    /// If this is a bridge's home, the one that it lies in.
    pub(crate) fn outer(&self) -> Option<&Self> {
        self.outer.as_deref()
    }

    /// The folder that the user chose in place of the platform's.
    pub fn chosen(&self) -> Option<&Path> {
        self.chosen.then_some(&self.data)
    }

    /// What people edit.
    pub fn config(&self) -> &Path {
        &self.config
    }

    /// What Wristpass writes.
    pub fn data(&self) -> &Path {
        &self.data
    }

    pub fn relay_data(&self) -> PathBuf {
        self.data.join("relay")
    }

    /// Where a copy of the program outlives its build folder.
    pub fn binary(&self) -> PathBuf {
        self.bin.join("wristpass")
    }
}
