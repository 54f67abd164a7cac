//! A device whose key the agent's account can read is paired only on purpose, and `doctor` says so.

use wristpass_rig::host::Host;
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::{Sandbox, read, write};
use wristpass_rig::stage::Stage;

use super::device_names;

/// The same account, with Wristpass's files in `folder`.
fn with_home(account: &Sandbox, folder: &str) -> Sandbox {
    let mut other = account.clone();
    other.wristpass_home = account.home.join(folder);
    other
}

fn warnings(host: &Sandbox) -> Vec<String> {
    let report = host.run(&["doctor", "--no-round-trip"]).stdout;
    let is_warning = |line: &&str| line.starts_with("warn") && line.contains("same account");
    report.lines().filter(is_warning).map(String::from).collect()
}

#[test]
fn no_home_of_the_hosts_account_joins_unless_that_is_asked_for() {
    let relay = Relay::default();
    for folder in ["wristpass", "another home", ".local/share/wristpass"] {
        let host = Host::enrol(&relay, "laptop");
        let (terminal, mut pair) = (with_home(&host, folder), host.start(&["pair"]));
        let (link, key_file) = (pair.first_line(), terminal.wristpass_home.join("device.json"));
        terminal.run(&["inbox", "join", &link]).fails_with("add --same-account");
        assert!(device_names(&host).is_empty() && !key_file.exists());

        terminal.run(&["inbox", "join", &link, "--name", "desk", "--same-account"]).ok();
        pair.finish().ok();
        let [warning] = &warnings(&host)[..] else { panic!("expected one warning for {folder}") };
        assert!(warning.contains("desk") && warning.contains(key_file.to_str().unwrap()));
        host.run(&["devices", "revoke", "desk"]).ok();
        assert_eq!(warnings(&host), [""; 0]);
    }
}

#[test]
fn a_container_that_shares_the_hosts_home_is_refused_too() {
    let relay = Relay::default();
    let (host, mut container) = (Host::enrol(&relay, "laptop"), Sandbox::default());
    container.wristpass_home = host.wristpass_home.clone();
    let pair = host.start(&["pair"]);
    container.run(&["inbox", "join", &pair.first_line()]).fails_with("add --same-account");
}

#[test]
fn a_bridge_in_the_hosts_account_is_refused_before_it_asks_for_a_token() {
    let relay = Relay::default();
    let host = Host::enrol(&relay, "laptop");
    let pair = host.start(&["pair", "--bridge"]);
    let join = ["bridge", "join", &pair.first_line(), "--home-assistant", &relay.url];
    let bridge = with_home(&host, "another home");
    bridge.run(&join).fails_with("add --same-account");
    bridge.run(&[&join[..], &["--same-account"]].concat()).fails_with("TOKEN is not set");
}

#[test]
fn doctor_warns_of_a_pairing_that_an_earlier_version_made() {
    let stage = Stage::default();
    assert_eq!(warnings(&stage.host), [""; 0]);
    let key = read(stage.device.0.wristpass_home.join("device.json"));
    for folder in ["wristpass", "wristpass/bridge", ".local/share/wristpass"] {
        let file = stage.host.home.join(folder).join("device.json");
        write(&file, &key);
        assert_eq!(warnings(&stage.host).len(), 1, "{folder}");
        std::fs::remove_file(file).unwrap();
    }
}

#[test]
fn pair_advises_another_user() {
    let stage = Stage::default();
    stage.host.start(&["pair"]).wait_to_say("As another user");
}
