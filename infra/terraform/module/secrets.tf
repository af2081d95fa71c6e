# Terraform makes each secret empty and never reads one, so no value enters the state.

locals {
  api_key_secrets = { for service in var.api_keys : service => "mangrove-${service}-api-key" }

  secret_readers = merge(
    {
      mangrove-sealing-keys        = ["mcp_entry", "settlement"]
      mangrove-operator-xrpl-seed  = ["settlement"]
      mangrove-operator-evm-key    = ["settlement"]
      mangrove-operator-solana-key = ["settlement"]
      mangrove-custody-xrpl-seed   = ["settlement"]
      mangrove-custody-icp-key     = ["settlement"]
      mangrove-football-data-token = ["sync_fixtures", "resolve_markets"]
    },
    {
      for service, secret in local.api_key_secrets :
      secret => service == "facilitator" ? ["mcp_entry", "settlement"] : ["mcp_entry"]
    },
    { for secret in values(local.secret_environment) : secret => tolist(local.components) },
  )

  # Those whose values come from you, and not from `mangrove admin init`.
  supplied_secrets = concat(
    values(local.api_key_secrets),
    values(local.secret_environment),
    lower(trimspace(lookup(var.settings, "football_source", "oracle"))) == "oracle" ? [] : ["mangrove-football-data-token"],
  )
}

resource "google_secret_manager_secret" "this" {
  for_each = local.secret_readers

  project             = var.project
  secret_id           = each.key
  deletion_protection = var.deletion_protection && !contains(local.supplied_secrets, each.key)

  # A version may be the only copy of a wallet's key, so destroying it can be undone for 30 days.
  version_destroy_ttl = "${30 * 86400}s"

  replication {
    auto {}
  }

  depends_on = [google_project_service.api]
}

resource "google_secret_manager_secret_iam_member" "reader" {
  for_each = merge([
    for secret, readers in local.secret_readers :
    { for reader in readers : "${secret}/${reader}" => { secret = secret, reader = reader } }
  ]...)

  project   = var.project
  secret_id = google_secret_manager_secret.this[each.value.secret].secret_id
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.component[each.value.reader].member
}

# Deleting the project would take the keys with it.
resource "google_resource_manager_lien" "keys" {
  count = var.deletion_protection ? 1 : 0

  parent       = "projects/${data.google_project.this.number}"
  restrictions = ["resourcemanager.projects.delete"]
  origin       = "mangrove"
  reason       = "This project holds the keys of Mangrove's wallets."

  depends_on = [google_project_service.api]
}
