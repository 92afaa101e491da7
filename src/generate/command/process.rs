//! Running another program so that it leaves nothing behind: no process, and no scratch folder.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use process_wrap::std::{ChildWrapper, CommandWrap};
use tempfile::TempDir;

use crate::source::{Diagnostic, Result, limits};

/// What any program needs to start and to find its caches. Nothing else is inherited unless it is named.
const ALWAYS_PASSED: &[&str] = &["PATH", "HOME", "SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA"];
/// How much of a failed program's output is shown.
const SHOWN_LINES: usize = 40;
const SHOWN_BYTES: u64 = 16 << 10;
/// How long an interrupt waits for programs to be ended and scratch folders removed.
const GRACE: Duration = Duration::from_secs(3);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static SCRATCH_COUNT: Mutex<usize> = Mutex::new(0);
static SCRATCH_GONE: Condvar = Condvar::new();

/// A private temporary folder, and the one place where programs are run.
pub struct Scratch {
    path: PathBuf,
    // Fields drop in order, and an interrupt may end the process as soon as the guard is gone.
    _folder: TempDir,
    _guard: ExitGuard,
}

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    /// It printed more than [`limits::PRINTED_BYTES`].
    Flooded,
}

impl Ending {
    /// What to say of a program that was [`Ending::Flooded`].
    pub fn flood() -> String {
        format!("printed more than the limit of {} MiB", limits::PRINTED_BYTES >> 20)
    }
}

impl Scratch {
    /// The folder starts with an empty `out` in it.
    pub fn new() -> Result<Self> {
        let guard = ExitGuard::new();
        let create = || {
            let folder = tempfile::Builder::new().prefix("goldpath-").tempdir()?;
            let path = std::path::absolute(folder.path())?;
            ["out", "tmp"].iter().try_for_each(|name| fs::create_dir(path.join(name)))?;
            Ok(Self { path, _folder: folder, _guard: guard })
        };
        create().map_err(|error| Diagnostic::io("create a scratch folder in", &env::temp_dir(), &error).into())
    }

    pub fn out(&self) -> PathBuf {
        self.path.join("out")
    }

    /// For the copy of a fixture that is not on disk as its generator should see it.
    pub fn fixtures(&self) -> PathBuf {
        self.path.join("fixtures")
    }

    /// The programs' own temporary folder.
    pub fn temporary(&self) -> PathBuf {
        self.path.join("tmp")
    }

    /// Where the last program's standard output went.
    pub fn stdout(&self) -> PathBuf {
        self.path.join("stdout")
    }

    fn stderr(&self) -> PathBuf {
        self.path.join("stderr")
    }

    /// A command that inherits only the basics, and the variables that `also_pass` picks.
    pub fn command(&self, program: &Path, also_pass: impl Fn(&str) -> bool) -> Command {
        let passes = |name: &str| ALWAYS_PASSED.iter().any(|own| own.eq_ignore_ascii_case(name)) || also_pass(name);
        let mut command = Command::new(program);
        command.env_clear().env("TZ", "UTC").envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.temporary())));
        command.envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(passes)));
        command
    }

    /// Runs `command` to its end or its timeout, and then ends every process that it started.
    pub fn run(&self, mut command: Command, timeout: Duration) -> io::Result<Ending> {
        // Files rather than pipes: a process that outlives its parent would hold a pipe open.
        command.stdin(Stdio::null()).stdout(File::create(self.stdout())?).stderr(File::create(self.stderr())?);
        let mut group = CommandWrap::from(command);
        #[cfg(unix)]
        group.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        group.wrap(process_wrap::std::JobObject);
        let mut child = group.spawn()?;
        #[cfg(unix)]
        let _watchdog = Watchdog::start(child.id());
        let ending = self.wait(child.as_mut(), timeout);
        // This fails only if the whole group has ended already.
        if child.start_kill().is_ok() {
            child.wait()?;
        }
        ending
    }

    fn wait(&self, child: &mut dyn ChildWrapper, timeout: Duration) -> io::Result<Ending> {
        let started = Instant::now();
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(Ending::Exited(status));
            }
            if started.elapsed() >= timeout || INTERRUPTED.load(Ordering::SeqCst) {
                return Ok(Ending::TimedOut);
            }
            let size = |path: PathBuf| fs::metadata(path).map_or(0, |file| file.len());
            if size(self.stdout()) + size(self.stderr()) > limits::PRINTED_BYTES {
                return Ok(Ending::Flooded);
            }
            thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(250), Duration::from_millis(25)));
        }
    }

    /// An error that ends with the last program's standard error, or failing that its standard output.
    pub fn failure(&self, message: String) -> Diagnostic {
        let mut streams = [self.stderr(), self.stdout()].into_iter().filter_map(|path| tail(&path).ok());
        match streams.find(|text| !text.is_empty()) {
            Some(printed) => Diagnostic::error(format!("{message}\n{printed}")),
            None => Diagnostic::error(format!("{message}, and printed nothing")),
        }
    }
}

/// Kills a process group if this process dies without warning, as by SIGKILL.
///
/// It is a shell that waits for the end of a pipe, which the kernel closes whatever happens. A parent-death signal
/// would reach the program, but not what the program has started.
#[cfg(unix)]
struct Watchdog(std::process::Child);

#[cfg(unix)]
impl Watchdog {
    /// `None` on a system with no shell, where programs still run.
    fn start(group: u32) -> Option<Self> {
        use std::os::unix::process::CommandExt;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"read _; kill -s KILL -- "-$0""#, &group.to_string()]).env_clear().process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self)
    }
}

#[cfg(unix)]
impl Drop for Watchdog {
    fn drop(&mut self) {
        // Killed before its pipe closes, so that it signals no group that has since been given the number.
        if self.0.kill().is_ok() {
            drop(self.0.wait());
        }
    }
}

fn tail(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(SHOWN_BYTES).read_to_end(&mut bytes)?;
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
    let lines: Vec<&str> = text.trim().lines().collect();
    Ok(lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n"))
}

/// Delays the exit after Ctrl-C until the program is ended: in its own process group, it does not get the signal.
struct ExitGuard;

impl ExitGuard {
    fn new() -> Self {
        static HANDLER: Once = Once::new();
        // If the host program has a handler of its own, interrupts are its business.
        HANDLER.call_once(|| drop(ctrlc::set_handler(exit_when_tidy)));
        stop_if_interrupted();
        *SCRATCH_COUNT.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        *SCRATCH_COUNT.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        SCRATCH_GONE.notify_all();
        stop_if_interrupted();
    }
}

fn exit_when_tidy() {
    INTERRUPTED.store(true, Ordering::SeqCst);
    let count = SCRATCH_COUNT.lock().unwrap_or_else(PoisonError::into_inner);
    let _held_to_the_end = SCRATCH_GONE.wait_timeout_while(count, GRACE, |count| *count > 0);
    std::process::exit(130);
}

/// Keeps a worker from acting on a run that was cut short, until the handler ends the process.
fn stop_if_interrupted() {
    while INTERRUPTED.load(Ordering::SeqCst) {
        thread::park();
    }
}
