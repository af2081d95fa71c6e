mock_provider "google" {
  source = "./tests/mocks"
}

run "the_defaults" {
  assert {
    condition     = google_cloud_run_v2_service.entrypoint.template[0].containers[0].resources[0].cpu_idle
    error_message = "An idle entrypoint is not billed."
  }
}

run "an_instance_that_has_lost_the_store_is_replaced" {
  assert {
    condition     = google_cloud_run_v2_service.entrypoint.template[0].containers[0].liveness_probe[0].http_get[0].path == "/health"
    error_message = "The entrypoint has no liveness probe."
  }
}

run "a_slow_index_is_waited_for" {
  assert {
    condition     = alltrue([for each in concat(values(google_firestore_index.composite), values(google_firestore_field.override)) : each.timeouts.create == "24h"])
    error_message = "An index would be forgotten after 20 minutes."
  }
}

run "a_key_is_neither_read_unseen_nor_lost_at_once" {
  assert {
    condition     = one(google_project_iam_audit_config.secrets.audit_log_config).log_type == "DATA_READ" && length(google_project_iam_audit_config.database.audit_log_config) == 2
    error_message = "Data Access logs are off."
  }

  assert {
    condition     = google_secret_manager_secret.this["mangrove-custody-xrpl-seed"].version_destroy_ttl == "2592000s" && length(google_resource_manager_lien.keys) == 1
    error_message = "Custody's key could be destroyed at once."
  }
}

run "mainnet_with_every_option" {
  variables {
    network                  = "mainnet"
    allow_mainnet            = true
    firestore_database       = "mangrove-2"
    public_url               = "https://mangrove.example.com"
    behind_load_balancer     = true
    solana_fee_payer_address = "9WzDXwBbmkg8ZTbNMqUxvQRAyrZzDsGYdLVL9zYtAWWM"
    settings                 = { refuse_seeds = true, betting = true, football_source = "football-data" }
    secret_settings          = ["xrpl_mainnet_url", "base_rpc_url", "solana_rpc_url"]
    api_keys                 = ["agentverse", "jupiter"]
    alert_emails             = ["on-call@example.com"]
    runbooks_url             = "https://example.com/runbooks"
  }

  assert {
    condition     = google_cloud_run_v2_service.entrypoint.ingress == "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER" && output.foundation.environment.MANGROVE_TRUSTED_PROXIES == "2"
    error_message = "A second proxy is trusted only when nobody can go round it."
  }

  assert {
    condition     = output.foundation.environment.MANGROVE_FIRESTORE_DATABASE == "mangrove-2" && alltrue([for grant in google_project_iam_member.database : endswith(grant.condition[0].expression, "/databases/mangrove-2\"")])
    error_message = "After a restore, `mangrove admin` and every account use the new database alone."
  }

  assert {
    condition     = !contains(keys(output.foundation.environment), "MANGROVE_XRPL_MAINNET_URL") && output.foundation.secret_environment.MANGROVE_XRPL_MAINNET_URL == "mangrove-setting-xrpl-mainnet-url"
    error_message = "A secret setting is passed by its secret's name alone."
  }

  assert {
    condition = alltrue([
      for policy in concat(values(google_monitoring_alert_policy.logged), values(google_monitoring_alert_policy.threshold), [google_monitoring_alert_policy.silent_sweep, google_monitoring_alert_policy.schedule_failed, google_monitoring_alert_policy.endpoint_down]) :
      length(policy.notification_channels) == 1
    ])
    error_message = "Every alert reaches the on-call address."
  }
}

run "a_team_with_a_domain_and_a_budget" {
  variables {
    domain         = "mangrove.example.com"
    monthly_budget = 200
    responders     = ["group:on-call@example.com"]
    alert_emails   = ["on-call@example.com"]
    settings       = { base_rpc_url = "https://rpc.example", base_facilitator_url = "https://x402.example", treasury_base_address = "0x0000000000000000000000000000000000000001" }
  }

  assert {
    condition     = output.mcp_url == "https://mangrove.example.com/mcp" && google_cloud_run_v2_service.entrypoint.ingress == "INGRESS_TRAFFIC_INTERNAL_LOAD_BALANCER" && output.foundation.environment.MANGROVE_TRUSTED_PROXIES == "2"
    error_message = "Nobody can go round the load balancer."
  }

  assert {
    condition     = google_compute_backend_service.entry[0].security_policy == google_compute_security_policy.entry[0].id
    error_message = "Cloud Armor stands before the entrypoint."
  }

  assert {
    condition     = google_billing_budget.monthly[0].amount[0].specified_amount[0].units == "200" && length(google_billing_budget.monthly[0].all_updates_rule[0].monitoring_notification_channels) == 1
    error_message = "The budget warns the on-call address."
  }

  assert {
    condition     = output.foundation.init_options == "--evm"
    error_message = "Escrow on Base needs the operator's key, with a facilitator too."
  }
}
