//! Changes a configuration file in one step, keeping its other settings, its comments and any link
//! to it.

use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table, Value};
use wristpass_client::files;
use wristpass_protocol::link::RelayUrl;

use crate::folder;

/// Saves those of the two that are given into the data folder's `relay.toml`.
pub fn remember(
    data: &Path,
    listen: Option<SocketAddr>,
    public_url: Option<&RelayUrl>,
) -> Result<()> {
    let listen = listen.map(|listen| ("listen".into(), listen.to_string()));
    let public_url = public_url.map(|url| ("public_url".into(), url.to_string()));
    edit(&data.join(folder::CONFIG), listen.into_iter().chain(public_url))
}

/// Saves the public URL, or that there is none.
pub fn set_public_url(data: &Path, url: Option<&RelayUrl>) -> Result<()> {
    if url.is_some() {
        return remember(data, None, url);
    }
    change(&data.join(folder::CONFIG), |document| {
        document.remove("public_url");
        Some(())
    })
}

/// Sets each dotted key to its text.
pub(crate) fn edit(
    file: &Path,
    settings: impl IntoIterator<Item = (String, String)>,
) -> Result<()> {
    change(file, |document| {
        for (key, text) in settings {
            let mut item = document.as_item_mut();
            for part in key.split('.') {
                if item.is_none() {
                    *item = Item::Table(Table::new());
                }
                item = item.get_mut(part)?;
            }
            if item.as_str() != Some(&text) {
                let mut new = Value::from(text);
                if let Some(old) = item.as_value() {
                    new.decor_mut().clone_from(old.decor());
                }
                *item = Item::Value(new);
            }
        }
        Some(())
    })
}

/// `apply` gives `None` if the file has a value of the wrong kind.
fn change(file: &Path, apply: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<()> {
    let invalid = || format!("{} is not valid", file.display());
    let before = files::read(file)?.unwrap_or_default();
    let mut document: DocumentMut = before.parse().with_context(invalid)?;
    apply(&mut document).with_context(invalid)?;
    let after = document.to_string();
    if after == before {
        return Ok(());
    }
    match (file.canonicalize(), file.metadata()) {
        (Ok(target), Ok(old)) => files::write(&target, after.as_bytes(), old.permissions()),
        _ => files::write_private(file, after.as_bytes()),
    }
}
