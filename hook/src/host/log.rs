//! The host's history: what was asked, who answered, and how long it took.
//!
//! A hook can't know that its answer won the race with the terminal. So an entry can be
//! unconfirmed until the agent's own records say who decided, and is then written again. Only masked
//! text is kept.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wristpass_client::files;
use wristpass_client::home::Home;
use wristpass_protocol::card::{ChoiceId, Kind, Risk};
use wristpass_protocol::id::RequestId;
use wristpass_protocol::time::Timestamp;

use crate::os::file_ends::find_in_last;

/// A full file replaces the one before it, so the log takes twice this at most.
const FILE_BYTES: u64 = 1024 * 1024;
const CONFIRM_WITHIN: Duration = Duration::from_secs(3 * 24 * 3600);
pub(crate) const TERMINAL: &str = "terminal";

/// What became of a prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    Allowed,
    Denied,
    Answered,
    HandedBack,
    /// At the terminal, one way or the other.
    Settled,
    Interrupted,
    Expired,
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub id: RequestId,
    pub asked_at: Timestamp,
    pub took_ms: u64,
    pub kind: Kind,
    pub project: String,
    pub title: String,
    /// The banner's text.
    pub summary: String,
    pub risk: Risk,
    pub outcome: Resolution,
    /// A device's name, or `terminal`, `rule`, `timeout`, `agent` or `another hook`.
    pub by: Option<String>,
    pub choice: Option<ChoiceId>,
    /// False while the agent's own records may still say otherwise.
    pub confirmed: bool,
    pub note: Option<String>,
    /// Why the push was held, or was not.
    pub push: Option<String>,
    pub pushes: Vec<DevicePush>,
    /// Only Claude Code's is recorded, and scripts know the field by that name.
    #[serde(rename = "claude_version")]
    pub agent_version: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DevicePush {
    pub device: String,
    pub result: String,
}

/// What the agent's own records say was decided, and by whom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub accepted: bool,
    pub by: Decider,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Decider {
    Hook,
    /// A permission rule or mode that took effect while the prompt waited.
    Rule,
    Person,
    /// The agent has stopped waiting for an answer.
    Timeout,
    /// The agent has taken a device's allow for a deny.
    Misreading,
    /// The records don't say.
    Unstated,
}

/// What the agent's own records say of an unconfirmed entry.
pub(crate) enum Confirmation {
    NotYet,
    /// The action has ended. The records may still not say how it was decided.
    Ended(Option<Ruling>),
}

impl Entry {
    fn correct(&mut self, ruling: Ruling) {
        self.confirmed = true;
        let decided = match (ruling.accepted, self.kind) {
            (true, Kind::Question) => Resolution::Answered,
            (true, _) => Resolution::Allowed,
            (false, _) => Resolution::Denied,
        };
        let ours = self.choice.is_some() && self.outcome == decided;
        // A deny for want of an answer stays what it was.
        let unanswered =
            matches!(self.outcome, Resolution::Expired | Resolution::Failed) && !ruling.accepted;
        let stands = match ruling.by {
            Decider::Hook => ours || unanswered,
            Decider::Unstated => ours && self.choice == Some(ChoiceId::Stop),
            Decider::Rule | Decider::Person | Decider::Timeout | Decider::Misreading => false,
        };
        if stands {
            return;
        }
        if let (Some(choice), Some(device)) = (self.choice.take(), &self.by) {
            self.note = Some(match choice {
                ChoiceId::Terminal => format!("handed back on {device}"),
                _ => format!("`{choice}` on {device} did not count"),
            });
        }
        self.outcome = decided;
        let by = match ruling.by {
            Decider::Hook => "another hook",
            Decider::Rule => "rule",
            Decider::Timeout => "timeout",
            Decider::Misreading => "agent",
            Decider::Person | Decider::Unstated => TERMINAL,
        };
        self.by = Some(by.into());
    }
}

/// An entry as a file holds it. Lines are in the order of writing, which is not that of asking.
#[derive(Serialize, Deserialize)]
struct Line<E> {
    #[serde(flatten)]
    entry: E,
    /// Nothing above this line was asked later. 0.2.0 didn't write it.
    written_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
struct Unconfirmed<E> {
    entry: Entry,
    #[serde(rename = "search")]
    evidence: E,
}

pub struct Log<'a>(pub &'a Home);

