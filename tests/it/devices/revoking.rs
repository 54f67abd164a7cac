//! A device that is revoked, or that leaves, is cut off and listed nowhere, and can be paired again.

use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::process::Signal;
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::Terminal;

use super::device_names;

#[test]
fn a_device_that_has_unpaired_is_listed_nowhere() {
    for command in ["devices", "status"] {
        let stage = Stage::default();
        stage.device.0.run(&["inbox", "leave", "laptop"]).ok();
        assert!(!stage.host.run(&[command, "--json"]).ok().contains("desk"), "{command}");
    }
}

#[test]
fn revoking_a_phone_that_was_paired_anew_cuts_it_off() {
    let stage = Stage::default();
    stage.device.0.run(&["inbox", "leave", "laptop"]).ok();
    let anew = Terminal::paired(&stage.host, "desk");
    assert_eq!(stage.host.run(&["devices", "revoke", "desk"]).ok(), "Revoked desk\n");
    assert_eq!(anew.0.run(&["inbox", "list"]).code, 1);
    assert!(device_names(&stage.host).is_empty());
}

#[test]
fn revoking_an_entry_whose_phone_goes_on_under_a_number_is_no_success() {
    let stage = Stage::default();
    let _anew = Terminal::paired(&stage.host, "desk");
    stage.device.0.run(&["inbox", "leave", "laptop"]).ok();
    stage.host.run(&["devices", "revoke", "desk"]).fails_with("desk 2 may be the same one");
}

#[test]
fn a_phone_that_is_revoked_and_paired_again_gets_the_waiting_prompt() {
    let stage = Stage::default();
    let mut hook = stage.host.hook(&bash("make"));
    stage.device.card();
    stage.host.run(&["devices", "revoke", "desk"]).ok();
    stage.device.pair(&stage.host, "desk");
    stage.device.answer(&stage.device.card(), &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);
}

#[test]
fn a_prompt_that_is_sent_again_for_a_new_device_is_listed_once() {
    let stage = Stage::default();
    let mut hook = stage.host.hook(&bash("make"));
    stage.device.card();
    let tablet = Terminal::paired(&stage.host, "tablet");
    let card = tablet.card();
    tablet.answer(&card, &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);
    let ids: Vec<_> = stage.device.all().iter().map(|listed| listed["id"].clone()).collect();
    assert_eq!(ids, [card["id"].clone()]);
}

#[test]
fn a_lost_phone_is_revoked_even_while_the_relay_is_down_and_a_new_one_takes_over() {
    let mut stage = Stage::default();
    stage.relay.stop(Signal::KILL);
    stage.host.run(&["devices", "revoke", "desk"]).fails_with("its answers no longer count");
    stage.relay.start_again();
    stage.approve_on(&Terminal::paired(&stage.host, "desk"));
    assert_eq!(stage.device.0.run(&["inbox", "list"]).code, 1);
}
