# What `infra/admin.sh --project` reads in place of the state. It holds no secret's value.
resource "google_storage_bucket_object" "foundation" {
  bucket       = google_storage_bucket.sources.name
  name         = "foundation.json"
  content_type = "application/json"
  content      = jsonencode(terraform_data.foundation.input)
}

resource "google_storage_bucket_iam_member" "responder" {
  for_each = var.responders

  bucket = google_storage_bucket.sources.name
  role   = "roles/storage.objectViewer"
  member = each.key

  condition {
    title      = "The deployment's settings only"
    expression = "resource.name == \"projects/_/buckets/${google_storage_bucket.sources.name}/objects/${google_storage_bucket_object.foundation.name}\""
  }
}

resource "google_project_iam_member" "responder" {
  for_each = var.responders

  project = var.project
  role    = "roles/datastore.user"
  member  = each.key

  condition {
    title      = "Mangrove's database only"
    expression = "resource.name == \"projects/${var.project}/databases/${google_firestore_database.this.name}\""
  }
}
