//! The terminal device.

use std::time::Duration;

use serde_json::{Value, json};
use wristpass_rig::events::{ALLOW, bash, captured};
use wristpass_rig::host::Host;
use wristpass_rig::process::{Process, Signal};
use wristpass_rig::proxy::http::{END_REQUEST, Fault, Leg};
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::Sandbox;
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::Terminal;

#[test]
fn follow_prints_a_line_for_each_change_and_outlasts_a_restart() {
    let mut stage = Stage::default();
    let follower = stage.device.0.start(&["inbox", "follow", "--json"]);
    let mut hook = stage.host.hook(&bash("make"));
    let card: Value = serde_json::from_str(&follower.first_line()).unwrap();
    stage.relay.crash_and_restart();
    hook.signal(Signal::TERM);
    follower.wait_to_say("Cancelled at the terminal");

    let lines = follower.stdout();
    let changes = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let changes: Value = changes.map(|now| json!([now["id"], now["state"]])).collect();
    assert_eq!(changes, json!([[card["id"], "pending"], [card["id"], "withdrawn"]]));
}

#[test]
fn follow_says_how_a_card_ended_though_many_others_ended_since() {
    let stage = Stage::default();
    let mut follower = stage.device.0.start(&["inbox", "follow", "--json"]);
    let mut hook = stage.host.hook(&bash("make"));
    let card: Value = serde_json::from_str(&follower.first_line()).unwrap();
    follower.signal(Signal::STOP);
    let others: [Process; 11] = std::array::from_fn(|_| stage.host.hook(&bash("make more")));
    stage.device.cards::<12>();
    stage.device.answer(&card, &["allow"]).ok();
    hook.finish().ok();
    for mut other in others {
        other.signal(Signal::TERM);
        other.finish().ok();
    }
    follower.signal(Signal::CONT);
    follower.wait_to_say("Sent to Claude Code: Allow, from desk");
}

#[test]
fn a_person_answers_by_number_and_a_number_is_never_used_twice() {
    let stage = Stage::default();
    let mut inbox = Process::spawn(&mut stage.device.0.wristpass(&["inbox"]));
    let mut withdrawn = stage.host.hook(&bash("make one"));
    inbox.wait_to_say("[1] Run a command  (laptop · shop)\n  | make one");
    withdrawn.signal(Signal::TERM);
    inbox.wait_to_say("[1] Cancelled at the terminal");

    let mut hook = stage.host.hook(&bash("make two"));
    inbox.wait_to_say("[2] Run a command");
    inbox.send("1 allow\n");
    inbox.wait_to_say("no card 1 is waiting");
    inbox.send(" 2  Allow \r\n");
    assert_eq!(hook.finish().ok(), ALLOW);
    inbox.wait_to_say("[2] Sent to Claude Code: Allow, from desk");

    let mut event = captured("permission_request.ask_user_question");
    let question = |text, multiple| json!({ "question": text, "multiSelect": multiple, "options": [{ "label": "A" }, { "label": "B" }] });
    event["tool_input"] =
        json!({ "questions": [question("Which?", true), question("Why?", false)] });
    let mut hook = stage.host.hook(&event);
    inbox.wait_to_say("Which? (one or more)");
    inbox.send("3 answer 1, 2; because; well\n");
    let answers =
        hook.finish().json()["hookSpecificOutput"]["decision"]["updatedInput"]["answers"].take();
    assert_eq!(answers, json!({ "Which?": "A, B", "Why?": "because; well" }));
    inbox.close_stdin();
    inbox.finish().ok();
}

#[test]
fn a_form_is_checked_before_it_is_sent_and_what_is_left_out_has_its_default() {
    let stage = Stage::default();
    stage.host.configure("present_for = '0s'");
    let mut event = captured("elicitation");
    event["requested_schema"]["properties"] = json!({
        "env": { "type": "string", "enum": ["staging", "live"], "default": "live" },
        "replicas": { "type": "integer", "default": 3 },
        "contact": { "type": "string", "format": "email" },
    });
    let mut hook = stage.host.hook(&event);
    let mut inbox = Process::spawn(&mut stage.device.0.wristpass(&["inbox"]));
    inbox.wait_to_say("2. live (the default)");
    inbox.send("1 answer ; many; ann\n");
    inbox.wait_to_say(
        "nothing was sent:\n  “replicas” takes a whole number.\n  “contact” takes an email address.",
    );
    // The 1 is a value here, and not the field's first option.
    inbox.send("1 answer ; 1\n");
    let content = hook.finish().json()["hookSpecificOutput"]["content"].take();
    assert_eq!(content, json!({ "env": "live", "replicas": 1 }));

    let _hook = stage.host.hook(&event);
    let said = stage.device.answer(&stage.device.card(), &["deny", "--text", "Not today"]).ok();
    assert!(said.ends_with("Your reason was not passed on\n"), "{said}");
}

