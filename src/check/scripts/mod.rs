//! What a hand-written boot script dials.
