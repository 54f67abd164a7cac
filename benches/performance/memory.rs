//! The idle relay's resident memory beside ntfy's.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use wristpass_rig::relay::Relay;

use crate::gauges::resident;
use crate::ntfy::Ntfy;
use crate::report;

const SETTLE: Duration = Duration::from_secs(5);

pub(crate) fn measure() -> Result<()> {
    let (relay, ntfy) = (Relay::default(), Ntfy::start()?);
    sleep(SETTLE);
    let (ours, theirs) = (resident(&relay.process)?, resident(&ntfy.process)?);
    let target = ("A third of ntfy", ours.0 * 3 <= theirs.0);
    report("Relay memory, idle", ours.to_string(), format!("ntfy {theirs}"), Some(target));
    Ok(())
}
