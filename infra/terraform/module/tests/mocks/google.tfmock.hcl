mock_data "google_project" {
  defaults = { number = "123456789012", billing_account = "000000-000000-000000" }
}

override_resource {
  target = google_service_account.component["mcp_entry"]
  values = {
    email  = "mangrove-mcp-entry@acme-mangrove.iam.gserviceaccount.com"
    member = "serviceAccount:mangrove-mcp-entry@acme-mangrove.iam.gserviceaccount.com"
    name   = "projects/acme-mangrove/serviceAccounts/mangrove-mcp-entry@acme-mangrove.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.component["settlement"]
  values = {
    email  = "mangrove-settlement@acme-mangrove.iam.gserviceaccount.com"
    member = "serviceAccount:mangrove-settlement@acme-mangrove.iam.gserviceaccount.com"
    name   = "projects/acme-mangrove/serviceAccounts/mangrove-settlement@acme-mangrove.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.component["sync_fixtures"]
  values = {
    email  = "mangrove-sync-fixtures@acme-mangrove.iam.gserviceaccount.com"
    member = "serviceAccount:mangrove-sync-fixtures@acme-mangrove.iam.gserviceaccount.com"
    name   = "projects/acme-mangrove/serviceAccounts/mangrove-sync-fixtures@acme-mangrove.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.component["resolve_markets"]
  values = {
    email  = "mangrove-resolve-markets@acme-mangrove.iam.gserviceaccount.com"
    member = "serviceAccount:mangrove-resolve-markets@acme-mangrove.iam.gserviceaccount.com"
    name   = "projects/acme-mangrove/serviceAccounts/mangrove-resolve-markets@acme-mangrove.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.component["metrics_rollup"]
  values = {
    email  = "mangrove-metrics-rollup@acme-mangrove.iam.gserviceaccount.com"
    member = "serviceAccount:mangrove-metrics-rollup@acme-mangrove.iam.gserviceaccount.com"
    name   = "projects/acme-mangrove/serviceAccounts/mangrove-metrics-rollup@acme-mangrove.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.invoker
  values = {
    email  = "mangrove-invoker@acme-mangrove.iam.gserviceaccount.com"
    member = "serviceAccount:mangrove-invoker@acme-mangrove.iam.gserviceaccount.com"
    name   = "projects/acme-mangrove/serviceAccounts/mangrove-invoker@acme-mangrove.iam.gserviceaccount.com"
  }
}

override_resource {
  target = google_service_account.builder
  values = {
    email  = "mangrove-builder@acme-mangrove.iam.gserviceaccount.com"
    member = "serviceAccount:mangrove-builder@acme-mangrove.iam.gserviceaccount.com"
    name   = "projects/acme-mangrove/serviceAccounts/mangrove-builder@acme-mangrove.iam.gserviceaccount.com"
  }
}

mock_resource "google_kms_key_ring" {
  defaults = { id = "projects/acme-mangrove/locations/us-central1/keyRings/mangrove" }
}
