# Terraform skips what follows an error, unless the runs are parallel and share no state.
test {
  parallel = true
}

run "pass_validation" {
  command         = plan
  state_key       = "pass_validation"
  expect_failures = [var.name]
  variables {
    name = ""
  }
}

run "pass_precondition" {
  command         = plan
  state_key       = "pass_precondition"
  expect_failures = [terraform_data.server]
  variables {
    zones = []
  }
}

run "pass_output" {
  command         = plan
  state_key       = "pass_output"
  expect_failures = [output.first_zone]
  variables {
    zones = [""]
  }
}

run "pass_check" {
  state_key       = "pass_check"
  expect_failures = [check.zones]
  variables {
    zones = ["a", "b", "c", "d"]
  }
  assert {
    condition     = output.first_zone == "a"
    error_message = "It does not hold."
  }
}

run "pass_postcondition_in_the_apply" {
  state_key       = "pass_postcondition_in_the_apply"
  expect_failures = [terraform_data.token]
  variables {
    zones = ["closed"]
  }
}

run "pass_postcondition_is_left_to_the_apply" {
  command   = plan
  state_key = "pass_postcondition_is_left_to_the_apply"
  variables {
    zones = ["closed"]
  }
}

run "fail_nothing_fails" {
  command         = plan
  state_key       = "fail_nothing_fails"
  expect_failures = [var.name]
}

run "fail_cut_off_by_another" {
  command         = plan
  state_key       = "fail_cut_off_by_another"
  expect_failures = [var.name, var.size]
  variables {
    name = ""
  }
}

run "fail_expected_while_planning_an_apply" {
  state_key       = "fail_expected_while_planning_an_apply"
  expect_failures = [var.name]
  variables {
    name = ""
  }
}

run "fail_unexpected_validation" {
  command   = plan
  state_key = "fail_unexpected_validation"
  variables {
    size = 9
  }
}

run "fail_unexpected_check" {
  command   = plan
  state_key = "fail_unexpected_check"
  variables {
    zones = ["a", "b", "c", "d"]
  }
}

run "fail_in_a_called_module" {
  command         = plan
  state_key       = "fail_in_a_called_module"
  expect_failures = [var.name]
  variables {
    name = "reserved"
  }
}

run "fail_assert_beside_an_expected_failure" {
  command         = plan
  state_key       = "fail_assert_beside_an_expected_failure"
  expect_failures = [var.size]
  variables {
    size = 9
  }
  assert {
    condition     = var.size == 2
    error_message = "It does not hold."
  }
}
