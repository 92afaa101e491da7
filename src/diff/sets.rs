//! The lists whose order means nothing, which `compare = "semantic"` compares as sets.

use super::path::PathStep;
use super::statement;

/// Arguments and nested blocks of AWS resources that the provider, or AWS itself, treats as sets.
const AWS_SETS: &str = "security_groups security_group_ids vpc_security_group_ids source_security_group_ids \
    ingress egress cidr_blocks ipv6_cidr_blocks prefix_list_ids tag tags route route_table_ids subnets subnet_ids \
    subnet_mapping vpc_zone_identifier availability_zones target_group_arns load_balancers enabled_metrics \
    suspended_processes managed_policy_arns filter";

/// `is_terraform` says that the list is written in Terraform itself, and not in a string inside it.
pub fn is_set(path: &[PathStep], is_terraform: bool) -> bool {
    let is_call = |step: &PathStep| matches!(step, PathStep::Key(key) if key.ends_with("()") && key != "jsonencode()");
    let keys = || path.iter().filter_map(|step| if let PathStep::Key(key) = step { Some(key.as_str()) } else { None });
    match (path.first(), path.last()) {
        (_, Some(PathStep::Key(key))) if is_terraform && key == "toset()" => true,
        // A function may pick by position.
        _ if path.iter().any(is_call) => false,
        _ if statement::is_inside(path) => true,
        (Some(PathStep::Terraform { kind, .. }), Some(PathStep::Key(key))) if is_terraform => {
            let is_aws = kind.trim_start_matches("data.").starts_with("aws_") && !keys().any(|key| key.ends_with("()"));
            key == "depends_on" || (is_aws && AWS_SETS.split(' ').any(|set| set == key))
        }
        _ => false,
    }
}
