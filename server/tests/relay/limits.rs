//! Each limit from both sides: the most that is taken, and the least that is refused.

use serde_json::json;
use wristpass_protocol::answer::MAX_TEXT_CHARS;
use wristpass_protocol::id::{InviteCode, PairingId, Token};
use wristpass_server::admin;

use crate::world::{Device, MINUTE, World, send, vouched};

const KIB: usize = 1024;
const MIB: usize = KIB * KIB;

#[tokio::test]
async fn a_card_and_a_banner_have_a_size() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    for (part, limit) in [("card", MIB), ("banner", 2800)] {
        let fitting = host.ask(host.draft(&[&phone]).sized(part, limit)).await;
        assert_eq!(phone.content(&fitting).await.ok()[part].as_str().unwrap().len(), limit);
        let over = host.draft(&[&phone]).sized(part, limit + 1);
        let message = host.try_ask(&over).await.refused(413, "too_large");
        assert!(message.contains(part) && message.contains(&limit.to_string()), "{message}");
    }
}

#[tokio::test]
async fn an_answer_has_room_for_the_longest_text_however_it_is_escaped() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    // Each character is an escaped pair of surrogates, and the whole goes through base64 twice.
    let longest_text = MAX_TEXT_CHARS * r"\ud83d\ude00".len() * 16 / 9;
    assert!(longest_text + 16 * KIB <= 128 * KIB);
    phone.answer(&prompt, &"x".repeat(128 * KIB + 1)).await.refused(413, "too_large");
    assert_eq!(phone.answer(&prompt, &"x".repeat(128 * KIB)).await.ok()["accepted"], true);
}

#[tokio::test]
async fn every_other_sealed_message_has_a_size() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let (prompt, id, token) = (host.prompt(&phone).await, host.offer().await, Token::random());
    let another = format!("/v1/host/pairings/{}", PairingId::random());
    let (own, stranger) = (format!("/v1/host/pairings/{id}"), world.stranger());
    for (bytes, status) in [(64 * KIB + 1, 413), (64 * KIB, 200)] {
        let text = "x".repeat(bytes);
        let join = json!({ "join": vouched(&text), "tokens": [token] });
        let welcome =
            json!({ "devices": [{ "id": token.device_id(), "name": "x" }], "welcome": text });
        let replies = [
            host.end_with(&prompt, &[(&phone, &text)]).await,
            host.call.put(&another, &json!({ "offer": vouched(&text) })).await,
            stranger.put(&format!("/v1/pairings/{id}/join"), &join).await,
            host.call.put(&format!("{own}/welcome"), &welcome).await,
        ];
        assert_eq!(replies.map(|reply| reply.status), [status; 4]);
    }
}

#[tokio::test]
async fn a_body_has_room_for_a_full_card_to_every_device_and_no_more() {
    let world = World::with("limits.devices_per_host = 2").await;
    let (host, phone) = world.couple().await;
    let watch = world.device(&host, "watch").await;
    let mut prompt = host.draft(&[&phone, &watch]);
    for delivery in prompt.body["deliveries"].as_array_mut().unwrap() {
        (delivery["card"], delivery["banner"]) = ("x".repeat(MIB).into(), "x".repeat(2800).into());
    }
    let (body, limit) = (prompt.body.to_string(), 2 * (MIB + 8 * KIB));
    let padded = |bytes: usize| {
        let body = body.clone() + &" ".repeat(bytes - body.len());
        send(host.call.request("PUT", &prompt.for_host()).body(body))
    };
    padded(limit + 1).await.refused(413, "too_large");
    padded(limit).await.ok();
}

#[tokio::test]
async fn a_host_has_so_many_pending_requests() {
    let world = World::with("limits.pending_per_host = 2").await;
    let ((host, phone), (neighbour, theirs)) = (world.couple().await, world.couple().await);
    let (first, second) = (host.prompt(&phone).await, host.prompt(&phone).await);
    let third = host.draft(&[&phone]);
    assert!(
        host.try_ask(&third).await.refused(409, "limit_reached").contains("2 pending requests")
    );
    neighbour.prompt(&theirs).await;

    host.ask(host.draft(&[&phone]).with("slot", &second.body["slot"])).await;
    phone.answer(&host.ask(first).await, "yes").await.ok();
    host.ask(third).await;
}

#[tokio::test]
async fn notices_give_way_to_a_prompt_oldest_first_and_prompts_to_nothing() {
    let world = World::with("limits.pending_per_host = 3").await;
    let (host, phone) = world.couple().await;
    let notice = || host.draft(&[&phone]).with("notice", true);
    let first = host.prompt(&phone).await;
    let (older, newer) = (host.ask(notice()).await, host.ask(notice()).await);
    host.prompt(&phone).await;
    assert_eq!(phone.item(&older).await["reason"], "replaced");
    assert_eq!(phone.item(&newer).await["state"], "pending");
    host.prompt(&phone).await;
    host.try_ask(&notice()).await.refused(409, "limit_reached");
    assert_eq!(phone.item(&first).await["state"], "pending");
}

#[tokio::test]
async fn a_host_stores_so_much_and_its_history_gives_way_first() {
    let world = World::with("limits.stored_mib_per_host = 1").await;
    let ((host, phone), (neighbour, theirs)) = (world.couple().await, world.couple().await);
    let weighing = |bytes| host.draft(&[&phone]).sized("card", bytes - "banner".len() - 512);
    let first = host.ask(weighing(MIB / 2)).await;
    let refusal = host.try_ask(&weighing(MIB / 2 + 1)).await.refused(409, "limit_reached");
    assert!(refusal.contains("1 MiB stored"), "{refusal}");
    let second = host.ask(weighing(MIB / 2)).await;
    neighbour.prompt(&theirs).await;

    // A tap is taken even now, and kept for as long as its host may not have read it.
    assert_eq!(phone.answer(&first, "yes").await.ok()["accepted"], true);
    host.try_ask(&weighing(KIB)).await.refused(409, "limit_reached");
    assert_eq!(host.status(&first).await["answer"]["answer"], "yes");

    host.end(&first).await;
    host.ask(weighing(KIB)).await;
    phone.content(&first).await.refused(410, "content_gone");
    phone.content(&second).await.ok();
}

