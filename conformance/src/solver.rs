//! What the gate asks of a solver. A panic is caught, and fails only its own case.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Answer, Check, Description, Request, Violation};

/// A solver under test. It need not be `Send`: the gate calls it on the caller's thread.
///
/// ```
/// use ot_conformance::{Answer, Capabilities, Description, Gate, Method, Request, Solver, Status};
///
/// struct Quitter;
///
/// impl Solver for Quitter {
///     fn describe(&self) -> Description {
///         Description::new("quitter", &[Method::Exact], &Capabilities::default())
///     }
///     fn solve(&mut self, _: &Request) -> Answer {
///         Answer::new(Status::NotConverged)
///     }
/// }
///
/// assert!(!Gate::new().only("*/plain/*").run(&mut Quitter).is_success());
/// ```
pub trait Solver {
    /// Its name, its methods and its promises.
    fn describe(&self) -> Description;

    /// Answers one request. An answer needs only a status and one of a value, a transport cost
    /// and a plan.
    fn solve(&mut self, request: &Request) -> Answer;

    /// What the gate calls. Override it only to report a timeout or a log.
    fn attempt(&mut self, request: &Request) -> Attempt {
        let answer = quietly(|| self.solve(request));
        Attempt::new(answer.map_err(|panic| Violation::new(Check::Crash, panic)), String::new())
    }
}

impl<S: Solver + ?Sized> Solver for &mut S {
    fn describe(&self) -> Description {
        (**self).describe()
    }

    fn solve(&mut self, request: &Request) -> Answer {
        (**self).solve(request)
    }

    fn attempt(&mut self, request: &Request) -> Attempt {
        (**self).attempt(request)
    }
}

/// What came of one request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The answer, or why there is none.
    pub answer: Result<Answer, Violation>,
    /// What the solver wrote to its standard error meanwhile. It is shown with a failure.
    pub stderr: String,
}

impl Attempt {
    /// An attempt from its parts.
    pub fn new(answer: Result<Answer, Violation>, stderr: String) -> Self {
        Self { answer, stderr }
    }

    /// The answer, or one with the status `error`.
    pub(crate) fn into_answer(self) -> Answer {
        self.answer.unwrap_or_else(|violation| {
            let mut answer = Answer::new(crate::Status::Error);
            answer.message = Some(violation.message);
            answer
        })
    }
}

thread_local! {
    /// Where this thread's panic goes, while a solver runs on it.
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the message of its panic without printing it. Shrinking repeats a panic
/// hundreds of times, which would bury the report. Other panics go to the hook that was there.
fn quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let keep =
                |place: &RefCell<Option<String>>| place.borrow_mut().as_mut().map(|text| *text = info.to_string());
            if !matches!(CAUGHT.try_with(keep), Ok(Some(()))) {
                previous(info);
            }
        }));
    });
    let outer = CAUGHT.replace(Some("panicked on another thread".into()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let message = CAUGHT.replace(outer).unwrap_or_default();
    result.map_err(|_| format!("it {}", message.replace('\n', " ")))
}
