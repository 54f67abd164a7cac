//! What hosts, relays and devices say to each other. No I/O happens here.
//!
//! `docs/reference/protocol.md` describes the same bytes for readers in other languages.

pub mod answer;
pub mod api;
pub mod banner;
pub mod bridge;
pub mod card;
pub mod details;
pub mod envelope;
mod es256;
pub mod form;
pub mod id;
pub mod keys;
pub mod link;
pub mod outline;
pub mod pairing;
pub mod push;
pub mod receipt;
pub mod session;
pub mod text;
pub mod time;
mod width;

/// The protocol version that signed messages and pushes name.
pub const VERSION: u32 = 1;
