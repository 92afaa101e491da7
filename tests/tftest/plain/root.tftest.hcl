run "pass_without_the_tfvars_of_the_test_folder" {
  command = plan
  assert {
    condition     = var.beside == "module"
    error_message = "It does not hold."
  }
}
