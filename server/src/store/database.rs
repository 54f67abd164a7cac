//! The database file: durable commits, readable by its owner alone, and never used by a version
//! that doesn't know its schema.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};
use wristpass_protocol::time::Timestamp;

use super::tx::{Change, Tx};
use crate::refusal::{Refusal, Result, is_disk_full};

const MIGRATIONS: &[M] = &[
    M::up(include_str!("../../migrations/0001_initial.sql")),
    M::up(include_str!("../../migrations/0002_companions.sql")),
    M::up(include_str!("../../migrations/0003_replies.sql")),
    M::up(include_str!("../../migrations/0004_receipt_updates.sql")),
    M::up(include_str!("../../migrations/0005_sessions.sql")),
    M::up(include_str!("../../migrations/0006_reminders.sql")),
    M::up(include_str!("../../migrations/0007_called_off_pairings.sql")),
];
/// More than there are statements.
const STATEMENT_CACHE: usize = 128;

pub(crate) struct Database(pub(super) Connection);

impl Database {
    /// For whoever holds the folder's lock: creates the database or brings it up to date.
    pub(crate) fn create_or_upgrade(path: &Path) -> anyhow::Result<Self> {
        Self::refuse_orphaned_log(path)?;
        // SQLite gives its other files this one's mode. An existing file must not be opened here:
        // closing it would drop the locks that SQLite holds on it in this process.
        match File::options().write(true).create_new(true).mode(0o600).open(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(error).with_context(|| format!("can't create {}", path.display()));
            }
            _ => {}
        }
        let mut database = Self::open(path)?;
        let mut upgrade = || -> anyhow::Result<()> {
            database.0.pragma_update(None, "journal_mode", "WAL")?;
            Ok(Migrations::from_slice(MIGRATIONS).to_latest(&mut database.0)?)
        };
        upgrade().map_err(|error| explain("upgrade", path.display(), error))?;
        Ok(database)
    }

    /// SQLite deletes a write-ahead log that it finds beside an empty or missing database, and that
    /// log may be all that is left of the data.
    pub(crate) fn refuse_orphaned_log(path: &Path) -> anyhow::Result<()> {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        // The log is looked at first: a first start fills the database before it makes a log.
        let logged = fs::metadata(&log).map_or(0, |file| file.len());
        let state = match path.metadata() {
            Ok(file) if logged > 0 && file.len() == 0 => "empty",
            Err(error) if logged > 0 && error.kind() == ErrorKind::NotFound => "missing",
            _ => return Ok(()),
        };
        bail!(
            "{} is {state}, though {} beside it holds {logged} bytes of changes to it. Nothing was \
             touched. Put the database back or restore a backup; to start afresh, move both away",
            path.display(),
            log.display()
        )
    }

    /// Opens a database that exists, beside a running relay if there is one.
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        let connect = || -> anyhow::Result<_> {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(path, flags)?;
            connection.set_prepared_statement_cache_capacity(STATEMENT_CACHE);
            // Or a statement with a bound `LIMIT` is compiled again at every use.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
            // On macOS only `fullfsync` reaches the disk itself. Elsewhere it does nothing.
            connection.execute_batch(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
                 PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8388608;",
            )?;
            let pending = Migrations::from_slice(MIGRATIONS).pending_migrations(&connection)?;
            Ok((connection, pending))
        };
        let path = path.display();
        let (connection, pending) = connect().map_err(|error| explain("open", &path, error))?;
        ensure!(
            pending >= 0,
            "{path} was written by a newer version of Wristpass. Upgrade, or restore a backup made by this version"
        );
        Ok(Self(connection))
    }

    /// The same, for a connection that can't change anything.
    pub(crate) fn open_for_reading(path: &Path) -> anyhow::Result<Self> {
        let reader = Self::open(path)?;
        reader.0.pragma_update(None, "query_only", true)?;
        Ok(reader)
    }

    /// Whether it has no tables, as after a first start that was cut short.
    pub(crate) fn is_blank(&mut self) -> anyhow::Result<bool> {
        let read = |tx: &mut Tx| tx.exists("SELECT 1 FROM sqlite_schema", ());
        Ok(!self.alone(TransactionBehavior::Deferred, read)?)
    }

    /// Reads every page, and fails at the first fault.
    pub(crate) fn verify(&self) -> anyhow::Result<()> {
        let verdict: String =
            self.0.query_one("PRAGMA integrity_check(1)", (), |row| row.get(0))?;
        ensure!(verdict == "ok", "{}", verdict.replace('\n', " "));
        Ok(())
    }

    /// Writes one instant of the database into an empty file, without holding up any writer.
    pub(crate) fn copy_into(&self, file: &Path) -> anyhow::Result<()> {
        let file = file.to_str().context("the path is not UTF-8")?;
        self.0.execute("VACUUM INTO ?", [file])?;
        Ok(())
    }

    /// For work that nothing in this process waits on. A failure is worded for the operator.
    pub(crate) fn write<T>(
        &mut self,
        work: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> anyhow::Result<T> {
        self.alone(TransactionBehavior::Immediate, work)
    }

    fn alone<T>(
        &mut self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> anyhow::Result<T> {
        match self.transact(behavior, Timestamp::now(), work) {
            Ok((value, _)) => Ok(value),
            Err(fault @ Refusal::Internal(_)) => {
                Err(explain("use", self.0.path().unwrap_or("the database"), fault.into()))
            }
            Err(refusal) => Err(refusal.into()),
        }
    }

    /// Any error rolls everything back, so a refused call changes nothing.
    pub(super) fn transact<T>(
        &mut self,
        behavior: TransactionBehavior,
        now: Timestamp,
        work: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<(T, Vec<Change>)> {
        let transaction = self.0.transaction_with_behavior(behavior)?;
        let mut tx = Tx { connection: &transaction, now, changes: Vec::new() };
        let value = work(&mut tx)?;
        let changes = tx.changes;
        transaction.commit()?;
        Ok((value, changes))
    }
}

fn explain(verb: &str, path: impl Display, error: anyhow::Error) -> anyhow::Error {
    let causes = || error.chain().filter_map(|cause| cause.downcast_ref::<rusqlite::Error>());
    let remedy = if causes().any(is_disk_full) {
        "The disk is full: free some space"
    } else if causes().any(|cause| cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)) {
        "Another program is writing to it: try again"
    } else {
        "Run as the user who owns it or, if it is damaged, restore a backup"
    };
    anyhow!("can't {verb} {path}: {}. {remedy}", error.root_cause())
}

impl Tx<'_> {
    /// Changes whenever another connection has written. For the writer, that is an operator's command.
    pub(crate) fn outside_version(&self) -> Result<i64> {
        self.value("PRAGMA data_version", ())
    }
}
