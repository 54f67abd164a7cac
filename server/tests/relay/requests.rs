//! A request's life, and the polls that follow it.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::world::{DAY, HOUR, MINUTE, World, eventually};

fn outcome(status: &Value) -> (&str, Option<&str>) {
    (status["state"].as_str().unwrap(), status["reason"].as_str())
}

#[tokio::test]
async fn each_step_of_an_approval_wakes_whoever_waits_for_it() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let inbox = phone.watch().await;
    let prompt = host.prompt(&phone).await;
    let inbox = inbox.woken().await.ok();
    let seq = inbox["items"][0]["seq"].as_i64().unwrap();
    let item = json!({ "host": host.id, "request": prompt.id, "seq": seq, "state": "pending" });
    assert_eq!((&inbox["hosts"], &inbox["items"]), (&json!([host.id]), &json!([item])));
    let content = json!({ "card": format!("card-{}", phone.id), "banner": "banner" });
    assert_eq!(phone.content(&prompt).await.ok(), content);

    let hook = host.call.hold(&prompt.for_host()).await;
    assert_eq!(phone.answer(&prompt, "yes").await.ok()["accepted"], true);
    let stored = hook.woken().await.ok()["answer"].take();
    assert_eq!(stored, json!({ "device": phone.id, "answer": "yes", "age_ms": stored["age_ms"] }));

    let receipt = phone.call.hold(&prompt.for_device()).await;
    assert_eq!(host.end_with(&prompt, &[(&phone, "done")]).await.ok()["state"], "answered");
    assert_eq!(receipt.woken().await.ok()["receipt"], "done");
    host.end_with(&prompt, &[(&phone, "second thoughts")]).await.ok();
    assert_eq!(phone.item(&prompt).await["receipt"], "done");
}

#[tokio::test(flavor = "multi_thread")]
async fn of_racing_answers_exactly_one_wins_and_the_rest_are_told_whose() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let watch = world.device(&host, "watch").await;
    for _ in 0..10 {
        let prompt = host.ask(host.draft(&[&phone, &watch])).await;
        let mut taps = JoinSet::new();
        for (number, device) in [&phone, &watch, &phone, &watch].into_iter().cloned().enumerate() {
            let (prompt, tap) = (prompt.clone(), number.to_string());
            taps.spawn(async move { (device.answer(&prompt, &tap).await.ok(), tap) });
        }
        let replies = taps.join_all().await;
        let stored = host.status(&prompt).await["answer"].take();
        for (reply, tap) in replies {
            assert_eq!(reply["accepted"], stored["answer"] == tap);
            assert_eq!(reply["item"]["answered_by"], stored["device"]);
        }
    }
}

#[tokio::test]
async fn the_same_tap_is_accepted_again_and_the_opposite_one_is_not() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    for (tap, accepted) in [("yes", true), ("yes", true), ("no", false)] {
        assert_eq!(phone.answer(&prompt, tap).await.ok()["accepted"], accepted);
    }
    assert_eq!(host.status(&prompt).await["answer"]["answer"], "yes");
}

#[tokio::test]
async fn a_late_tap_is_told_what_happened_and_touches_nothing_else() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let (first, second) = (host.prompt(&phone).await, host.prompt(&phone).await);
    host.end(&first).await;
    let reply = phone.answer(&first, "yes").await.ok();
    assert_eq!(reply["accepted"], false);
    assert_eq!(outcome(&reply["item"]), ("withdrawn", Some("terminal")));
    assert_eq!(host.status(&first).await.get("answer"), None);
    assert_eq!(host.status(&second).await["state"], "pending");
}

#[tokio::test]
async fn an_id_can_be_sent_again_only_with_the_same_body() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let prompt = host.ask(host.prompt(&phone).await).await;
    host.try_ask(&prompt.clone().sized("card", 9)).await.refused(409, "conflict");
    assert_eq!(phone.inbox().await["items"].as_array().unwrap().len(), 1);
    host.end(&prompt).await;
    assert_eq!(host.try_ask(&prompt).await.ok()["state"], "withdrawn");
}

#[tokio::test]
async fn a_request_whose_end_came_first_is_never_pending() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let prompt = host.draft(&[&phone]);
    host.end(&prompt).await;
    assert_eq!(outcome(&host.try_ask(&prompt).await.ok()), ("withdrawn", Some("terminal")));
    assert_eq!(phone.inbox().await["items"], json!([]));
}

#[tokio::test]
async fn expiry_follows_the_wall_clock_and_ends_the_polls() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    world.advance(DAY - 5 * MINUTE);
    let (hook, inbox) = (host.call.hold(&prompt.for_host()).await, phone.watch().await);
    world.advance(5 * MINUTE);
    assert_eq!(hook.woken().await.ok()["state"], "expired");
    assert_eq!(inbox.woken().await.ok()["items"][0]["state"], "expired");
    assert_eq!(phone.answer(&prompt, "yes").await.ok()["accepted"], false);
}

