mock_data "tls_public_key" {
  defaults = { algorithm = "from a file" }
}

mock_resource "tls_private_key" {
  defaults = { id = "early" }
}
