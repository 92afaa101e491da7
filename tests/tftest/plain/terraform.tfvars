origin = "module"
beside = "module"
