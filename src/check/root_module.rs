//! One Terraform root module, from its resources to its flows. Its clouds and its boot formats meet here.

use std::collections::{BTreeSet, HashSet};

use super::boot::eks::Eks;
use super::boot::kops::KopsCluster;
use super::boot::{self, Root};
use super::callers::Callers;
use super::{
    Account, Clouds, Demand, Doubt, Flow, FlowSource, JOIN_PORTS, Machine, MachineRole, NeedKind, Requirement, Traced,
    order,
};
use crate::source::{Diagnostic, Result, limits};
use crate::terraform::MissingModule;

/// Well-known modules that start no machine, by the end of their source.
const MODULES_WITHOUT_MACHINES: &str = "vpc/aws security-group/aws alb/aws elb/aws route53/aws acm/aws iam/aws kms/aws \
    key-pair/aws s3-bucket/aws rds/aws rds-aurora/aws ecr/aws sqs/aws lambda/aws eventbridge/aws \
    eks-pod-identity/aws label/null";

/// The doubts of a machine whose join was not seen, until it is known whether others join it.
struct Unexplained<'m> {
    machine: &'m Machine<'m>,
    has_config: bool,
    /// The index of its account.
    account: usize,
    doubts: Vec<Flow>,
}

/// Adds the module's flows, and an account of each of its machines.
pub fn check<'a>(root: &Root<'a>, clouds: &mut Clouds<'a>, traced: &mut Traced) -> Result<Vec<Account>> {
    let mut machines: Vec<Machine<'a>> = clouds.0.iter().flat_map(|cloud| cloud.machines()).collect();
    if machines.len() > limits::MACHINES {
        let problem = format!("the root module has more than the limit of {} machines", limits::MACHINES);
        return Err(Diagnostic::error(problem).help("check it with a smaller `count`").into());
    }
    let kops = KopsCluster::claim(&mut machines, clouds, root)?;
    traced.twins = super::twins::take(&mut machines, root.configuration);
    let eks = Eks::find(&mut machines, clouds, root)?;
    let (mut boots, provisioned_elsewhere) = boot::read(&machines, &eks, root)?;
    let has_cluster = boot::has_cluster(&boots) || !kops.boot_ports().is_empty();
    for (machine, boot) in machines.iter().zip(&mut boots) {
        let Some(boot) = boot else { continue };
        boot::charge(machine, boot, has_cluster);
        for effect in &boot.effects {
            clouds.learn(machine.id(), effect);
        }
    }

    let (mut flows, mut accounts) = (kops.flows(clouds, root.facts), Vec::from_iter(kops.accounts()));
    let mut boot_ports: BTreeSet<u16> = kops.boot_ports().iter().copied().collect();
    let (mut scripts, mut unexplained) = (Vec::new(), Vec::new());
    for (machine, boot) in machines.iter().zip(&boots) {
        let (account, doubts) = boot::account(machine, boot.as_ref(), has_cluster);
        if let Some(boot) = boot {
            flows.extend(clouds.trace_needs(machine.id(), &boot.needs).into_iter().chain(boot.flows.clone()));
            if let Some(cluster) = &boot.cluster {
                flows.extend(clouds.0.iter().flat_map(|cloud| cloud.node_flows(machine.id(), cluster)));
            }
            let required = boot.needs.iter().filter(|need| {
                need.demand != Demand::Optional && (need.doubt.is_none() || need.kind == NeedKind::Join)
            });
            let ports = required.flat_map(|need| &need.endpoints).map(|endpoint| endpoint.port);
            boot_ports.extend(ports.filter(|port| !matches!(port, 80 | 443)));
            scripts.extend(boot.scripts.iter().map(|script| (machine.source.clone(), script)));
            traced.secrets.extend(boot.secrets());
        }
        if !doubts.is_empty() {
            // Wherever such a machine joins, it is likely to be at one of these.
            boot_ports.extend(JOIN_PORTS);
        }
        unexplained.push(Unexplained { machine, has_config: boot.is_some(), account: accounts.len(), doubts });
        accounts.push(account);
    }
    // A balancer's target that others are traced to join is a server that boots from its image alone.
    let joins = flows.iter().filter(|flow| flow.kind == NeedKind::Join);
    let arrivals: HashSet<_> = joins.filter_map(|flow| Some(&flow.trace.arrival.as_ref()?.0)).collect();
    let joined = machines.iter().filter(|machine| arrivals.contains(machine.id()));
    let joined: HashSet<&String> = joined.filter_map(|machine| machine.member_because.as_ref()).collect();
    for Unexplained { machine, has_config, account, doubts } in unexplained {
        if !has_config && machine.member_because.as_ref().is_some_and(|because| joined.contains(because)) {
            accounts[account].role = MachineRole::JoinTarget;
        } else {
            flows.extend(doubts);
        }
    }
    boot::members::check(&machines, &boots, root, clouds, &mut flows);
    super::proxies::trace_onward(&mut flows, &machines, &boots, clouds);
    flows.extend(boot::strays::flows(&machines, &boots, &flows));
    flows.extend(boot::inbound::blocked(&machines, clouds, root));
    flows.extend(eks.flows);
    flows.extend(provisioned_elsewhere);
    flows.extend(order::trace(&scripts));
    if !flows.is_empty() {
        add_new_blockers(&mut flows, clouds.0.iter().flat_map(|cloud| cloud.audit(&boot_ports)).collect());
    }
    let has_machines = !flows.is_empty();
    for module in root.configuration.missing_modules.iter().filter(|it| !has_machines || may_start_machines(it)) {
        flows.push(Flow::untraced(FlowSource::named(&module.address), Doubt::from(&module.reason)));
    }
    let callers = Callers { kops: &kops, machines: &machines, boots: &boots };
    flows.extend(callers.check(root, clouds, &mut accounts, &mut traced.notices));
    // A copy of a large root's flows would be the peak of a run's memory.
    if traced.flows.is_empty() {
        traced.flows = flows;
    } else {
        traced.flows.extend(flows);
    }
    for topology in clouds.0.iter().map(|cloud| cloud.topology()) {
        traced.topology.subnets.extend(topology.subnets);
        traced.topology.elements.extend(topology.elements);
    }
    Ok(accounts)
}

/// A listener that a machine's own flow already found dead is not reported a second time.
fn add_new_blockers(flows: &mut Vec<Flow>, mut audit: Vec<Flow>) {
    let root = |flow: &Flow| flow.trace.blocker.as_ref().map(|blocker| (blocker.cause, blocker.root.clone()));
    let reported: HashSet<_> =
        flows.iter().filter(|flow| flow.requirement == Requirement::Required).filter_map(root).collect();
    audit.retain(|flow| root(flow).is_none_or(|root| !reported.contains(&root)));
    flows.extend(audit);
}

fn may_start_machines(module: &MissingModule) -> bool {
    let source = module.arguments.str_of("source").unwrap_or_default();
    let package = source.split("//").next().unwrap_or_default();
    let name = package.strip_prefix("terraform-aws-modules/").or(package.strip_prefix("cloudposse/"));
    !MODULES_WITHOUT_MACHINES.split_whitespace().any(|known| Some(known) == name)
}
