//! Slow, idle and surplus connections.

use std::io::Write;
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::wire::{HEALTH, Wire, length_of};
use crate::world::{Host, World, eventually, send};

#[tokio::test]
async fn a_connection_that_is_silent_idle_or_slow_with_its_headers_is_closed_in_time() {
    let world = World::with("limits.idle_timeout = '2s'").await;
    let start = Instant::now();
    let (silent, idle) = (Wire::to(&world).await, Wire::healthy(&world).await);
    let idle = idle.say(HEALTH).await.expect(200, "version").await;
    let slow = Wire::to(&world).await.say("GET /health HTTP/1.1\r\n").await;
    for mut wire in [silent, idle, slow] {
        assert_eq!(wire.hear().await, "");
        assert!(start.elapsed() >= Duration::from_secs(2));
    }
}

#[tokio::test]
async fn a_held_poll_is_not_idle() {
    let world = World::with("limits.idle_timeout = '2s'").await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    let hook = host.call.hold(&prompt.for_host()).await;
    assert_eq!(Wire::to(&world).await.hear().await, "");
    phone.answer(&prompt, "yes").await.ok();
    assert_eq!(hook.woken().await.ok()["state"], "answered");
}

/// It takes longer than a connection may be silent, which here is 28 s.
#[tokio::test]
async fn a_body_may_take_any_time_for_as_long_as_it_keeps_arriving() {
    let world = World::with("limits = { body_timeout = '2s', idle_timeout = '1s' }").await;
    let (host, phone) = world.couple().await;
    let (slow, stalled) = (host.draft(&[&phone]), host.draft(&[&phone]));
    let body = slow.body.to_string();
    let stalling = Wire::uploading(&world, &host, &stalled, &length_of(&body)).await.say("{").await;
    let mut wire = Wire::uploading(&world, &host, &slow, &length_of(&body)).await;
    for byte in 0..150 {
        sleep(Duration::from_millis(195)).await;
        wire = wire.say(&body[byte..=byte]).await;
    }
    wire.say(&body[150..]).await.expect(200, "pending").await;
    stalling.expect(408, "too_slow").await;
}

#[tokio::test]
async fn a_host_is_told_how_much_of_its_own_tries_has_arrived() {
    let world = World::start().await;
    let ((host, phone), other) = (world.couple().await, world.host("other").await);
    let prompt = host.draft(&[&phone]);
    let (path, token, body) =
        (prompt.for_host(), host.call.token.unwrap(), prompt.body.to_string());
    let head = format!("authorization: Bearer {token}\r\n{}", length_of(&body));
    let start = format!("PUT {path}?try=7 HTTP/1.1\r\n{head}\r\n\r\n{}", &body[..9]);
    let wire = Wire::to(&world).await.say(&start).await;

    let report = async |host: &Host| host.call.get(&format!("{path}/upload")).await.ok();
    let has_arrived =
        async || (report(&host).await == json!({ "tries": { "7": 9 } })).then_some(());
    eventually("the first bytes", has_arrived).await;
    assert_eq!(report(&other).await, json!({ "tries": {} }));
    wire.say(&body[9..]).await.expect(200, "pending").await;
    assert_eq!(report(&host).await["status"]["state"], "pending");
}

#[tokio::test]
async fn dead_uploads_that_fill_a_hosts_room_give_way_to_a_live_one() {
    let world = World::with("limits = { body_timeout = '1h', devices_per_host = 1 }").await;
    let (host, phone) = world.couple().await;
    let mut dead = Vec::new();
    for _ in 0..5 {
        let prompt = host.draft(&[&phone]);
        let wire = Wire::uploading(&world, &host, &prompt, "content-length: 1000001").await;
        dead.push(wire.say(&" ".repeat(1_000_000)).await);
    }
    let refusals = dead.into_iter().map(|wire| Box::pin(wire.expect(408, "too_slow")));
    let _still_open = futures_util::future::select_all(refusals).await;
    host.ask(host.draft(&[&phone]).sized("card", 1_000_000)).await;
}

