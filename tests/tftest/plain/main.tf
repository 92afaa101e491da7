variable "name" {
  type    = string
  default = "web"
  validation {
    condition     = length(var.name) > 1
    error_message = "The name is too short."
  }
}

variable "size" {
  type    = number
  default = 1
  validation {
    condition     = var.size <= 2 * length(var.name)
    error_message = "The size is too large for the name."
  }
}

variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}

variable "origin" { default = "default" }
variable "beside" { default = "default" }

resource "terraform_data" "server" {
  count = var.size
  input = "${var.name}-${substr(var.name, 1, 1)}-${count.index}"
  lifecycle {
    precondition {
      condition     = length(var.zones) > 0
      error_message = "There is no zone."
    }
  }
}

resource "terraform_data" "token" {
  input = var.zones
  lifecycle {
    postcondition {
      condition     = !contains(self.output, "closed")
      error_message = "A zone is closed."
    }
  }
}

resource "terraform_data" "pinned" {
  input = var.name
  lifecycle {
    ignore_changes = [input]
  }
}

module "label" {
  source = "./label"
  name   = var.name
}

check "zones" {
  assert {
    condition     = length(var.zones) < 4
    error_message = "There are too many zones."
  }
}

output "label" { value = module.label.text }
output "token" { value = terraform_data.token }
output "token_id" { value = terraform_data.token.id }
output "url" { value = "https://${terraform_data.token.id}.example.com" }

output "first_zone" {
  value = try(var.zones[0], null)
  precondition {
    condition     = !contains(var.zones, "")
    error_message = "A zone has no name."
  }
}
