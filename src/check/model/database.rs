//! A database whose address an application is given. Nothing says when that dials it, so a block is a doubt.

use super::{Endpoint, Need, Obstacle};
use crate::terraform::Reference;

/// Each type of database, and the attributes that hold its address.
const ADDRESSES: [(&str, &[&str]); 3] = [
    ("aws_db_instance", &["address", "endpoint"]),
    ("aws_rds_cluster", &["endpoint", "reader_endpoint"]),
    ("aws_rds_cluster_instance", &["endpoint"]),
];

pub fn is_address(reference: &Reference) -> bool {
    let (kind, attribute) = (reference.address.kind(), reference.attribute());
    ADDRESSES.iter().any(|(own, attributes)| *own == kind && attributes.contains(&attribute))
}

/// The application is taken to know the database's port.
pub fn handed_to_application(mut database: Endpoint) -> Need {
    database.request.has_port_of_host = true;
    let reason = "an application is handed this address, and may dial it";
    let doubt = Obstacle::unknown(reason, "open the way if it does, and otherwise accept this unknown");
    Need { doubt: Some(doubt), ..Need::one(Need::GIVEN_ADDRESS, database) }
}
