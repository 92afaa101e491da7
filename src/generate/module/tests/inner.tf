variable "settings" {
  type = object({
    size  = optional(number, 3)
    label = optional(string, "plain")
  })
}

resource "cloud_queue" "jobs" {
  size  = var.settings.size
  label = var.settings.label
}

output "queue" {
  value = "queue://${cloud_queue.jobs.id}"
}
