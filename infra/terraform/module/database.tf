locals {
  index_file = jsondecode(file("${local.repository}/firestore.indexes.json"))
}

resource "google_firestore_database" "this" {
  project                           = var.project
  name                              = var.firestore_database
  location_id                       = coalesce(var.firestore_location, var.region)
  type                              = "FIRESTORE_NATIVE"
  point_in_time_recovery_enablement = "POINT_IN_TIME_RECOVERY_ENABLED"
  delete_protection_state           = var.deletion_protection ? "DELETE_PROTECTION_ENABLED" : "DELETE_PROTECTION_DISABLED"
  deletion_policy                   = "DELETE"

  depends_on = [google_project_service.api]
}

resource "google_firestore_backup_schedule" "daily" {
  project   = var.project
  database  = google_firestore_database.this.name
  retention = "${var.backup_retention_days * 86400}s"

  daily_recurrence {}
}

# Keyed by content, so that a new query rebuilds no other index.
resource "google_firestore_index" "composite" {
  for_each = {
    for index in local.index_file.indexes :
    join("/", concat(
      [index.collectionGroup],
      [for field in index.fields : "${field.fieldPath}:${try(field.order, field.arrayConfig)}"],
    )) => index
  }

  project     = var.project
  database    = google_firestore_database.this.name
  collection  = each.value.collectionGroup
  query_scope = each.value.queryScope

  dynamic "fields" {
    for_each = each.value.fields

    content {
      field_path   = fields.value.fieldPath
      order        = try(fields.value.order, null)
      array_config = try(fields.value.arrayConfig, null)
    }
  }

  # The provider would forget a build that takes over 20 minutes, and collide with it next time.
  timeouts {
    create = "24h"
    delete = "2h"
  }
}

resource "google_firestore_field" "override" {
  for_each = {
    for field in local.index_file.fieldOverrides : "${field.collectionGroup}/${field.fieldPath}" => field
  }

  project    = var.project
  database   = google_firestore_database.this.name
  collection = each.value.collectionGroup
  field      = each.value.fieldPath

  # With no indexes inside, this block is an exemption.
  index_config {
    dynamic "indexes" {
      for_each = each.value.indexes

      content {
        query_scope  = indexes.value.queryScope
        order        = try(indexes.value.order, null)
        array_config = try(indexes.value.arrayConfig, null)
      }
    }
  }

  dynamic "ttl_config" {
    for_each = try(each.value.ttl, false) ? [true] : []

    content {}
  }

  timeouts {
    create = "24h"
    update = "24h"
    delete = "2h"
  }
}

resource "google_project_iam_member" "database" {
  for_each = local.components

  project = var.project
  role    = "roles/datastore.user"
  member  = google_service_account.component[each.key].member

  condition {
    title      = "Mangrove's database only"
    expression = "resource.name == \"projects/${var.project}/databases/${google_firestore_database.this.name}\""
  }
}

resource "google_project_iam_member" "backups" {
  project = var.project
  role    = "roles/datastore.backupsViewer"
  member  = google_service_account.component["settlement"].member
}