#[tokio::test]
async fn receipts_count_as_stored_too() {
    let world = World::with("limits.stored_mib_per_host = 1").await;
    let (host, phone) = world.couple().await;
    let mut prompts = Vec::new();
    for _ in 0..20 {
        prompts.push(host.prompt(&phone).await);
    }
    for prompt in &prompts {
        host.end_with(prompt, &[(&phone, &"x".repeat(64 * KIB))]).await.ok();
    }
    assert!(admin::hosts(world.data()).unwrap()[0].stored_bytes <= 1 << 20);
    assert_eq!(phone.item(&prompts[0]).await.get("receipt"), None);
    assert!(phone.item(&prompts[19]).await["receipt"].is_string());
}

#[tokio::test]
async fn a_host_has_so_many_devices() {
    let world = World::with("limits.devices_per_host = 2").await;
    let (host, phone) = world.couple().await;
    world.device(&host, "watch").await;
    let token = Token::random();
    let third = Device { id: token.device_id(), call: world.bearer(token) };
    assert!(
        world.pair(&host, &third, "tv").await.refused(409, "limit_reached").contains("2 devices")
    );
    third.call.get("/v1/device/inbox").await.refused(401, "unauthorized");

    world.pair(&host, &phone, "the same phone").await.ok();
    host.call.delete(&format!("/v1/host/devices/{}", phone.id)).await.ok();
    world.pair(&host, &third, "tv").await.ok();
}

#[tokio::test]
async fn a_host_has_so_many_open_pairings_and_keeps_as_many_finished_ones() {
    let world = World::with("limits.pairings_per_host = 2").await;
    let (host, phone) = world.couple().await;
    for _ in 0..4 {
        world.pair(&host, &phone, "phone").await.ok();
    }
    host.offer().await;
    host.offer().await;
    let database = rusqlite::Connection::open(world.data().join("relay.db")).unwrap();
    assert_eq!(database.query_one("SELECT count(*) FROM pairings", (), |row| row.get(0)), Ok(4));

    let third = format!("/v1/host/pairings/{}", PairingId::random());
    host.call
        .put(&third, &json!({ "offer": vouched("offer") }))
        .await
        .refused(409, "limit_reached");
    world.advance(10 * MINUTE);
    host.offer().await;
}

#[tokio::test]
async fn each_host_and_device_has_a_rate_of_its_own() {
    let world = World::with("limits.calls_per_minute = 3").await;
    let ((_, phone), noisy) = (world.couple().await, world.host("noisy").await);
    for (caller, path) in [(&noisy.call, "/v1/host"), (&phone.call, "/v1/device/inbox")] {
        for _ in 0..3 {
            caller.get(path).await.ok();
        }
        let reply = caller.get(path).await;
        let wait: u64 = reply.headers["retry-after"].to_str().unwrap().parse().unwrap();
        assert!((1..=20).contains(&wait), "{wait}");
        reply.refused(429, "rate_limited");
    }
    let (neighbour, theirs) = world.couple().await;
    neighbour.prompt(&theirs).await;
}

/// Tries a pairing id, as if for the address that `forwarded` ends with.
async fn attempt(world: &World, forwarded: &str) -> u16 {
    let call = world.stranger().request("GET", &format!("/v1/pairings/{}", PairingId::random()));
    send(call.header("x-forwarded-for", forwarded)).await.status
}

#[tokio::test]
async fn an_address_has_so_many_failed_attempts_whatever_it_claims_to_forward() {
    let world = World::with("trusted_proxies = ['10.0.0.1']\nlimits.attempts_per_minute = 2").await;
    assert_eq!([attempt(&world, "192.0.2.1").await, attempt(&world, "192.0.2.2").await], [404; 2]);
    assert_eq!(attempt(&world, "192.0.2.3").await, 429);
    let (stranger, pairing) = (world.stranger(), format!("/v1/pairings/{}", PairingId::random()));
    let mut enrolment = world.enrolment("uninvited");
    enrolment["invite"] = json!(InviteCode::random());
    stranger.post("/v1/hosts", &enrolment).await.refused(429, "rate_limited");
    stranger.put(&format!("{pairing}/join"), &json!({})).await.refused(429, "rate_limited");
    stranger.get(&format!("{pairing}/welcome")).await.refused(429, "rate_limited");
    stranger.get("/health").await.ok();
}

#[tokio::test]
async fn behind_a_trusted_proxy_attempts_count_by_the_address_that_it_saw() {
    let proxies = "trusted_proxies = ['127.0.0.1', '10.0.0.0/8']\nlimits.attempts_per_minute = 1";
    let world = World::with(proxies).await;
    for (forwarded, status) in [
        ("192.0.2.1", 404),
        ("192.0.2.1", 429),
        ("192.0.2.1:4711", 429),
        ("::ffff:192.0.2.1", 429),
        ("198.51.100.7, 192.0.2.1", 429),
        ("192.0.2.1, 10.1.1.1", 429),
        ("192.0.2.1, 192.0.2.2", 404),
        ("2001:db8::1", 404),
        ("2001:db8::2", 429),
        ("2001:db8:0:1::1", 404),
    ] {
        assert_eq!(attempt(&world, forwarded).await, status, "{forwarded}");
    }
}
