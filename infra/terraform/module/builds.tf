resource "google_artifact_registry_repository" "images" {
  project       = var.project
  location      = var.region
  repository_id = "mangrove"
  format        = "DOCKER"

  cleanup_policies {
    id     = "old"
    action = "DELETE"

    condition {
      older_than = "${90 * 86400}s"
    }
  }

  # However old they are, what runs and what a rollback needs are kept.
  cleanup_policies {
    id     = "latest"
    action = "KEEP"

    most_recent_versions {
      keep_count = 20
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket" "sources" {
  project                     = var.project
  name                        = "${var.project}-mangrove-sources"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  depends_on = [google_project_service.api]
}

# A function is rebuilt when its object's name changes.
resource "google_storage_bucket_object" "bundle" {
  for_each = toset([for function in local.functions : function.bundle])

  bucket = google_storage_bucket.sources.name
  name   = "functions/${each.key}-${filesha256("${var.bundles_folder}/${each.key}.zip")}.zip"
  source = "${var.bundles_folder}/${each.key}.zip"
}

resource "google_artifact_registry_repository_iam_member" "builder" {
  project    = var.project
  location   = var.region
  repository = google_artifact_registry_repository.images.name
  role       = "roles/artifactregistry.writer"
  member     = google_service_account.builder.member
}

resource "google_project_iam_member" "builder_logs" {
  project = var.project
  role    = "roles/logging.logWriter"
  member  = google_service_account.builder.member
}

# Google copies a function's source into a bucket of its own, which does not exist yet.
resource "google_project_iam_member" "builder_sources" {
  project = var.project
  role    = "roles/storage.objectViewer"
  member  = google_service_account.builder.member

  condition {
    title = "Source buckets only"
    expression = join(" || ", [
      for prefix in [google_storage_bucket.sources.name, "gcf-v2-sources-", "gcf-v2-uploads-", "run-sources-"] :
      "resource.name.startsWith(\"projects/_/buckets/${prefix}\")"
    ])
  }
}
