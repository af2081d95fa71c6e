# Google records who read a key or changed a record only if it is asked to.

resource "google_project_iam_audit_config" "secrets" {
  project = var.project
  service = "secretmanager.googleapis.com"

  audit_log_config {
    log_type = "DATA_READ"
  }

  depends_on = [google_project_service.api]
}

# Firestore is configured under Datastore's name. Mangrove's own traffic would drown the rest.
resource "google_project_iam_audit_config" "database" {
  project = var.project
  service = "datastore.googleapis.com"

  dynamic "audit_log_config" {
    for_each = ["DATA_READ", "DATA_WRITE"]

    content {
      log_type         = audit_log_config.value
      exempted_members = [for account in google_service_account.component : account.member]
    }
  }
}
