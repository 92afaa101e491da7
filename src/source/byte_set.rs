//! Sets of bytes, for the loops in which parsers spend their time.

/// A table, so that a test costs one load however many bytes the set has.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const ALPHANUMERIC: Self =
        Self([false; 256]).with(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");

    pub const fn all_but(bytes: &[u8]) -> Self {
        Self([true; 256]).set(bytes, false)
    }

    pub const fn with(self, bytes: &[u8]) -> Self {
        self.set(bytes, true)
    }

    const fn set(mut self, mut bytes: &[u8], belongs: bool) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0[*byte as usize] = belongs;
            bytes = rest;
        }
        self
    }

    /// How many bytes at the start of the text are in the set.
    pub fn leading(&self, text: &str) -> usize {
        let belongs = |byte: &u8| self.0[usize::from(*byte)];
        let (chunks, _) = text.as_bytes().as_chunks::<8>();
        let start = 8 * chunks.iter().take_while(|chunk| chunk.iter().all(belongs)).count();
        start + text.as_bytes()[start..].iter().take_while(|byte| belongs(byte)).count()
    }
}

/// Like `bytes().all(test)`, but with no early exit, so that the compiler tests many bytes at once.
pub fn all_bytes(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |all, byte| all & test(byte))
}

#[cfg(test)]
mod tests {
    use super::ByteSet;

    #[test]
    fn a_run_ends_at_the_first_byte_outside_the_set() {
        for length in 0..20 {
            let run = "a".repeat(length);
            assert_eq!(ByteSet::ALPHANUMERIC.leading(&run), length);
            assert_eq!(ByteSet::all_but(b".").leading(&format!("{run}.bcdefghij")), length);
        }
    }
}
