//! What hosts, terminal devices and bridges share: their folders, their files and the relay's HTTP
//! client. A device's side of pairing, reading and answering lives here too.

pub mod background;
pub mod connecting;
pub mod device;
pub mod files;
pub mod forward_proxy;
pub mod home;
pub mod outbox;
pub mod relay;
pub mod tls;
pub mod toml_file;
