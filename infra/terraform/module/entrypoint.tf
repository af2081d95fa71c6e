resource "google_cloud_run_v2_service" "entrypoint" {
  project             = var.project
  location            = var.region
  name                = local.names.mcp_entry
  deletion_protection = var.deletion_protection

  # Reached directly, a service that trusts two proxies would believe a forged X-Forwarded-For.
  ingress = local.behind_load_balancer ? "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER" : "INGRESS_TRAFFIC_ALL"

  # Agents bring Mangrove's API keys. Unlike a grant to allUsers, this also works in an
  # organization that restricts sharing to its own domain.
  invoker_iam_disabled = true

  template {
    service_account = google_service_account.component["mcp_entry"].email
    timeout         = "600s"

    # Calls that wait on the inbox cost next to nothing, and never take the last 80 places.
    max_instance_request_concurrency = min(1000, 80 + tonumber(lookup(var.settings, "max_waiting_calls", 600)))

    scaling {
      min_instance_count = var.entrypoint_min_instances
      max_instance_count = var.max_instances.mcp_entry
    }

    containers {
      image = var.image

      resources {
        limits            = { cpu = "1", memory = "${var.search_memory_gib}Gi" }
        cpu_idle          = !var.entrypoint_cpu_always_allocated
        startup_cpu_boost = true
      }

      # /health fails only when the store does. Two minutes of that, and the instance is replaced.
      liveness_probe {
        period_seconds    = 30
        timeout_seconds   = 10
        failure_threshold = 4

        http_get {
          path = "/health"
        }
      }

      dynamic "env" {
        for_each = local.environment

        content {
          name  = env.key
          value = env.value
        }
      }

      dynamic "env" {
        for_each = local.secret_environment

        content {
          name = env.key

          value_source {
            secret_key_ref {
              secret  = env.value
              version = "latest"
            }
          }
        }
      }
    }
  }

  lifecycle {
    precondition {
      condition     = var.image != ""
      error_message = "Build the entrypoint's image and set `image`. infra/deploy.sh does both."
    }
  }

  # The workers go first, so that they know every kind of job that this release makes.
  depends_on = [google_cloud_run_v2_service_iam_member.invoker]
}