#[tokio::test]
async fn a_compressed_body_is_the_same_request_and_has_the_same_limit() {
    let world = World::with("limits.devices_per_host = 1").await;
    let (host, phone) = world.couple().await;
    let prompt = host.prompt(&phone).await;
    let put = |bytes: Vec<u8>| {
        let call = host.call.request("PUT", &prompt.for_host());
        send(call.header("content-encoding", "gzip").body(bytes))
    };
    let gzip = |text: String| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    put(gzip(prompt.body.to_string())).await.ok();
    put(gzip(" ".repeat(2 << 20))).await.refused(413, "too_large");
    put(prompt.body.to_string().into()).await.refused(400, "bad_request");
}

#[tokio::test]
async fn an_oversized_body_is_refused_before_it_is_sent_and_also_without_a_length() {
    let world = World::with("limits.devices_per_host = 1").await;
    let (host, phone) = world.couple().await;
    let prompt = host.draft(&[&phone]);
    let announced = Wire::uploading(&world, &host, &prompt, "content-length: 99999999999").await;
    announced.expect(413, "too_large").await;

    // A caller that writes all before it reads must still get to read the refusal.
    let chunk = format!("800000\r\n{}", " ".repeat(0x80_0000));
    let chunked = Wire::uploading(&world, &host, &prompt, "transfer-encoding: chunked").await;
    chunked.say(&chunk).await.expect(413, "too_large").await;
}

#[tokio::test]
async fn headers_have_a_size() {
    let world = World::start().await;
    for (kib, status) in [(63, 200), (65, 431), (100, 431), (130, 431)] {
        let call = format!("GET /health HTTP/1.1\r\ncookie: {}\r\n\r\n", "x".repeat(kib * 1024));
        Wire::to(&world).await.say(&call).await.expect(status, "").await;
    }
}

#[tokio::test]
async fn one_connection_too_many_is_told_so_and_a_place_that_frees_is_given_again() {
    for (limit, words) in
        [("connections", "connections."), ("connections_per_address", "one address")]
    {
        let mut world = World::with("trusted_proxies = ['192.0.2.1']").await;
        let host = world.host("laptop").await;
        world.config.limits = toml::from_str(&format!("{limit} = 2")).unwrap();
        world.restart().await;
        let (first, _second) = (Wire::known(&world, &host).await, Wire::known(&world, &host).await);
        let refusal = world.stranger().get("/health").await.refused(503, "too_many_connections");
        assert!(refusal.contains(words), "{refusal}");
        drop(first);
        let served = async || (world.stranger().get("/health").await.status == 200).then_some(());
        eventually("the free place", served).await;
    }
}

#[tokio::test]
async fn a_trusted_proxy_is_not_held_to_one_addresss_share() {
    let world = World::with("limits.connections_per_address = 1").await;
    let _first = Wire::healthy(&world).await;
    Wire::healthy(&world).await;
}

#[tokio::test]
async fn a_host_that_stalls_in_many_uploads_holds_up_no_call() {
    let world = World::with("limits.body_timeout = '1h'").await;
    let ((noisy, theirs), (host, phone)) = (world.couple().await, world.couple().await);
    let mut stalled = Vec::new();
    for _ in 0..50 {
        let prompt = noisy.draft(&[&theirs]);
        stalled.push(Wire::uploading(&world, &noisy, &prompt, "content-length: 9").await);
    }
    for (host, device, prompt) in
        [(&host, &phone, host.prompt(&phone).await), (&noisy, &theirs, noisy.prompt(&theirs).await)]
    {
        let hook = host.call.hold(&prompt.for_host()).await;
        device.answer(&prompt, "yes").await.ok();
        assert_eq!(hook.woken().await.ok()["state"], "answered");
    }
}

