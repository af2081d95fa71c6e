locals {
  keyed_services = ["agentverse", "facilitator", "jupiter"]

  known_settings = [
    for match in regexall("(?m)^\\| `MANGROVE_(\\w+)`", file("${local.repository}/docs/reference/settings.md")) :
    lower(match[0])
  ]

  # Those that the module sets, and those that only make sense on one machine.
  closed_settings = concat(
    [
      "allow_mainnet", "custody_address", "environment", "extra_hosts", "firestore_database",
      "invoker_service_account", "network", "project", "public_url", "region", "settlement_queue",
      "snapshot_bucket", "solana_fee_payer_address", "store", "treasury_address", "trusted_proxies",
    ],
    ["expects_backups", "kms_key_ring"],
    [for target in keys(local.functions) : "${target}_url"],
    [for service in local.keyed_services : "${service}_api_key_secret"],
    ["cloud_emulator_host", "files_bucket", "files_folder", "oidc_keys_url", "snapshot_folder", "sqlite_path", "xrpl_standalone"],
  )
  open_settings = setsubtract(local.known_settings, local.closed_settings)

  settings = merge(
    { traces = "cloud" },
    var.settings,
    { for target in keys(local.functions) : "${target}_url" => local.urls[target] },
    { for service, secret in local.api_key_secrets : "${service}_api_key_secret" => secret },
    {
      for name, value in {
        custody_address          = var.custody_address
        solana_fee_payer_address = var.solana_fee_payer_address
        extra_hosts              = local.own_url == "" ? "" : local.hosts.mcp_entry
        kms_key_ring             = local.uses_kms ? "projects/${var.project}/locations/${var.region}/keyRings/${google_kms_key_ring.wallets[0].name}" : ""
      } : name => value if value != ""
    },
    {
      environment             = "production"
      project                 = var.project
      region                  = var.region
      store                   = "firestore"
      firestore_database      = google_firestore_database.this.name
      settlement_queue        = google_cloud_tasks_queue.settlement.name
      invoker_service_account = google_service_account.invoker.email
      files_bucket            = google_storage_bucket.files.name
      snapshot_bucket         = google_storage_bucket.snapshots.name
      public_url              = local.public_url
      trusted_proxies         = local.behind_load_balancer ? "2" : "1"
      expects_backups         = "true"
      network                 = var.network
      allow_mainnet           = tostring(var.allow_mainnet)
      treasury_address        = var.treasury_address
    },
  )

  given_settings = concat([for name, value in var.settings : name if value != ""], tolist(var.secret_settings))

  # A chain with no facilitator needs a key of the operator's to pay its network fees. So does
  # escrow on Base.
  init_options = [
    for chain, option in { base = "--evm", solana = "--solana" } : option
    if contains(local.given_settings, "${chain}_rpc_url") && (
      !contains(local.given_settings, "${chain}_facilitator_url") ||
      (chain == "base" && contains(local.given_settings, "treasury_base_address"))
    )
  ]

  environment = {
    for name, value in local.settings : "MANGROVE_${upper(name)}" => value
    if !contains(var.secret_settings, name)
  }
  secret_environment = {
    for name in var.secret_settings : "MANGROVE_${upper(name)}" => "mangrove-setting-${replace(name, "_", "-")}"
  }
}
