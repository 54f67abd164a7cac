//! The relay through its HTTP API, on real sockets and real SQLite. Bodies are written out as JSON,
//! so these tests also hold the wire format still. Ciphertext is any text: the relay reads none.

#![allow(clippy::unwrap_used)]

mod apns;
mod backup;
mod callers;
mod connections;
mod fcm;
mod idle;
mod limits;
mod outbox;
mod pairing;
mod reminders;
mod requests;
mod retention;
mod sessions;
mod strangers;
mod updates;
mod watch;
mod web_app;
mod web_push;
mod wire;
mod world;
