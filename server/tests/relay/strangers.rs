//! What a caller with no token, invite or pairing link can't do to those who have one.

use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;
use wristpass_protocol::id::{InviteCode, PairingId, Token};

use crate::wire::{HEALTH, Wire};
use crate::world::{World, send, vouched};

const SLOW_BODY: &str = "POST /v1/hosts HTTP/1.1\r\ncontent-length: 999\r\n\r\n{";
const NO_TIME_LIMITS: &str = "limits.idle_timeout = '1h'\nlimits.body_timeout = '1h'";

#[tokio::test]
async fn connections_that_strangers_hold_give_way_and_those_of_a_host_never_do() {
    let world = World::with(&format!("limits.connections = 8\n{NO_TIME_LIMITS}")).await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    let hook = host.call.hold(&prompt.for_host()).await;
    let between_calls = Wire::known(&world, &host).await;
    for start in ["", "GET /health HTTP/1.1\r\n", HEALTH, SLOW_BODY] {
        let mut held = Vec::new();
        for _ in 0..20 {
            held.push(Wire::to(&world).await.say(start).await);
        }
        world.couple().await;
        held.swap_remove(0).expect_to_close().await;
    }
    between_calls.say(HEALTH).await.expect(200, "version").await;
    phone.answer(&prompt, "yes").await.ok();
    assert_eq!(hook.woken().await.ok()["state"], "answered");
}

#[tokio::test]
async fn a_proxys_connection_gives_way_once_it_carries_a_strangers_call_after_a_hosts() {
    let world = World::with(&format!("limits.connections = 2\n{NO_TIME_LIMITS}")).await;
    let host = world.host("laptop").await;
    let slow_body = "POST /v1/hosts HTTP/1.1\r\ncontent-length: 9\r\nexpect: 100-continue\r\n\r\n";
    let stalled = Wire::known(&world, &host).await.say(slow_body).await.invited_to_go_on().await;
    let idle = Wire::known(&world, &host).await.say(HEALTH).await.expect(200, "version").await;
    let _newcomers = (Wire::known(&world, &host).await, Wire::known(&world, &host).await);
    stalled.expect_to_close().await;
    idle.expect_to_close().await;
}

#[tokio::test]
async fn a_stranger_who_uses_up_the_tries_of_an_address_stops_no_invite_or_link_there() {
    let world = World::with("limits.attempts_per_minute = 3").await;
    let guess = async || {
        let path = format!("/v1/pairings/{}", PairingId::random());
        world.stranger().get(&path).await.status
    };
    assert_eq!([guess().await, guess().await, guess().await, guess().await], [404, 404, 404, 429]);
    let (host, _phone) = world.couple().await;

    let link = format!("/v1/pairings/{}", host.offer().await);
    for status in [200, 200, 200, 429] {
        assert_eq!(world.stranger().get(&link).await.status, status);
    }
}

#[tokio::test]
async fn no_call_of_a_strangers_waits_for_news_or_for_the_writer_or_has_a_large_body() {
    let world = World::start().await;
    let (stranger, guess) = (world.bearer(Token::random()), PairingId::random());
    let mut enrolment = world.enrolment("uninvited");
    enrolment["invite"] = json!(InviteCode::random());
    let join = json!({ "join": vouched("join"), "tokens": [Token::random()] });
    let database = rusqlite::Connection::open(world.data().join("relay.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();

    // The writer would fail at that lock, with a 500.
    stranger.post("/v1/hosts", &enrolment).await.refused(403, "bad_invite");
    let path = format!("/v1/pairings/{guess}/join");
    stranger.put(&path, &join).await.refused(404, "pairing_gone");
    stranger.delete(&path).await.refused(404, "pairing_gone");

    let poll = send(stranger.request("GET", &format!("/v1/pairings/{guess}/welcome?wait=25")));
    timeout(Duration::from_secs(20), poll).await.unwrap().refused(404, "pairing_gone");
    for (call, status) in [(format!("PUT {path}"), 404), ("POST /v1/hosts".into(), 413)] {
        let head = format!("{call} HTTP/1.1\r\ncontent-length: 9000\r\n\r\n");
        Wire::to(&world).await.say(&head).await.expect(status, "").await;
    }
}

#[tokio::test]
async fn a_host_and_a_browser_elsewhere_overtake_the_calls_of_strangers() {
    const CONNECTIONS: usize = 100;
    let world = World::start().await;
    let host = world.host("laptop").await;
    let token = host.call.token.unwrap();
    for call in [
        format!("GET /v1/host HTTP/1.1\r\nauthorization: Bearer {token}\r\n\r\n"),
        "GET /health HTTP/1.1\r\nx-forwarded-for: 192.0.2.1\r\n\r\n".into(),
    ] {
        let mut flood = Vec::new();
        for _ in 0..CONNECTIONS {
            flood.push(Wire::healthy(&world).await);
        }
        let wire = Wire::healthy(&world).await;
        // The relay shares this thread, so every call has arrived before it sees the first.
        flood.iter().for_each(|stranger| stranger.say_at_once(HEALTH));
        wire.say_at_once(&call);
        wire.expect(200, "").await;
        let ahead = flood.iter().filter(|stranger| stranger.has_something_to_hear()).count();
        assert!(ahead < CONNECTIONS / 2, "{ahead} of the strangers went first");
    }
}

#[tokio::test]
async fn a_stranger_hears_the_same_from_a_relay_in_use_as_from_an_empty_one() {
    let world = World::start().await;
    let stranger = world.bearer(Token::random());
    let ask = async |host: &str, request: &str, device: &str| {
        let mut heard = Vec::new();
        for (method, path) in [
            ("GET", "/".into()),
            ("GET", "/health".into()),
            ("GET", "/relay.db".into()),
            ("GET", format!("/v1/device/requests/{host}/{request}")),
            ("GET", format!("/v1/host/requests/{request}")),
            ("DELETE", format!("/v1/host/devices/{device}")),
            ("GET", format!("/v1/pairings/{host}")),
        ] {
            let mut reply = send(stranger.request(method, &path)).await;
            reply.headers.remove("date");
            assert!(!reply.headers.contains_key("server"));
            let without_time: Vec<_> =
                reply.text.split(',').filter(|it| !it.starts_with("\"time\"")).collect();
            heard.push((reply.status, without_time.join(","), reply.headers));
        }
        heard
    };
    let unknown = PairingId::random().to_string();
    let empty = ask(&unknown, &unknown, &unknown).await;
    let (host, phone) = world.couple().await;
    let request = host.prompt(&phone).await.id.to_string();
    assert_eq!(ask(&host.id.to_string(), &request, &phone.id.to_string()).await, empty);
}
