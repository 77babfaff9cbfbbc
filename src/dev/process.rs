//! Child processes and folders that end with this process, however it ends.
//!
//! Each has a shell beside it that waits on a pipe from us. The pipe closes even if we are killed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

const START_PATIENCE: Duration = Duration::from_secs(120);

/// `exec` gives the program the shell's process id. The watcher is forked twice, since Postgres takes
/// the end of any child for a crash.
const TETHER: &str = r#"
    exec 3<&0 </dev/null
    ( ( read -r _ <&3 || { kill -s CONT $$; kill -s "$0" $$; } ) >/dev/null 2>&1 & )
    exec "$@" 3<&-"#;

pub struct Process {
    child: Child,
    /// Apart from `child`, whose `wait` would close it.
    tether: Option<std::process::ChildStdin>,
    log: PathBuf,
}

impl Process {
    /// A command for `program`, which gets `stop` when the [`Process`] is dropped or we die.
    pub fn command(program: impl AsRef<OsStr>, stop: Signal) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", TETHER, stop.as_str().trim_start_matches("SIG")])
            .arg(program);
        // Its own group, so that Ctrl-C stops us first and the stores last.
        command.process_group(0);
        command
    }

    /// Starts the command, and returns when it has logged a line with `ready` in it, with that line.
    pub fn start(command: &mut Command, log: &Path, ready: &str) -> Result<(Self, String)> {
        let file = File::create(log).with_context(|| format!("creating {}", log.display()))?;
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(file.try_clone()?)
            .stderr(file)
            .spawn()?;
        let mut process = Self {
            tether: child.stdin.take(),
            child,
            log: log.into(),
        };
        let started = Instant::now();
        loop {
            let has_ended = process.child.try_wait()?.is_some();
            let log = process.log();
            if let Some(line) = log
                .split_inclusive('\n')
                .find(|line| line.contains(ready) && line.ends_with('\n'))
            {
                return Ok((process, line.into()));
            }
            if has_ended || started.elapsed() > START_PATIENCE {
                bail!(
                    "{} did not start:\n{log}",
                    command.get_args().nth(3).unwrap_or_default().display()
                );
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into()
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.tether.is_some() {
            _ = kill(Pid::from_raw(self.pid() as i32), signal);
        }
    }

    /// Ends the process with `signal`, and waits for it.
    pub fn end(&mut self, signal: Signal) -> Result<ExitStatus> {
        self.signal(signal);
        self.signal(Signal::SIGCONT);
        // A line lets the watcher go quietly, so that it cannot signal a stranger who gets the id later.
        if let Some(mut tether) = self.tether.take() {
            _ = tether.write_all(b"\n");
        }
        Ok(self.child.wait()?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tether.take();
        _ = self.child.wait();
    }
}

/// A port below the range that outgoing connections use, so a server can be restarted on it.
pub fn free_port() -> u16 {
    let candidates = std::iter::repeat_with(|| rand::random_range(10_000..32_000));
    candidates
        .take(1_000)
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap_or_default()
}

/// Tries again if another process took the port between our look and the server's start.
pub fn on_free_port<T>(mut start: impl FnMut(u16) -> Result<T>) -> Result<T> {
    let port_was_taken =
        |error: &anyhow::Error| error.to_string().contains("ddress already in use");
    let mut attempts = (0..5).map(|_| start(free_port()));
    attempts
        .find(|attempt| !attempt.as_ref().is_err_and(port_was_taken))
        .context("no free port was found")?
}

/// A temporary folder.
pub struct Scratch {
    folder: tempfile::TempDir,
    sweeper: Child,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("hotseat-").tempdir()?;
        // Postgres runs as another user when we are root, and must get through to its own folder.
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o711))?;
        let mut sweeper = Command::new("/bin/sh");
        sweeper
            .args(["-c", r#"read -r _; sleep 2; rm -rf "$0""#])
            .arg(folder.path())
            .process_group(0);
        let sweeper = sweeper
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { folder, sweeper })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = self.sweeper.kill();
        _ = self.sweeper.wait();
    }
}

/// Writes a file that only its owner can read.
pub fn write_private(path: &Path, content: &str) -> Result<()> {
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path);
    file.and_then(|mut file| file.write_all(content.as_bytes()))
        .with_context(|| format!("writing {}", path.display()))
}
