//! What `up` adds to Tailscale, and what it leaves alone.

use std::net::TcpListener;

use serde_json::{Value, json};
use wristpass_rig::relay::free_address;
use wristpass_rig::sandbox::read;
use wristpass_rig::tailscale::{FEATURE_LINK, NAME, ServeConfig};

use super::{Desk, ON_TAILNET, SITE, STRANGER, at, stop};

const SERVE: &[&str] = &["--tailscale", "serve"];
const FUNNEL: &[&str] = &["--tailscale", "funnel"];
const OFF: &[&str] = &["--tailscale", "off"];

#[test]
fn the_users_own_site_has_the_same_bytes_after_up_and_after_off() {
    for (theirs, ours) in [("serve", FUNNEL), ("funnel", SERVE)] {
        let desk = Desk::new();
        desk.tailscale.run(&format!("{theirs} --bg {SITE}")).ok();
        let site = || {
            let all: Value = serde_json::from_str(&desk.served()).unwrap();
            let key = format!("{NAME}:443");
            json!([all["TCP"]["443"], all["Web"][&key], all["AllowFunnel"][&key]]).to_string()
        };
        let (site_before, all_before) = (site(), desk.served());

        let up = desk.up(ours, &at(8443));
        assert_eq!(site(), site_before);
        let from_outside = desk.tailscale.get(STRANGER, &format!("{}/health", at(8443)), "");
        assert_eq!(from_outside, (ours == FUNNEL).then_some(200));
        assert!(!stop(up).contains("To disable"), "that command would remove the whole port");

        stop(desk.up(OFF, &desk.local));
        assert_eq!(desk.served(), all_before);
        assert!(!read(desk.settings_file()).contains("public_url"));
    }
}

#[test]
fn without_a_yes_nothing_is_served() {
    let desk = Desk::new();
    assert!(stop(desk.up(&[], &desk.local)).contains("wristpass up --tailscale funnel"));
    assert_eq!(desk.tailscale.state().changes, [""; 0]);
}

#[test]
fn behind_funnel_each_caller_has_a_limit_of_their_own_and_a_phone_pairs() {
    let desk = Desk::new();
    let up = desk.up(FUNNEL, &at(8443));
    desk.assert_tells_callers_apart(&at(8443), [STRANGER, "203.0.113.8"]);
    desk.tailscale.caller("198.51.100.1").run(&["inbox", "join", &up.first_line()]).ok();
    let diagnosis = desk.diagnosis();
    assert!(diagnosis.starts_with("ok: serves the relay to the internet"), "{diagnosis}");
    assert_eq!(diagnosis.lines().count(), 1, "{diagnosis}");
}

#[test]
fn running_it_again_repairs_what_is_missing_and_changes_nothing_else() {
    let desk = Desk::new();
    // With this in the way at first, the relay's port is not the one that would be chosen later.
    desk.tailscale.run(&format!("serve --bg --https=8443 {SITE}")).ok();
    stop(desk.up(FUNNEL, &at(10000)));
    desk.tailscale.run("serve --https=8443 off").ok();
    let (served, changes) = (desk.served(), desk.tailscale.state().changes.len());

    let up = desk.up(&[], &at(10000));
    assert_eq!(desk.tailscale.state().changes.len(), changes);
    desk.tailscale.run("serve --https=10000 off").ok();
    let gone = desk.diagnosis();
    assert!(gone.starts_with("failed: Tailscale has no handler") && gone.contains("wristpass up"));
    stop(up);

    // The user may have wanted it off the internet, so going back there takes a new yes.
    let up = desk.host.start(&["up"]);
    up.wait_to_say("Run `wristpass up --tailscale funnel`");
    stop(up);
    assert!(desk.tailscale.state().config.ports.is_empty());
    stop(desk.up(FUNNEL, &at(10000)));
    assert_eq!(desk.served(), served);

    // The handler follows the relay, and stays private once the user has made it so.
    desk.tailscale.run(&format!("serve --bg --https=10000 {}", desk.local)).ok();
    let moved = free_address();
    stop(desk.up(&["--listen", &moved], &at(10000)));
    assert!(desk.served().contains(&moved) && !desk.served().contains("AllowFunnel"));

    let served = desk.served();
    desk.tailscale.run("serve --https=10000 off").ok();
    stop(desk.up(&[], &at(10000)));
    assert_eq!(desk.served(), served);

    stop(desk.up(OFF, &format!("http://{moved}")));
    stop(desk.up(&[], &format!("http://{moved}")));
    stop(desk.up(SERVE, &at(10000)));
}

