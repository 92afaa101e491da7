//! Changing a YAML file's text while keeping its comments and order.
