//! A relay with a history: how soon an answer gets through a crowd.

use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use tempfile::TempDir;
use tokio::time::sleep;
use wristpass_rig::process::Signal;
use wristpass_rig::relay::Relay;
use wristpass_rig::sandbox::Sandbox;

use crate::crowd::{self, Person};
use crate::gauges::Times;
use crate::report;

const PEOPLE: usize = 1000;
const ENDED: usize = 100_000;
const WAITING: usize = 10_000;
/// Long enough for every waiting hook to poll several times.
const SAMPLING: Duration = Duration::from_secs(26);

#[tokio::main]
pub(crate) async fn measure() -> Result<()> {
    let (relay, people) = relay_with_history().await?;
    latency(&relay, &people).await
}

/// The history is made through the API on a RAM disk, which saves minutes, and then moved to disk.
async fn relay_with_history() -> Result<(Relay, Vec<Arc<Person>>)> {
    let (ram, mut sandbox) = (TempDir::new_in("/dev/shm")?, Sandbox::default());
    let disk = std::mem::replace(&mut sandbox.wristpass_home, ram.path().join("wristpass"));
    // The crowd takes longer than a lease to gather.
    let mut relay = Relay::in_sandbox(sandbox, &format!("lease = '10m'\n{}", crowd::LIMITS));
    let people = crowd::enrol(&relay, PEOPLE).await?;
    for some in people.chunks(50) {
        try_join_all(some.iter().map(async |person| {
            let online = person.online()?;
            for _ in 0..ENDED / PEOPLE {
                online.end(online.ask().await?).await?;
            }
            anyhow::Ok(())
        }))
        .await?;
    }
    relay.stop(Signal::TERM);
    ensure!(Command::new("mv").args([&relay.sandbox.wristpass_home, &disk]).status()?.success());
    rustix::fs::syncfs(std::fs::File::open(&disk)?)?;
    relay.sandbox.wristpass_home = disk;
    relay.start_again();
    Ok((relay, people))
}

async fn latency(relay: &Relay, people: &[Arc<Person>]) -> Result<()> {
    let empty = Relay::with_config(crowd::LIMITS);
    let alone = answer_times(&crowd::enrol(&empty, 1).await?[0], SAMPLING / 3).await?;
    drop(empty);

    let mut hooks = crowd::wait(relay, people, WAITING).await?;
    let crowded = answer_times(&people[0], SAMPLING).await?;
    ensure!(hooks.try_join_next().is_none(), "a hook stopped waiting");
    let (ours, theirs) = (crowded.percentile(50).0, alone.percentile(50).0);
    report(
        "Answer until the hook's poll returns, 10,000 waiting and 100,000 stored, p50",
        crowded.to_string(),
        format!("empty relay {alone}"),
        Some(("Within twice, or 2 ms", ours <= (2.0 * theirs).max(theirs + 2.0))),
    );
    hooks.shutdown().await;
    Ok(())
}

async fn answer_times(person: &Arc<Person>, length: Duration) -> Result<Times> {
    let (online, start, mut times) = (person.online()?, Instant::now(), Times::default());
    while start.elapsed() < length {
        let id = online.ask().await?;
        let hook = async { online.await_answer(id).await.map(|_| Instant::now()) };
        let phone = async {
            // By then the poll is held.
            sleep(Duration::from_millis(20)).await;
            let sent = Instant::now();
            online.answer(id).await.map(|()| sent)
        };
        let (returned, sent) = tokio::try_join!(hook, phone)?;
        times.0.push(returned - sent);
        online.end(id).await?;
    }
    Ok(times)
}
