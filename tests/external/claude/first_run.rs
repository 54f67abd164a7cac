//! A newcomer at a terminal, from the first command to the first approval.

use wristpass_rig::claude::Claude;
use wristpass_rig::host::Host;
use wristpass_rig::model::bash;
use wristpass_rig::relay::{Relay, free_address};
use wristpass_rig::sandbox::{Sandbox, write};
use wristpass_rig::terminal::Terminal;
use wristpass_rig::tmux::Tmux;
use wristpass_rig::wait::wait_until;

use super::{PROMPT, script};

/// Joins by the link on the screen.
fn join(terminal: &Tmux) -> Terminal {
    terminal.wait_to_show("Open this link in a browser");
    let screen = terminal.screen();
    let link = screen.lines().find(|line| line.contains("pair/")).unwrap();
    let device = Terminal(Sandbox::default());
    device.0.run(&["inbox", "join", link, "--name", "desk"]).ok();
    terminal.wait_to_show("Paired desk");
    device
}

#[test]
fn up_alone_leads_to_a_first_approval() {
    let host = Host(Sandbox::default());
    let up = Tmux::start(&host, &host.wristpass(&["up", "--listen", &free_address()]));
    up.wait_to_show("Add the hook to");
    up.press(&["Enter"]);
    let device = join(&up);
    assert!(up.shows("export PATH=") && up.shows("install Tailscale"));
    assert!(!up.shows("█"), "no phone could use a QR code of a loopback link");

    device.answer(&device.card_with("A test from Wristpass"), &["allow"]).ok();
    up.wait_to_show("The test prompt was answered on desk");

    let marker = host.project.join("marker");
    write(&marker, "");
    let _claude = Claude::start(&host, script(&[&bash("rm marker")]), &[PROMPT]);
    device.answer(&device.card(), &["allow"]).ok();
    wait_until("the marker to go", || !marker.exists());
}

#[test]
fn setup_offers_the_hook_and_a_pairing_which_is_for_a_browser_without_an_apns_key() {
    const PUBLIC: &str = "http://relay.test";
    let relay = Relay::with_config(&format!("public_url = '{PUBLIC}'\nallow_http = true"));
    let mut host = Sandbox::default();
    // As its own proxy, the relay answers for a name that is not loopback.
    host.env.push(("HTTP_PROXY".into(), relay.url.clone()));

    let setup = Tmux::start(&host, &host.wristpass(&["setup", &relay.invite(), "--allow-http"]));
    setup.wait_to_show("Add the hook to");
    setup.press(&["n", "Enter"]);
    setup.wait_to_show("Pair a device now?");
    setup.press(&["Enter"]);
    setup.wait_to_show("The iPhone and Apple Watch app");
    setup.press(&["Enter"]);
    setup.wait_to_show("Scan this with your phone's camera");
    assert!(setup.shows("█") && setup.shows(&format!("{PUBLIC}/#pair/")));
    assert!(!host.user_settings().exists());
}
