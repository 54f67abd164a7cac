//! The web app, embedded as it is in `web/`, but for the service worker, which is linked into one
//! script. Browsers ask again at every load, and the worker's bytes change whenever any file does,
//! so an upgraded relay upgrades the app.

mod linker;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, DirEntry, include_dir};
use wristpass_protocol::id::Digest;

use crate::refusal::{Refusal, Result};

const SERVICE_WORKER: &str = "sw.js";
const BUILD_MARK: &str = "__BUILD__";

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");
static APP: LazyLock<App> = LazyLock::new(|| App::new(files_in(&FOLDER)));

struct App {
    files: BTreeMap<&'static Path, Bytes>,
    /// The same for all files: a hash of every name and content.
    etag: String,
}

fn files_in(folder: &'static Dir) -> BTreeMap<&'static Path, Bytes> {
    let files = folder.entries().iter().flat_map(|entry| match entry {
        DirEntry::Dir(folder) => files_in(folder),
        DirEntry::File(file) => [(file.path(), file.contents().into())].into(),
    });
    files.collect()
}

impl App {
    fn new(mut files: BTreeMap<&'static Path, Bytes>) -> Self {
        let line =
            |(path, bytes): (&&Path, _)| format!("{} {}\n", Digest::of(bytes), path.display());
        let build = Digest::of(files.iter().map(line).collect::<String>()).to_string();
        let source = |path: &str| str::from_utf8(files.get(Path::new(path))?).ok();
        let worker = linker::link(SERVICE_WORKER, source).expect("a test links the embedded app");
        files.insert(Path::new(SERVICE_WORKER), worker.replace(BUILD_MARK, &build).into());
        Self { files, etag: format!("\"{build}\"") }
    }
}

pub(super) async fn asset(method: Method, uri: Uri, headers: HeaderMap) -> Result<Response> {
    let path = Path::new(match uri.path() {
        "/" => "index.html",
        path => path.strip_prefix('/').unwrap_or(path),
    });
    let bytes = APP.files.get(path).ok_or(Refusal::NoSuchRoute)?;
    if method != Method::GET && method != Method::HEAD {
        return Err(Refusal::MethodNotAllowed);
    }
    let caching = [(header::ETAG, APP.etag.as_str()), (header::CACHE_CONTROL, "no-cache")];
    // A list of tags, which a proxy that compresses will have marked as weak.
    let held = headers.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    Ok(if held.is_some_and(|tags| tags.contains(&APP.etag)) {
        (StatusCode::NOT_MODIFIED, caching).into_response()
    } else {
        (caching, [(header::CONTENT_TYPE, content_type(path))], bytes.clone()).into_response()
    })
}

fn content_type(path: &Path) -> &'static str {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("webmanifest") => "application/manifest+json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_service_worker_changes_with_any_other_file() {
        let worker = |name: &'static str, content: &'static str| {
            let files = [(SERVICE_WORKER, "const build = '__BUILD__';"), (name, content)];
            let app = App::new(files.map(|(name, text)| (Path::new(name), text.into())).into());
            app.files[Path::new(SERVICE_WORKER)].clone()
        };
        assert_eq!(worker("ui/a.js", "one"), worker("ui/a.js", "one"));
        assert_ne!(worker("ui/a.js", "one"), worker("ui/a.js", "two"));
        assert_ne!(worker("ui/a.js", "one"), worker("ui/b.js", "one"));
    }
}
