//! `install` brings Claude Code's mod and `uninstall` removes it, and neither touches anything else.
//! `doctor` and `status` say whether it really runs.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wristpass_rig::agent::Agent;
use wristpass_rig::sandbox::{Sandbox, files_in, read, write};
use wristpass_rig::stage::Stage;
use wristpass_rig::wait::wait_until;

const NOTHING: [PathBuf; 0] = [];

fn mod_in(config: &Path) -> PathBuf {
    config.join("skills/wristpass-mod")
}

fn has_mod(config: &Path) -> bool {
    let source = read(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin/hooks/register.js"));
    std::fs::read_to_string(mod_in(config).join("hooks/register.js")).is_ok_and(|it| it == source)
}

fn mod_finding(host: &Sandbox) -> Value {
    let findings = host.run(&["doctor", "--no-round-trip", "--json"]).json_lines();
    findings.into_iter().find(|finding| finding["subject"] == "mod").unwrap()
}

#[track_caller]
fn assert_doctor_says(host: &Sandbox, grade: &str, words: &str) {
    let finding = mod_finding(host);
    assert!(finding["grade"] == grade && finding.to_string().contains(words), "{finding}");
}

#[test]
fn install_brings_the_mod_and_uninstall_leaves_the_users_own_skills() {
    let sandbox = Sandbox::default();
    for (config, scope) in [
        (sandbox.claude_config.clone(), &[][..]),
        (sandbox.project.join(".claude"), &["--project"]),
    ] {
        let run = |command| sandbox.run(&[&[command], scope].concat()).ok();
        run("install");
        assert!(has_mod(&config));
        // Claude Code would load it again.
        let written = || mod_in(&config).join("hooks/register.js").metadata()?.modified();
        let first = written().unwrap();
        assert!(run("install").starts_with("Already installed"));
        assert_eq!(written().unwrap(), first);
        run("uninstall");
        assert!(files_in(&config).is_empty() && !config.join("skills").exists());

        let theirs = config.join("skills/deploy/SKILL.md");
        write(&theirs, "Deploy.");
        run("install");
        run("uninstall");
        assert_eq!(files_in(&config), [theirs]);
    }
}

#[test]
fn print_writes_nothing_and_says_how_to_get_the_mod() {
    let sandbox = Sandbox::default();
    let printed = sandbox.run(&["install", "--print"]);
    assert!(printed.stderr.contains("wristpass install --only-mod"));
    assert!(printed.json()["hooks"].is_object());
    assert_eq!(files_in(&sandbox.home), NOTHING);
}

#[test]
fn only_the_mod_comes_and_goes_beside_settings_that_are_generated() {
    let sandbox = Sandbox::default();
    let generated = sandbox.run(&["install", "--print"]).ok();
    write(sandbox.user_settings(), &generated);
    std::fs::set_permissions(sandbox.user_settings(), PermissionsExt::from_mode(0o444)).unwrap();
    sandbox.run(&["install", "--only-mod"]).ok();
    assert!(has_mod(&sandbox.claude_config));
    sandbox.run(&["install", "--only-mod", "--agent", "codex"]).fails_with("needs no mod");

    sandbox.run(&["uninstall"]).fails_with("read-only");
    assert_eq!(files_in(&sandbox.claude_config), [sandbox.user_settings()]);
    assert_eq!(read(sandbox.user_settings()), generated);
}

#[test]
fn uninstall_all_finds_a_mod_that_was_installed_alone() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "--only-mod", "--project"]).ok();
    assert!(has_mod(&sandbox.project.join(".claude")));
    assert!(!sandbox.project.join(".claude/settings.local.json").exists());
    sandbox.run(&["uninstall", "--all"]).ok();
    assert_eq!(files_in(&sandbox.project), NOTHING);
}

#[test]
fn the_mod_lies_beside_each_link_to_the_settings_and_uninstall_all_finds_them() {
    let mut sandbox = Sandbox::default();
    let (real, default) =
        (sandbox.home.join("dotfiles/claude.json"), sandbox.claude_config.clone());
    write(&real, "{}");
    let profiles = ["work", "play"].map(|name| sandbox.home.join(name));
    for profile in &profiles {
        std::fs::create_dir(profile).unwrap();
        symlink(&real, profile.join("settings.json")).unwrap();
        sandbox.claude_config = profile.clone();
        sandbox.run(&["install"]).ok();
        assert!(has_mod(profile));
    }
    assert_eq!(files_in(&real.with_file_name("")), std::slice::from_ref(&real));

    sandbox.claude_config = default;
    sandbox.run(&["uninstall", "--all"]).ok();
    for profile in &profiles {
        assert_eq!(files_in(profile), [profile.join("settings.json")]);
    }
    assert!(!read(real).contains("wristpass"));
}

#[test]
fn what_0_2_0_installed_gains_the_mod_and_loses_the_wake_up() {
    let stage = Stage::default();
    let host = &stage.host;
    host.run(&["install"]).ok();
    let current = read(host.user_settings());
    let mut settings: Value = serde_json::from_str(&current).unwrap();
    for event in ["Stop", "StopFailure"] {
        let mut entry = settings["hooks"]["Notification"][0]["hooks"][0].clone();
        entry["asyncRewake"] = true.into();
        settings["hooks"][event] = json!([{ "hooks": [entry] }]);
    }
    write(host.user_settings(), settings.to_string());
    std::fs::remove_dir_all(host.claude_config.join("skills")).unwrap();
    assert_doctor_says(host, "warning", "Run `wristpass install`");
    let said = host.run(&["doctor", "--no-round-trip"]).stdout;
    assert!(said.contains("are older than this program"), "{said}");

    assert!(host.run(&["install"]).ok().contains("in place of an older version's entries"));
    let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parsed(&read(host.user_settings())), parsed(&current));
    assert!(has_mod(&host.claude_config));
}

#[test]
fn doctor_and_status_say_whether_the_mod_really_runs_and_what_is_lost_if_not() {
    let (stage, lost) = (Stage::default(), "notices take no reply");
    let host = &stage.host;
    host.run(&["install"]).ok();
    assert_doctor_says(host, "ok", "only while a session runs");

    let mut agent = Agent::start(host);
    agent.report("session_start");
    assert_doctor_says(host, "warning", &format!("with pid {}", agent.process.id()));
    assert_doctor_says(host, "warning", lost);
    let status = host.run(&["status"]).ok();
    assert!(status.contains(", without the mod") && status.contains(lost), "{status}");

    let module = agent.load_mod();
    assert_doctor_says(host, "ok", "runs in every session");
    let status = host.run(&["status"]).ok();
    assert!(status.contains(", with the mod") && !status.contains(lost), "{status}");
    let is_the_mods = |row: &str| row.starts_with("Mod ") && row.ends_with("runs in every session");
    assert!(status.lines().any(is_the_mods), "{status}");

    drop(module);
    wait_until("its child to end", || agent.has_mod() == false);
    write(mod_in(&host.claude_config).join("hooks/register.js"), "");
    assert_doctor_says(host, "warning", "missing, or another version's");
}
