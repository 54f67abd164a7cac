//! Answers from the opened app, which follows the relay's inbox.

use serde_json::json;
use wristpass_rig::claude::{Claude, DIALOG};
use wristpass_rig::mcp;
use wristpass_rig::model::{PLAN_FILE, Script, bash, tool};
use wristpass_rig::sandbox::read;

use super::scene::Scene;

#[test]
fn danger_is_allowed_only_by_the_second_step() {
    let scene = Scene::paired();
    let watch = scene.watch();
    let (claude, call) = scene.ask_to_run("rm -rf marker");
    watch.open_card();
    assert_eq!(watch.tell(json!({ "choose": { "choice": "allow" } })).waiting[0].status, "");
    assert!(scene.marker.exists());

    watch.tell(json!({ "choose": { "choice": "allow", "secondStep": true } }));
    claude.model.wait_for_result(&call);
    assert!(!scene.marker.exists());
}

#[test]
fn a_picked_option_reaches_the_model() {
    let scene = Scene::paired();
    let options = ["Postgres", "SQLite"].map(|name| json!({ "label": name, "description": name }));
    let question = json!({ "question": "Which store?", "header": "Store", "multiSelect": false, "options": options });
    let call = tool("AskUserQuestion", json!({ "questions": [question] }));
    let claude = scene.ask(&call);
    assert_eq!(scene.watch().open_card().waiting[0].preview, "Which store?");
    scene.watch().tell(json!({ "choose": { "choice": "answer", "picks": [1] } }));
    let result = claude.model.wait_for_result(&call);
    assert!(result.contains("SQLite") && !result.contains("Postgres"), "{result}");
}

#[test]
fn a_servers_form_is_sent_only_once_its_typo_is_put_right() {
    let scene = Scene::paired();
    scene.host.configure("present_for = '0s'\nnotify_finished = false");
    let call = tool("mcp__stub__ask", mcp::form());
    let servers = json!({ "mcpServers": { "stub": { "command": mcp::server() } } }).to_string();
    let args = ["--allowedTools", "mcp__stub__ask", "--mcp-config", &servers];
    let claude = Claude::start(&scene.host, Script::default().on("deploy", &[&[&call]]), &args);
    claude.wait_to_show("? for shortcuts");
    claude.submit("deploy");

    let watch = scene.watch();
    let write = |question: u8, words: &str| {
        watch.tell(json!({ "fillIn": { "question": question, "words": words } }));
    };
    let answer = || watch.tell(json!({ "choose": { "choice": "answer" } }));
    watch.open_card();
    for question in [0, 3] {
        watch.tell(json!({ "fillIn": { "question": question, "option": 0 } }));
    }
    write(1, "Say \"zebra\"");
    write(2, "9");
    let screen = answer();
    let was_refused = !screen.waiting[0].why_asked_again.is_empty();
    assert!(!was_refused && screen.pending_answers.is_empty(), "{screen:#?}");
    write(2, "3 ");
    answer();
    let result = claude.model.wait_for_result(&call);
    assert!(result.contains(mcp::CONTENT), "{result}");
}

#[test]
fn a_plan_is_approved_on_its_card_and_not_on_its_banner() {
    let scene = Scene::paired();
    let plan = tool("Write", json!({ "file_path": PLAN_FILE, "content": "Delete the marker." }));
    let call = tool("ExitPlanMode", json!({}));
    let script = Script::default().on("plan it", &[&[&plan], &[&call]]);
    let claude = Claude::start(&scene.host, script, &["plan it", "--permission-mode", "plan"]);
    assert_eq!(scene.watch().receive("request").buttons, ["review", "deny", "denyWithReason"]);
    assert_eq!(scene.watch().open_card().waiting[0].preview, "Delete the marker.");
    scene.watch().tell(json!({ "choose": { "choice": "allow" } }));
    let result = claude.model.wait_for_result(&call);
    assert!(result.contains("approved"), "{result}");
}

