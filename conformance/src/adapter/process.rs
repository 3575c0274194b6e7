//! A child process that can neither block its parent, nor fill its memory, nor outlive it.
//!
//! Each pipe has a thread of its own, so that every wait has a deadline.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// The bytes of one read from a pipe.
const CHUNK: usize = 1 << 16;
/// The last bytes of standard error that are kept.
const STDERR_BYTES: usize = 4096;
/// How long a process gets to end by itself, and its last words to arrive.
const GRACE: Duration = Duration::from_secs(1);
/// How often a wait looks whether the process has ended, while its children may hold its pipes open.
const POLL: Duration = Duration::from_millis(100);

/// Why no line came.
pub(super) enum Fault {
    Exited(String),
    Silent,
    Flooded(usize),
}

#[derive(Debug)]
pub(super) struct Process {
    child: Child,
    watchdog: Option<Child>,
    requests: Option<Sender<String>>,
    chunks: Receiver<Vec<u8>>,
    /// Output that is read and not yet returned as a line.
    pending: Vec<u8>,
    stderr: Arc<Mutex<Vec<u8>>>,
    /// Disconnects when standard error is closed.
    stderr_open: Receiver<()>,
}

/// Puts the command in a new process group, whose leader kills the whole group when its standard
/// input closes. Only we hold that pipe, so it closes however we end, even by SIGKILL.
#[cfg(unix)]
fn watch(command: &mut Command) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;

    let mut leader = Command::new("/bin/sh");
    leader.args(["-c", "read _; kill -s KILL 0"]).process_group(0);
    let leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    command.process_group(leader.id().cast_signed());
    Ok(Some(leader))
}

#[cfg(not(unix))]
fn watch(_: &mut Command) -> io::Result<Option<Child>> {
    Ok(None)
}

/// Hands what comes from a pipe to `take`, until either has had enough.
fn pump(mut pipe: impl Read + Send + 'static, mut take: impl FnMut(&[u8]) -> bool + Send + 'static) {
    thread::spawn(move || {
        let mut buffer = vec![0; CHUNK];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length) if length > 0 && take(&buffer[..length]) => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    });
}

impl Process {
    pub(super) fn start(program: &OsStr, arguments: &[OsString]) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut watchdog = watch(&mut command)?;
        let mut child = command.spawn().inspect_err(|_| _ = watchdog.as_mut().map(Child::wait))?;
        let (Some(mut stdin), Some(stdout), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };

        let (requests, lines) = mpsc::channel::<String>();
        thread::spawn(move || lines.into_iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let (sender, chunks) = mpsc::sync_channel(1);
        pump(stdout, move |chunk| sender.send(chunk.to_vec()).is_ok());
        let stderr = Arc::new(Mutex::new(Vec::new()));
        let (tail, (open, stderr_open)) = (Arc::clone(&stderr), mpsc::channel());
        pump(errors, move |chunk| {
            let _held = &open;
            let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
            tail.extend_from_slice(chunk);
            let excess = tail.len().saturating_sub(STDERR_BYTES);
            tail.drain(..excess);
            true
        });
        Ok(Self { child, watchdog, requests: Some(requests), chunks, pending: Vec::new(), stderr, stderr_open })
    }

    /// Queues a line. If the process no longer reads, that shows when its answer is awaited.
    pub(super) fn send(&mut self, line: String) {
        self.take_stderr();
        if let Some(requests) = &self.requests {
            _ = requests.send(line + "\n");
        }
    }

    /// The next line that is not blank, if it comes within `wait` and `limit` bytes.
    pub(super) fn read_line(&mut self, wait: Duration, limit: usize) -> Result<String, Fault> {
        let (mut left, mut searched, mut read, mut ended) = (wait, 0, 0, None);
        loop {
            self.pending.drain(..self.pending.len() - self.pending.trim_ascii_start().len());
            if let Some(length) = self.pending[searched..].iter().position(|&byte| byte == b'\n') {
                let line: Vec<u8> = self.pending.drain(..=searched + length).collect();
                return Ok(String::from_utf8_lossy(line.trim_ascii()).into_owned());
            }
            searched = self.pending.len();
            if read > limit {
                return Err(Fault::Flooded(limit));
            }
            if left.is_zero() {
                return Err(Fault::Silent);
            }
            let start = Instant::now();
            let received = self.chunks.recv_timeout(left.min(POLL));
            // Time in which the whole run was suspended is not held against the adapter.
            left = left.saturating_sub(start.elapsed().min(2 * POLL));
            match received {
                Ok(chunk) => {
                    read += chunk.len();
                    self.pending.extend(chunk);
                }
                // One more round, after it has ended, lets its last output arrive.
                Err(RecvTimeoutError::Timeout) if ended.is_none() => ended = self.child.try_wait().ok().flatten(),
                Err(_) => return Err(Fault::Exited(self.await_end().unwrap_or_else(|| "it closed its output".into()))),
            }
        }
    }

    /// How the process ended, if it does so in time.
    fn await_end(&mut self) -> Option<String> {
        let start = Instant::now();
        while start.elapsed() < GRACE {
            if let Some(status) = self.child.try_wait().ok()? {
                return Some(status.to_string());
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    /// The end of what came on standard error since the last request.
    pub(super) fn take_stderr(&mut self) -> String {
        let bytes = std::mem::take(&mut *self.stderr.lock().unwrap_or_else(PoisonError::into_inner));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Closes its input, lets it end by itself, and then kills whatever is left.
    pub(super) fn finish(mut self) {
        self.requests = None;
        self.await_end();
    }

    /// Kills it and all that it started, and returns the end of its standard error.
    pub(super) fn kill(mut self) -> String {
        self.stop();
        _ = self.stderr_open.recv_timeout(GRACE);
        self.take_stderr()
    }

    fn stop(&mut self) {
        // Waiting closes the watchdog's input first, which sets it off.
        _ = self.watchdog.as_mut().map(Child::wait);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}
