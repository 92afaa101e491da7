//! The host names of AWS's own services, which VPC endpoints can serve without the internet.

use crate::check::network::model::CloudService;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceHost {
    /// Named as in an endpoint's `service_name`, after the region: `s3`, `ecr.dkr`.
    pub service: CloudService,
    pub dual_stack: bool,
}

impl ServiceHost {
    pub fn at(host: &str) -> Option<Self> {
        let usual = host.strip_suffix(".amazonaws.com").or(host.strip_suffix(".amazonaws.com.cn"));
        let labels: Vec<&str> = usual.or(host.strip_suffix(".api.aws"))?.split('.').collect();
        let is_numbered =
            |label: &str, start| label == start || label.strip_prefix(start).is_some_and(|it| it.starts_with('-'));
        let name = match labels[..] {
            // A load balancer's or an instance's name is somebody's machine, not a service.
            _ if labels.contains(&"elb") || labels.iter().any(|label| label.starts_with("compute")) => return None,
            _ if labels.iter().any(|label| is_numbered(label, "s3")) => "s3",
            [_, "dkr", "ecr", _] => "ecr.dkr",
            ["api", "ecr", _] => "ecr.api",
            [service, _] if is_numbered(service, "ecs-a") => "ecs-agent",
            [service, _] if is_numbered(service, "ecs-t") => "ecs-telemetry",
            [service] | [service, _] => service,
            _ => return None,
        };
        let region = labels.last().and_then(|last| region(last.trim_start_matches("s3-")));
        Some(Self {
            service: CloudService { name: name.to_owned(), region },
            // Pod Identity has no other name than its dual-stack one, so its endpoint takes that over.
            dual_stack: (usual.is_none() && name != "eks-auth") || labels.contains(&"dualstack"),
        })
    }

    /// The service behind an attribute that holds a host name, such as a bucket's.
    pub fn behind(resource: &str, attribute: &str) -> Option<Self> {
        let is = |kind| resource.split('.').any(|part| part == kind);
        let name = match attribute {
            "bucket_domain_name" | "bucket_regional_domain_name" if is("aws_s3_bucket") => "s3",
            "repository_url" if is("aws_ecr_repository") => "ecr.dkr",
            _ => return None,
        };
        Some(Self { service: CloudService::named(name), dual_stack: false })
    }
}

/// The service in an endpoint's `service_name`, such as `com.amazonaws.eu-west-1.ecr.dkr`.
pub fn service_of_endpoint(service_name: &str) -> Option<CloudService> {
    let rest = service_name.split_once("com.amazonaws.")?.1;
    // A global service, such as `iam`, has no region in its name.
    let (label, name) = rest.split_once('.').unwrap_or(("", rest));
    Some(CloudService { name: name.to_owned(), region: region(label) })
}

/// The label, if it is shaped like `eu-west-1`.
fn region(label: &str) -> Option<String> {
    let is_region =
        label.split('-').count() >= 3 && !label.starts_with("s3") && label.ends_with(|c: char| c.is_ascii_digit());
    is_region.then(|| label.to_owned())
}

#[cfg(test)]
mod tests {
    use super::ServiceHost;

    #[test]
    fn hosts_are_told_apart() {
        for (host, service) in [
            ("bucket.s3.eu-west-1.amazonaws.com", Some(("s3", false))),
            ("s3.dualstack.eu-west-1.amazonaws.com", Some(("s3", true))),
            ("123456789012.dkr.ecr.eu-west-1.amazonaws.com", Some(("ecr.dkr", false))),
            ("ssm.eu-west-1.amazonaws.com", Some(("ssm", false))),
            ("ssm.eu-west-1.api.aws", Some(("ssm", true))),
            ("ecs-a-1.eu-west-1.amazonaws.com", Some(("ecs-agent", false))),
            ("api-1.elb.eu-west-1.amazonaws.com", None),
            ("example.org", None),
        ] {
            let found = ServiceHost::at(host);
            assert_eq!(found.as_ref().map(|found| (found.service.name.as_str(), found.dual_stack)), service, "{host}");
        }
    }
}
