//! `up`, with no one at the terminal.

use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::host::Host;
use wristpass_rig::process::Signal;
use wristpass_rig::proxy::tcp::TcpProxy;
use wristpass_rig::relay::free_address;
use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::Terminal;

#[test]
fn up_starts_enrols_and_pairs_and_a_second_run_resumes() {
    let (host, device, address) =
        (Host(Sandbox::default()), Terminal(Sandbox::default()), free_address());
    let mut up = host.start(&["up", "--listen", &address]);
    let link = up.first_line();
    assert!(link.starts_with(&format!("http://{address}/#pair/")), "{link}");
    up.wait_to_say("To add a phone, install Tailscale");
    up.wait_to_say("Only this machine can use this link");
    device.0.run(&["inbox", "join", &link, "--name", "desk"]).ok();
    up.wait_to_say("Paired desk");
    assert!(!host.user_settings().exists(), "no one agreed to the hook");
    up.signal(Signal::INT);
    up.finish().ok();

    let mut again = host.start(&["up"]);
    assert!(again.first_line().starts_with(&format!("http://{address}/")));
    let mut hook = host.hook(&bash("make"));
    device.answer(&device.card(), &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);

    // Beside a relay that runs already, it only pairs.
    let mut beside = host.start(&["up"]);
    Sandbox::default().run(&["inbox", "join", &beside.first_line()]).ok();
    beside.finish().ok();
    again.signal(Signal::TERM);
    again.finish().ok();
}

#[test]
fn no_link_shows_until_the_relay_answers_at_its_public_url() {
    let (host, listen, public) = (Sandbox::default(), free_address(), free_address());
    let public_url = format!("http://{public}");
    let up = host.start(&["up", "--listen", &listen, "--public-url", &public_url]);
    up.wait_to_say("A phone couldn't pair yet: can't reach the relay");
    host.run(&["pair"]).fails_with("devices would not reach the relay");

    let stranger = wristpass_rig::relay::Relay::default();
    let wrong = TcpProxy::at(&public, &stranger.url);
    up.wait_to_say("is another relay");
    assert_eq!(up.stdout(), "");
    drop(wrong);
    let _right = TcpProxy::at(&public, &format!("http://{listen}"));
    assert!(up.first_line().starts_with(&format!("{public_url}/#pair/")));
}

#[test]
fn a_hook_in_another_profile_does_not_pass_for_installed() {
    let mut host = Sandbox::default();
    host.run(&["install"]).ok();
    host.claude_config = host.home.join("work profile");
    host.start(&["up", "--listen", &free_address()])
        .wait_to_say("devices, run `wristpass install`");
}

#[test]
fn up_leaves_another_relays_enrolment_alone() {
    let stage = Stage::default();
    stage.host.run(&["up", "--listen", &free_address()]).fails_with("--replace");
    assert_eq!(stage.host.run(&["status", "--json"]).json()["relay"]["url"], stage.relay.url);
}

#[test]
fn a_failed_start_is_not_remembered() {
    let (host, taken) = (Sandbox::default(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    host.run(&["up", "--listen", &taken.local_addr().unwrap().to_string()]).fails_with("--listen");
    assert!(!host.wristpass_home.join("relay/relay.toml").exists());
}