impl Log<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.0.data().join("log").join(name)
    }

    fn evidence_file(&self, id: RequestId) -> PathBuf {
        self.path(&format!("unconfirmed/{id}.json"))
    }

    /// It waits for no other process: an entry is one write to the end of the file.
    pub fn add(&self, entry: &Entry) -> Result<()> {
        let current = self.path("current.jsonl");
        let is_full = || current.metadata().is_ok_and(|file| file.len() >= FILE_BYTES);
        if is_full() {
            // Whoever holds the lock is replacing the file, or has just done so.
            let lock = files::append(&self.path("current.lock"))?;
            if lock.try_lock().is_ok() && is_full() {
                fs::rename(&current, self.path("previous.jsonl"))?;
            }
        }
        let line = Line { entry, written_at: Some(Timestamp::now()) };
        // The line break comes first, to end any line that a full disk cut short.
        let line = format!("\n{}", serde_json::to_string(&line)?);
        Ok(files::append(&current)?.write_all(line.as_bytes())?)
    }

    /// Writes an entry again, now that it is known how its call was settled.
    pub(crate) fn add_corrected(&self, mut entry: Entry, ruling: Ruling) -> Result<()> {
        entry.correct(ruling);
        self.add(&entry)
    }

    /// Adds an unconfirmed entry, with what its agent's module needs to confirm it later.
    pub(crate) fn add_to_confirm(
        &self,
        mut entry: Entry,
        evidence: serde_json::Value,
    ) -> Result<()> {
        entry.confirmed = false;
        self.add(&entry)?;
        let mut file = files::append(&self.evidence_file(entry.id))?;
        Ok(file.write_all(&serde_json::to_vec(&Unconfirmed { entry, evidence })?)?)
    }

    /// The entries that may yet be confirmed.
    pub(crate) fn unconfirmed(&self) -> Vec<RequestId> {
        let files = fs::read_dir(self.path("unconfirmed")).into_iter().flatten().flatten();
        files.filter_map(|file| file.path().file_stem()?.to_str()?.parse().ok()).collect()
    }

    /// Has `look_up` check each of these entries that `is_wanted` or is about to be given up on, and
    /// corrects them.
    pub(crate) fn confirm_with<E: DeserializeOwned>(
        &self,
        ids: &[RequestId],
        is_wanted: impl Fn(&E) -> bool,
        look_up: impl Fn(E) -> Confirmation,
    ) -> Result<()> {
        for path in ids.iter().map(|&id| self.evidence_file(id)) {
            let age = path.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
            let mut done = age.is_some_and(|age| age > CONFIRM_WITHIN);
            let json = fs::read(&path).unwrap_or_default();
            if let Ok(Unconfirmed { entry, evidence }) = serde_json::from_slice(&json)
                && (done || is_wanted(&evidence))
                && let Confirmation::Ended(ruling) = look_up(evidence)
            {
                done = true;
                if let Some(ruling) = ruling {
                    self.add_corrected(entry, ruling)?;
                }
            }
            if done {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// The `count` entries that were asked last, oldest first, each in its latest form. It reads no
    /// further back than it must.
    pub fn last(&self, count: usize) -> Result<Vec<Entry>> {
        let (mut newest, mut seen) = (BTreeMap::new(), HashSet::new());
        let mut has_all_after = |line: &[u8]| {
            let Line::<Entry> { entry, written_at } = serde_json::from_slice(line).ok()?;
            if seen.insert(entry.id) {
                newest.insert((entry.asked_at, entry.id), entry);
            }
            if newest.len() > count {
                newest.pop_first();
            }
            let (&(oldest_asked_at, _), _) = newest.first_key_value()?;
            (newest.len() == count && written_at? < oldest_asked_at).then_some(())
        };
        for path in ["current.jsonl", "previous.jsonl"].map(|name| self.path(name)) {
            let found = match find_in_last(u64::MAX, &path, &mut has_all_after) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                found => found.with_context(|| format!("can't read {}", path.display()))?,
            };
            if found.is_some() {
                break;
            }
        }
        Ok(newest.into_values().collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn line(id: RequestId, asked_at: i64, written_at: Option<i64>, outcome: &str) -> String {
        let line = json!({
            "id": id, "asked_at": asked_at, "written_at": written_at, "outcome": outcome,
            "took_ms": 0, "kind": Kind::Question, "project": "shop", "title": "Run a command",
            "summary": "make ".repeat(2000), "risk": Risk::Danger, "confirmed": true, "pushes": [],
        });
        format!("\n{line}")
    }

    #[test]
    fn the_last_entries_are_found_however_late_each_was_written_and_older_lines_are_not_read() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let (log, id, corrected) = (Log(&home), RequestId::random, RequestId::random());
        let previous = [
            // No real log has this line: it shows whether the reader has come this far.
            line(id(), 99, None, "allowed"),
            line(id(), 1, Some(2), "allowed"),
            line(corrected, 30, Some(31), "settled"),
            line(id(), 40, Some(41), "allowed"),
        ];
        let current = [
            line(id(), 10, Some(50), "expired"),
            line(id(), 20, None, "allowed"),
            "\n{\"id\": \"cut sh".into(),
            line(corrected, 30, Some(60), "denied"),
        ];
        for (name, lines) in [("previous.jsonl", previous), ("current.jsonl", current)] {
            files::write_private(&log.path(name), lines.concat().as_bytes()).unwrap();
        }
        let asked =
            |count| log.last(count).unwrap().iter().map(|it| it.asked_at.0).collect::<Vec<_>>();
        assert_eq!(asked(1), [40]);
        assert_eq!(asked(3), [20, 30, 40]);
        assert_eq!(asked(usize::MAX), [1, 10, 20, 30, 40, 99]);
        assert_eq!(log.last(2).unwrap()[0].outcome, Resolution::Denied);
    }
}
