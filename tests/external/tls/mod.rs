//! Each way to TLS carries an approval through the real `wristpass`, Pebble, Caddy and nginx.
//! `tests/external/run tls` gives every test the network that it needs.

mod acme;
mod clients;
mod files;
mod machine;
mod pebble;
mod proxies;
mod sign_in;
mod systemd;
