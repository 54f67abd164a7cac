//! Talking to a person, or to a script. Results go to stdout and guidance to stderr, and nothing
//! printed can drive the terminal.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use wristpass_protocol::text::{visible, visible_line};
use wristpass_protocol::time::Timestamp;

const PROGRESS_EVERY: Duration = Duration::from_millis(2500);

/// Prints a result. A reader that has had enough, as `head` has, is no failure.
pub(crate) fn print(text: &str) -> Result<()> {
    write_line(&visible(text))
}

/// Prints one line of JSON.
pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    write_line(&serde_json::to_string(value)?)
}

fn write_line(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("can't write to stdout"),
    }
}

/// Prints guidance. A terminal gets it broken between words, but for indented lines, which are
/// there to be copied.
pub(crate) fn note(text: &str) {
    let size = dialoguer::console::Term::stderr().size_checked();
    let options = textwrap::Options::new(size.map_or(usize::MAX, |(_, columns)| columns.into()))
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    for line in visible(text).split('\n') {
        let is_kept = size.is_none() || line.starts_with(' ');
        let line = if is_kept { line.into() } else { textwrap::fill(line, &options) };
        let _ = writeln!(io::stderr(), "{line}");
    }
}

/// Says `what` if the work is slow, and adds a dot every few seconds until it ends.
pub(crate) async fn with_progress<T>(what: &str, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    let mut is_slow = false;
    loop {
        if let Ok(result) = tokio::time::timeout(PROGRESS_EVERY, &mut work).await {
            if is_slow {
                note("");
            }
            return result;
        }
        let _ = write!(io::stderr(), "{}.", if is_slow { "" } else { what });
        is_slow = true;
    }
}

pub(crate) fn print_qr_code(text: &str) -> Result<()> {
    // A screen has no smudges to correct, and the least correction makes the smallest picture.
    let code = qrcode::QrCode::with_error_correction_level(text, qrcode::EcLevel::L)
        .ok()
        .context("the link is too long for a QR code")?;
    let picture = code.render::<qrcode::render::unicode::Dense1x2>().build();
    // Black on white, whatever the terminal's theme.
    picture.lines().try_for_each(|line| write_line(&format!("\x1b[30;107m{line}\x1b[0m")))
}

/// In columns. `None` unless stdout is a terminal.
pub(crate) fn width() -> Option<usize> {
    dialoguer::console::Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Whether a person is there to answer questions.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
}

/// No, where there is no one to ask.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    ask_yes_or_no(question, true)
}

/// The same, for what a stray Enter must not do.
pub(crate) fn confirm_deliberately(question: &str) -> Result<bool> {
    ask_yes_or_no(question, false)
}

fn ask_yes_or_no(question: &str, default: bool) -> Result<bool> {
    let dialog = dialoguer::Confirm::new().with_prompt(visible(question)).default(default);
    Ok(is_interactive() && answered(dialog.wait_for_newline(true).interact())?)
}

/// A dialog's answer. One that Ctrl-C ends leaves the cursor hidden.
pub(crate) fn answered<T>(answer: dialoguer::Result<T>) -> Result<T> {
    answer.or_else(|dialoguer::Error::IO(error)| {
        dialoguer::console::Term::stderr().show_cursor()?;
        ensure!(error.kind() != io::ErrorKind::Interrupted, "interrupted");
        Err(error).context("can't read your answer")
    })
}

/// Pads every column but the last to its widest cell. No cell can start a line of its own.
pub(crate) fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let rows: Vec<[String; N]> =
        rows.iter().map(|row| row.each_ref().map(|cell| visible_line(cell))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn local_time(time: Timestamp) -> String {
    let time = jiff::Timestamp::from_millisecond(time.0).unwrap_or(jiff::Timestamp::MAX);
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}

/// Such as `40 s`, `5 min` or `3 days`.
pub(crate) fn rough_length(length: Duration) -> String {
    match length.as_secs() / 60 {
        0 => format!("{} s", length.as_secs()),
        minutes @ ..120 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} h", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    }
}

/// Reads `90s`, `5m` or `1h 30m`. A bare number is seconds.
pub(crate) fn duration(typed: &str) -> Result<Duration> {
    let typed = typed.trim();
    let seconds = typed.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or(humantime::parse_duration(typed).ok()).context("write it as 90s, 5m or 2h")
}

/// The name by which a script knows this value.
pub(crate) fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}
