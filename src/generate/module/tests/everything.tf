terraform {
  required_version = ">= 1.6"
  required_providers {
    cloud = {
      source  = "acme/cloud"
      version = "~> 2.0"
    }
  }
  backend "s3" {
    key = "shop.tfstate"
  }
}

provider "cloud" {
  region = "north"
  assume_role {
    role = "deployer"
  }
}

provider "cloud" {
  alias  = "south"
  region = "south"
}

variable "name" {
  description = "What everything is called."
  default     = "shop"
  validation {
    condition     = length(var.name) == 4
    error_message = "Give four letters."
  }
}

variable "token" {
  default   = "made-up"
  sensitive = true
}

data "cloud_zones" "up" {
  state = "available"
}

ephemeral "cloud_lease" "deploy" {
  minutes = 5
}

locals {
  zones = data.cloud_zones.up
}

resource "cloud_network" "main" {
  name  = var.name
  token = var.token
  size  = min(length(local.zones.names) * 2 + 1, 9)
  label = lower(trimprefix(local.zones.region, "cloud-"))
  tags  = merge({ team = "web", owner = null }, local.zones.tags)
  spare = try(local.zones.limits.spare, 2)
  open  = !local.zones.private && (local.zones.tier == "gold" || can(local.zones.limits.burst))
  kind  = local.zones.private ? "inner" : coalesce(local.zones.kind, "outer")
  names = { for zone in local.zones.all : zone.name => upper(zone.id) if zone.load < 80 }
  boot  = "start $${HOME}%{for name in local.zones.names} --zone ${name}%{endfor}%{if local.zones.private} --quiet%{endif}"

  dynamic "peer" {
    for_each = sort(local.zones.peers)
    content {
      address = "${peer.value}/24"
    }
  }

  lifecycle {
    prevent_destroy       = true
    create_before_destroy = true
    ignore_changes        = [tags]
    postcondition {
      condition     = self.state != "failed"
      error_message = "It did not come up."
    }
  }
}

resource "cloud_disk" "zonal" {
  provider = cloud.south
  count    = length(local.zones.names)
  name     = "${cloud_network.main.name}-${count.index}"
}

resource "cloud_machine" "web" {
  disks      = distinct(cloud_disk.zonal[*].id)
  lease_wo   = ephemeral.cloud_lease.deploy.id
  depends_on = [module.fixed]

  connection {
    host = self.address
  }

  provisioner "remote-exec" {
    when       = destroy
    on_failure = continue
    inline     = ["drain"]
  }

  lifecycle {
    replace_triggered_by = [cloud_network.main.id]
    precondition {
      condition     = var.name == "shop"
      error_message = "Only the shop has machines."
    }
  }
}

module "fixed" {
  source     = "./inner"
  settings   = { size = local.zones.size }
  providers  = { cloud = cloud.south }
  depends_on = [cloud_network.main]
}

module "zonal" {
  source   = "./inner"
  for_each = toset(local.zones.names)
  settings = { label = each.key }
}

moved {
  from = cloud_network.old
  to   = cloud_network.main
}

removed {
  from = cloud_bucket.logs
  lifecycle {
    destroy = false
  }
}

import {
  to = cloud_machine.web
  id = "m-1"
}

check "health" {
  data "cloud_probe" "web" {
    path = "/ready"
  }
  assert {
    condition     = data.cloud_probe.web.status == 200
    error_message = "The shop is down."
  }
}

output "queues" {
  description = "One for each zone."
  value       = values(module.zonal)[*].queue
}

output "address" {
  value     = "https://${cloud_machine.web.address}"
  sensitive = true
}
