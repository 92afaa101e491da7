//! Finding fixtures, running them and updating `expected/`.
