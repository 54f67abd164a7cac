//! The figures in `docs/reference/performance.md`, each beside its baseline and its target.
//! `scripts/bench` runs this. A missed target is reported, and fails nothing.

mod crowd;
mod delivery;
mod events;
mod follower;
mod gauges;
mod history;
mod hook;
mod load;
mod memory;
mod ntfy;
mod outage;
mod poor_link;
mod round_trips;
mod sessions;
mod shrinking;
mod terminal;

use std::path::PathBuf;

use anyhow::{Result, bail};

type Part = fn() -> Result<()>;

const PARTS: &[(&str, Part)] = &[
    ("delivery", delivery::measure),
    ("hook", hook::measure),
    ("round-trips", round_trips::measure),
    ("terminal", terminal::measure),
    ("calls", follower::silent_calls),
    ("typing", follower::typing),
    ("idle", follower::idling),
    ("turns", follower::many_turns),
    ("sessions", sessions::measure),
    ("events", events::measure),
    ("history", history::measure),
    ("outage", outage::measure),
    ("poor-link", poor_link::measure),
    ("shrinking", shrinking::measure),
    ("memory", memory::measure),
    ("load", load::measure),
];

fn main() -> Result<()> {
    // `cargo bench` adds a flag of its own.
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let names: Vec<_> = PARTS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("there is no part called {unknown:?}. The parts are: {}", names.join(" "));
    }
    println!("{}\n", gauges::machine()?);
    println!("| Measure | Wristpass | Baseline | Target | Met |\n| --- | --- | --- | --- | --- |");
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            measure()?;
        }
    }
    Ok(())
}

/// Another build of the program to compare with, if one is named.
fn baseline() -> Option<PathBuf> {
    std::env::var_os("WRISTPASS_BASELINE").map(PathBuf::from)
}

/// Prints a row of the table. `target` comes with whether it was met.
fn report(measure: &str, ours: String, baseline: String, target: Option<(&str, bool)>) {
    let (target, met) = target.map_or(("", ""), |(it, met)| (it, if met { "yes" } else { "NO" }));
    println!("| {measure} | {ours} | {baseline} | {target} | {met} |");
}
