//! The choice that `up` has stored under each release.

use std::path::Path;

use wristpass_rig::sandbox::{read, write};

use super::{Desk, SITE, at, stop};
use crate::released::kept;

const FILE: &str = "tailscale.json";

/// The user's own sites are in the way, so the relay gets a port that it would not get otherwise.
pub(crate) fn keep_choice(folder: &Path) {
    let desk = Desk::new();
    for port in [443, 8443] {
        desk.tailscale.run(&format!("serve --bg --https={port} {SITE}")).ok();
    }
    stop(desk.up(&["--tailscale", "serve"], &at(10000)));
    write(folder.join(FILE), read(desk.host.wristpass_home.join(FILE)));
}

#[test]
fn a_lost_handler_is_put_back_at_the_address_that_a_release_chose() {
    for file in kept(FILE) {
        let desk = Desk::new();
        write(desk.host.wristpass_home.join(FILE), read(file));
        write(
            desk.settings_file(),
            format!("public_url = '{}'\n{}", at(10000), read(desk.settings_file())),
        );
        stop(desk.up(&[], &at(10000)));
        assert!(desk.served().contains(&desk.local));
    }
}
