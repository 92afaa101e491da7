variable "name" {
  type = string
  validation {
    condition     = var.name != "reserved"
    error_message = "The name is reserved."
  }
}

output "text" { value = upper(var.name) }
output "folder" { value = path.module }
