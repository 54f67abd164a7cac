//! `doctor` and `status` name what is broken, and its fix.

use serde_json::{Value, json};
use wristpass_rig::events::captured;
use wristpass_rig::host::Host;
use wristpass_rig::process::{Finished, Signal};
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::{Sandbox, read, write};
use wristpass_rig::stage::Stage;

fn doctor(host: &Sandbox) -> Finished {
    host.run(&["doctor", "--no-round-trip"])
}

#[test]
fn a_sound_setup_passes_with_a_real_round_trip() {
    let stage = Stage::default();
    stage.host.run(&["install"]).ok();
    let mut doctor = stage.host.start(&["doctor", "--json"]);
    stage.device.answer(&stage.device.card(), &["allow"]).ok();
    let findings = doctor.finish().json_lines();
    assert!(findings.iter().all(|finding| finding["grade"] == "ok"), "{findings:#?}");
    let subjects: Vec<&Value> = findings.iter().map(|finding| &finding["subject"]).collect();
    assert_eq!(subjects, ["hook", "mod", "relay", "clock", "device", "round trip"]);

    stage.host.run(&["doctor", "--timeout", "2s"]).fails_with("no device answered in time");
}

#[test]
fn each_fault_in_the_settings_is_named() {
    let stage = Stage::default();
    let host = &stage.host;
    doctor(host).fails_with("not installed. Run `wristpass install`");
    host.run(&["install"]).ok();
    let (user, project) = (host.user_settings(), host.project.join(".claude/settings.json"));
    let installed = read(&user);
    for (file, text, cause) in [
        (&project, r#"{"disableAllHooks": true}"#, "sets `disableAllHooks`"),
        (&project, "{oops", "is not valid JSON"),
        (
            &host.root.join("managed-settings.json"),
            r#"{"allowManagedHooksOnly": true}"#,
            "administrator",
        ),
        (&host.wristpass_home.join("config.toml"), "push_delay = 10", "push_delay"),
    ] {
        write(file, text);
        doctor(host).fails_with(cause);
        std::fs::remove_file(file).unwrap();
    }
    write(&user, installed.replace("/bin/wristpass", "/old/wristpass"));
    doctor(host).fails_with("/old/wristpass, which is gone");
    write(&user, "{}");
    write(host.claude_config.join("settings.local.json"), installed);
    doctor(host).fails_with("where Claude Code doesn't look for hooks");
}

#[test]
fn a_missing_device_a_revoked_host_and_a_dead_relay_are_named() {
    doctor(&Sandbox::default()).fails_with("not set up");
    let mut relay = Relay::default();
    let host = Host::enrol(&relay, "laptop");
    doctor(&host).fails_with("no device is paired");
    relay.sandbox.run(&["relay", "hosts", "revoke", "laptop"]).ok();
    host.run(&["status"]).fails_with("wristpass setup");
    relay.stop(Signal::KILL);
    doctor(&host).fails_with("can't reach the relay");
    host.run(&["status"]).fails_with("can't reach the relay");
}

#[test]
fn a_wrong_clock_and_another_version_are_named() {
    let stage = Stage::default();
    let proxy = stage.host_proxy();
    proxy.edit_replies(|call, body| {
        if call == "GET /health" {
            body["version"] = "99.0.0".into();
            body["time"] = (body["time"].as_i64().unwrap() + 600_000).into();
        }
    });
    assert!(stage.host.run(&["status"]).ok().contains("runs version 99.0.0 and this host"));
    assert!(doctor(&stage.host).stdout.contains("Turn on network time"));
}

#[test]
fn status_says_that_the_only_device_gets_no_pushes() {
    let stage = Stage::default();
    assert!(stage.host.run(&["status"]).ok().contains(": gets no pushes."));
    let status = stage.host.run(&["status", "--json"]).json();
    let device = status["devices"][0]["id"].as_str().unwrap();
    assert!(status["push_problems"][device].as_str().unwrap().starts_with("gets no pushes"));
}

#[test]
fn status_suggests_the_marker_test_for_a_new_claude_code() {
    let stage = Stage::default();
    let mut status = captured("state.session_waiting");
    (status["pid"], status["version"]) = (json!(std::process::id()), json!("3.0.1"));
    write(stage.host.claude_config.join("sessions/1.json"), status.to_string());
    let text = stage.host.run(&["status"]).ok();
    assert!(text.contains("waiting: permission prompt"), "{text}");
    assert!(text.contains("3.0.1 is new to Wristpass. Check it with `wristpass doctor --claude`"));
}

#[test]
fn a_session_is_warned_when_the_last_device_has_unpaired_itself() {
    let stage = Stage::default();
    stage.device.0.run(&["inbox", "leave", "laptop"]).ok();
    let said = stage.host.hook(&captured("user_prompt_submit")).finish().ok();
    assert!(said.contains("the relay no longer knows any of them"), "{said}");
}

#[test]
fn status_names_the_line_of_a_broken_configuration() {
    let stage = Stage::default();
    stage.host.configure("# Mine\r\npush_delay = 10\r\n");
    let text = stage.host.run(&["status"]).ok();
    assert!(text.contains("config.toml is not valid: line 2, `push_delay = 10`: "), "{text}");
}

#[test]
fn an_entry_that_covers_some_tools_or_another_home_is_named() {
    let stage = Stage::default();
    let host = &stage.host;
    host.run(&["install"]).ok();
    let mut settings: Value = serde_json::from_str(&read(host.user_settings())).unwrap();
    settings["hooks"]["PermissionRequest"][0]["matcher"] = "Bash".into();
    write(host.user_settings(), settings.to_string());
    assert!(doctor(host).ok().contains("runs only for `Bash`"));
    assert!(host.run(&["install"]).stderr.contains("runs only for `Bash`"));

    let elsewhere =
        settings.to_string().replace(r#"--home \"$HOME\"/wristpass"#, "--home /elsewhere");
    write(host.user_settings(), elsewhere);
    doctor(host).fails_with("uses the Wristpass files in /elsewhere");
}

#[test]
fn a_prompt_with_no_dialog_shows_as_waiting() {
    let stage = Stage::default();
    let prompt = captured("permission_request.subagent_background");
    let mut status = captured("state.session_waiting");
    (status["pid"], status["status"]) = (json!(std::process::id()), json!("busy"));
    status["sessionId"] = prompt["session_id"].clone();
    write(stage.host.claude_config.join("sessions/1.json"), status.to_string());
    let waiting = || stage.host.run(&["status", "--json"]).json()["sessions"][0]["waiting"].take();
    assert_eq!(waiting(), false);
    let _hook = stage.host.hook(&prompt);
    stage.device.card();
    assert_eq!(waiting(), true);
}

#[test]
fn a_folders_name_forges_no_line_of_status() {
    let stage = Stage::default();
    let mut status = captured("state.session_waiting");
    status["pid"] = std::process::id().into();
    status["cwd"] = "/shop\nDevices  none\u{1b}[2J".into();
    write(stage.host.claude_config.join("sessions/1.json"), status.to_string());
    let text = stage.host.run(&["status"]).ok();
    assert_eq!(text.lines().filter(|line| line.starts_with("Devices")).count(), 1, "{text}");
    assert!(!text.contains('\u{1b}'));
}
