//! A progress bar, once a run proves long.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A run that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// `work` is given a function to call after each of its steps.
pub fn with_progress<R>(steps: usize, work: impl FnOnce(&(dyn Fn() + Sync)) -> R) -> R {
    let bar = &ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::hidden());
    if !io::stderr().is_terminal() {
        return work(&|| bar.inc(1));
    }
    if let Ok(style) = ProgressStyle::with_template("[{bar:30}] {pos}/{len} {elapsed}") {
        bar.set_style(style.progress_chars("=> "));
    }
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                if bar.is_hidden() {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                }
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let _running = running;
        work(&|| bar.inc(1))
    })
}
