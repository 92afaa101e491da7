//! The services of AWS that a boot format dials by itself.

use crate::check::{Endpoint, Host};

/// The way to a service is the same whatever the account in its name, and an open region is the machine's own.
pub fn service(name: &str, region: Option<&str>) -> Endpoint {
    let region = region.unwrap_or("*");
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    Endpoint::tcp(Host::Name(format!("{name}.{region}.{domain}")), 443)
}

/// The name of the bucket from which ECR serves the layers of images, as a service.
pub fn image_layers(region: Option<&str>) -> String {
    region.map_or("s3".to_owned(), |region| format!("prod-{region}-starport-layer-bucket.s3"))
}
