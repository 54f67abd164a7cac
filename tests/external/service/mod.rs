//! `service install` and `service uninstall`, against a stand-in for each system's manager.

mod machine;
mod tailscale;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use wristpass_rig::events::{ALLOW, bash};
use wristpass_rig::host::Host;
use wristpass_rig::phone::Phone;
use wristpass_rig::process::{Process, Signal};
use wristpass_rig::relay::{Relay, free_address};
use wristpass_rig::sandbox::{Sandbox, read, write};
use wristpass_rig::terminal::Terminal;
use wristpass_rig::tmux::Tmux;
use wristpass_rig::wait::{wait_for, wait_until};

use self::machine::{Machine, System};

const INSTALL: &[&str] = &["service", "install"];
const UNINSTALL: &[&str] = &["service", "uninstall"];
const OFFER: &str = "Keep the relay running in the background";

#[track_caller]
fn assert_approves(machine: &Machine, device: &Terminal) {
    let mut hook = Process::with_input(&mut machine.wristpass(&["hook"]), bash("ls").to_string());
    device.answer(&device.card(), &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);
}

#[test]
fn the_service_serves_ups_devices_until_it_is_uninstalled_and_the_data_stays() {
    for machine in Machine::of_each_system() {
        let device = machine.set_up();
        assert!(machine.run(INSTALL).ok().contains(machine.file().to_str().unwrap()));
        assert_approves(&machine, &device);

        machine.run(UNINSTALL).ok();
        assert!(!machine.file().exists() && !machine.state("enabled").exists());
        assert!(TcpStream::connect(&machine.address).is_err());
        assert_eq!(machine.run(UNINSTALL).ok(), "No service is installed\n");

        let up = machine.start(&["up"]);
        up.first_line();
        assert_approves(&machine, &device);
    }
}

#[test]
fn installing_again_restarts_the_relay_with_its_new_settings() {
    for machine in Machine::of_each_system() {
        machine.run(INSTALL).ok();
        let address = free_address();
        machine.configure(&format!("listen = '{address}'"));
        let again = machine.run(INSTALL);
        assert!(again.code == 0 && again.stderr.contains(&address), "{again:?}");
        assert!(TcpStream::connect(&machine.address).is_err());
        assert_approves(&machine, &machine.set_up());
    }
}

