//! Devices in the agent's own account. The agent can read such a device's key, and so approve its own
//! requests. Pairing one takes `--same-account`, and `doctor` warns of it for as long as it lasts.
//!
//! An account is a user id and its `HOME` on one machine. It can have any number of Wristpass homes,
//! which know nothing of each other. So `pair` listens on a local socket, and a device that reaches
//! it there says where it keeps its key.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use wristpass_client::device::Device;
use wristpass_client::files;
use wristpass_client::home::Home;
use wristpass_protocol::id::{Digest, PairingId};
use wristpass_protocol::link::PairingLink;

use crate::host::Host;
use crate::host::devices::{Devices, PairedDevice};
use crate::os::local_socket;

/// Each try to join with a link connects once.
const MAX_CONNECTIONS: usize = 100;

/// The homes from which this account has tried to join the host.
#[derive(Default, Serialize, Deserialize)]
struct KnownHomes {
    folders: BTreeSet<PathBuf>,
}

fn known_homes_file(home: &Home) -> PathBuf {
    home.data().join("same-account.json")
}

fn socket_name(pairing: PairingId) -> String {
    let home = std::env::home_dir().unwrap_or_default();
    let home = home.canonicalize().unwrap_or(home);
    format!("pair-{}", &Digest::of(format!("{pairing}{}", home.display())).to_string()[..32])
}

/// The homes that can be found without anyone's help.
fn obvious_homes(home: &Home) -> impl Iterator<Item = Home> {
    std::iter::once(home.clone()).chain(Home::of_platform().ok())
}

/// For a device that is about to join from `home`: fails if the link's host is in this account,
/// unless the person has said that this `is_wanted`.
pub async fn check(home: &Home, link: &PairingLink, is_wanted: bool) -> Result<()> {
    let pair_command = local_socket::connect(&socket_name(link.secret.id())).await.ok();
    // Containers can share a home, and no socket.
    let holds_host =
        |home| Host::find(&home).is_ok_and(|it| it.is_some_and(|it| it.id == link.host));
    ensure!(
        is_wanted || (pair_command.is_none() && !obvious_homes(home).any(holds_host)),
        "this link was made in this same account, so an agent here could read the new device's key and approve its own requests. \
         Use the link on another machine, or as another user. To pair here all the same, add --same-account"
    );
    if let Some(mut pair_command) = pair_command {
        pair_command.write_all(home.data().to_string_lossy().as_bytes()).await?;
    }
    Ok(())
}

/// The host's end of [`check`], for one pairing.
pub(super) struct Listener(UnixListener);

impl Listener {
    pub(super) fn open(pairing: PairingId) -> std::io::Result<Self> {
        let listener = local_socket::listen(&socket_name(pairing))?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    /// A device names its home before it joins, so there is nothing to wait for once it has.
    pub(super) fn remember_homes(&self, home: &Home) -> Result<()> {
        let named_folder = |stream: std::os::unix::net::UnixStream| {
            stream.set_nonblocking(true).ok()?;
            let stream = tokio::net::UnixStream::from_std(stream).ok()?;
            let mut stream = local_socket::of_this_user(stream).ok()?.into_std().ok()?;
            let mut folder = String::new();
            stream.read_to_string(&mut folder).ok()?;
            Some(PathBuf::from(folder)).filter(|folder| folder.is_absolute())
        };
        let connections = self.0.incoming().map_while(Result::ok).take(MAX_CONNECTIONS);
        connections.filter_map(named_folder).try_for_each(|folder| {
            files::update(&known_homes_file(home), |known: &mut KnownHomes| {
                known.folders.insert(folder);
                Ok(())
            })
        })
    }
}

/// Each paired device whose key this account can read, with the file that holds it.
pub(crate) fn readable_keys<'a>(
    home: &Home,
    devices: &'a Devices,
) -> Result<Vec<(&'a PairedDevice, PathBuf)>> {
    let known: KnownHomes = files::load(&known_homes_file(home))?.unwrap_or_default();
    let homes = obvious_homes(home).chain(known.folders.iter().filter_map(|it| Home::at(it).ok()));
    let homes = homes.flat_map(|home| [home.of_bridge(), home]);
    let by_key_file: BTreeMap<_, _> = homes.map(|home| (Device::path(&home), home)).collect();
    let owner = |(file, home): (PathBuf, Home)| {
        let keys = Device::find(&home).ok()??.keys.public();
        Some((devices.all().iter().find(|device| device.keys == keys)?, file))
    };
    Ok(by_key_file.into_iter().filter_map(owner).collect())
}
