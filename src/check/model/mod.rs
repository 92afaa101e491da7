//! The checker's words: machines, needs, flows, findings and their causes.

mod cause;
mod finding;
mod flow;
pub mod known;
mod need;
mod rules;
mod topology;
pub mod url;

pub use cause::Cause;
pub use finding::{Accepted, Finding, Severity, Verdict, judge};
pub use flow::{Flow, FlowSource, FlowVerdict, Obstacle, Requirement, Trace};
pub use known::{Doubt, Known, Setting};
pub use need::{Demand, Direction, Endpoint, Host, Need, Network, Protocol};
pub use rules::{Accept, Expectation, FlowRule};
pub use topology::{Area, Element, ElementKind, Topology};
