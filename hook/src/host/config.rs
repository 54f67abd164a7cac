//! The host's `config.toml`. `docs/reference/configuration.md` explains each key.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;
use wristpass_client::home::Home;
use wristpass_client::toml_file;
use wristpass_protocol::time::Timestamp;

const MINUTE: Duration = Duration::from_secs(60);
/// The installed hook's timeout is a minute more, so a card always expires first.
pub const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(with = "humantime_serde")]
    pub expiry: Duration,
    #[serde(with = "humantime_serde")]
    pub headless_wait: Duration,
    #[serde(with = "humantime_serde")]
    pub background_hold: Duration,
    #[serde(with = "humantime_serde")]
    pub present_for: Duration,
    #[serde(with = "humantime_serde")]
    pub push_delay: Duration,
    #[serde(with = "humantime_serde")]
    pub keep_awake: Duration,
    /// Zero for no reminder.
    #[serde(with = "humantime_serde")]
    pub remind_after: Duration,
    /// How long to keep a dialog off the screen while the devices are asked, where the agent can't
    /// do both at once.
    #[serde(with = "humantime_serde")]
    pub dialog_hold: Duration,
    /// Whether a card quotes what the user and the agent said before it.
    pub show_context: bool,
    /// Whether a notice takes a reply. `None` leaves that to whether `install` has turned replies on.
    pub replies: Option<bool>,
    pub notify_waiting: bool,
    pub notify_finished: bool,
    pub notify_failed: bool,
    /// Whether a run without a terminal interface gets "Finished" too.
    pub notify_headless: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            expiry: LONGEST_WAIT,
            headless_wait: 5 * MINUTE,
            background_hold: 2 * MINUTE,
            present_for: 2 * MINUTE,
            push_delay: Duration::from_secs(10),
            keep_awake: 30 * MINUTE,
            remind_after: 5 * MINUTE,
            dialog_hold: Duration::ZERO,
            show_context: true,
            replies: None,
            notify_waiting: true,
            notify_finished: true,
            notify_failed: true,
            notify_headless: false,
        }
    }
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.config().join("config.toml");
        let config: Self = toml_file::read(&path)?;
        let (second, a_day) = (Duration::from_secs(1), (LONGEST_WAIT, "24h"));
        for (key, value, least, (most, most_in_words)) in [
            ("expiry", config.expiry, second, a_day),
            ("headless_wait", config.headless_wait, second, a_day),
            ("background_hold", config.background_hold, second, a_day),
            ("push_delay", config.push_delay, Duration::ZERO, a_day),
            ("keep_awake", config.keep_awake, Duration::ZERO, a_day),
            ("remind_after", config.remind_after, Duration::ZERO, a_day),
            ("dialog_hold", config.dialog_hold, Duration::ZERO, (10 * MINUTE, "10m")),
        ] {
            ensure!(
                (least..=most).contains(&value),
                "{}: `{key}` must be from {}s to {most_in_words}",
                path.display(),
                least.as_secs()
            );
        }
        Ok(config)
    }
}

/// When a wait that someone has asked for ends.
pub(crate) fn deadline(wait: Duration) -> Result<Timestamp> {
    ensure!(
        (Duration::from_secs(1)..=LONGEST_WAIT).contains(&wait),
        "the timeout must be from 1s to 24h"
    );
    Ok(Timestamp::now() + wait)
}
