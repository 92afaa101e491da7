# Terraform skips what follows an error, unless the runs are parallel and share no state.
test {
  parallel = true
}

run "error_wrong_type" {
  command   = plan
  state_key = "error_wrong_type"
  variables {
    size = "many"
  }
}

run "error_undeclared_name" {
  command   = plan
  state_key = "error_undeclared_name"
  assert {
    condition     = can(local.missing)
    error_message = "It does not hold."
  }
}

run "error_missing_output" {
  command   = plan
  state_key = "error_missing_output"
  assert {
    condition     = output.missing == null
    error_message = "It does not hold."
  }
}

run "error_index" {
  command   = plan
  state_key = "error_index"
  assert {
    condition     = terraform_data.server[3].input != ""
    error_message = "It does not hold."
  }
}

run "error_no_bool" {
  command   = plan
  state_key = "error_no_bool"
  assert {
    condition     = var.name
    error_message = "It does not hold."
  }
}

run "error_message_is_invalid" {
  command   = plan
  state_key = "error_message_is_invalid"
  assert {
    condition     = var.size == 1
    error_message = "Zones: ${var.zones}"
  }
}

run "error_for_each_over_a_list" {
  command   = plan
  state_key = "error_for_each_over_a_list"
  variables {
    names = ["a"]
  }
  module {
    source = "./careless"
  }
}

run "error_sensitive_output" {
  command   = plan
  state_key = "error_sensitive_output"
  variables {
    shown = true
  }
  module {
    source = "./careless"
  }
}

run "unknown_id_in_a_plan" {
  command   = plan
  state_key = "unknown_id_in_a_plan"
  assert {
    condition     = output.token_id != ""
    error_message = "It does not hold."
  }
}

run "unknown_id_equals_itself_in_a_plan" {
  command   = plan
  state_key = "unknown_id_equals_itself_in_a_plan"
  assert {
    condition     = output.token_id == terraform_data.token.id
    error_message = "It does not hold."
  }
}

run "unknown_part_of_a_string_in_a_plan" {
  command   = plan
  state_key = "unknown_part_of_a_string_in_a_plan"
  assert {
    condition     = strcontains(output.url, "example")
    error_message = "It does not hold."
  }
}

run "unknown_required_variable" {
  command   = plan
  state_key = "unknown_required_variable"
  module {
    source = "./label"
  }
}
