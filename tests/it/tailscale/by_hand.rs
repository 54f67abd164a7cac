//! Those who followed 0.2.0's manual: `tailscale serve` or `funnel`, and then `up --public-url`.

use wristpass_rig::events::{ALLOW, bash};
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

        // 0.2.0 had no such file.
        std::fs::remove_file(desk.host.wristpass_home.join("tailscale.json")).unwrap();
        let settings = read(desk.settings_file());
        let _up = desk.up(&[], &url);
        desk.assert_tells_callers_apart(&url, callers);
        assert_eq!(desk.tailscale.state().changes.len(), 1);
        assert_eq!(read(desk.settings_file()), settings);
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
fn what_they_have_arranged_is_left_as_it_is_and_named_where_it_undoes_a_protection() {
    let desk = Desk::new();
    write(desk.settings_file(), read(desk.settings_file()) + "trusted_proxies = ['10.0.0.1']\n");
    desk.tailscale.run(&format!("serve --bg {}", desk.local)).ok();
    desk.tailscale.run(&format!("funnel --bg --https=8443 {}", desk.local)).ok();
    let served = desk.served();
    let up = desk.up(&["--tailscale", "serve"], &format!("https://{NAME}"));
    assert!(up.stderr().contains(&format!("also on the internet at {}", at(8443))));
    assert!(desk.diagnosis().contains("Add \"127.0.0.1\" to trusted_proxies"));
    assert_eq!(desk.served(), served);
}
