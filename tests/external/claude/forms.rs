//! An MCP server's own questions.

use serde_json::{Value, json};
use wristpass_rig::claude::Claude;
use wristpass_rig::mcp;
use wristpass_rig::model::tool;
use wristpass_rig::sandbox::{files_in, read};
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::choices;

use super::{PROMPT, installed, script};

const MESSAGE: &str = "How shall I deploy?";

fn asking(config: &str, arguments: Value) -> (Stage, Claude, Value) {
    let (stage, _) = installed();
    stage.host.configure(config);
    let call = tool("mcp__stub__ask", arguments);
    let servers = json!({ "mcpServers": { "stub": { "command": mcp::server() } } }).to_string();
    let args = ["--allowedTools", "mcp__stub__ask", "--mcp-config", &servers];
    let claude = Claude::start(&stage.host, script(&[&call]), &args);
    claude.wait_to_show("? for shortcuts");
    claude.submit(PROMPT);
    (stage, claude, call)
}

const AWAY: &str = "present_for = '0s'\nnotify_finished = false";

#[test]
fn a_form_is_checked_and_answered_from_a_device_and_its_answers_stay_out_of_the_log() {
    let (stage, claude, call) = asking(AWAY, mcp::form());
    let answer = |replicas| {
        let (card, answers) = (stage.device.card_with(MESSAGE), mcp::answers(replicas));
        assert_eq!(card["title"], "MCP server stub asks");
        assert_eq!(choices(&card), ["answer", "deny", "terminal"]);
        stage.device.answer(&card, &answers.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let refused = answer("9").stderr;
    assert!(
        refused.contains("“replicas” takes a whole number, at least 1, at most 5"),
        "{refused}"
    );
    answer("3").ok();
    let result = claude.model.wait_for_result(&call);
    assert!(result.contains("accept") && result.contains(mcp::CONTENT), "{result}");

    assert_eq!(stage.host.log()[0]["outcome"], "answered");
    let log = files_in(&stage.host.wristpass_home.join("log"));
    assert!(!log.is_empty() && log.iter().all(|file| !read(file).contains("zebra")));
}

#[test]
fn a_form_can_be_declined() {
    let (stage, claude, call) = asking(AWAY, mcp::form());
    stage.device.answer(&stage.device.card_with(MESSAGE), &["deny"]).ok();
    assert!(claude.model.wait_for_result(&call).contains(r#""action":"decline""#));
}

#[test]
fn at_the_keyboard_the_dialog_shows_at_once() {
    let (stage, claude, _) = asking("", mcp::form());
    claude.wait_to_show(MESSAGE);
    assert!(stage.device.all().iter().all(|card| card["kind"] == "notice"));
}

#[test]
fn its_row_at_the_desk_brings_the_dialog() {
    let (stage, claude, _) = asking(AWAY, mcp::form());
    let card = stage.device.card_with(MESSAGE);
    assert!(!claude.shows("Release note"));
    claude.answer(&format!("1: MCP server stub asks: {MESSAGE}"), &["1"]);
    claude.wait_to_show("Release note");
    assert_eq!(stage.device.ended(&card)["ending"], "Handed back to the terminal");
}

#[test]
fn a_url_and_a_form_that_a_card_cannot_show_each_get_a_notice() {
    let url = json!({ "mode": "url", "message": MESSAGE, "url": "https://example.com/", "elicitationId": "1" });
    let schema = json!({ "type": "object", "properties": { "password": { "type": "string" } } });
    for question in [url, json!({ "mode": "form", "message": MESSAGE, "requestedSchema": schema })]
    {
        let (stage, claude, _) = asking(AWAY, json!({ "question": question }));
        claude.wait_to_show(MESSAGE);
        assert_eq!(stage.device.card()["title"], "Still waiting at the terminal");
    }
}
