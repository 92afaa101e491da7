terraform {
  required_providers {
    tls = { source = "hashicorp/tls" }
  }
}

variable "named" { default = true }

resource "tls_private_key" "ca" {
  algorithm = "ED25519"
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = "24"
  allowed_uses          = ["server_auth", "cert_signing"]

  dynamic "subject" {
    for_each = var.named ? ["example.com"] : []
    content {
      common_name = subject.value
    }
  }
}

data "tls_public_key" "given" {
  private_key_pem = "not a key"
}

data "tls_public_key" "made" {
  private_key_pem = tls_private_key.ca.private_key_pem
}

data "tls_certificate" "site" {
  content = "not a certificate"
}

output "algorithm" { value = data.tls_public_key.given.algorithm }
output "note" { value = "key ${data.tls_public_key.given.id} is trusted" }