#[test]
fn a_funnel_that_outlasts_a_move_to_another_address_is_named_until_it_is_removed() {
    let (desk, own) = (Desk::new(), format!("https://{}", free_address()));
    stop(desk.up(FUNNEL, &at(8443)));
    let said = |flags: &[&str]| {
        let up = desk.host.start(&[&["up"], flags].concat());
        up.wait_to_say(&format!("Waiting until {own} leads to"));
        stop(up)
    };
    let warning = format!("still on the internet at {}", at(8443));
    assert!(said(&["--public-url", &own]).contains(&warning));
    assert!(said(&[]).contains(&warning));

    said(OFF);
    assert!(desk.tailscale.state().config.ports.is_empty());
    assert!(!said(&[]).contains("on the internet"));
}

#[test]
fn a_site_that_has_replaced_our_handler_is_left_alone() {
    let desk = Desk::new();
    stop(desk.up(FUNNEL, &at(8443)));
    desk.tailscale.run(&format!("serve --bg --https=8443 {SITE}")).ok();
    let served = desk.served();
    let up = desk.host.start(&["up"]);
    up.wait_to_say("port 8443 serves something else now");
    assert!(desk.diagnosis().contains("failed: port 8443 serves something else now"));
    stop(up);
    stop(desk.up(OFF, &desk.local));
    assert_eq!(desk.served(), served);
    stop(desk.up(FUNNEL, &at(10000)));
}

#[test]
fn a_port_is_free_only_if_nothing_at_all_uses_it() {
    let desk = Desk::new();
    let mut session = ServeConfig::default();
    session.set((NAME, 8443, "/"), SITE, false).unwrap();
    let mut theirs = ServeConfig::default();
    theirs.foreground.insert("a1b2".into(), session);
    theirs.ports.insert(10000, json!({ "TCPForward": "127.0.0.1:22" }));
    desk.tailscale.state().config = theirs.clone();
    // Another client takes the last of the three, between `up`'s look and its change.
    theirs.set((NAME, 443, "/blog"), SITE, false).unwrap();
    desk.tailscale.state().rival_change = Some(theirs.clone());

    desk.host.run(&["up", "--tailscale", "funnel"]).fails_with("every port").fails_with("serve`");
    assert_eq!(desk.tailscale.state().config, theirs);

    // Tailscale doesn't know of a server that listens on this machine itself.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    desk.tailscale.state().has_interface = true;
    let port = server.local_addr().unwrap().port();
    desk.tailscale.state().funnel_ports = format!("443,{port}");
    desk.host.run(&["up", "--tailscale", "funnel"]).fails_with("every port");
    desk.tailscale.state().has_interface = false;
    stop(desk.up(SERVE, &at(8444)));
}

#[test]
fn the_link_that_turns_a_feature_on_is_passed_on_whether_or_not_tailscale_waits() {
    for waits in [true, false] {
        let desk = Desk::new();
        let mut state = desk.tailscale.state();
        (state.has_https, state.has_funnel, state.waits_for_features) = (false, false, waits);
        // That shows only once Funnel is on.
        state.funnel_ports = "443".into();
        drop(state);
        let start = || {
            let up = desk.host.start(&["up", "--tailscale", "funnel"]);
            up.wait_to_say(&format!("{FEATURE_LINK}\n"));
            up
        };
        assert!(stop(start()).ends_with(&format!("{FEATURE_LINK}\n")));

        let up = start();
        let mut state = desk.tailscale.state();
        (state.has_https, state.has_funnel) = (true, true);
        drop(state);
        assert!(up.first_line().starts_with(&format!("https://{NAME}/#pair/")), "{}", up.stderr());
        assert!(!desk.served().contains("8443"));
    }
}

#[test]
fn the_link_waits_for_a_slow_certificate_with_a_sign_of_progress() {
    let desk = Desk::new();
    desk.tailscale.state().has_certificate = false;
    let up = desk.host.start(&["up", "--tailscale", "serve"]);
    // That is longer than any other call is given.
    up.wait_to_say("Waiting for Tailscale's certificate.....");
    assert_eq!(up.stdout(), "");
    desk.tailscale.state().has_certificate = true;
    up.first_line();
    assert!(!up.stderr().contains("Warning") && !up.stderr().contains("couldn't"));
}

#[test]
fn a_machine_that_cannot_look_up_its_own_name_uses_its_address_or_else_warns_and_goes_on() {
    let desk = Desk::new();
    desk.tailscale.state().resolves_name = false;
    let up = desk.up(SERVE, &at(8443));
    assert!(up.stderr().contains("A phone may get through all the same"));
    assert!(desk.diagnosis().starts_with("warning: Tailscale is set up, but this machine"));
    assert!(desk.host.start(&["pair", "--web"]).first_line().starts_with(&at(8443)));
    stop(up);

    let desk = Desk::new();
    desk.tailscale.state().resolves_name = false;
    desk.tailscale.state().has_interface = true;
    let port = desk.tailscale.listen_here(ON_TAILNET);
    desk.tailscale.run(&format!("serve --bg --https={port} {}", desk.local)).ok();
    let up = desk.up(SERVE, &at(port));
    assert!(!up.stderr().contains("Warning") && desk.diagnosis().starts_with("ok: "));
}
