output "mcp_url" {
  description = "What agents connect to."
  value       = "${local.public_url}/mcp"
}

output "entrypoint_service" {
  description = "The Cloud Run service's name, for a domain mapping or a load balancer."
  value       = google_cloud_run_v2_service.entrypoint.name
}

output "load_balancer_address" {
  description = "Where the A record of `domain` must point."
  value       = one(google_compute_global_address.entry[*].address)
}

output "foundation" {
  description = "What the image's build and `mangrove admin` need. It names secrets, and holds none of their values."
  value       = terraform_data.foundation.output
}
