//! The built-in generator: a kOps spec to Terraform and data files.

mod aws;
