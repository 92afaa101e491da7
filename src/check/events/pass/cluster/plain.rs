//! Docker Swarm and MicroK8s, which have one command for the first node and one that joins at an address.

use crate::check::events::pass::{Followed, Invocation};
use crate::check::events::{Member, Role};
use crate::check::model::url::Authority;
use crate::check::programs::clusters::PLAIN;
use crate::userdata::Text;

pub fn member(boot: &Followed, run: &Invocation<'_>) -> Option<Member> {
    let row = PLAIN.iter().find(|row| row.program == run.program())?;
    if run.arguments.after(row.founds).is_some() {
        let mut member = Member { founds: true, ..Member::new(&row.software, Some(Role::Server)) };
        let moved = run.arguments.values("--listen-addr").filter_map(|at| Some(at.part(Authority::parse(at).port?)));
        member.serve(row.service, &moved.collect::<Vec<Text>>());
        return Some(member);
    }
    let address = run.arguments.after(row.joins)?.last();
    // The token tells whether it becomes a server.
    let mut member = Member { lacks_address: address.is_none(), ..Member::new(&row.software, None) };
    let endpoint = address.map(|address| boot.endpoint(address, row.service.port()));
    endpoint.into_iter().for_each(|endpoint| member.join(row.service, row.purpose, endpoint));
    Some(member)
}
