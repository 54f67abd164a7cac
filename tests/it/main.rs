//! The `wristpass` program from outside, as real processes on loopback. These tests need nothing but
//! cargo: captured events and files stand in for the agents. `tests/external` has those that need more.
#![cfg(test)]

mod devices;
mod follower;
mod manual;
mod network;
mod prompts;
mod relay;
mod released;
mod sessions;
mod setup;
mod soak;
mod tailscale;
