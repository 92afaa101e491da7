# Terraform skips what follows an error, unless the runs are parallel and share no state.
test {
  parallel = true
}

mock_provider "tls" {
  mock_resource "tls_private_key" {
    defaults = { public_key_pem = "mocked", algorithm = "never used" }
  }
  mock_data "tls_public_key" {
    defaults = { algorithm = "RSA" }
  }
}

mock_provider "tls" {
  alias           = "early"
  source          = "./tests/mocks"
  override_during = plan
}

run "pass_defaults" {
  state_key = "pass_defaults"
  assert {
    condition     = tls_private_key.ca.public_key_pem == "mocked" && tls_private_key.ca.algorithm == "ED25519"
    error_message = "It does not hold."
  }
  assert {
    condition     = data.tls_public_key.made.algorithm == "RSA"
    error_message = "It does not hold."
  }
}

run "pass_data_in_a_plan" {
  command   = plan
  state_key = "pass_data_in_a_plan"
  assert {
    condition     = output.algorithm == "RSA" && can(regex("is tru.ted", output.note))
    error_message = "It does not hold."
  }
}

run "pass_override_over_defaults" {
  command   = plan
  state_key = "pass_override_over_defaults"
  override_data {
    target = data.tls_public_key.given
    values = { algorithm = "ECDSA" }
  }
  assert {
    condition     = output.algorithm == "ECDSA"
    error_message = "It does not hold."
  }
}

run "pass_alias_with_a_source" {
  command   = plan
  state_key = "pass_alias_with_a_source"
  providers = { tls = tls.early }
  assert {
    condition     = output.algorithm == "from a file" && tls_private_key.ca.id == "early"
    error_message = "It does not hold."
  }
}

run "pass_arguments" {
  command   = plan
  state_key = "pass_arguments"
  assert {
    condition     = tls_self_signed_cert.ca.allowed_uses == tolist(["server_auth", "cert_signing"])
    error_message = "It does not hold."
  }
  assert {
    condition     = tls_self_signed_cert.ca.subject[0].common_name == "example.com"
    error_message = "It does not hold."
  }
}

run "pass_no_block" {
  command   = plan
  state_key = "pass_no_block"
  variables {
    named = false
  }
  assert {
    condition     = length(tls_self_signed_cert.ca.subject) == 0
    error_message = "It does not hold."
  }
}

run "pass_reference" {
  state_key = "pass_reference"
  assert {
    condition     = tls_self_signed_cert.ca.private_key_pem == tls_private_key.ca.private_key_pem
    error_message = "It does not hold."
  }
}

run "fail_mocked_value" {
  command   = plan
  state_key = "fail_mocked_value"
  assert {
    condition     = output.algorithm == "DSA"
    error_message = "It does not hold."
  }
}

run "fail_argument" {
  command   = plan
  state_key = "fail_argument"
  assert {
    condition     = tls_self_signed_cert.ca.allowed_uses == tolist(["server_auth"])
    error_message = "It does not hold."
  }
}

run "unknown_defaults_in_a_plan" {
  command   = plan
  state_key = "unknown_defaults_in_a_plan"
  assert {
    condition     = tls_private_key.ca.public_key_pem == "mocked"
    error_message = "It does not hold."
  }
}

run "unknown_type_that_is_not_mocked_in_a_plan" {
  command   = plan
  state_key = "unknown_type_that_is_not_mocked_in_a_plan"
  providers = { tls = tls.early }
  assert {
    condition     = tls_self_signed_cert.ca.id != ""
    error_message = "It does not hold."
  }
}

run "unknown_deferred_data" {
  command   = plan
  state_key = "unknown_deferred_data"
  assert {
    condition     = data.tls_public_key.made.algorithm == "RSA"
    error_message = "It does not hold."
  }
}

run "pass_made_up_list_is_empty" {
  command   = plan
  state_key = "pass_made_up_list_is_empty"
  assert {
    condition     = length([for it in data.tls_certificate.site.certificates : it]) == 0
    error_message = "It does not hold."
  }
}

run "unknown_made_up" {
  state_key = "unknown_made_up"
  assert {
    condition     = tls_self_signed_cert.ca.cert_pem == "text"
    error_message = "It does not hold."
  }
}

run "unknown_case_of_a_made_up_value" {
  state_key = "unknown_case_of_a_made_up_value"
  assert {
    condition     = lower(tls_private_key.ca.id) == tls_private_key.ca.id
    error_message = "It does not hold."
  }
}

run "unknown_absent_from_a_made_up_value" {
  state_key = "unknown_absent_from_a_made_up_value"
  assert {
    condition     = !strcontains(output.note, "abc")
    error_message = "It does not hold."
  }
}

run "unknown_type" {
  command   = plan
  state_key = "unknown_type"
  assert {
    condition     = tls_self_signed_cert.ca.validity_period_hours == 24
    error_message = "It does not hold."
  }
}

run "unknown_tuple" {
  command   = plan
  state_key = "unknown_tuple"
  assert {
    condition     = tls_self_signed_cert.ca.allowed_uses == ["server_auth", "cert_signing"]
    error_message = "It does not hold."
  }
}

run "unknown_order" {
  command   = plan
  state_key = "unknown_order"
  assert {
    condition     = tolist(tls_self_signed_cert.ca.allowed_uses)[0] == "cert_signing"
    error_message = "It does not hold."
  }
}