#[test]
fn paths_and_settings_reach_the_relay_as_they_are_and_no_other_variable_does() {
    for mut machine in Machine::of_each_system() {
        let odd = "a b %h $HOME ${X} <é&> ;";
        let proxy = format!("{odd} \"it's\" \\");
        machine.sandbox.wristpass_home = machine.home.join(odd);
        machine.sandbox.env.extend(
            [("WRISTPASS_LISTEN", &*machine.address), ("no_proxy", &proxy), ("API_KEY", "hush")]
                .map(|(name, value)| (name.into(), value.into())),
        );
        let installed = machine.run(INSTALL);
        assert!(installed.stderr.contains("WRISTPASS_LISTEN, no_proxy."), "{installed:?}");
        assert!(machine.wristpass_home.join("relay/relay.db").exists());

        let environment = read(format!("/proc/{}/environ", machine.pid().unwrap()));
        assert!(environment.split('\0').any(|variable| variable == format!("no_proxy={proxy}")));
        assert!(!read(machine.file()).contains("hush"));
        assert_eq!(machine.file().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_path_that_the_file_cannot_hold_is_refused() {
    for (system, name, cause) in [
        (System::Systemd, "it's", "a quote or a backslash"),
        (System::Systemd, "a\nExecStartPre=x", "on one line"),
        (System::Launchd, "a\u{1}", "on one line"),
    ] {
        let mut machine = Machine::new(system);
        machine.sandbox.wristpass_home = machine.home.join(name);
        machine.run(INSTALL).fails_with(cause);
        assert!(!machine.file().exists());
    }
}

#[test]
fn bad_settings_are_named_and_the_running_service_is_left_alone() {
    let machine = Machine::new(System::Systemd);
    machine.run(INSTALL).ok();
    let pid = machine.pid();
    machine.configure("lisen = 1");
    machine.run(INSTALL).fails_with("lisen");
    machine.configure(&format!("listen = '{}'\npublic_url = 'http://a.test'", machine.address));
    machine.run(INSTALL).fails_with("--allow-http");
    assert!(pid.is_some() && machine.pid() == pid);

    machine.run(&["service", "install", "--allow-http"]).ok();
    assert!(machine.pid().is_some() && machine.pid() != pid);
}

#[test]
fn a_relay_that_does_not_come_up_is_a_failure_that_names_the_log() {
    let machine = Machine::new(System::Systemd);
    let _taken = TcpListener::bind(&machine.address).unwrap();
    machine.run(INSTALL).fails_with("doesn't answer").fails_with("journalctl");
}

#[test]
fn a_relay_in_a_terminal_keeps_running_and_the_service_waits_its_turn() {
    let machine = Machine::new(System::Systemd);
    let mut up = machine.start(&["up"]);
    up.first_line();
    let installed = machine.run(INSTALL);
    assert!(installed.code == 0 && installed.stderr.contains("Stop it there"), "{installed:?}");
    assert!(up.is_running() && machine.state("enabled").exists());
    let unit = read(machine.file());
    assert!(unit.contains("\nRestart=always\n") && unit.contains("\nStartLimitIntervalSec=0\n"));
}

#[test]
fn someone_elses_file_and_another_folders_service_are_left_alone() {
    for machine in Machine::of_each_system() {
        write(machine.file(), "mine");
        machine.run(INSTALL).fails_with("not written by Wristpass");
        machine.run(UNINSTALL).fails_with("not written by Wristpass");
        assert_eq!(read(machine.file()), "mine");

        fs::remove_file(machine.file()).unwrap();
        machine.run(INSTALL).ok();
        let before = (read(machine.file()), machine.pid());
        machine.run(&["--home", "other", "service", "install"]).fails_with("on other data");
        assert_eq!((read(machine.file()), machine.pid()), before);
    }
}

#[test]
fn without_a_manager_nothing_is_written_and_the_way_out_is_named() {
    let [systemd, launchd] = Machine::of_each_system();
    systemd.refuse("systemctl");
    systemd.run(INSTALL).fails_with("wristpass relay serve").fails_with("refused by the stand-in");
    fs::remove_file(systemd.bin.join("systemctl")).unwrap();
    systemd.run(INSTALL).fails_with("wristpass relay serve");
    systemd.run(UNINSTALL).ok();
    launchd.refuse("launchctl print");
    launchd.run(INSTALL).fails_with("logged in on the Mac's desktop");
    assert!(!systemd.file().exists() && !launchd.file().exists());
}

#[test]
fn a_unit_that_systemd_never_took_can_be_uninstalled() {
    let machine = Machine::new(System::Systemd);
    write(machine.file(), "# Written by `wristpass service install`");
    machine.run(UNINSTALL).ok();
    assert!(!machine.file().exists());
}

#[test]
fn lingering_is_turned_on_once_or_else_explained() {
    let machine = Machine::new(System::Systemd);
    machine.refuse("loginctl --no-ask-password");
    assert!(machine.run(INSTALL).stderr.contains("sudo loginctl enable-linger"));
    machine.refuse("nothing");
    assert!(machine.run(INSTALL).stderr.contains("disable-linger"));
    let again = machine.run(INSTALL);
    assert!(again.code == 0 && !again.stderr.contains("linger"), "{again:?}");
}

/// `up` in a terminal, on a machine that is set up, at the moment of its offer.
fn up_with_offer(machine: &mut Machine) -> (Tmux, Terminal) {
    let device = machine.set_up();
    machine.sandbox.env.push(("XDG_RUNTIME_DIR".into(), machine.root.display().to_string()));
    let up = Tmux::start(machine, &machine.wristpass(&["up"]));
    up.wait_to_show("Add the hook");
    up.press(&["n", "Enter"]);
    up.wait_to_show(OFFER);
    (up, device)
}

#[test]
fn up_hands_its_relay_over_to_the_service() {
    let mut machine = Machine::new(System::Systemd);
    let (up, device) = up_with_offer(&mut machine);
    // A prompt that is open meanwhile is not lost.
    let mut hook = Process::with_input(&mut machine.wristpass(&["hook"]), bash("ls").to_string());
    let card = device.card();
    up.press(&["y", "Enter"]);
    up.wait_to_show("The relay now runs in the background");
    wait_until("`up` to exit", || !up.is_running());
    wait_for("the service", || machine.pid());
    device.answer(&card, &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);
}

#[test]
fn up_keeps_the_relay_if_the_service_is_declined_or_fails() {
    for answer in ["n", "y"] {
        let mut machine = Machine::new(System::Systemd);
        machine.refuse("systemctl --user start");
        let (up, device) = up_with_offer(&mut machine);
        up.press(&[answer, "Enter"]);
        up.wait_to_show("until you press Ctrl-C");
        assert_eq!(up.shows("refused by the stand-in"), answer == "y");
        assert!(!machine.file().exists() && !machine.state("enabled").exists());
        assert_approves(&machine, &device);
    }
}

#[test]
fn ctrl_c_at_the_offer_ends_up() {
    let mut machine = Machine::new(System::Systemd);
    let (up, _) = up_with_offer(&mut machine);
    up.press(&["C-c"]);
    wait_until("`up` to exit", || !up.is_running());
    assert!(!machine.file().exists());
}

#[test]
fn up_in_a_script_asks_the_manager_nothing() {
    let machine = Machine::new(System::Systemd);
    let mut up = Process::spawn(machine.wristpass(&["up"]).env("XDG_RUNTIME_DIR", &machine.root));
    Sandbox::default().run(&["inbox", "join", &up.first_line(), "--name", "desk"]).ok();
    up.wait_to_say("until you press Ctrl-C");
    up.signal(Signal::TERM);
    up.finish().ok();
    assert_eq!(read(machine.state("calls")), "");
}

#[test]
fn the_bridge_has_a_service_of_its_own() {
    for machine in Machine::of_each_system() {
        let install = ["service", "install", "--bridge"];
        write(machine.state("role"), "bridge");
        machine.run(&install).fails_with("Run `wristpass bridge join");

        // As after a join, with a Home Assistant that has since gone away.
        let relay = Relay::default();
        let host = Host::enrol(&relay, "laptop");
        let paired = Phone::through_bridge_link(&host, "bridge").inbox.0;
        let folder = machine.wristpass_home.join("bridge");
        write(folder.join("device.json"), read(paired.wristpass_home.join("device.json")));
        let phone = json!({ "service": "mobile_app_phone", "name": "Phone", "registrations": {}, "webhooks": [] });
        let address = format!("http://{}", free_address());
        let settings = json!({ "format": 1, "address": address, "token": "hush", "phone": phone, "app": "ios", "user": "1" });
        write(folder.join("home-assistant.json"), settings.to_string());

        let file = machine.file().to_str().unwrap().replace("relay.", "bridge.");
        for _ in 0..2 {
            assert_eq!(machine.run(&install).ok(), format!("Installed {file}\n"));
        }
        wait_until("its report", || {
            host.run(&["devices"]).ok().contains("can't reach Home Assistant")
        });
        assert!(!machine.file().exists() && !read(&file).contains("hush"));
        assert!(machine.run(&["install"]).stderr.contains("restart this machine's bridge"));

        machine.run(&["service", "uninstall", "--bridge"]).ok();
        assert!(machine.pid().is_none() && folder.join("device.json").exists());
    }
}

/// A copy of the program that says it is another version, of the same length.
fn program_of_version(machine: &Machine, other: &str) -> std::path::PathBuf {
    let (patched, version) = (machine.root.join("wristpass"), env!("CARGO_PKG_VERSION"));
    let script =
        format!(r#"sed 's/{}/{other}/g' "$0" >"$1" && chmod +x "$1""#, version.replace('.', r"\."));
    let mut patch = machine.command("/bin/sh");
    patch.env("PATH", "/usr/bin:/bin").args(["-c", &script]).args([&machine.program, &patched]);
    Process::with_input(&mut patch, "").finish().ok();
    patched
}

#[test]
fn install_after_an_upgrade_restarts_the_service_or_says_how_to_restart_the_relay() {
    for machine in Machine::of_each_system() {
        let (device, older) = (machine.set_up(), program_of_version(&machine, "0.2.9"));
        let start_older =
            |args: &[&str]| Process::with_input(machine.command(&older).args(args), "");

        let mut in_a_terminal = start_older(&["up"]);
        in_a_terminal.first_line();
        let said = machine.run(&["install"]).stderr;
        assert!(said.contains("still runs version 0.2.9. Stop it"), "{said}");
        in_a_terminal.signal(Signal::TERM);
        in_a_terminal.finish();

        start_older(INSTALL).finish().ok();
        let doctor = || machine.run(&["doctor", "--no-round-trip"]).stdout;
        assert!(doctor().contains("runs version 0.2.9 and this host"), "{}", doctor());
        let said = machine.run(&["install"]).stderr;
        assert!(said.contains("Restarted the relay's service"), "{said}");
        assert!(!doctor().contains("0.2.9"), "{}", doctor());
        assert_approves(&machine, &device);
    }
}

#[test]
fn an_older_install_leaves_a_newer_relay_running() {
    let machine = Machine::new(System::Systemd);
    let (_device, newer) = (machine.set_up(), program_of_version(&machine, "9.9.9"));
    Process::with_input(machine.command(&newer).args(INSTALL), "").finish().ok();
    let (before, said) = (machine.pid(), machine.run(&["install"]).stderr);
    assert!(said.contains("with the newer program"), "{said}");
    assert_eq!(machine.pid(), before);
}
