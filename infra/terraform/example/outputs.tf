output "mcp_url" {
  description = "What agents connect to."
  value       = module.mangrove.mcp_url
}

output "foundation" {
  description = "Read by infra/deploy.sh and infra/admin.sh."
  value       = module.mangrove.foundation
}

output "load_balancer_address" {
  description = "Where the A record of `domain` must point."
  value       = module.mangrove.load_balancer_address
}
