//! The embedded web app.

use std::path::Path;

use wristpass_rig::sandbox::files_in;

use crate::world::{World, send};

#[tokio::test]
async fn every_file_is_served_as_it_is_under_a_known_type_and_a_strict_policy() {
    let world = World::start().await;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("web");
    let files = files_in(&folder);
    assert!(files.contains(&folder.join("protocol/hpke.js")));
    for file in files {
        let path = format!("/{}", file.strip_prefix(&folder).unwrap().display());
        let reply = world.stranger().request("GET", &path).send().await.unwrap();
        let header = |name| reply.headers()[name].to_str().unwrap();
        assert_ne!(header("content-type"), "application/octet-stream", "{path}");
        assert_eq!(
            [header("x-content-type-options"), header("cache-control")],
            ["nosniff", "no-cache"]
        );
        let policy = header("content-security-policy");
        assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
        assert!(!policy.contains("unsafe") && !policy.contains('*'));
        let unchanged = reply.bytes().await.unwrap() == std::fs::read(&file).unwrap();
        assert_eq!(unchanged, path != "/sw.js", "{path}");
    }
}

#[tokio::test]
async fn the_service_worker_names_the_build_and_an_unchanged_file_is_not_sent_again() {
    let world = World::start().await;
    let stranger = world.stranger();
    let page = stranger.get("/").await;
    assert!(page.text.starts_with("<!doctype html>"));
    let etag = page.headers["etag"].to_str().unwrap();
    let worker = stranger.get("/sw.js").await.text;
    assert!(worker.contains(etag.trim_matches('"')) && !worker.contains("__BUILD__"));
    assert!(!worker.contains("\nimport "), "it is a classic script");
    for (held, status) in [(etag, 304), (&format!("W/{etag}"), 304), ("\"older\"", 200)] {
        let reply = send(stranger.request("GET", "/").header("if-none-match", held)).await;
        assert_eq!(reply.status, status);
    }
}

#[tokio::test]
async fn nothing_else_is_served_and_no_reply_of_the_api_may_be_cached() {
    let world = World::start().await;
    for path in ["/relay.db", "/..%2fCargo.toml", "//etc/passwd", "/ui"] {
        world.stranger().get(path).await.refused(404, "not_found");
    }
    world.stranger().delete("/main.js").await.refused(405, "method_not_allowed");
    assert_eq!(world.stranger().get("/health").await.headers["cache-control"], "no-store");
}
