locals {
  # A git source brings the whole repository, so its generated files are always beside the module.
  repository = "${path.module}/../../.."

  apis = concat(
    [
      "artifactregistry", "cloudbuild", "cloudfunctions", "cloudresourcemanager", "cloudscheduler",
      "cloudtasks", "cloudtrace", "firestore", "iam", "iamcredentials", "logging", "monitoring",
      "run", "secretmanager", "storage", "telemetry",
    ],
    local.uses_kms ? ["cloudkms"] : [],
    var.domain == "" ? [] : ["compute"],
    var.monthly_budget == 0 ? [] : ["billingbudgets", "cloudbilling"],
  )

  # Keyed by target. Settlement's time limit is a job's 20 minutes and one more.
  functions = {
    settlement = {
      bundle          = "settlement"
      schedule        = "* * * * *"
      body            = { sweep = true }
      cpus            = 2
      memory          = "2Gi"
      concurrency     = 32
      timeout_seconds = 1260
    }
    sync_fixtures = {
      bundle          = "oracle_sync"
      schedule        = "*/15 * * * *"
      body            = {}
      cpus            = 1
      memory          = "1Gi"
      concurrency     = 2
      timeout_seconds = 600
    }
    resolve_markets = {
      bundle          = "oracle_sync"
      schedule        = "*/5 * * * *"
      body            = {}
      cpus            = 1
      memory          = "1Gi"
      concurrency     = 2
      timeout_seconds = 600
    }
    metrics_rollup = {
      bundle          = "metrics_rollup"
      schedule        = "*/2 * * * *"
      body            = {}
      cpus            = 1
      memory          = "${var.search_memory_gib}Gi"
      concurrency     = 2
      timeout_seconds = 600
    }
  }

  components = toset(concat(["mcp_entry"], keys(local.functions)))
  names      = { for each in local.components : each => "mangrove-${replace(each, "_", "-")}" }

  # Cloud Run's deterministic host names: a service must be told its own URL as it is created.
  hosts = { for each, name in local.names : each => "${name}-${data.google_project.this.number}.${var.region}.run.app" }
  urls  = { for each, host in local.hosts : each => "https://${host}" }

  own_url              = var.domain == "" ? var.public_url : "https://${var.domain}"
  public_url           = coalesce(local.own_url, local.urls.mcp_entry)
  behind_load_balancer = var.behind_load_balancer || var.domain != ""
}

data "google_project" "this" {
  project_id = var.project
}

resource "google_project_service" "api" {
  for_each = toset(local.apis)

  project            = var.project
  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}

# Everything that must exist before keys are made and code is built. It is applied first, by
# -target, and the code waits for it, so that a release never runs ahead of its indexes.
resource "terraform_data" "foundation" {
  input = {
    project            = var.project
    region             = var.region
    image_repository   = "${var.region}-docker.pkg.dev/${var.project}/${google_artifact_registry_repository.images.repository_id}"
    sources_bucket     = google_storage_bucket.sources.name
    builder            = google_service_account.builder.name
    supplied_secrets   = join(" ", local.supplied_secrets)
    init_options       = join(" ", local.init_options)
    environment        = local.environment
    secret_environment = local.secret_environment
  }

  depends_on = [
    google_artifact_registry_repository_iam_member.builder,
    google_cloud_tasks_queue_iam_member.enqueuer,
    google_firestore_backup_schedule.daily,
    google_firestore_field.override,
    google_firestore_index.composite,
    google_kms_crypto_key.wallet,
    google_kms_key_ring_iam_member.signer,
    google_project_iam_audit_config.database,
    google_project_iam_audit_config.secrets,
    google_project_iam_member.backups,
    google_project_iam_member.builder_logs,
    google_project_iam_member.builder_sources,
    google_project_iam_member.database,
    google_project_iam_member.trace_quota,
    google_project_iam_member.traces,
    google_resource_manager_lien.keys,
    google_secret_manager_secret_iam_member.reader,
    google_service_account_iam_member.enqueuer,
    google_storage_bucket_iam_member.files,
    google_storage_bucket_iam_member.snapshots,
  ]
}