#[test]
fn one_device_serves_hosts_on_several_relays_and_can_leave_one() {
    let (stage, other_relay) = (Stage::default(), Relay::default());
    let server = Host::enrol(&other_relay, "server");
    stage.device.pair(&server, "desk");
    let _first = stage.host.hook(&bash("make here"));
    stage.device.card();
    let mut second = server.hook(&bash("make there"));
    let [here, there] = stage.device.cards();
    assert_eq!((&here["host"], &there["host"]), (&json!("laptop"), &json!("server")));
    stage.device.answer(&there, &["allow"]).ok();
    assert_eq!(second.finish().ok(), ALLOW);

    stage.device.0.run(&["inbox", "leave", "laptop"]).ok();
    assert!(stage.device.pending().is_empty());
}

#[test]
fn a_prompt_is_listed_before_older_notices_and_hosts_of_one_name_are_told_apart() {
    let stage = Stage::default();
    let namesake = Host::enrol(&stage.relay, "laptop");
    stage.device.pair(&namesake, "desk");
    stage.host.hook(&captured("stop")).finish().ok();
    let _hook = namesake.hook(&bash("make"));
    let [notice, prompt] = stage.device.cards();
    let listing = stage.device.0.run(&["inbox", "list"]).ok();
    let position = |card: &Value| {
        let host = format!("(laptop ({}) ", &card["host_id"].as_str().unwrap()[..4]);
        listing.find(&host).unwrap_or_else(|| panic!("{listing}"))
    };
    assert!(position(&prompt) < position(&notice));

    let name = format!("laptop ({})", &notice["host_id"].as_str().unwrap()[..4]);
    stage.device.0.run(&["inbox", "leave", &name]).ok();
    assert!(stage.device.0.run(&["inbox", "list"]).ok().contains("(laptop · "));
}

#[test]
fn what_cannot_be_done_is_named() {
    let mut stage = Stage::default();
    stage
        .device
        .0
        .run(&["inbox", "join", "relay.example.com/#pair/a/b"])
        .fails_with("Put https://");
    Sandbox::default().run(&["inbox", "list", "--json"]).fails_with("this terminal is not paired");
    assert_eq!(stage.device.0.run(&["inbox", "list", "--json", "--wait", "0.2"]).ok(), "[]\n");
    stage
        .device
        .answer(&json!({ "id": "0".repeat(32) }), &["allow"])
        .fails_with("there is no card");

    let mut hook = stage.host.hook(&captured("permission_request.ask_user_question"));
    let card = stage.device.card();
    stage.device.answer(&card, &["allow"]).fails_with("The choices: answer");
    stage.device.answer(&card, &["answer"]).fails_with("one answer for each question");
    stage.device.answer(&card, &["answer", "--pick", "9=Red"]).fails_with("there is no question 9");
    stage
        .device
        .answer(&card, &["deny", "--text", &"x".repeat(4001)])
        .fails_with("longer than 4000");
    assert!(hook.is_running());

    stage.relay.stop(Signal::KILL);
    stage.device.0.run(&["inbox", "list", "--json"]).fails_with("can't reach the relay");
}

#[test]
fn an_open_inbox_says_who_answered_however_late_the_receipt_is() {
    let stage = Stage::default();
    let watch = Terminal::paired(&stage.host, "watch");
    let network = stage.host_proxy();
    network.break_every(END_REQUEST, Leg::Request, Fault::Delay(Duration::from_secs(1)));
    let inbox = Process::spawn(&mut stage.device.0.wristpass(&["inbox"]));
    let _hook = stage.host.hook(&bash("make"));
    inbox.wait_to_say("[1] Run a command");
    watch.answer(&watch.card(), &["allow"]).ok();
    inbox.wait_to_say("[1] Sent to Claude Code: Allow, from watch");
    assert!(!inbox.stdout().contains("not confirmed"), "{}", inbox.stdout());
}
