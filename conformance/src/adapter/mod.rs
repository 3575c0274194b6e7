//! Both ends of the adapter protocol: one JSON object per line on standard input and output.
//!
//! An adapter that crashes, hangs, prints noise or floods its output fails the case at hand, is
//! killed with all that it started, and is started afresh for the next case.

mod process;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::time::Duration;

use ot_std::format::ProblemFile;

use crate::{Answer, Attempt, Check, Description, Error, Method, Request, Solver, Status, Violation};
use process::{Fault, Process};

/// The first case of a shape gets this many times the timeout, for compilers such as JAX's.
const FIRST_OF_SHAPE: f64 = 3.0;
/// A case gets the timeout once more for each of this many cells, or batches.
const CELLS_PER_TIMEOUT: f64 = 5000.0;
const BATCHES_PER_TIMEOUT: f64 = 500.0;
/// The least time that an adapter gets to import its library and describe itself.
const LEAST_STARTUP: Duration = Duration::from_secs(10);
/// A line may take this many bytes, and this many more for each number that a full answer has.
const LINE_BYTES: usize = 1 << 20;
const BYTES_PER_NUMBER: usize = 128;
/// A method that has hung this often and never answered is not waited for again.
const HANGS_TO_GIVE_UP: usize = 5;
/// The characters of a wrong line that are shown.
const EXCERPT: usize = 160;

/// A solver in another process.
///
/// ```no_run
/// use std::time::Duration;
/// use ot_conformance::adapter::Adapter;
///
/// let adapter = Adapter::start(["python", "adapter.py"], Duration::from_secs(10))?;
/// ot_conformance::assert_conforms(adapter);
/// # Ok::<(), ot_conformance::Error>(())
/// ```
#[derive(Debug)]
pub struct Adapter {
    command: Vec<OsString>,
    timeout: Duration,
    description: Description,
    process: Option<Process>,
    /// The shapes that the present process has seen.
    shapes: HashSet<(Method, usize, usize, usize)>,
    /// The hangs of each method that has never answered.
    hangs: HashMap<Method, usize>,
}

impl Adapter {
    /// Starts a program, with its arguments, and reads its first line. A small case gets `timeout`
    /// to be answered in; a large one, or the first of its shape, gets longer.
    ///
    /// # Errors
    /// If the program does not start, or does not describe itself in time.
    pub fn start(command: impl IntoIterator<Item = impl Into<OsString>>, timeout: Duration) -> Result<Self, Error> {
        let command: Vec<OsString> = command.into_iter().map(Into::into).collect();
        let (process, description) = launch(&command, timeout)?;
        let hangs = description.methods.keys().map(|&method| (method, 0)).collect();
        Ok(Self { command, timeout, description, process: Some(process), shapes: HashSet::new(), hangs })
    }

    fn exchange(&mut self, process: &mut Process, request: &Request) -> Result<Answer, Violation> {
        let problem = &request.problem;
        let axes = problem.points.as_ref().and_then(|clouds| clouds.x.first()).map_or(0, Vec::len);
        let is_new = self.shapes.insert((request.method, problem.n(), problem.m(), axes));
        let size =
            1.0 + problem.cost.len() as f64 / CELLS_PER_TIMEOUT + (request.batches - 1) as f64 / BATCHES_PER_TIMEOUT;
        let wait = scaled(self.timeout, size.floor() * if is_new { FIRST_OF_SHAPE } else { 1.0 });
        let limit = LINE_BYTES + BYTES_PER_NUMBER * (problem.cost.len() + problem.n() * axes);

        process.send(request.to_file().to_json());
        let line = process.read_line(wait, limit).map_err(|fault| fault.violation(wait))?;
        let protocol = |cause: String| Violation::new(Check::Protocol, format!("{cause}: {}", excerpt(&line)));
        let answer = Answer::from_json(&line);
        let answer = answer.map_err(|error| protocol(format!("a line on standard output is not a reply ({error})")))?;
        if answer.id.as_ref() != Some(&request.id) {
            return Err(protocol("the reply does not have the request's id".into()));
        }
        Ok(answer)
    }
}

fn scaled(time: Duration, factor: f64) -> Duration {
    Duration::try_from_secs_f64(time.as_secs_f64() * factor).unwrap_or(Duration::MAX)
}

fn excerpt(line: &str) -> String {
    let start: String = line.chars().take(EXCERPT).collect();
    format!("{start:?}{}", if start.len() < line.len() { "…" } else { "" })
}

