//! generate_spec
