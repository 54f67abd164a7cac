//! A terminal device says what the host has last said of a request, and an older device is never
//! told of a success that may yet be corrected.

use std::time::Duration;

use serde_json::{Value, json};
use wristpass_protocol::answer::Via;
use wristpass_protocol::api::Ending;
use wristpass_protocol::card::ChoiceId;
use wristpass_protocol::envelope::Address;
use wristpass_protocol::push::Event;
use wristpass_protocol::receipt::{Outcome, Receipt};
use wristpass_rig::agent::Agent;
use wristpass_rig::events::bash;
use wristpass_rig::process::{Process, Signal};
use wristpass_rig::relay::Relay;
use wristpass_rig::scripted_host::{ScriptedHost, too_late};
use wristpass_rig::stage::{PushStage, Stage};
use wristpass_rig::wait::stays;

const SENT: &str = "Sent to Claude Code: Allow, from desk";
const LOST: &str = "Too late: it was already denied at the computer";

/// The scripted host doesn't poll, so its requests need a long lease.
fn scripted_stage() -> (Stage, ScriptedHost) {
    let stage = Stage::on(Relay::with_config("lease = '10m'"));
    let host = ScriptedHost::of(&stage.host);
    (stage, host)
}

#[test]
fn answer_succeeds_on_sent_and_fails_once_that_is_corrected() {
    let (stage, host) = scripted_stage();
    let request = host.post("permission", "make");
    let card = stage.device.card();
    let mut tap = stage.device.start_answer(&card, &["allow"]);
    host.update(request, &host.take_answer(request, SENT));
    assert_eq!(tap.finish().ok().trim(), SENT);
    assert_eq!(stage.device.ended(&card)["ending"], SENT);

    host.update(request, &too_late(1, LOST));
    assert_eq!(stage.device.ended(&card)["ending"], LOST);
    let again = stage.device.answer(&card, &["allow"]);
    assert_eq!(again.stdout.trim(), format!("This answer did not count. {LOST}"));
}

#[test]
fn the_higher_revision_counts_and_at_a_tie_the_first_receipt() {
    let (stage, host) = scripted_stage();
    for (first, update, expected) in [(0, 1, "update"), (1, 1, "first"), (2, 1, "first")] {
        let request = host.post("permission", "make");
        host.settle(request, &too_late(first, "first"));
        host.update(request, &too_late(update, "update"));
        assert_eq!(stage.device.ended(&json!({ "id": request }))["ending"], expected);
    }
}

#[test]
fn follow_prints_a_correction_though_the_card_has_left_the_list_and_never_goes_back() {
    let (stage, host) = scripted_stage();
    let mut follow = stage.device.0.start(&["inbox", "follow", "--json"]);
    let end_many_others = || {
        for _ in 0..12 {
            host.settle(host.post("permission", "other"), &too_late(0, "other"));
        }
    };
    let catch_up = |follow: &Process, title| {
        host.post("notice", title);
        follow.wait_to_say(title);
    };
    let request = host.post("permission", "make");
    follow.first_line();
    host.settle(request, &too_late(0, "first"));
    end_many_others();
    catch_up(&follow, "one marker");
    host.update(request, &too_late(1, "second"));
    follow.wait_to_say("second");

    // It doesn't even see the list that has the correction.
    follow.signal(Signal::STOP);
    end_many_others();
    host.update(request, &too_late(2, "third"));
    end_many_others();
    follow.signal(Signal::CONT);
    follow.wait_to_say("third");

    // Only the revision that is signed counts.
    host.end(request, &Ending { revision: 9, ..host.as_update(request, &too_late(1, "second")) });
    catch_up(&follow, "another marker");
    let lines = follow.stdout();
    let changes = lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let own = changes.filter(|now| now["id"] == json!(request));
    let endings: Value = own.map(|mut now| now["ending"].take()).collect();
    assert_eq!(endings, json!([null, "first", "second", "third"]));
}

#[test]
fn the_interactive_screen_corrects_what_it_said_of_an_answer() {
    let (stage, host) = scripted_stage();
    let mut inbox = Process::spawn(&mut stage.device.0.wristpass(&["inbox"]));
    let request = host.post("permission", "make");
    inbox.wait_to_say("[1] make");
    inbox.send("1 allow\n");
    host.update(request, &host.take_answer(request, SENT));
    inbox.wait_to_say(&format!("[1] {SENT}"));
    host.update(request, &too_late(1, LOST));
    inbox.wait_to_say(&format!("[1] {LOST}"));
    assert_eq!(inbox.stdout().matches(SENT).count(), 1);
}

#[test]
fn a_notice_that_ended_unseen_is_in_the_history() {
    let (stage, host) = scripted_stage();
    host.settle(host.post("notice", "Finished"), &too_late(0, "The session has ended"));
    assert!(stage.device.pending().is_empty());
    let history = stage.device.0.run(&["inbox", "list", "--all"]).ok();
    assert!(history.contains("Finished") && history.contains("The session has ended"), "{history}");
}

/// A device of version 0.2.0 reads only an item's `receipt`, and reports success on `delivered`.
#[test]
fn an_answer_that_loses_after_it_was_sent_makes_a_push_and_never_reads_as_a_success() {
    let PushStage { host, phone, apns, relay: _relay } = &PushStage::with_config("");
    let mut agent = Agent::start(host);
    let mut module = agent.load_mod();
    agent.start_turn();
    module.asked("call", &bash("make"));
    agent.set_status("waiting");
    let mut hook = agent.hook(&bash("make"));
    let card = phone.inbox.card();
    let alert = phone.fetch(&card);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let client = phone.inbox.device().accounts[0].connect().unwrap();
    let first_receipt = || {
        let item = runtime.block_on(client.item(phone.host(), alert.request)).unwrap();
        let address = Address::to_device(phone.host(), alert.request, phone.id);
        Some(item.receipt?.open::<Receipt>(&address, &phone.host_keys, &phone.keys).unwrap())
    };

    phone.tap(&alert, Via::Card, ChoiceId::Deny);
    hook.finish().ok();
    phone.inbox.wait_for_ending(&card, "Sent to Claude Code: Deny, from phone");
    stays("it has no receipt", Duration::from_millis(500), || first_receipt().is_none());
    module.ran("call");
    phone.inbox.wait_for_ending(&card, "Too late: it was already allowed at the computer");
    assert_eq!(first_receipt().unwrap().outcome, Outcome::TooLate);

    let overruled = Event::Overruled { host: phone.host(), request: alert.request };
    let mut pushes = std::iter::repeat_with(|| apns.next_push());
    let push = pushes.find(|call| call.push().event == overruled).unwrap();
    assert_eq!(push.payload()["aps"]["mutable-content"], 0);
}
