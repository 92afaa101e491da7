variable "names" {
  type    = any
  default = {}
}

variable "shown" { default = false }

variable "password" {
  default   = "swordfish"
  sensitive = true
}

resource "terraform_data" "each" { for_each = var.names }

output "password" { value = [for it in [true] : var.password if var.shown] }
