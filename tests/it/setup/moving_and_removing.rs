//! Following a relay to a new URL, and removing Wristpass, as the guide describes them.

use wristpass_rig::process::{Process, Signal};
use wristpass_rig::relay::{Relay, free_address};
use wristpass_rig::sandbox::{Sandbox, files_in};
use wristpass_rig::stage::Stage;

#[test]
fn a_relay_moves_to_a_new_url() {
    let mut stage = Stage::default();
    stage.host.run(&["move", &Relay::default().url]).fails_with("another relay");
    stage.relay.stop(Signal::TERM);
    let moved = stage.relay.sandbox.start(&["relay", "serve", "--listen", &free_address()]);
    stage.host.run(&["move", &moved.first_line()]).ok();
    stage.device.pair(&stage.host, "desk");
    assert_eq!(stage.host.run(&["devices"]).ok().lines().count(), 1);
    stage.approve_on(&stage.device);
}

#[test]
fn complete_removal_leaves_no_file() {
    let sandbox = Sandbox::default();
    let start = |args: &[&str]| {
        Process::with_input(sandbox.wristpass(args).env_remove("WRISTPASS_HOME"), "")
    };
    let mut up = start(&["up", "--listen", &free_address()]);
    start(&["inbox", "join", &up.first_line(), "--same-account"]).finish().ok();
    start(&["install"]).finish().ok();
    start(&["install", "--project", "--gate", "WebFetch"]).finish().ok();
    up.signal(Signal::INT);
    up.finish().ok();

    start(&["uninstall", "--all"]).finish().ok();
    let remove = "rm -rf ~/.local/share/wristpass ~/.config/wristpass ~/.local/bin/wristpass";
    Process::with_input(sandbox.command("sh").args(["-c", remove]), "").finish().ok();
    assert_eq!(files_in(&sandbox.home), [] as [std::path::PathBuf; 0]);
}