#[tokio::test]
async fn an_expiry_must_lie_within_the_next_seven_days() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let until = |time: i64| host.draft(&[&phone]).with("expires_at", time);
    host.ask(until((world.now() + 7 * DAY).0)).await;
    for wrong in [world.now().0, (world.now() + 7 * DAY + 5 * MINUTE).0, i64::MIN, i64::MAX] {
        host.try_ask(&until(wrong)).await.refused(400, "bad_expiry");
    }
}

#[tokio::test]
async fn a_request_lasts_while_its_host_polls_and_goes_when_it_hangs_up() {
    let world = World::with("lease = '2s'").await;
    let (host, phone) = world.couple().await;
    let held = host.prompt(&phone).await;
    let hook = host.call.hold(&held.for_host()).await;
    let notice = host.ask(host.draft(&[&phone]).with("notice", true)).await;
    let has_gone = async |prompt| (phone.item(prompt).await["reason"] == "host_gone").then_some(());

    let abandoned = host.prompt(&phone).await;
    eventually("the younger lease to lapse", async || has_gone(&abandoned).await).await;
    assert_eq!(phone.item(&held).await["state"], "pending");
    drop(hook);
    eventually("the held lease to lapse", async || has_gone(&held).await).await;
    assert_eq!(phone.item(&notice).await["state"], "pending");
}

#[tokio::test]
async fn after_a_restart_hosts_get_time_to_return_but_not_for_ever() {
    let mut world = World::start().await;
    let (host, phone) = world.couple().await;
    let survivor = host.prompt(&phone).await;
    let has_gone = async |prompt| (phone.item(prompt).await["reason"] == "host_gone").then_some(());

    world.config.lease = Duration::from_millis(100);
    world.restart().await;
    let newer = host.prompt(&phone).await;
    eventually("a lease without grace to lapse", async || has_gone(&newer).await).await;
    assert_eq!(phone.item(&survivor).await["state"], "pending");

    world.config.restart_grace = Duration::from_millis(100);
    world.restart().await;
    eventually("the grace to run out", async || has_gone(&survivor).await).await;
}

#[tokio::test]
async fn a_stopping_relay_answers_its_polls_and_keeps_everything() {
    let mut world = World::start().await;
    let (host, phone) = world.couple().await;
    let (answered, pending) = (host.prompt(&phone).await, host.prompt(&phone).await);
    phone.answer(&answered, "yes").await.ok();
    let before = phone.inbox().await;
    let hook = host.call.hold(&pending.for_host()).await;
    world.restart().await;
    assert_eq!(hook.woken().await.ok()["state"], "pending");
    assert_eq!(phone.inbox().await, before);
    assert_eq!(host.status(&answered).await["answer"]["answer"], "yes");
}

#[tokio::test]
async fn a_poll_that_runs_out_gives_the_unchanged_state() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    let start = Instant::now();
    assert_eq!(
        host.call.get(&format!("{}?wait=1", prompt.for_host())).await.ok()["state"],
        "pending"
    );
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_notice_takes_no_answer_replaces_its_predecessor_and_lasts_until_its_expiry() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let notice = || host.draft(&[&phone]).with("notice", true);
    let first = host.ask(notice()).await;
    phone.answer(&first, "yes").await.refused(409, "not_answerable");
    let second = host.ask(notice().with("slot", &first.body["slot"])).await;
    assert_eq!(outcome(&phone.item(&first).await), ("withdrawn", Some("replaced")));
    world.advance(DAY - 5 * MINUTE);
    assert_eq!(phone.item(&second).await["state"], "pending");
    world.advance(5 * MINUTE);
    assert_eq!(phone.item(&second).await["state"], "expired");
}

#[tokio::test]
async fn a_notice_that_takes_a_reply_needs_no_poll_and_keeps_the_first() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let draft = host.draft(&[&phone]).with("notice", true).with("takes_reply", true);
    let notice = host.ask(draft.with("expires_at", world.now() + HOUR * 3)).await;
    world.advance(2 * HOUR);
    assert_eq!(phone.answer(&notice, "first").await.ok()["accepted"], true);
    assert_eq!(phone.answer(&notice, "second").await.ok()["accepted"], false);
    assert_eq!(host.status(&notice).await["answer"]["answer"], "first");
}

#[tokio::test]
async fn clearing_a_slot_takes_back_a_notice_and_never_a_prompt() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    for (notice, expected) in [(true, ("withdrawn", Some("cleared"))), (false, ("pending", None))] {
        let request = host.ask(host.draft(&[&phone]).with("notice", notice)).await;
        let slot = request.body["slot"].as_str().unwrap();
        host.call.delete(&format!("/v1/host/slots/{slot}")).await.ok();
        assert_eq!(outcome(&phone.item(&request).await), expected);
    }
}

