//! A completed cluster as AWS resources.
