//! How kOps cuts a name to fit AWS's limits. The generator writes such names, and the diff recognises them.

/// The length of what ends a cut name: a hyphen and a hash.
pub const HASH_LENGTH: usize = "-123456".len();
/// The limit for load balancers and target groups, whose names end in a hash even if they fit.
pub const BALANCER_LIMIT: usize = 32;

/// `name` if it fits, or else its start and a hash of the whole.
pub fn fit(name: &str, limit: usize) -> String {
    if name.len() <= limit { name.into() } else { with_hash(name, limit) }
}

pub fn with_hash(name: &str, limit: usize) -> String {
    let start = &name[..name.floor_char_boundary(limit - HASH_LENGTH)];
    let hash = fnv1a(name);
    // The hash's top 30 bits, as six digits of base 32.
    let digits = (0..6).filter_map(|digit| char::from_digit((hash >> (27 - 5 * digit)) & 31, 32));
    start.chars().chain(['-']).chain(digits).collect()
}

/// The 32-bit FNV-1a hash.
pub fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_too_long_is_cut() {
        // FNV-1a's published hash of "foobar" is 0xbf9cf968.
        assert_eq!(with_hash("foobar", 10), "foo-nuefiq");
        assert_eq!(fit("0123456789", 10), "0123456789");
        assert_eq!(fit("ééééééé", 10).len(), 9);
    }
}
