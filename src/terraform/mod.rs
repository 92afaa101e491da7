//! A tree's Terraform as resource instances.
