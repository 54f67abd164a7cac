//! Hosts, relays and devices are upgraded apart, so every mix of the last release's program and
//! today's must work. `scripts/compatibility` builds the former.

use std::path::PathBuf;

use serde_json::json;
use wristpass_rig::agent::Agent;
use wristpass_rig::events::{ALLOW, ALLOW_IS_SENT, NO_DECISION, bash, captured, write_of};
use wristpass_rig::host::Host;
use wristpass_rig::pretend::Pretend;
use wristpass_rig::process::Signal;
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::{Sandbox, binary, read};
use wristpass_rig::stage::Stage;
use wristpass_rig::terminal::Terminal;

#[derive(Clone, Copy, PartialEq)]
enum Party {
    Host,
    Relay,
    Device,
}

fn stage_with_released(released: &[Party]) -> Stage {
    let program = std::env::var_os("WRISTPASS_RELEASED_BIN").map(PathBuf::from);
    let program = program.expect("run this with scripts/compatibility");
    let machine = |party| {
        let mut machine = Sandbox::default();
        if released.contains(&party) {
            machine.program = program.clone();
        }
        machine
    };
    let relay = Relay::in_sandbox(machine(Party::Relay), "");
    let (host, device) = (Host(machine(Party::Host)), Terminal(machine(Party::Device)));
    host.run(&["setup", &relay.invite(), "--name", "laptop"]).ok();
    device.pair(&host, "desk");
    Stage { device, host, relay }
}

fn works_with_released(released: &[Party]) {
    let Stage { device, host, mut relay } = stage_with_released(released);
    let is_host_released = released.contains(&Party::Host);

    let mut hook = host.hook(&bash("make"));
    let card = device.card_with("make");
    relay.crash_and_restart();
    let said = device.answer(&card, &["allow"]).ok();
    assert_eq!(said, if is_host_released { "Allowed on desk\n" } else { ALLOW_IS_SENT });
    assert_eq!(hook.finish().ok(), ALLOW);

    let mut hook = host.hook(&write_of(50_000));
    device.answer(&device.card(), &["allow"]).ok();
    assert_eq!(hook.finish().ok(), ALLOW);

    let mut ask = host.start(&["ask", "Deploy?"]);
    device.answer(&device.card_with("Deploy?"), &["deny", "--text", "on Monday"]).ok();
    assert_eq!(ask.finish().stdout, "Denied on desk: on Monday\n");

    let mut hook = host.hook(&captured("permission_request.ask_user_question"));
    device.answer(&device.card(), &["answer", "--pick", "1=this", "--pick", "2=that"]).ok();
    let decision = hook.finish().json()["hookSpecificOutput"]["decision"].take();
    assert!(decision["updatedInput"]["answers"].to_string().contains("that"), "{decision}");

    let (claude, follower) = (Pretend(&host), device.0.start(&["inbox", "follow"]));
    claude.set_status("waiting");
    let mut hook = claude.hook(&bash("make more"));
    follower.wait_to_say("make more");
    claude.set_status("busy");
    assert_eq!(hook.finish().ok(), NO_DECISION);
    follower.wait_to_say(if is_host_released {
        "Answered at the terminal"
    } else {
        "Settled at the computer"
    });

    let (stop, mut prompt) = (captured("stop"), captured("user_prompt_submit"));
    prompt["session_id"] = stop["session_id"].clone();
    host.hook(&stop).finish().ok();
    device.card_with("Finished");
    host.hook(&prompt).finish().ok();
    device.cards::<0>();

    assert_eq!(host.run(&["status", "--json"]).json()["relay"]["ok"], json!(true));
    host.run(&["devices", "revoke", "desk"]).ok();
    assert_eq!(device.0.run(&["inbox", "list"]).code, 1);
}

#[test]
fn a_released_host_works_with_todays_relay_and_device() {
    works_with_released(&[Party::Host]);
}

#[test]
fn a_released_relay_works_with_todays_host_and_device() {
    works_with_released(&[Party::Relay]);
}

#[test]
fn a_released_device_works_with_todays_host_and_relay() {
    works_with_released(&[Party::Device]);
}

#[test]
fn a_released_relay_or_device_shows_what_the_mod_has_seen_and_no_false_success() {
    for released in [&[Party::Relay][..], &[Party::Device], &[Party::Relay, Party::Device]] {
        let Stage { device, host, relay: _relay } = stage_with_released(released);
        host.configure("replies = true");
        let mut agent = Agent::start(&host);
        let mut module = agent.load_mod();
        for (choice, ending) in [("allow", "Allowed on desk"), ("deny", "Denied on desk")] {
            let card = agent.ask_and_obey(&mut module, &bash(choice), &device, &[choice]);
            device.wait_for_ending(&card, ending);
        }

        module.asked("call", &bash("make"));
        let (mut hook, card) = (agent.hook(&bash("make")), device.card());
        let said = device.answer(&card, &["deny"]).stdout;
        assert!(!said.contains("Denied"), "{said}");
        hook.finish().ok();
        module.ran("call");
        device.wait_for_ending(&card, "Too late: it was already allowed at the computer");

        agent.end_turn();
        let mut reply = device.start_answer(&device.card(), &["reply", "--text", "Go on"]);
        assert_eq!(module.take_message(), "Go on");
        reply.finish().ok();
    }
}

#[test]
fn any_one_party_can_be_upgraded_first() {
    works_with_released(&[Party::Relay, Party::Device]);
    works_with_released(&[Party::Host, Party::Device]);
    works_with_released(&[Party::Host, Party::Relay]);
}

/// The changelog's steps, on machines that are in use and have a prompt waiting.
#[test]
fn upgrading_in_place_loses_no_pairing_history_setting_or_waiting_prompt() {
    let all = [Party::Host, Party::Relay, Party::Device];
    let Stage { mut device, mut host, mut relay } = stage_with_released(&all);
    host.run(&["install", "--gate", "Bash(git push *)"]).ok();
    let mut settled = host.hook(&bash("make"));
    let old_card = device.card_with("make");
    device.answer(&old_card, &["deny", "--text", "Not today"]).ok();
    settled.finish().ok();
    let mut waiting = host.hook(&bash("npm publish"));
    let card = device.card_with("npm publish");
    let (old_log, old_ending) = (host.log(), device.ended(&old_card)["ending"].take());

    let backup = relay.sandbox.root.join("backup");
    relay.sandbox.run(&["relay", "backup", backup.to_str().unwrap()]).ok();
    relay.stop(Signal::TERM);
    for machine in [&mut relay.sandbox, &mut host.0, &mut device.0] {
        machine.program = binary();
    }
    relay.start_again();
    host.run(&["install"]).ok();

    assert_eq!(std::fs::read(host.installed_copy()).unwrap(), std::fs::read(binary()).unwrap());
    assert!(read(host.user_settings()).contains("Bash(git push *)"));
    assert_eq!(device.ended(&old_card)["ending"], old_ending);
    for (key, then) in old_log[0].as_object().unwrap() {
        assert_eq!(host.log()[0][key], *then, "the log's {key}");
    }
    assert_eq!(device.answer(&card, &["allow"]).ok(), "Allowed on desk\n");
    assert_eq!(waiting.finish().ok(), ALLOW);
    assert_eq!(host.log().len(), old_log.len() + 1);
    Stage { device: Terminal(device.0.clone()), host, relay }.approve_on(&device);
}
