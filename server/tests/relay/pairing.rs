//! How hosts and devices come, and how they go.

use serde_json::{Value, json};
use wristpass_protocol::id::{HostId, InviteCode, PairingId, Token};
use wristpass_rig::sandbox::files_in;
use wristpass_server::admin;

use crate::world::{DAY, MINUTE, Reply, World, vouched};

async fn enrol(world: &World, enrolment: &Value) -> Reply {
    world.stranger().post("/v1/hosts", enrolment).await
}

async fn join(world: &World, id: PairingId, tokens: &[Token]) -> Reply {
    let join = json!({ "join": vouched("join"), "tokens": tokens });
    world.stranger().put(&format!("/v1/pairings/{id}/join"), &join).await
}

fn welcome(tokens: &[Token]) -> Value {
    let devices = tokens.iter().map(|token| json!({ "id": token.device_id(), "name": "phone" }));
    json!({ "devices": devices.collect::<Vec<_>>(), "welcome": "hello" })
}

#[tokio::test]
async fn an_invite_enrols_one_host_and_only_that_one_may_send_it_again() {
    let world = World::start().await;
    let first = world.enrolment("laptop");
    for _ in 0..2 {
        assert_eq!(enrol(&world, &first).await.ok(), json!({ "name": "laptop", "devices": [] }));
    }
    let mut second = world.enrolment("thief");
    for invite in [first["invite"].clone(), json!(InviteCode::random())] {
        second["invite"] = invite;
        enrol(&world, &second).await.refused(403, "bad_invite");
    }
    let mut same_token = first.clone();
    same_token["host"] = json!(HostId::random());
    enrol(&world, &same_token).await.refused(409, "conflict");
    assert_eq!(admin::hosts(world.data()).unwrap().len(), 1);
}

#[tokio::test]
async fn an_invite_lasts_a_week() {
    let world = World::start().await;
    let (early, late) = (world.enrolment("early"), world.enrolment("late"));
    world.advance(7 * DAY - 5 * MINUTE);
    enrol(&world, &early).await.ok();
    world.advance(5 * MINUTE);
    enrol(&world, &late).await.refused(403, "bad_invite");
}

#[tokio::test]
async fn an_invite_does_not_take_over_an_enrolled_host() {
    let world = World::start().await;
    let host = world.host("laptop").await;
    let mut claim = world.enrolment("thief");
    claim["host"] = json!(host.id);
    enrol(&world, &claim).await.refused(409, "conflict");
    assert_eq!(host.call.get("/v1/host").await.ok()["name"], "laptop");
}

#[tokio::test]
async fn a_name_stays_text_and_the_invites_replaces_only_a_default() {
    let world = World::start().await;
    for (default_name, expected) in [(true, "Zoë'); DROP TABLE hosts;--"), (false, "own")] {
        let mut enrolment = world.enrolment(" own ");
        let invite = admin::invite(world.data(), Some("Zoë'); DROP TABLE hosts;--")).unwrap();
        enrolment["invite"] = json!(invite.code);
        enrolment["default_name"] = default_name.into();
        assert_eq!(enrol(&world, &enrolment).await.ok()["name"], expected);
    }
    for wrong in ["", "a\x1b[2J", "a\nb", &"x".repeat(65)] {
        enrol(&world, &world.enrolment(wrong)).await.refused(400, "bad_request");
    }
}

#[tokio::test]
async fn a_phone_and_its_watch_join_together_and_count_only_once_welcomed() {
    let world = World::start().await;
    let host = world.host("laptop").await;
    let (id, tokens) = (host.offer().await, [Token::random(), Token::random()]);
    let (own, open) = (format!("/v1/host/pairings/{id}"), format!("/v1/pairings/{id}"));
    assert_eq!(world.stranger().get(&open).await.ok(), json!({ "offer": vouched("offer") }));

    let joining = host.call.hold(&own).await;
    join(&world, id, &tokens).await.ok();
    assert_eq!(joining.woken().await.ok(), json!({ "join": vouched("join") }));
    world.bearer(tokens[0]).get("/v1/device/inbox").await.refused(401, "unauthorized");

    let welcoming = world.stranger().hold(&format!("{open}/welcome")).await;
    for _ in 0..2 {
        host.call.put(&format!("{own}/welcome"), &welcome(&tokens)).await.ok();
    }
    assert_eq!(welcoming.woken().await.ok(), json!({ "welcome": "hello" }));
    for token in tokens {
        assert_eq!(
            world.bearer(token).get("/v1/device/inbox").await.ok()["hosts"],
            json!([host.id])
        );
    }
}

