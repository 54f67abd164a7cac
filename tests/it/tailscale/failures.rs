//! Whatever is wrong with Tailscale is named, with its remedy.

use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::tailscale::{FEATURE_LINK, State};

use super::{Desk, at, stop};

/// How to bring it about, its cause, and its remedy.
type Failure = (fn(&mut State), &'static str, &'static str);

const STATES: &[Failure] = &[
    (|it| it.is_daemon_running = false, "isn't running", "systemctl start tailscaled"),
    (|it| it.backend_state = "NoState", "still starting", "a moment"),
    (|it| it.backend_state = "Starting", "still starting", "a moment"),
    (|it| it.backend_state = "InUseOtherUser", "another user", "log out"),
    (|it| it.backend_state = "NeedsLogin", "login has expired", "`tailscale up`"),
    (
        |it| (it.backend_state, it.auth_url) = ("NeedsLogin", "https://login.tailscale.com/a/1"),
        "logged out",
        "https://login.tailscale.com/a/1",
    ),
    (|it| it.backend_state = "NeedsMachineAuth", "yet to approve", "admin/machines"),
    (|it| it.backend_state = "Stopped", "is stopped", "`tailscale up`"),
    (|it| it.has_magic_dns = false, "MagicDNS off", "admin/dns"),
];

const REFUSALS: &[Failure] = &[
    (|it| it.is_operator = false, "only root", "sudo tailscale set --operator=$USER"),
    (|it| it.has_shields_up = true, "while shields-up", "--shields-up=false"),
    (|it| it.is_config_locked = true, "config file is locked", "\"locked\": false"),
    (|it| it.funnel_ports = "8443".into(), "443 is not allowed", "tailnet's policy"),
];

const LATER_CHANGES: &[Failure] = &[
    (|it| it.has_https = false, "HTTPS off", "`wristpass up`"),
    (|it| it.has_funnel = false, "Funnel off", "`wristpass up`"),
    (|it| it.funnel_ports = "443".into(), "Funnel on port 8443", "tailnet's policy"),
    (|it| it.name = "den.tail12ab.ts.net", "is den.tail12ab.ts.net", "that name back"),
];

#[test]
fn up_names_each_cause_and_remedy_and_never_runs_sudo_unasked() {
    let desk = Desk::new();
    for (bring_about, cause, remedy) in STATES.iter().chain(REFUSALS) {
        *desk.tailscale.state() = State::default();
        bring_about(&mut desk.tailscale.state());
        desk.host.run(&["up", "--tailscale", "funnel"]).fails_with(cause).fails_with(remedy);
        let state = desk.tailscale.state();
        assert!(state.config.ports.is_empty(), "{cause}");
        assert!(!state.changes.iter().any(|change| change.starts_with("sudo")), "{cause}");
    }
}

#[test]
fn doctor_names_each_cause_and_remedy() {
    let desk = Desk::new();
    let _up = desk.up(&["--tailscale", "funnel"], &at(8443));
    let sound = desk.tailscale.state().clone();
    for (bring_about, cause, remedy) in STATES.iter().chain(LATER_CHANGES) {
        *desk.tailscale.state() = sound.clone();
        bring_about(&mut desk.tailscale.state());
        let said = desk.diagnosis();
        assert!(
            said.starts_with("failed") && said.contains(cause) && said.contains(remedy),
            "{said}"
        );
        assert_eq!(desk.tailscale.state().changes, sound.changes);
    }
}

#[test]
fn after_a_login_has_expired_the_relay_runs_and_up_goes_on_once_it_is_renewed() {
    let desk = Desk::new();
    stop(desk.up(&["--tailscale", "serve"], &at(8443)));
    desk.tailscale.state().backend_state = "NeedsLogin";
    let up = desk.host.start(&["up"]);
    up.wait_to_say("its login has expired");
    desk.host.run(&["status"]).ok();
    desk.tailscale.state().backend_state = "Running";
    assert!(up.first_line().starts_with(&at(8443)));
}

#[test]
fn the_wait_for_a_feature_ends_if_tailscale_stops() {
    let desk = Desk::new();
    desk.tailscale.state().has_https = false;
    desk.tailscale.state().waits_for_features = false;
    let mut up = desk.host.start(&["up", "--tailscale", "serve"]);
    up.wait_to_say(FEATURE_LINK);
    desk.tailscale.state().backend_state = "Stopped";
    up.finish().fails_with("is stopped");
}

#[test]
fn off_needs_tailscale_to_be_ready_only_if_it_has_served_the_relay() {
    let (desk, off) = (Desk::new(), ["--tailscale", "off"]);
    desk.tailscale.state().backend_state = "Stopped";
    stop(desk.up(&off, &desk.local));
    desk.tailscale.state().backend_state = "Running";
    stop(desk.up(&["--tailscale", "funnel"], &at(8443)));
    desk.tailscale.state().backend_state = "Stopped";
    desk.host.run(&[&["up"], &off[..]].concat()).fails_with("is stopped");
}

#[test]
fn a_program_that_is_missing_or_is_not_tailscale_is_named() {
    let mut host = Sandbox::default();
    let up = ["up", "--tailscale", "serve", "--listen", "127.0.0.1:0"];
    host.run(&up).fails_with("https://tailscale.com/download");
    for (program, cause) in [("/no/tailscale", "can't run /no/tailscale"), ("true", "can't read")] {
        host.env.push(("WRISTPASS_TAILSCALE".into(), program.into()));
        host.run(&up).fails_with(cause);
    }
}
