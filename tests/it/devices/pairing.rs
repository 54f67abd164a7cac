//! Enrolling, pairing and revoking.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::host::Host;
use wristpass_rig::process::Signal;
use wristpass_rig::proxy::http::{AWAIT_WELCOME, Fault, HttpProxy, Leg};
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::{Sandbox, files_in, read};
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::Terminal;
use wristpass_rig::wait::wait_until;

use super::device_names;

#[test]
fn an_invite_enrols_one_host_however_it_is_pasted() {
    let relay = Relay::default();
    let invite = relay.sandbox.start(&["relay", "invite", "--name", "build box"]).first_line();
    let host = Sandbox::default();
    assert!(
        host.run(&["setup", &format!(" <{invite}>\r\n")]).ok().starts_with("Enrolled as build box")
    );
    Sandbox::default().run(&["setup", &invite]).fails_with("relay invite");

    let code = invite.rsplit('/').next().unwrap();
    let cut = Sandbox::default().run(&["setup", &invite[..invite.len() - 1]]);
    assert!(!cut.fails_with("not a whole invite").stderr.contains(&code[..8]));
}

#[test]
fn a_second_setup_needs_replace_and_a_failed_one_loses_nothing() {
    let stage = Stage::default();
    let invite = stage.relay.invite();
    stage.host.run(&["setup", &invite]).fails_with("--replace");
    Sandbox::default().run(&["setup", &invite]).ok();
    assert_ne!(stage.host.run(&["setup", &invite, "--replace"]).code, 0);
    assert_eq!(device_names(&stage.host), ["desk"]);
    stage.host.run(&["status"]).ok();

    stage.host.run(&["setup", &stage.relay.invite(), "--replace"]).ok();
    assert!(device_names(&stage.host).is_empty());
}

#[test]
fn plain_http_beyond_loopback_is_refused_before_anything_is_sent() {
    let stage = Stage::default();
    let elsewhere = |link: String| link.replace(&stage.relay.url, "http://relay.invalid");
    let link = elsewhere(stage.host.start(&["pair", "--web"]).first_line());
    let sandbox = Sandbox::default();
    sandbox.run(&["setup", &elsewhere(stage.relay.invite())]).fails_with("--allow-http");
    sandbox.run(&["inbox", "join", &link]).fails_with("--allow-http");
    stage.host.run(&["move", "http://relay.invalid"]).fails_with("--allow-http");
}

#[test]
fn a_link_pairs_one_device_and_dies_with_its_command() {
    let stage = Stage::default();
    let mut pair = stage.host.start(&["pair"]);
    let link = pair.first_line();
    assert!(link.starts_with("wristpass://pair/"));
    let join = |link| Sandbox::default().run(&["inbox", "join", link, "--name", "desk"]);
    assert_eq!(join(&link).ok(), "Paired with laptop\n");
    assert_eq!(pair.finish().ok(), format!("{link}\nPaired desk 2\n"));
    join(&link).fails_with("wristpass pair");

    let mut pair = stage.host.start(&["pair", "--web"]);
    let link = pair.first_line();
    assert!(link.starts_with(&format!("{}/#pair/", stage.relay.url)));
    pair.signal(Signal::INT);
    pair.finish().fails_with("called off");
    join(&link).fails_with("cancelled on the computer");
    assert_eq!(device_names(&stage.host), ["desk", "desk 2"]);
}

#[test]
fn a_revoked_device_loses_its_live_poll_and_the_others_go_on() {
    let stage = Stage::default();
    let lost = Terminal::paired(&stage.host, "Zoë's phone");
    let mut hook = stage.host.hook(&bash("make"));
    let mut follower = lost.0.start(&["inbox", "follow", "--json"]);
    follower.first_line();
    stage.host.run(&["devices", "revoke", "phone"]).fails_with("no device is named");
    assert_eq!(stage.host.run(&["devices", "revoke", "Zoë's phone"]).ok(), "Revoked Zoë's phone\n");

    assert_eq!(follower.finish().code, 1);
    let card = stage.device.card();
    assert_eq!(lost.answer(&card, &["deny"]).code, 1);
    stage.device.answer(&card, &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);
}

#[test]
fn secrets_are_their_owners_alone_and_the_relay_has_no_token() {
    let stage = Stage::default();
    let mut hook = stage.host.hook(&bash("make"));
    stage.device.answer(&stage.device.card(), &["allow"]).ok();
    hook.finish();
    let homes = [&stage.host.0, &stage.device.0, &stage.relay.sandbox].map(|s| &s.wristpass_home);
    let files: Vec<_> = homes.into_iter().flat_map(|home| files_in(home)).collect();
    // The test wrote `relay.toml`.
    for file in files.iter().filter(|file| !file.ends_with("relay.toml")) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", file.display());
    }

    let host: Value = serde_json::from_str(&read(homes[0].join("host.json"))).unwrap();
    let token: wristpass_protocol::id::Token =
        serde_json::from_value(host["token"].clone()).unwrap();
    for bytes in files_in(homes[2]).iter().map(|file| std::fs::read(file).unwrap()) {
        for form in [&token.0[..], token.to_string().as_bytes()] {
            assert!(!bytes.windows(form.len()).any(|window| window == form));
        }
    }
}

#[test]
fn a_pairing_that_the_device_cancels_pairs_neither_side() {
    let relay = Relay::default();
    let (host, phone) = (Host::enrol(&relay, "laptop"), Sandbox::default());
    let network = HttpProxy::for_host(&host, &relay);
    let mut pair = host.start(&["pair"]);
    let link = pair.first_line();
    pair.signal(Signal::STOP);
    let asks = network.break_next(AWAIT_WELCOME, Leg::Request, Fault::Cut);
    let mut join = phone.start(&["inbox", "join", &link]);
    wait_until("the device to wait for its welcome", asks);
    join.signal(Signal::INT);
    assert_ne!(join.finish().code, 0);

    pair.signal(Signal::CONT);
    pair.finish().fails_with("the device cancelled the pairing");
    assert!(device_names(&host).is_empty());
    phone.run(&["inbox", "list"]).fails_with("not paired");
}

#[test]
fn a_new_phone_gets_the_prompt_that_was_already_waiting() {
    let stage = Stage::default();
    let mut hook = stage.host.hook(&bash("make"));
    stage.device.card();
    let new = Terminal::paired(&stage.host, "new phone");
    let card = new.card();
    assert_eq!(stage.device.card()["id"], card["id"]);
    new.answer(&card, &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);
}
