//! What a dead config server costs: nodeup tries the list in order, and retries each entry.

use std::fmt;

use crate::check::{Cause, Flow};
use crate::facts::nodeup::{NodeupFacts, RetryPolicy};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retries {
    attempts: u16,
    /// Sleeps double from one second up to this.
    sleep_cap: f64,
    attempt_timeout: f64,
}

/// How an attempt on a dead address ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum DialFailure {
    /// The name does not resolve, which ends the server's turn before any retry.
    BeforeDialling,
    /// "Network is unreachable".
    AtOnce,
    /// The packets are dropped.
    TimesOut,
}

impl DialFailure {
    fn of(cause: Cause) -> Self {
        match cause {
            Cause::UnresolvableName => Self::BeforeDialling,
            Cause::AddressFamily => Self::AtOnce,
            _ => Self::TimesOut,
        }
    }
}

impl From<RetryPolicy> for Retries {
    fn from(policy: RetryPolicy) -> Self {
        let (attempts, sleep_cap) = match policy {
            RetryPolicy::Cycling => (8, 15.0),
            RetryPolicy::Capped => (100, 30.0),
            RetryPolicy::Uncapped => (100, f64::INFINITY),
        };
        Self { attempts, sleep_cap, attempt_timeout: 15.0 }
    }
}

impl From<NodeupFacts> for Retries {
    fn from(facts: NodeupFacts) -> Self {
        let policy = Self::from(facts.retry_policy.unwrap_or_default());
        Self {
            attempts: facts.attempts_per_server.unwrap_or(policy.attempts),
            sleep_cap: facts.sleep_cap_seconds.map_or(policy.sleep_cap, f64::from),
            attempt_timeout: facts.attempt_timeout_seconds.map_or(policy.attempt_timeout, f64::from),
        }
    }
}

/// The least and the most time lost: jitter adds up to a tenth to each sleep, after the cap.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Delay {
    least: f64,
    most: f64,
}

impl Retries {
    fn turn(self, failure: DialFailure) -> Delay {
        let sleeps =
            (1..self.attempts).map(|attempt| 2f64.powi(i32::from(attempt) - 1).min(self.sleep_cap)).sum::<f64>();
        let waiting = match failure {
            DialFailure::BeforeDialling => return Delay::default(),
            DialFailure::AtOnce => 0.0,
            DialFailure::TimesOut => f64::from(self.attempts) * self.attempt_timeout,
        };
        Delay { least: sleeps + waiting, most: sleeps * 1.1 + waiting }
    }

    /// The time lost before the first server that is not dead, if there is one.
    fn until_joined(self, servers: &[Option<DialFailure>]) -> Option<Delay> {
        let dead = servers.get(..servers.iter().position(Option::is_none)?)?.iter().flatten();
        let add = |sum: Delay, turn: Delay| Delay { least: sum.least + turn.least, most: sum.most + turn.most };
        Some(dead.map(|&failure| self.turn(failure)).fold(Delay::default(), add))
    }

    /// Puts the cost on each dead entry of a server list. `doomed` says that the node fails later anyway.
    pub fn price(self, servers: &mut [Flow], doomed: bool) {
        let failure = |flow: &Flow| flow.trace.blocker.as_ref().map(|blocker| DialFailure::of(blocker.cause));
        let failures: Vec<_> = servers.iter().map(failure).collect();
        let outcome = match self.until_joined(&failures).filter(|delay| !doomed && delay.least < FOR_EVER) {
            None => NEVER.to_owned(),
            Some(delay) if delay.least == 0.0 => {
                "a node joins on time as long as the servers before it answer".to_owned()
            }
            Some(delay) => format!("a node joins {delay} late"),
        };
        let is_last_resort = failures.iter().all(Option::is_some);
        for (flow, failure) in servers.iter_mut().zip(failures) {
            flow.cost = failure.map(|failure| {
                if is_last_resort || failure == DialFailure::BeforeDialling {
                    return outcome.clone();
                }
                let mut turn =
                    format!("{} for each node before the next server is tried", Seconds(self.turn(failure).least));
                if self == RetryPolicy::Cycling.into() {
                    let before = Self::from(RetryPolicy::Capped).turn(failure);
                    turn += &format!(" ({} before kOps commit 80ca0b9c20)", Seconds(before.least));
                }
                format!("{turn}; {outcome}")
            });
        }
    }
}

pub const NEVER: &str = "a node never joins";
/// A year, in seconds.
const FOR_EVER: f64 = 365.0 * 86_400.0;

struct Seconds(f64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            seconds if seconds < 600.0 => write!(f, "{seconds:.0} s"),
            seconds if seconds < FOR_EVER => write!(f, "{:.0} min", seconds / 60.0),
            _ => f.write_str("years"),
        }
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", Seconds(self.least), Seconds(self.most))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(delay: Delay) -> (f64, f64) {
        (delay.least.round(), delay.most.round())
    }

    #[test]
    fn one_dead_address_costs_what_nodeups_parameters_give() {
        for (policy, failure, cost) in [
            (RetryPolicy::Capped, DialFailure::AtOnce, (2851.0, 3136.0)),
            (RetryPolicy::Capped, DialFailure::TimesOut, (4351.0, 4636.0)),
            (RetryPolicy::Cycling, DialFailure::AtOnce, (60.0, 66.0)),
            (RetryPolicy::Cycling, DialFailure::TimesOut, (180.0, 186.0)),
            (RetryPolicy::Cycling, DialFailure::BeforeDialling, (0.0, 0.0)),
        ] {
            assert_eq!(seconds(Retries::from(policy).turn(failure)), cost, "{policy:?} {failure:?}");
        }
    }

    #[test]
    fn without_a_cap_the_first_server_is_never_given_up() {
        let uncapped = Retries::from(RetryPolicy::Uncapped);
        assert_eq!(Retries { attempts: 12, ..uncapped }.turn(DialFailure::AtOnce).least, 2047.0);
        assert!(uncapped.turn(DialFailure::AtOnce).least > FOR_EVER);
    }

    #[test]
    fn only_the_servers_ahead_of_a_live_one_count() {
        let dead = Some(DialFailure::AtOnce);
        let joins =
            |policy: RetryPolicy, list: &[_]| Retries::from(policy).until_joined(list).map(|delay| delay.to_string());
        assert_eq!(joins(RetryPolicy::Capped, &[dead, dead, None]).unwrap(), "95 min to 105 min");
        assert_eq!(joins(RetryPolicy::Cycling, &[dead, dead, None]).unwrap(), "120 s to 132 s");
        assert_eq!(joins(RetryPolicy::Cycling, &[None, dead]).unwrap(), "0 s to 0 s");
        assert_eq!(joins(RetryPolicy::Cycling, &[dead, dead]), None);
    }
}
