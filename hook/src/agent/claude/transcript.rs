//! Finds the result of one call in a transcript.
//!
//! The hook is not told the call's id, so it goes by tool and input, and counts only a result that
//! is later than its own start. Transcripts reach hundreds of megabytes, so it reads only the tail.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use wristpass_client::home::Home;
use wristpass_protocol::id::RequestId;
use wristpass_protocol::time::Timestamp;

use super::call::Call;
use super::transcript_line::TranscriptLine;
use crate::host::log::{Confirmation, Log, Ruling};
use crate::run::input;
use crate::session::reports::FieldDigests;

/// How much of the end to read, each tried in turn until one goes back far enough.
/// Parsing a megabyte takes longer than all else that a
/// hook does, but a neighbouring call's result can be several.
const TAIL_BYTES: [u64; 5] = [16 << 10, 128 << 10, 1 << 20, 8 << 20, 32 << 20];
/// A longer line is skipped.
const MAX_LINE_BYTES: u64 = 32 * 1024 * 1024;

/// Which call to look for, and where. It holds none of the input, so it can be stored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Search {
    transcript: PathBuf,
    /// How long the transcript was when the hook started.
    length: u64,
    started: Timestamp,
    tool: String,
    fields: FieldDigests,
}

impl Search {
    pub(super) fn new(transcript: PathBuf, call: &Call, started: Timestamp) -> Self {
        let length = transcript.metadata().map_or(0, |file| file.len());
        Self { transcript, length, started, tool: call.tool.clone(), fields: call.digests() }
    }

    /// Whether the call was made in the session of this transcript, or by one of its subagents.
    pub(super) fn is_in_session(&self, transcript: &Path) -> bool {
        self.transcript == transcript || self.transcript.starts_with(transcript.with_extension(""))
    }

    /// Claude Code adds defaults to an input, so only the fields that both have must agree.
    fn matches(&self, input: Option<&RawValue>) -> bool {
        let input =
            input.map(RawValue::get).filter(|json| input::check_size(json.as_bytes()).is_ok());
        let input: Value =
            input.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        self.fields.agree_with(&FieldDigests::of(&input))
    }
}

/// Corrects those of the log's entries, where their transcripts say by now who decided.
pub(super) fn confirm_log(
    home: &Home,
    ids: &[RequestId],
    is_wanted: impl Fn(&Search) -> bool,
) -> anyhow::Result<()> {
    Log(home).confirm_with(ids, is_wanted, |search| TranscriptWatch::new(search).confirmation())
}

#[derive(Debug)]
pub(super) struct TranscriptWatch {
    search: Search,
    offset: u64,
    /// The file's length at the last look.
    length: u64,
    /// The assistant message that made the calls in `open`.
    message: Value,
    /// The ids of the unfinished calls of this tool, each with whether its input matches.
    open: BTreeMap<String, bool>,
    /// Whether a hook allowed it, for each of those that a hook has decided.
    hook_decisions: BTreeMap<String, bool>,
    /// One for each matching call that has finished since the start.
    rulings: Vec<Option<Ruling>>,
    /// A message was seen to begin before the start, so no earlier line can matter.
    anchored: bool,
    any_finished: bool,
    ended: bool,
}

impl TranscriptWatch {
    pub(super) fn new(search: Search) -> Self {
        Self {
            offset: 0,
            search,
            length: 0,
            message: Value::Null,
            open: BTreeMap::new(),
            hook_decisions: BTreeMap::new(),
            rulings: Vec::new(),
            anchored: false,
            any_finished: false,
            ended: false,
        }
    }

    /// Reads what is new, and says whether the call has ended.
    pub(super) fn has_ended(&mut self) -> bool {
        let length = self.search.transcript.metadata().map_or(0, |file| file.len());
        if !self.ended && length != self.length {
            // A file that has shrunk was rewritten.
            if self.length == 0 || length < self.offset {
                self.read_tail(length.min(self.search.length));
            } else {
                self.read_on();
            }
            self.length = length;
        }
        self.ended
    }

    pub(super) fn search(&self) -> &Search {
        &self.search
    }

    pub(super) fn confirmation(&mut self) -> Confirmation {
        if self.has_ended() { Confirmation::Ended(self.ruling()) } else { Confirmation::NotYet }
    }

    /// Known once the call has ended, unless an identical call was decided otherwise.
    pub(super) fn ruling(&self) -> Option<Ruling> {
        let first = *self.rulings.first().filter(|_| self.ended)?;
        first.filter(|_| self.rulings.iter().all(|ruling| *ruling == first))
    }

    /// Starts afresh, from as little before `end` as will do.
    fn read_tail(&mut self, end: u64) {
        for tail in TAIL_BYTES {
            *self = Self { offset: end.saturating_sub(tail), ..Self::new(self.search.clone()) };
            self.read_on();
            if self.anchored || tail >= end {
                break;
            }
        }
    }

    /// A transcript that can't be read leaves the other signals to end the wait.
    fn read_on(&mut self) {
        let Ok(mut file) = File::open(&self.search.transcript) else { return };
        let Ok(_) = file.seek(SeekFrom::Start(self.offset)) else { return };
        let (mut file, mut line) = (BufReader::new(file), Vec::new());
        while !self.ended
            && let Ok(read) = file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)
            && (line.ends_with(b"\n") || read as u64 == MAX_LINE_BYTES)
        {
            self.offset += read as u64;
            if let Ok(record) = serde_json::from_slice(&line) {
                self.note(&record);
            }
            line.clear();
        }
    }

    fn note(&mut self, record: &TranscriptLine<'_>) {
        if let Some((call, allowed)) = record.hook_decision()
            && self.open.contains_key(call)
        {
            self.hook_decisions.insert(call.into(), allowed);
        }
        // Other records hold undated copies of messages, at times ahead of the original.
        if record.kind != "assistant" && record.kind != "user" {
            return;
        }
        let time = record.time();
        let since_start = time.is_some_and(|time| time > self.search.started);
        if record.kind == "assistant" && record.message.id != self.message {
            // The model speaks again only once all its calls have results. That covers a call
            // whose input doesn't match, and forgets those that a crash left open.
            self.ended = self.any_finished && since_start && self.open.values().all(|own| !own);
            self.anchored |= !self.message.is_null() && time.is_some() && !since_start;
            self.message = record.message.id.clone();
            self.open.clear();
            self.hook_decisions.clear();
        }
        for block in record.blocks() {
            if block.kind == "tool_use" && block.name == self.search.tool {
                self.open.insert(block.id, self.search.matches(block.input));
            } else if let Some(matches) = self.open.remove(&block.tool_use_id)
                && since_start
            {
                self.any_finished = true;
                if matches {
                    let by_hook = self.hook_decisions.get(&block.tool_use_id).copied();
                    self.rulings.push(record.ruling(&block, by_hook));
                    self.ended = self.open.values().all(|matches| !matches);
                }
            }
        }
    }
}
