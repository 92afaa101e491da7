//! Unwrapping user-data, and reading the shell scripts inside it.