#[tokio::test]
async fn the_first_join_wins_and_may_be_sent_again() {
    let world = World::start().await;
    let (id, token) = (world.host("laptop").await.offer().await, Token::random());
    for wrong in [&[][..], &[token, token], &[token, Token::random(), Token::random()]] {
        join(&world, id, wrong).await.refused(400, "bad_request");
    }
    join(&world, id, &[token]).await.ok();
    join(&world, id, &[Token::random()]).await.refused(409, "pairing_used");
    join(&world, id, &[token]).await.ok();
}

#[tokio::test]
async fn a_pairing_ends_after_ten_minutes_or_when_it_is_called_off() {
    let world = World::start().await;
    let host = world.host("laptop").await;
    let (used, unused, dropped) = (host.offer().await, host.offer().await, host.offer().await);
    let waiting = world.stranger().hold(&format!("/v1/pairings/{dropped}/welcome")).await;
    host.call.delete(&format!("/v1/host/pairings/{dropped}")).await.ok();
    waiting.woken().await.refused(404, "pairing_gone");

    let token = Token::random();
    world.advance(9 * MINUTE);
    join(&world, used, &[token]).await.ok();
    world.advance(MINUTE);
    join(&world, unused, &[token]).await.refused(404, "pairing_gone");
    host.call.put(&format!("/v1/host/pairings/{used}/welcome"), &welcome(&[token])).await.ok();
}

#[tokio::test]
async fn a_link_that_was_called_off_says_why_until_it_expires() {
    let world = World::with("limits.devices_per_host = 1").await;
    let (host, phone) = world.couple().await;
    let says = async |id: PairingId, cause: &str| {
        let reply = world.stranger().get(&format!("/v1/pairings/{id}/welcome")).await;
        let message = reply.refused(404, "pairing_gone");
        assert!(message.contains(cause), "{message}");
    };
    for (joiner, cause) in [
        (None, "cancelled on the computer"),
        (Some(Token::random()), "as many devices as the relay allows"),
        (phone.call.token, "did not accept this device"),
    ] {
        let id = host.offer().await;
        if let Some(token) = joiner {
            join(&world, id, &[token]).await.ok();
        }
        host.call.delete(&format!("/v1/host/pairings/{id}")).await.ok();
        says(id, cause).await;
        world.advance(10 * MINUTE);
        says(id, "has expired").await;
    }
}

#[tokio::test]
async fn a_host_cannot_welcome_a_device_that_did_not_join_it() {
    let world = World::start().await;
    let ((_, phone), other) = (world.couple().await, world.host("other").await);
    let (id, own) = (other.offer().await, Token::random());
    join(&world, id, &[own]).await.ok();
    let both = welcome(&[own, phone.call.token.unwrap()]);
    other
        .call
        .put(&format!("/v1/host/pairings/{id}/welcome"), &both)
        .await
        .refused(409, "conflict");
    assert_eq!(other.call.get("/v1/host").await.ok()["devices"], json!([]));
}

#[tokio::test]
async fn a_device_loses_each_host_that_revokes_it_and_with_the_last_its_token() {
    let world = World::start().await;
    let ((laptop, phone), desk) = (world.couple().await, world.host("desk").await);
    world.pair(&desk, &phone, "phone").await.ok();
    let (lost, kept) = (laptop.prompt(&phone).await, desk.prompt(&phone).await);

    let inbox = phone.watch().await;
    laptop.call.delete(&format!("/v1/host/devices/{}", phone.id)).await.ok();
    let inbox = inbox.woken().await.ok();
    assert_eq!(inbox["hosts"], json!([desk.id]));
    assert_eq!(inbox["items"], json!([phone.item(&kept).await]));
    phone.answer(&lost, "yes").await.refused(404, "not_found");

    let inbox = phone.watch().await;
    phone.call.delete(&format!("/v1/device/hosts/{}", desk.id)).await.ok();
    inbox.woken().await.refused(401, "unauthorized");
}

#[tokio::test]
async fn the_operator_cuts_a_lost_phone_off_from_every_host_and_ends_its_poll() {
    let world = World::start().await;
    let ((laptop, phone), desk) = (world.couple().await, world.host("desk").await);
    world.pair(&desk, &phone, "my phone").await.ok();
    let watch = world.device(&laptop, "watch").await;
    let prompt = laptop.ask(laptop.draft(&[&phone, &watch])).await;

    let inbox = phone.watch().await;
    assert_eq!(admin::revoke_device(world.data(), " Phone ").unwrap().len(), 2);
    inbox.woken().await.refused(401, "unauthorized");
    phone.answer(&prompt, "yes").await.refused(401, "unauthorized");
    desk.try_ask(&desk.draft(&[&phone])).await.refused(409, "no_devices");
    assert_eq!(watch.answer(&prompt, "yes").await.ok()["accepted"], true);
}

