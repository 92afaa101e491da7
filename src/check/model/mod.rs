//! The checker's words: machines, needs, flows, findings and their causes.

mod account;
mod call;
mod cause;
mod citation;
mod cloud;
pub mod database;
mod eks;
mod finding;
mod firewall;
mod flow;
mod image;
pub mod known;
mod machine;
mod need;
mod query;
mod rules;
mod topology;
pub mod url;

pub use account::{Account, Debt, MachineResult, MachineRole, MachineVerdict, Proof};
pub use call::{ApiCall, CallSubject, EksNode, GivenName, Signer};
pub use cause::Cause;
pub use citation::Citation;
pub use cloud::{Cloud, Clouds, Launcher, LocalRange, Publication};
pub use eks::EksClusters;
pub use finding::{Accepted, Finding, Severity, Verdict, judge};
pub use firewall::{HostFirewall, HostRule};
pub use flow::{Destination, Flow, FlowSource, FlowVerdict, Obstacle, Proviso, Requirement, Trace};
pub use image::{BootFormat, Builtin, Distribution, KnownImage};
pub use known::{Doubt, Known, Setting};
pub use machine::{Id, JOIN_PORTS, Machine, NETWORK_TAG, NetworkEffect};
pub use need::{Demand, Direction, Endpoint, Host, Need, NeedKind, Protocol, Request};
pub use query::{Lookup, PeerQuery, TagFilter};
pub use rules::{Accept, AddressSide, Expectation, FlowRule};
pub use topology::{Area, Element, ElementKind, Spot, Topology};