#[tokio::test]
async fn an_inbox_has_all_that_is_pending_and_the_latest_that_ended_oldest_first() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let mut ids = vec![host.prompt(&phone).await.id];
    for _ in 0..102 {
        let prompt = host.prompt(&phone).await;
        host.end(&prompt).await;
        ids.push(prompt.id);
    }
    for (query, ended) in [("", 20), ("?ended=0", 0), ("?ended=101", 101), ("?ended=999", 102)] {
        let inbox = phone.call.get(&format!("/v1/device/inbox{query}")).await.ok();
        let items = inbox["items"].as_array().unwrap();
        let listed: Vec<_> = items.iter().map(|item| &item["request"]).collect();
        assert_eq!(json!(listed), json!([&ids[..1], &ids[ids.len() - ended..]].concat()));
        assert!(items.is_sorted_by(|a, b| a["seq"].as_i64() < b["seq"].as_i64()));
    }
}

#[tokio::test]
async fn an_item_says_when_its_request_ended() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    assert!(phone.item(&prompt).await["ended_at"].is_null());
    let before = world.now();
    phone.answer(&prompt, "allow").await.ok();
    let after = world.now();
    world.advance(MINUTE);
    host.end(&prompt).await;
    let ended_at = phone.item(&prompt).await["ended_at"].as_i64().unwrap();
    assert!((before.0..=after.0).contains(&ended_at));
    assert_eq!(phone.inbox().await["items"][0]["ended_at"], ended_at);
}

#[tokio::test]
async fn a_malformed_call_is_named_and_changes_nothing() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let good = host.draft(&[&phone]);
    let mut quoted_banner = good.clone();
    quoted_banner.body["deliveries"][0]["banner"] = "\"\"\"".into();
    let no_slot = good.clone().with("slot", Value::Null);
    for wrong in [quoted_banner, no_slot, host.draft(&[&phone, &phone])] {
        host.try_ask(&wrong).await.refused(400, "bad_request");
    }
    let deep = format!("{{\"deliveries\":[{{\"x\":{}", "[".repeat(100_000));
    let shouting = format!("{{\"notice\":\"{}\"}}", "\\u001b[2J".repeat(1000));
    for body in [&b""[..], b"{", b"null", b"\xff\xfe", deep.as_bytes(), shouting.as_bytes()] {
        let call = host.call.request("PUT", &good.for_host()).body(body.to_vec());
        let message = crate::world::send(call).await.refused(400, "bad_request");
        assert!(message.len() < 1000 && !message.contains('\x1b'), "{message}");
    }
    for path in ["/v1/host/requests/'%20OR%201=1", &format!("{}?wait=-1", good.for_host())] {
        host.call.get(path).await.refused(400, "bad_request");
    }
    host.call.get("/v2/host").await.refused(404, "not_found");
    host.call.delete(&good.for_host()).await.refused(405, "method_not_allowed");
    host.try_ask(&host.draft(&[])).await.refused(409, "no_devices");
    assert_eq!(phone.inbox().await["items"], json!([]));
    host.ask(good.with("a_later_field", 1)).await;
}

#[tokio::test]
async fn a_brief_poll_of_the_inbox_has_a_body_only_after_a_change() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let version = phone.inbox().await["version"].as_str().unwrap().to_owned();
    let path = format!("/v1/device/inbox?version={version}&brief=true");
    let unchanged = phone.call.get(&path).await;
    assert_eq!((unchanged.status, &*unchanged.text), (204, ""));
    assert!(unchanged.headers.contains_key("date"));

    let poll = phone.call.hold(&path).await;
    host.prompt(&phone).await;
    assert_eq!(poll.woken().await.ok()["items"][0]["state"], "pending");
}

#[tokio::test]
async fn the_inbox_brings_the_devices_own_new_pending_contents_as_far_as_they_fit() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let watch = world.device(&host, "watch").await;
    let known = host.prompt(&phone).await;
    let newest_known = phone.item(&known).await["seq"].take();
    host.end(&host.prompt(&phone).await).await;
    let small = host.ask(host.draft(&[&watch, &phone])).await;
    host.ask(host.draft(&[&phone]).sized("card", 64 * 1024)).await;

    let inbox =
        phone.call.get(&format!("/v1/device/inbox?contents_after={newest_known}")).await.ok();
    let card = format!("card-{}", phone.id);
    let content = json!({ "host": host.id, "request": small.id, "card": card, "banner": "banner" });
    assert_eq!(inbox["contents"], json!([content]));
    assert_eq!(phone.inbox().await.get("contents"), None);
}
