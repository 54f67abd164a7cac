//! Reads whole lines from either end of a file that can be gigabytes long.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

/// A process keeps the memory of its largest read, so none is longer than this, or than one line.
const LOOK_BYTES: u64 = 16 * 1024;
/// How far from either end a line can be found.
const MAX_READ_BYTES: u64 = 256 * 1024;

/// The first value that `find` gives for a line, from the file's start on.
pub(crate) fn find_in_head<T>(path: &Path, mut find: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let (file, length) = open(path).ok()?;
    let (mut head, mut line) = (BufReader::new(file.take(length.min(MAX_READ_BYTES))), Vec::new());
    while head.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
        if let Some(found) = find(&line) {
            return Some(found);
        }
        line.clear();
    }
    None
}

/// The first value that `find` gives for a line, from the file's end back. The last line may be
/// half written.
pub(crate) fn find_in_tail<T>(path: &Path, find: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    find_in_last(MAX_READ_BYTES, path, find).ok()?
}

/// The same, for a caller that chooses how far back to look and must know of a failure.
pub(crate) fn find_in_last<T>(
    max_bytes: u64,
    path: &Path,
    mut find: impl FnMut(&[u8]) -> Option<T>,
) -> io::Result<Option<T>> {
    let (file, length) = open(path)?;
    let (limit, mut look_end, mut line_end) = (length.saturating_sub(max_bytes), length, length);
    while look_end > limit {
        let start = look_end.saturating_sub(LOOK_BYTES).max(limit);
        let look = read(&file, start, look_end)?;
        let breaks = look.iter().enumerate().rev().filter(|(_, byte)| **byte == b'\n');
        for at in breaks.map(|(at, _)| at + 1).chain((start == 0).then_some(0)) {
            let line_start = start + at as u64;
            let found = match look.get(at..(line_end - start) as usize) {
                Some([]) => None,
                Some(line) => find(line),
                None => find(&read(&file, line_start, line_end)?),
            };
            if found.is_some() {
                return Ok(found);
            }
            line_end = line_start;
        }
        look_end = start;
    }
    Ok(None)
}

/// What one look at the end gives. It may start in the middle of a line.
pub(crate) fn last_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (file, length) = open(path)?;
    read(&file, length.saturating_sub(LOOK_BYTES), length)
}

/// Opening a pipe doesn't block, and its length is 0.
fn open(path: &Path) -> io::Result<(File, u64)> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let length = file.metadata()?.len();
    Ok((file, length))
}

fn read(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start) as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_near_an_end_is_seen_once_and_whole_and_none_from_the_middle() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let line = |number: usize| format!("{number:099}\n");
        std::fs::write(&file, (0..10_000).map(line).collect::<String>()).unwrap();
        let near_an_end = MAX_READ_BYTES as usize / 100;

        let mut seen = Vec::new();
        let mut collect = |bytes: &[u8]| {
            seen.push(String::from_utf8(bytes.into()).unwrap());
            None::<()>
        };
        find_in_head(file.path(), &mut collect);
        find_in_tail(file.path(), &mut collect);
        let expected = (0..near_an_end).chain((10_000 - near_an_end..10_000).rev());
        assert_eq!(seen, expected.map(line).collect::<Vec<_>>());
    }

    #[test]
    fn lines_longer_than_a_look_are_seen_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lengths = [1, 100_000, LOOK_BYTES as usize, 2, 40_000, 3];
        std::fs::write(&file, lengths.map(|it| "x".repeat(it - 1) + "\n").concat()).unwrap();

        let mut seen = Vec::new();
        find_in_tail(file.path(), |line| {
            seen.insert(0, line.len());
            None::<()>
        });
        assert_eq!(seen, lengths);
    }
}
