//! The ways to install: for the user, for one project, and as a plugin. Each brings the mod.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use wristpass_rig::claude::{self, Claude};
use wristpass_rig::model::{Model, Script, bash, text};
use wristpass_rig::process::Process;
use wristpass_rig::sandbox::binary;
use wristpass_rig::stage::Stage;
use wristpass_rig::wait::{stays, wait_until};

use super::replies::{ASKS, asking, reply};
use super::{PROMPT, installed, not_installed, script, session};

const TAKES_REPLIES: &str = "present_for = '0s'\nreplies = true";

#[track_caller]
fn assert_approves_with_the_mod(stage: &Stage, marker: &Path) {
    stage.host.configure(TAKES_REPLIES);
    let call = bash("rm marker");
    let claude = session(stage, &[&call, &text(ASKS)]);
    stage.device.answer(&stage.device.card(), &["allow"]).ok();
    claude.model.wait_for_result(&call);
    assert!(!marker.exists());
    assert_mod_works(stage, &claude);
}

#[track_caller]
fn assert_mod_works(stage: &Stage, claude: &Claude) {
    reply(stage, &claude.model, &stage.device.card_with(ASKS), "zebra");
    stage.device.card_with("All done.");
    assert_eq!(claude.model.times_told("zebra"), 1);
    assert!(stage.host.run(&["status"]).ok().contains("with the mod"));
}

/// `tests/external/packages/with-claude-code` runs this on installed programs too.
#[test]
fn install_alone_leads_to_an_approval_with_the_mod_running() {
    let (stage, marker) = installed();
    assert_approves_with_the_mod(&stage, &marker);
}

#[test]
fn a_project_gets_a_working_mod() {
    let (stage, marker) = not_installed();
    stage.host.run(&["install", "--project"]).ok();
    assert_approves_with_the_mod(&stage, &marker);
}

#[test]
fn the_plugin_installs_from_the_checkout_and_passes_the_marker_test() {
    let (stage, marker) = not_installed();
    symlink(binary(), stage.host.bin.join("wristpass")).unwrap();
    let model = Model::start(Script::default());
    let steps = [
        ["marketplace", "add", env!("CARGO_MANIFEST_DIR")],
        ["install", "wristpass@wristpass", "--scope=user"],
    ];
    for step in steps {
        let mut command = claude::prepared(&stage.host, &model, &claude::binary());
        Process::with_input(command.arg("plugin").args(step), "").finish().ok();
    }
    assert!(stage.host.run(&["doctor", "--no-round-trip"]).ok().contains("installed as a plugin"));
    assert_approves_with_the_mod(&stage, &marker);
}

/// Claude Code writes its types beside a plugin that it loads this way.
fn with_a_copy_of_the_plugin(stage: &Stage, script: Script) -> Claude {
    let mut copy = stage.host.command("cp");
    copy.args(["-R", concat!(env!("CARGO_MANIFEST_DIR"), "/plugin")]).arg(&stage.host.home);
    Process::with_input(&mut copy, "").finish().ok();
    Claude::start(&stage.host, script, &[PROMPT, "--plugin-dir", "../plugin"])
}

#[test]
fn the_mod_agrees_with_claude_codes_types() {
    let stage = Stage::default();
    let claude = with_a_copy_of_the_plugin(&stage, asking());
    claude.wait_to_show(ASKS);
    let types = stage.host.home.join("plugin/.claude-plugin/types");
    wait_until("the types to be written", || types.join("tsconfig.json").exists());
    let compiler = "/tests/external/claude/lint/node_modules/.bin/tsc";
    let mut check = stage.host.command(format!("{}{compiler}", env!("CARGO_MANIFEST_DIR")));
    // It needs Node.js.
    check.env("PATH", std::env::var_os("PATH").unwrap());
    check.arg("-p").arg(types).args(["--allowJs", "--checkJs", "--listFiles"]);
    assert!(Process::with_input(&mut check, "").finish().ok().contains("hooks/register.js"));
}

#[test]
fn the_plugin_and_a_projects_install_double_nothing_beside_the_users() {
    let (stage, marker) = installed();
    stage.host.run(&["install", "--project"]).ok();
    symlink(binary(), stage.host.bin.join("wristpass")).unwrap();
    stage.host.configure(TAKES_REPLIES);
    let call = bash("rm marker");
    let claude = with_a_copy_of_the_plugin(&stage, script(&[&call, &text(ASKS)]));
    let card = stage.device.card();
    stays("there is one card", Duration::from_secs(2), || stage.device.all().len() == 1);
    stage.device.answer(&card, &["allow"]).ok();
    claude.model.wait_for_result(&call);
    assert!(!marker.exists());
    assert_mod_works(&stage, &claude);
}