#[tokio::test]
async fn a_prompt_overtakes_the_flood_that_another_host_sent_before_it() {
    // macOS lets only 128 connections wait to be accepted.
    const FLOOD: usize = 100;
    let world = World::start().await;
    let ((noisy, phone), host) = (world.couple().await, world.host("quiet").await);
    world.pair(&host, &phone, "phone").await.ok();

    // The relay shares this thread, so every call has arrived before it sees the first.
    let callers = std::iter::repeat_n((&noisy, "192.0.2.1"), FLOOD).chain([(&host, "192.0.2.2")]);
    let send = |(host, from): (&Host, &str)| {
        let (prompt, token) = (host.draft(&[&phone]), host.call.token.unwrap());
        let (path, body) = (prompt.for_host(), prompt.body.to_string());
        let head = format!("authorization: Bearer {token}\r\nx-forwarded-for: {from}");
        let call = format!("PUT {path} HTTP/1.1\r\n{head}\r\n{}\r\n\r\n{body}", length_of(&body));
        let mut stream = std::net::TcpStream::connect(world.config.listen_address()).unwrap();
        stream.write_all(call.as_bytes()).unwrap();
        stream.set_nonblocking(true).unwrap();
        Wire(TcpStream::from_std(stream).unwrap())
    };
    for wire in callers.map(send).collect::<Vec<_>>() {
        wire.expect(200, "pending").await;
    }

    let inbox = phone.inbox().await;
    let in_order_of_arrival = inbox["items"].as_array().unwrap();
    let ahead = in_order_of_arrival.iter().position(|item| item["host"] == host.id.to_string());
    assert!(ahead.unwrap() < FLOOD / 2, "{ahead:?} of the flood went first");
}

#[tokio::test]
async fn a_prompt_overtakes_the_polls_that_another_host_woke_all_at_once() {
    const POLLS: usize = 100;
    let world = World::start().await;
    let ((noisy, phone), host) = (world.couple().await, world.host("quiet").await);
    world.pair(&host, &phone, "phone").await.ok();
    let (version, token) = (phone.inbox().await["version"].take(), phone.call.token.unwrap());
    let path = format!("/v1/device/inbox?wait=25&version={}", version.as_str().unwrap());
    let mut polls = Vec::new();
    for _ in 0..POLLS {
        let poll = format!("GET {path} HTTP/1.1\r\nauthorization: Bearer {token}\r\n\r\n");
        polls.push(Wire::to(&world).await.say(&poll).await);
    }
    // Its turn comes after theirs, so they are all held by then.
    phone.inbox().await;

    let (waking, prompt) = (noisy.draft(&[&phone]), host.draft(&[&phone]));
    let body = waking.body.to_string();
    let upload = Wire::invited_to_upload(&world, &noisy, &waking).await;
    let (path, token, call) =
        (prompt.for_host(), host.call.token.unwrap(), prompt.body.to_string());
    let head = format!("authorization: Bearer {token}\r\n{}", length_of(&call));
    let wire = Wire::healthy(&world).await;
    // The relay shares this thread, so both have arrived before it sees the first.
    let _upload = upload.say(&body).await;
    let wire = wire.say(&format!("PUT {path} HTTP/1.1\r\n{head}\r\n\r\n{call}")).await;
    wire.expect(200, "pending").await;

    let mut ahead = 0;
    for mut poll in polls {
        ahead += usize::from(!poll.hear().await.contains(&prompt.id.to_string()));
    }
    assert!(ahead < POLLS / 2, "{ahead} of the polls went first");
}

#[tokio::test]
async fn a_stopping_relay_finishes_a_call_under_way_and_does_not_wait_out_a_stalled_one() {
    let mut world = World::with("limits.body_timeout = '1h'").await;
    let (host, phone) = world.couple().await;
    let prompt = host.draft(&[&phone]);
    let body = prompt.body.to_string();
    let mut wires = Vec::new();
    for _ in 0..2 {
        wires.push(Wire::invited_to_upload(&world, &host, &prompt).await);
    }
    let finishing = async { wires.remove(0).say(&body).await.expect(200, "pending").await };
    let (stopped, _) = tokio::join!(timeout(Duration::from_secs(20), world.stop()), finishing);
    stopped.unwrap();
    world.restart().await;
    assert_eq!(phone.item(&prompt).await["state"], "pending");
}