fn launch(command: &[OsString], timeout: Duration) -> Result<(Process, Description), Error> {
    let (program, arguments) = command.split_first().ok_or_else(|| Error::Adapter("the command is empty".into()))?;
    let cannot_start = |error| Error::Adapter(format!("cannot start {}: {error}", program.display()));
    let mut process = Process::start(program, arguments).map_err(cannot_start)?;
    let wait = scaled(timeout, FIRST_OF_SHAPE).max(LEAST_STARTUP);
    let cause = match process.read_line(wait, LINE_BYTES) {
        Ok(line) => match Description::from_json(&line) {
            Ok(description) => return Ok((process, description)),
            Err(error) => {
                format!("{error}. It is {}. Anything but the protocol belongs on standard error", excerpt(&line))
            }
        },
        Err(fault) => format!("the adapter did not describe itself: {}", fault.violation(wait).message),
    };
    Err(Error::Adapter(format!("{cause}\n{}", process.kill()).trim_end().into()))
}

impl Fault {
    fn violation(self, wait: Duration) -> Violation {
        match self {
            Self::Exited(how) => Violation::new(Check::Crash, format!("it ended without an answer ({how})")),
            Self::Silent => {
                Violation::new(Check::Timeout, format!("it wrote no whole line in {wait:?}; does it flush?"))
            }
            Self::Flooded(limit) => {
                Violation::new(Check::Protocol, format!("it wrote {limit} bytes without ending a line"))
            }
        }
    }
}

impl Solver for Adapter {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn solve(&mut self, request: &Request) -> Answer {
        self.attempt(request).into_answer()
    }

    fn attempt(&mut self, request: &Request) -> Attempt {
        let failed = |check, message: String| Attempt::new(Err(Violation::new(check, message)), String::new());
        if self.hangs.get(&request.method) == Some(&HANGS_TO_GIVE_UP) {
            return failed(
                Check::Timeout,
                format!("not sent: it hung on its first {HANGS_TO_GIVE_UP} cases of this method"),
            );
        }
        let restart = || launch(&self.command, self.timeout).map(|(process, _)| process);
        let mut process = match self.process.take().map_or_else(restart, Ok) {
            Ok(process) => process,
            Err(error) => return failed(Check::Crash, format!("it could not be restarted: {error}")),
        };
        let answer = self.exchange(&mut process, request);
        let Err(violation) = &answer else {
            self.hangs.remove(&request.method);
            return Attempt::new(answer, self.process.insert(process).take_stderr());
        };
        if let Some(hangs) = self.hangs.get_mut(&request.method) {
            *hangs += usize::from(violation.check == Check::Timeout);
        }
        self.shapes.clear();
        Attempt::new(answer, process.kill())
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            process.finish();
        }
    }
}

/// Speaks the protocol for a solver, until `input` ends. A line that is no request is rejected.
///
/// ```
/// let request = r#"{"id": "dirac", "method": "exact", "a": [1], "b": [1], "cost": [[2]]}"#;
/// let mut output = Vec::new();
/// ot_conformance::adapter::serve(ot_conformance::ours::Std, request.as_bytes(), &mut output)?;
/// assert!(String::from_utf8_lossy(&output).contains(r#""status":"optimal","value":2"#));
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
/// If reading or writing fails.
pub fn serve(mut solver: impl Solver, input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let description = solver.describe();
    let mut send = |line: String| writeln!(output, "{line}").and_then(|()| output.flush());
    send(description.to_json())?;
    for line in input.split(b'\n') {
        let line = line?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let answer = match ProblemFile::from_json(&String::from_utf8_lossy(&line)) {
            Ok(file) => reply(&mut solver, &description, file),
            Err(error) => Answer::rejected("bad-file", error.to_string()),
        };
        send(answer.to_json())?;
    }
    Ok(())
}

fn reply(solver: &mut impl Solver, description: &Description, file: ProblemFile) -> Answer {
    let (id, changes_totals) = (file.id.clone(), file.normalize || file.partial);
    let precision = description.methods.values().next().map(|promises| promises.precision).unwrap_or_default();
    let mut answer = match Request::from_file(file, precision) {
        Ok(request) if changes_totals || !description.methods.contains_key(&request.method) => {
            Answer::new(Status::Unsupported)
        }
        Ok(request) => solver.attempt(&request).into_answer(),
        Err(error) => Answer::rejected("shape-mismatch", error.to_string()),
    };
    answer.id = id;
    answer
}
