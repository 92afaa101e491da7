beside = "tests"
