//! Services that form a cluster from a list of peers, whether that is written out or is a query for tags.

use super::clusters::ETCD_PEER_PORT;

pub struct Agent {
    pub program: &'static str,
    /// Completes "cannot reach …".
    pub peers: &'static str,
    /// The settings that list its peers: keys of its files, options or variables.
    pub settings: &'static [&'static str],
    /// The subcommand whose operands are peers.
    pub command: Option<&'static str>,
    /// Words that tell its configuration where the file's path does not.
    pub signs: &'static [&'static str],
    /// The port of a peer whose address has none.
    pub port: u16,
    /// The port that it goes on to dial at the peer's own address.
    pub next_port: Option<u16>,
    /// Only servers dial that.
    pub is_next_for_servers: bool,
    /// Each peer must answer, and not just one.
    pub needs_all: bool,
}

pub const CONSUL: Agent = Agent {
    program: "consul",
    peers: "the other Consul agents",
    settings: &["retry_join", "-retry-join", "start_join", "-join"],
    command: Some("join"),
    signs: &[],
    port: 8301,
    next_port: Some(8300),
    is_next_for_servers: false,
    needs_all: false,
};

pub static AGENTS: [Agent; 4] = [
    Agent {
        program: "vault",
        peers: "the other Vault servers",
        settings: &["leader_api_addr"],
        command: Some("operator raft join"),
        signs: &["auto_join"],
        port: 8200,
        next_port: Some(8201),
        ..CONSUL
    },
    Agent {
        program: "nomad",
        peers: "the Nomad servers",
        settings: &["retry_join", "-retry-join", "servers", "-servers"],
        command: Some("server join"),
        signs: &["server_join"],
        port: 4647,
        next_port: Some(4648),
        is_next_for_servers: true,
        ..CONSUL
    },
    CONSUL,
    Agent {
        program: "etcd",
        peers: "the other members of etcd",
        settings: &["--initial-cluster", "initial-cluster", "ETCD_INITIAL_CLUSTER"],
        command: None,
        port: ETCD_PEER_PORT,
        next_port: None,
        needs_all: true,
        ..CONSUL
    },
];

/// Clients of Consul and Nomad do not listen on these.
pub const SERVER_PORTS: [u16; 3] = [8300, 4647, 4648];

/// Only a server of Consul or Nomad is told how many servers to wait for.
pub const SERVER_SIGNS: [&str; 2] = ["bootstrap_expect", "bootstrap-expect"];