#[tokio::test]
async fn the_operator_revokes_a_host_with_its_requests_polls_and_own_devices() {
    let world = World::start().await;
    let ((laptop, phone), desk) = (world.couple().await, world.host("desk").await);
    world.pair(&desk, &phone, "phone").await.ok();
    let watch = world.device(&laptop, "watch").await;
    let prompt = laptop.prompt(&phone).await;

    let hook = laptop.call.hold(&prompt.for_host()).await;
    let (shared, own) = (phone.watch().await, watch.watch().await);
    admin::revoke_host(world.data(), "laptop").unwrap();
    hook.woken().await.refused(401, "unauthorized");
    own.woken().await.refused(401, "unauthorized");
    let inbox = shared.woken().await.ok();
    assert_eq!((&inbox["hosts"], &inbox["items"]), (&json!([desk.id]), &json!([])));
}

#[tokio::test]
async fn a_name_that_two_hosts_share_revokes_neither_and_an_id_is_never_taken_for_a_name() {
    let world = World::start().await;
    let (first, second) = (world.host("laptop").await, world.host("laptop").await);
    let mimic = world.host(&first.id.to_string()).await;
    let refusal = admin::revoke_host(world.data(), "laptop").unwrap_err().to_string();
    assert!([&first, &second].iter().all(|host| refusal.contains(&host.id.to_string())));
    assert_eq!(admin::revoke_host(world.data(), &first.id.to_string()).unwrap().id, first.id);
    for host in [second, mimic] {
        host.call.get("/v1/host").await.ok();
    }
}

#[tokio::test]
async fn the_operator_sees_when_each_host_and_device_last_called() {
    let mut world = World::start().await;
    let ((laptop, phone), _silent) = (world.couple().await, world.host("silent").await);
    world.restart().await;
    world.advance(DAY);
    let since = world.now();
    laptop.prompt(&phone).await;
    phone.inbox().await;
    world.stop().await;
    let hosts = admin::hosts(world.data()).unwrap();
    let seen = hosts.iter().map(|it| (&*it.name, it.last_seen_at >= since, it.devices, it.pending));
    assert_eq!(seen.collect::<Vec<_>>(), [("laptop", true, 1, 1), ("silent", false, 0, 0)]);
    assert!(admin::devices(world.data()).unwrap()[0].last_seen_at >= since);
}

#[tokio::test]
async fn no_token_or_invite_is_stored() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let invite = admin::invite(world.data(), None).unwrap().code;
    let mut secrets = vec![invite.0.to_vec(), invite.to_string().into()];
    for token in [host.call.token.unwrap(), phone.call.token.unwrap()] {
        secrets.extend([token.0.to_vec(), token.to_string().into()]);
    }
    let read = |file| std::fs::read(file).unwrap();
    let stored: Vec<u8> = files_in(world.data()).into_iter().flat_map(read).collect();
    let holds = |bytes: &[u8]| stored.windows(bytes.len()).any(|window| window == bytes);
    assert!(holds(&phone.id.0));
    assert!(!secrets.iter().any(|secret| holds(secret)));
}

#[tokio::test]
async fn a_join_that_is_taken_back_pairs_no_one_however_far_it_had_got() {
    let world = World::start().await;
    let host = world.host("laptop").await;
    for (joined, welcomed) in [(false, false), (true, false), (true, true)] {
        let (id, tokens) = (host.offer().await, [Token::random(), Token::random()]);
        let (path, own) = (format!("/v1/pairings/{id}/join"), format!("/v1/host/pairings/{id}"));
        let admit = async || host.call.put(&format!("{own}/welcome"), &welcome(&tokens)).await;
        if joined {
            join(&world, id, &tokens).await.ok();
            world.bearer(Token::random()).delete(&path).await.refused(409, "pairing_used");
        }
        if welcomed {
            admit().await.ok();
        }
        world.stranger().delete(&path).await.refused(401, "unauthorized");
        world.bearer(tokens[0]).delete(&path).await.ok();

        join(&world, id, &tokens).await.refused(404, "pairing_gone");
        admit().await.refused(404, "pairing_gone");
        assert_eq!(host.call.get("/v1/host").await.ok()["devices"], json!([]));
    }
}

#[tokio::test]
async fn a_phone_that_takes_back_the_join_of_its_watch_stays_paired() {
    let world = World::start().await;
    let (host, phone) = world.couple().await;
    let (id, tokens) = (host.offer().await, [phone.call.token.unwrap(), Token::random()]);
    join(&world, id, &tokens).await.ok();
    host.call.put(&format!("/v1/host/pairings/{id}/welcome"), &welcome(&tokens)).await.ok();
    phone.call.delete(&format!("/v1/pairings/{id}/join")).await.ok();
    assert_eq!(host.call.get("/v1/host").await.ok()["devices"], json!([{ "id": phone.id }]));
}
