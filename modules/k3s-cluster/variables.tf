variable "name" {
  description = "The start of every resource's name."
  type        = string
}

variable "cidr" {
  description = "The VPC's range. Every subnet is cut from it."
  type        = string
  default     = "10.0.0.0/16"

  validation {
    condition     = can(cidrsubnet(var.cidr, 8, 0))
    error_message = "The range must be in CIDR notation."
  }
}

variable "zones" {
  description = "The first holds the server and the NAT gateway, and each holds an agent."
  type        = list(string)

  validation {
    condition     = length(var.zones) > 0
    error_message = "Name at least one zone."
  }
}

variable "token" {
  description = "What agents join the cluster with."
  type        = string
  sensitive   = true
}