#[test]
fn a_watch_draws_who_asks_a_plans_table_and_every_danger() {
    let scene = Scene::paired();
    let watch = scene.watch();
    let markdown = "# Tidy up\n\n| File | Risk |\n|---|---|\n| `marker` | **High** |\n\n- Push\n";
    let plan = tool("Write", json!({ "file_path": PLAN_FILE, "content": markdown }));
    let approval = tool("ExitPlanMode", json!({}));
    let command = bash("git push --force && rm -rf ~/backups");
    let script = Script::default().on("plan it", &[&[&plan], &[&approval], &[&command]]);
    let args = ["plan it", "--permission-mode", "plan", "-n", "tidy-up"];
    let _claude = Claude::start(&scene.host, script, &args);

    let card = &watch.open_card().waiting[0];
    assert!(card.origin.ends_with("\nSession: tidy-up"), "{card:#?}");
    assert_eq!(card.body, ["Tidy up", "File: marker", "Risk: High", "• Push"]);

    watch.tell(json!({ "choose": { "choice": "accept-edits" } }));
    let screen = watch.wait_to_show(|screen| {
        screen.recent.iter().any(|entry| entry.outcome == "Approved, accepting edits")
            && screen.waiting.iter().any(|entry| !entry.dangers.is_empty())
    });
    let card = &screen.waiting[0];
    assert_eq!(card.body[..2], ["git push --force &&", "  rm -rf ~/backups"]);
    assert_eq!(card.marked, ["git push --force", "rm -rf ~/backups"]);
    assert_eq!(card.dangers[..2], ["force-pushes", "git push --force"]);
    assert_eq!(
        card.dangers[2..],
        ["deletes outside the project", "deletes recursively", "rm -rf ~/backups"]
    );
}

/// It is too long to be sent as parts, so the Watch has to unfold the host's outline.
#[test]
fn a_long_plan_keeps_its_table_and_its_drawing() {
    let scene = Scene::paired();
    let drawing = ["┌────────────────────────────┐", "│ hook  ->  relay  ->  watch │"];
    let rows: String = (1..=600).map(|row| format!("| `é{row}` | **High** |\n")).collect();
    let markdown =
        format!("```\n{}\n```\n\n| File | Risk |\n|---|---|\n{rows}", drawing.join("\n"));
    let plan = tool("Write", json!({ "file_path": PLAN_FILE, "content": markdown }));
    let script = Script::default().on("plan it", &[&[&plan], &[&tool("ExitPlanMode", json!({}))]]);
    let _claude = Claude::start(&scene.host, script, &["plan it", "--permission-mode", "plan"]);

    let body = &scene.watch().open_card().waiting[0].body;
    assert_eq!(body[..2], drawing);
    assert_eq!(body[1200..], ["File: é600", "Risk: High"]);
}

#[test]
fn a_stop_is_confirmed_as_a_stop() {
    let scene = Scene::paired();
    let watch = scene.watch();
    let _session = scene.ask_to_run("rm marker");
    watch.open_card();
    watch.tell(json!({ "choose": { "choice": "stop" } }));
    watch.wait_for_receipt("Stopped on Apple Watch");
    assert!(scene.marker.exists());
}

#[test]
fn always_saves_the_rule() {
    let scene = Scene::paired();
    let (claude, call) = scene.ask_to_run("npm run tidy");
    scene.phone().open_card();
    scene.phone().tell(json!({ "choose": { "choice": "always" } }));
    claude.model.wait_for_result(&call);
    assert!(read(scene.host.project.join(".claude/settings.local.json")).contains("Bash(npm run"));
}

#[test]
fn a_yes_at_the_terminal_clears_the_open_inbox_and_the_banner() {
    let scene = Scene::paired();
    let (claude, _) = scene.ask_to_run("rm marker");
    scene.phone().receive("request");
    scene.phone().open_card();
    claude.wait_to_show(DIALOG);
    claude.press(&["1"]);
    scene.phone().wait_to_show(|screen| screen.waiting.is_empty() && screen.banners.is_empty());
}
