//! generate_resources
