//! May this role make this call on this resource? The answer is yes, no, or that the files do not settle it.
//!
//! This is a pure function of policies and names. It knows no Terraform resource and no boot format.

mod condition;
mod decide;
mod name;
mod policy;

pub use condition::{ConditionTest, RequestKey, SOURCE_VPC, SOURCE_VPCE};
pub use decide::{Attached, CitedStatement, Gate, IamDecision, IamDenial, ResourcePolicies, decide, decide_alone};
pub use name::{GapKind, OpenName, Scopes};
pub use policy::{Asker, IamPolicy, IamStatement, Listed, PatternList, Principals, Question, Stance};
