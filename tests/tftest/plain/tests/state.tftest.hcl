run "pass_other_module" {
  variables {
    name = "setup"
  }
  module {
    source = "./label"
  }
  assert {
    condition     = output.folder == "label" && path.root == "label"
    error_message = "It does not hold."
  }
}

run "pass_apply" {
  variables {
    name = run.pass_other_module.text
  }
  assert {
    condition     = terraform_data.server[0].output == "SETUP-E-0"
    error_message = "It does not hold."
  }
  assert {
    condition     = output.token_id != "" && output.token.id == output.token_id
    error_message = "It does not hold."
  }
}

run "pass_plan_keeps_ids" {
  command = plan
  variables {
    name = "SETUP"
  }
  assert {
    condition     = output.token_id == run.pass_apply.token_id && output.url == run.pass_apply.url
    error_message = "It does not hold."
  }
  assert {
    condition     = run.pass_apply.token.output[0] == "a"
    error_message = "It does not hold."
  }
}

run "unknown_ignored_change" {
  command = plan
  variables {
    name = "other"
  }
  assert {
    condition     = terraform_data.pinned.input == "other"
    error_message = "It does not hold."
  }
}

run "unknown_replaced" {
  plan_options {
    replace = [terraform_data.token]
  }
  assert {
    condition     = output.token_id == run.pass_apply.token_id
    error_message = "It does not hold."
  }
}

run "unknown_generated" {
  assert {
    condition     = length(output.token_id) == 36
    error_message = "It does not hold."
  }
}
