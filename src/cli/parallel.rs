//! Running cases side by side.

use std::thread;

use clap::Args;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

#[cfg(feature = "cli")]
use super::progress::with_progress;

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
        with_progress(items.len(), |advance| {
            let step = |item| {
                let result = work(item);
                advance();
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
        if threads > 1 { ThreadPoolBuilder::new().num_threads(threads).build().ok() } else { None }
    }
}

#[cfg(not(feature = "cli"))]
fn with_progress<R>(_steps: usize, work: impl FnOnce(&(dyn Fn() + Sync)) -> R) -> R {
    work(&|| ())
}
