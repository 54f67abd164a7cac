//! Holds the manual to the checkout and to the program.

mod links;
mod reference;

use std::path::{Path, PathBuf};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
/// Folders of what is built, installed or captured, and not written by us.
const NOT_OURS: [&str; 8] =
    [".build", ".git", "dist", "events", "node_modules", "samples", "snapshots", "target"];

/// Each text file of the checkout, and its content.
fn own_files(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        if !entry.file_type().unwrap().is_dir() {
            files.extend(std::fs::read_to_string(entry.path()).map(|text| (entry.path(), text)));
        } else if !NOT_OURS.iter().any(|name| entry.file_name() == *name) {
            files.extend(own_files(&entry.path()));
        }
    }
    files
}
