variables {
  name   = "file"
  suffix = "${var.origin}-x"
}

variable "declared" {
  type    = number
  default = "3"
}

run "pass_precedence" {
  command = plan
  assert {
    condition     = var.name == "file" && var.origin == "module" && var.beside == "tests"
    error_message = "It does not hold."
  }
  assert {
    condition     = var.suffix == "module-x" && var.declared == 3
    error_message = "It does not hold."
  }
}

run "pass_run_over_file" {
  command = plan
  variables {
    name   = "${var.name}-2"
    size   = "2"
    wanted = 7
  }
  assert {
    condition     = output.label == "FILE-2" && length(terraform_data.server) == 2
    error_message = "It does not hold."
  }
  assert {
    condition     = var.wanted == 7
    error_message = "It does not hold."
  }
}

run "fail_false_assert" {
  command = plan
  assert {
    condition     = output.label == "OTHER"
    error_message = "The label is ${output.label}."
  }
}

run "fail_list_is_no_tuple" {
  command = plan
  assert {
    condition     = var.zones == ["a", "b"]
    error_message = "It does not hold."
  }
}

run "pass_after_a_failure" {
  command = plan
  assert {
    condition     = run.fail_false_assert.label == output.label
    error_message = "It does not hold."
  }
}
