//! The endpoints that the ECS agent calls.

use super::Boot;
use super::proxy::Client;
use crate::check::programs::aws::{ECS_CONFIG, ECS_PROXY};
use crate::check::{Demand, Need, NeedKind};
use crate::userdata::Text;

impl Boot {
    /// The agent registers with ECS, and then takes its tasks from one more endpoint and sends metrics to another.
    pub(super) fn ecs_needs(&self) -> Vec<Need> {
        let Some(config) = self.transcript.files.get(ECS_CONFIG) else { return Vec::new() };
        let place = config
            .text
            .lines()
            .find(|line| line.contains("ECS_CLUSTER"))
            .and_then(|line| config.text.part(line).place());
        let client = Client { boot: self, run: None, proxy: &ECS_PROXY };
        let request = |purpose, service| {
            client.request(purpose, &Text::derived(&format!("https://{}", self.aws_host(service)), place.clone()))
        };
        vec![
            request("ECS, where its agent registers", "ecs").of_kind(NeedKind::Join),
            request("the ECS endpoint that hands out tasks", "ecs-a"),
            Need { demand: Demand::Optional, ..request("the ECS endpoint that takes metrics", "ecs-t") },
        ]
    }
}
