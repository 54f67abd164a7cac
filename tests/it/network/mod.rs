//! Real hosts and devices, each with a bad network between it and the relay.

mod clocks;
mod distant;
mod outages;
mod outbox;
mod property;
mod sign_in;
mod socks;
mod stalls;
mod uploads;

use std::time::Duration;

use wristpass_rig::relay::Relay;
use wristpass_rig::stage::Stage;

/// What should take two to five seconds is given this long, since the machine may be busy. Waiting
/// for a connection to time out takes longer.
const A_FEW_SECONDS: Duration = Duration::from_secs(20);

/// A stage whose relay keeps a card up however long its host is away.
fn stage_with_long_lease() -> Stage {
    Stage::on(Relay::with_config("lease = '10m'"))
}
