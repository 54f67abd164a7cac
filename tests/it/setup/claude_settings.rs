//! `install` and `uninstall` change nothing but their own entries.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use wristpass_rig::process::Process;
use wristpass_rig::sandbox::{Sandbox, files_in, read, write};
use wristpass_rig::stage::Stage;

const THEIRS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        "PermissionRequest": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit é"}]}
        ]
    },
    "permissions": {"ask": ["WebFetch"], "deny": []},
    "apple": true
}
"#;

fn parsed(sandbox: &Sandbox) -> Value {
    serde_json::from_str(read(sandbox.user_settings()).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn the_entry_runs_a_copy_that_outlives_the_build_folder() {
    let sandbox = Sandbox::default();
    let advice = sandbox.run(&["install"]).stderr;
    let (home, copy) = (&sandbox.wristpass_home, sandbox.installed_copy());
    let entry = parsed(&sandbox)["hooks"]["PermissionRequest"][0]["hooks"][0].take();
    let line = concat!(
        r#"w="$HOME"/wristpass/bin/wristpass; [ -x "$w" ] || w=$(command -v wristpass) || "#,
        r#"{ cat >/dev/null; exit 0; }; exec "$w" hook --home "$HOME"/wristpass"#,
    );
    assert_eq!(entry, json!({ "type": "command", "command": line, "timeout": 86460 }));
    assert!(advice.contains(&format!("export PATH='{}/bin'", home.display())), "{advice}");

    let again = Process::with_input(sandbox.command(&copy).arg("install"), "").finish();
    assert!(again.ok().starts_with("Already installed"));
    sandbox.run(&["uninstall"]).ok();
    assert!(!sandbox.user_settings().exists());
}

#[test]
fn installing_twice_and_uninstalling_restores_the_file_behind_a_link() {
    let sandbox = Sandbox::default();
    let real = sandbox.home.join("dotfiles/claude.json");
    symlink("../dotfiles/claude.json", sandbox.user_settings()).unwrap();
    let crlf = format!("\u{feff}{}", THEIRS.replace('\n', "\r\n"));
    for original in [THEIRS, &crlf, r#"{"hooks":{},"model":"opus"}"#] {
        write(&real, original);
        fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
        sandbox.run(&["install"]).ok();
        let once = read(&real);
        sandbox.run(&["install"]).ok();
        assert_eq!(read(&real), once);
        assert_eq!(
            parsed(&sandbox)["hooks"]["PermissionRequest"].to_string().matches("86460").count(),
            1
        );
        assert_eq!(once.contains("audit é"), original.contains("audit é"));

        sandbox.run(&["uninstall"]).ok();
        let without_spaces = |text: &str| text.replace([' ', '\r', '\n'], "");
        assert_eq!(without_spaces(&read(&real)), without_spaces(original));
        assert_eq!(read(&real).contains("\r\n"), original.contains("\r\n"));
        assert!(sandbox.user_settings().is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn settings_that_cannot_be_understood_are_named_and_left_alone() {
    let sandbox = Sandbox::default();
    for (text, cause) in [
        (r#"{"hooks": {},}"#, "is not valid JSON"),
        ("[]", "must hold a JSON object"),
        (r#"{"hooks": {}, "hooks": {}}"#, "`hooks` is there twice"),
        (r#"{"hooks": []}"#, "`hooks` must be an object"),
        (r#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` must be a list"),
    ] {
        write(sandbox.user_settings(), text);
        sandbox.run(&["install"]).fails_with(cause).fails_with("settings.json");
        assert_eq!(read(sandbox.user_settings()), text);
    }
}

#[test]
fn only_the_chosen_profile_or_project_changes() {
    let mut sandbox = Sandbox::default();
    let (default, work) = (sandbox.user_settings(), sandbox.home.join("work profile"));
    write(&default, THEIRS);
    sandbox.claude_config = work.clone();
    sandbox.run(&["install"]).ok();
    let besides_the_mod = |folder| {
        let mut files = files_in(folder);
        files.retain(|file| !file.to_string_lossy().contains("/skills/wristpass-mod/"));
        files
    };
    assert_eq!(besides_the_mod(&work), [work.join("settings.json")]);

    sandbox.run(&["install", "--project"]).ok();
    assert_eq!(
        besides_the_mod(&sandbox.project),
        [sandbox.project.join(".claude/settings.local.json")]
    );
    sandbox.run(&["uninstall", "--project"]).ok();
    assert!(files_in(&sandbox.project).is_empty() && work.join("settings.json").exists());
    assert_eq!(read(default), THEIRS);
}

#[test]
fn uninstall_takes_back_only_the_gates_that_install_added() {
    let sandbox = Sandbox::default();
    write(sandbox.user_settings(), THEIRS);
    sandbox.run(&["install", "--gate", "Bash(git push *)", "--gate", "WebFetch"]).ok();
    sandbox.run(&["install"]).ok();
    assert_eq!(parsed(&sandbox)["permissions"]["ask"], json!(["WebFetch", "Bash(git push *)"]));
    sandbox.run(&["install", "--gate", "git push"]).fails_with("permission rules, such as");

    sandbox.run(&["uninstall"]).ok();
    assert_eq!(parsed(&sandbox), serde_json::from_str::<Value>(THEIRS).unwrap());
}

#[test]
fn a_gate_is_confirmed_and_listed_and_can_be_removed_alone() {
    let stage = Stage::default();
    let (host, push) = (&stage.host, "Bash(git push *)");
    let said = host.run(&["install", "--gate", push, "--gate", "WebFetch"]).ok();
    assert!(said.contains("now asks before Bash(git push *), in every permission mode"), "{said}");
    assert!(host.run(&["status"]).ok().contains(push));

    host.run(&["uninstall", "--gate", push]).ok();
    let gates = json!([{ "rule": "WebFetch", "file": host.user_settings() }]);
    assert_eq!(host.run(&["status", "--json"]).json()["gates"], gates);
    assert!(parsed(host)["hooks"]["PermissionRequest"].is_array());
    host.run(&["uninstall", "--gate", push]).fails_with("added no gate");
}

#[test]
fn uninstall_leaves_an_entry_that_someone_wired_to_another_event() {
    let sandbox = Sandbox::default();
    let entry = json!({ "type": "command", "command": "wristpass hook" });
    let theirs = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [entry] }] } });
    write(sandbox.user_settings(), theirs.to_string());
    sandbox.run(&["install"]).ok();
    sandbox.run(&["uninstall"]).ok();
    assert_eq!(parsed(&sandbox), theirs);
}

#[test]
fn one_broken_file_keeps_the_hook_in_no_other() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install"]).ok();
    sandbox.run(&["install", "--project"]).ok();
    write(sandbox.user_settings(), "{oops");
    sandbox.run(&["uninstall", "--all"]).fails_with("settings.json is not valid JSON");
    assert!(files_in(&sandbox.project).is_empty());
}

#[test]
fn install_says_what_will_keep_the_hook_from_running() {
    let sandbox = Sandbox::default();
    write(sandbox.user_settings(), r#"{"disableAllHooks": true}"#);
    assert!(sandbox.run(&["install"]).stderr.contains("sets `disableAllHooks`"));
}

#[test]
fn a_program_in_a_cache_or_an_environment_is_copied_and_an_installed_one_is_not() {
    for (marks, folder, is_copied) in [
        (&["cache/CACHEDIR.TAG"][..], "cache/archive/bin", true),
        (&["venv/CACHEDIR.TAG", "venv/pyvenv.cfg"], "venv/bin", true),
        (&[], "node_modules/.bin", true),
        (&[], "usr/bin", false),
    ] {
        let mut sandbox = Sandbox::default();
        marks.iter().for_each(|mark| write(sandbox.root.join(mark), ""));
        let folder = sandbox.root.join(folder);
        std::fs::create_dir_all(&folder).unwrap();
        // By another process, since a file that this one has open for writing can't be run.
        assert!(
            sandbox.command("cp").args([&sandbox.program, &folder]).status().unwrap().success()
        );
        sandbox.program = folder.join("wristpass");
        sandbox.env.push(("PATH".into(), folder.display().to_string()));
        sandbox.run(&["install"]).ok();
        std::fs::remove_dir_all(&folder).unwrap();
        assert_eq!(sandbox.installed_copy().exists(), is_copied, "{folder:?}");
    }
}

#[test]
fn up_says_when_the_hook_runs_another_build() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install"]).ok();
    let copy = sandbox.installed_copy();
    let mut lengthen = sandbox.command("sh");
    assert!(lengthen.args(["-c", r#"echo >>"$0""#]).arg(&copy).status().unwrap().success());
    let up = sandbox.start(&["up", "--listen", "127.0.0.1:0"]);
    up.wait_to_say("hook runs another version of the program");
}
