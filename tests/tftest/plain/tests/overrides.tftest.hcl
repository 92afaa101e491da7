override_resource {
  target = terraform_data.server
  values = { id = "all" }
}

run "pass_instance_over_block" {
  state_key = "pass_instance_over_block"
  variables {
    size = 2
  }
  override_resource {
    target = terraform_data.server[1]
    values = { id = "second" }
  }
  assert {
    condition     = terraform_data.server[*].id == ["all", "second"]
    error_message = "It does not hold."
  }
}

run "pass_during_plan" {
  command   = plan
  state_key = "pass_during_plan"
  override_resource {
    target          = terraform_data.server
    override_during = plan
    values          = { id = "early" }
  }
  assert {
    condition     = terraform_data.server[0].id == "early"
    error_message = "It does not hold."
  }
}

run "pass_module" {
  command   = plan
  state_key = "pass_module"
  override_module {
    target  = module.label
    outputs = { text = "stand-in" }
  }
  assert {
    condition     = output.label == "stand-in" && module.label.folder == null
    error_message = "It does not hold."
  }
}

run "unknown_only_during_apply" {
  command   = plan
  state_key = "unknown_only_during_apply"
  assert {
    condition     = terraform_data.server[0].id == "all"
    error_message = "It does not hold."
  }
}
