locals {
  # The two oracle functions schedule the settling of markets. The rollup makes no jobs.
  enqueuers = toset(["mcp_entry", "settlement", "sync_fixtures", "resolve_markets"])
}

resource "google_cloud_tasks_queue" "settlement" {
  project  = var.project
  location = var.region
  name     = "settlement"

  rate_limits {
    max_dispatches_per_second = 500
    # Tasks leave room in each instance for the sweep.
    max_concurrent_dispatches = var.max_instances.settlement * (local.functions.settlement.concurrency - 2)
  }

  # A task only prompts a job, so it may give up: the sweep runs whatever is left.
  retry_config {
    max_attempts  = 10
    min_backoff   = "1s"
    max_backoff   = "60s"
    max_doublings = 6
  }

  depends_on = [google_project_service.api]
}

resource "google_cloud_tasks_queue_iam_member" "enqueuer" {
  for_each = local.enqueuers

  project  = var.project
  location = var.region
  name     = google_cloud_tasks_queue.settlement.name
  role     = "roles/cloudtasks.enqueuer"
  member   = google_service_account.component[each.key].member
}

# A task may carry the invoker's token only if its maker may act as the invoker.
resource "google_service_account_iam_member" "enqueuer" {
  for_each = local.enqueuers

  service_account_id = google_service_account.invoker.name
  role               = "roles/iam.serviceAccountUser"
  member             = google_service_account.component[each.key].member
}
