//! Cards and banners, from the prompts that an agent's module makes. No command in these tests is ever
//! run.
#![cfg(test)]

#[path = "../common/mod.rs"]
mod common;
#[cfg(target_os = "linux")]
mod cost;
mod diffs;
mod forms;
mod fuzz;
mod layout;
mod limits;
mod look_alikes;
mod masks;
mod one_tap;
mod outlines;
mod plans;
mod prompts;
mod secrets;
