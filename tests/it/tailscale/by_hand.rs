//! Those who followed 0.2.0's manual: `tailscale serve` or `funnel`, and then `up --public-url`.

use serde_json::json;
use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::process::Signal;
use wristpass_rig::sandbox::{read, write};
use wristpass_rig::tailscale::NAME;
use wristpass_rig::terminal::Terminal;

use super::{Desk, ON_TAILNET, SITE, STRANGER, at, stop};

#[test]
fn they_keep_their_address_and_pairings_and_their_callers_are_told_apart() {
    for (command, callers) in
        [("serve", [ON_TAILNET, "100.64.0.3"]), ("funnel", [STRANGER, "203.0.113.8"])]
    {
        let (desk, url) = (Desk::new(), format!("https://{NAME}"));
        desk.tailscale.run(&format!("{command} --bg {}", desk.local)).ok();
        let phone = Terminal(desk.tailscale.caller("100.64.0.9"));
        let up = desk.up(&["--public-url", &url], &url);
        phone.0.run(&["inbox", "join", &up.first_line()]).ok();
        stop(up);

        // 0.2.0 wrote neither this file nor `trusted_proxies`.
        std::fs::remove_file(desk.host.wristpass_home.join("tailscale.json")).unwrap();
        let file = desk.host.wristpass_home.join("relay/relay.toml");
        let settings = read(&file).replace("trusted_proxies = [\"127.0.0.1\"]\n", "");
        write(&file, &settings);
        let mut relay = desk.host.start(&["relay", "serve"]);
        relay.first_line();
        assert!(desk.diagnosis().contains("warning: the relay takes all callers for one"));
        assert!(stop(desk.up(&[], &url)).contains("needs a restart for its new settings"));
        relay.signal(Signal::TERM);
        relay.finish();

        write(&file, &settings);
        let _up = desk.up(&[], &url);
        desk.assert_tells_callers_apart(&url, callers);
        assert_eq!(desk.tailscale.state().changes.len(), 1);
        let mut hook = desk.host.hook(&bash("make"));
        phone.answer(&phone.card(), &["allow"]).ok();
        assert_eq!(hook.finish().ok(), ALLOW);
    }
}

#[test]
fn a_port_that_the_relay_shares_is_never_published_and_off_removes_only_its_path() {
    let desk = Desk::new();
    desk.tailscale.run(&format!("serve --bg {SITE}")).ok();
    let site_alone = desk.served();
    let handler = format!("--set-path=/wristpass {}", desk.local.replace("127.0.0.1", "localhost"));
    desk.tailscale.run(&format!("serve --bg {handler}")).ok();
    let (both, url) = (desk.served(), format!("https://{NAME}/wristpass"));
    stop(desk.up(&["--public-url", &url], &url));

    desk.host.run(&["up", "--tailscale", "funnel"]).fails_with("also serves other things");
    assert_eq!(desk.served(), both);
    stop(desk.up(&["--tailscale", "off"], &desk.local));
    assert_eq!(desk.served(), site_alone);
}

#[test]
fn behind_a_tcp_forwarder_no_caller_is_believed_about_their_address() {
    let desk = Desk::new();
    let forwarder = json!({ "TCPForward": &desk.local["http://".len()..], "TerminateTLS": NAME });
    desk.tailscale.state().config.ports.insert(8443, forwarder);
    let up = desk.host.start(&["up", "--public-url", &at(8443)]);
    up.wait_to_say("A phone couldn't pair yet");
    assert!(!read(desk.host.wristpass_home.join("relay/relay.toml")).contains("trusted_proxies"));
}
