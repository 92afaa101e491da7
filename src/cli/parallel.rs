//! Running cases side by side, with a progress bar once a run proves long.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// A run that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Args, Clone, Copy)]
pub struct Jobs {
    /// How many to run at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = count, display_order = 92)]
    jobs: Option<usize>,
}

fn count(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|count| *count > 0).ok_or("give a whole number, 1 or more")
}

impl Jobs {
    /// The results in the order of the items.
    pub fn map<T: Sync, R: Send>(self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        with_progress(items.len(), |bar| {
            let step = |item| {
                let result = work(item);
                bar.inc(1);
                result
            };
            match self.pool(items.len()) {
                Some(pool) => pool.install(|| items.par_iter().with_max_len(1).map(step).collect()),
                None => items.iter().map(step).collect(),
            }
        })
    }

    /// `None` when this thread is enough, or no other can be started.
    fn pool(self, items: usize) -> Option<rayon::ThreadPool> {
        if items < 2 {
            return None;
        }
        let threads = self.jobs.or_else(|| thread::available_parallelism().ok().map(usize::from))?.min(items);
        (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok())?
    }
}

fn with_progress<R>(steps: usize, work: impl FnOnce(&ProgressBar) -> R) -> R {
    let bar = &ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::hidden());
    if !io::stderr().is_terminal() {
        return work(bar);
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
        work(bar)
    })
}
