//! How one run of the hook is started and ended, whatever goes wrong in it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Stdio;

use anyhow::{Context, Result, anyhow};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::os::stopping;

/// Runs a hook's work on this thread, and returns as soon as that is done.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // It is large, and each move would otherwise copy it to more of the stack.
    let work = Box::pin(work);
    let result = runtime.block_on(async {
        stopping::survive_file_size_limit()?;
        work.await
    });
    // A name lookup or a write that hangs must not keep the hook from exiting.
    runtime.shutdown_background();
    result
}

/// Turns a panic into an error, since a hook must answer its agent whatever happens.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    // The panic's own message is on stderr by then.
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("the hook crashed")))
}

/// Runs this program again with the same arguments, as a process that can outlive this one, and gives
/// it `event` on stdin. `prepare` tells it what it is for.
pub(crate) async fn run_again_detached(
    event: &[u8],
    prepare: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Child> {
    let mut arguments = std::env::args_os();
    let mut command = Command::new(arguments.next().context("this program has no name")?);
    // An agent waits for any process that holds the hook's own output, and kills the hook's group.
    command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    let mut child =
        prepare(command.stdin(Stdio::piped())).spawn().context("can't start a second process")?;
    // Its input is closed at the end of this line, which tells it that the event is whole.
    child.stdin.take().context("that process has no input")?.write_all(event).await?;
    Ok(child)
}
