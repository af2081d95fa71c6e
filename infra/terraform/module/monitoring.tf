locals {
  # Keyed by the `alert` field of the line that the sweep logs.
  alerts = {
    stuck_settlement     = { severity = "ERROR", title = "A settlement is stuck" }
    escrow_near_deadline = { severity = "CRITICAL", title = "An escrow is near its deadline" }
    dispute_unruled      = { severity = "ERROR", title = "A dispute needs your ruling" }
    stale_oracle         = { severity = "WARNING", title = "The football feed is stale" }
    low_operator_wallet  = { severity = "WARNING", title = "The operator's wallet is low" }
    insolvent            = { severity = "CRITICAL", title = "Custody holds less than is owed" }
    stale_backup         = { severity = "ERROR", title = "The daily backup has failed" }
  }

  thresholds = {
    server_errors = { title = "A service answers 5xx", series = local.series.failures, above = 0.1 }
    deep_queue    = { title = "Tasks are piling up", series = local.series.queue, above = 1000 }
  }

  channels = concat(
    tolist(var.notification_channels),
    [for channel in google_monitoring_notification_channel.email : channel.name],
  )
}

resource "google_monitoring_notification_channel" "email" {
  for_each = var.alert_emails

  project      = var.project
  display_name = "Mangrove: ${each.key}"
  type         = "email"
  labels       = { email_address = each.key }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_alert_policy" "logged" {
  for_each = local.alerts

  project               = var.project
  display_name          = "Mangrove: ${each.value.title}"
  severity              = each.value.severity
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = each.key

    condition_matched_log {
      filter = join(" AND ", [
        "resource.type=\"cloud_run_revision\"",
        "resource.labels.service_name=\"${local.names.settlement}\"",
        "severity>=ERROR",
        "jsonPayload.alert=\"${each.key}\"",
      ])
    }
  }

  alert_strategy {
    auto_close = "3600s"

    notification_rate_limit {
      period = "1800s"
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "${each.value.title}. Follow [its runbook](${var.runbooks_url}#${replace(each.key, "_", "-")})."
  }

  depends_on = [google_project_service.api]
}

# The sweep raises the alerts above, so its own failure needs a separate witness.
resource "google_monitoring_alert_policy" "schedule_failed" {
  project               = var.project
  display_name          = "Mangrove: A scheduled function failed"
  severity              = "ERROR"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = "schedule_failed"

    condition_matched_log {
      filter           = "resource.type=\"cloud_scheduler_job\" AND resource.labels.job_id=~\"^mangrove-\" AND severity>=ERROR"
      label_extractors = { job = "EXTRACT(resource.labels.job_id)" }
    }
  }

  alert_strategy {
    auto_close = "3600s"

    notification_rate_limit {
      period = "1800s"
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "Read the logs of the function with this job's name, and run `mangrove admin doctor`. While ${local.names.settlement} fails, the alerts about money are silent."
  }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_uptime_check_config" "health" {
  project      = var.project
  display_name = "Mangrove: /health"
  period       = "60s"
  timeout      = "20s"

  http_check {
    path         = "/health"
    port         = 443
    use_ssl      = true
    validate_ssl = true
  }

  monitored_resource {
    type   = "uptime_url"
    labels = { project_id = var.project, host = trimprefix(local.public_url, "https://") }
  }

  # A new host replaces the check, which cannot be deleted while a policy names it.
  lifecycle {
    create_before_destroy = true
  }

  depends_on = [google_cloud_run_v2_service.entrypoint]
}

resource "google_monitoring_alert_policy" "endpoint_down" {
  project               = var.project
  display_name          = "Mangrove: The endpoint is down"
  severity              = "CRITICAL"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = "/health fails from more than one place"

    condition_threshold {
      filter = join(" AND ", [
        "resource.type=\"uptime_url\"",
        "metric.type=\"monitoring.googleapis.com/uptime_check/check_passed\"",
        "metric.label.check_id=\"${google_monitoring_uptime_check_config.health.uptime_check_id}\"",
      ])
      comparison      = "COMPARISON_GT"
      threshold_value = 1
      duration        = "120s"

      aggregations {
        alignment_period     = "300s"
        per_series_aligner   = "ALIGN_NEXT_OLDER"
        cross_series_reducer = "REDUCE_COUNT_FALSE"
        group_by_fields      = ["resource.label.host"]
      }
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "${local.public_url}/health names the failing check. If it does not answer, read the logs of ${local.names.mcp_entry}. Releases and refunds that were already asked for do not need the endpoint."
  }
}

resource "google_monitoring_alert_policy" "threshold" {
  for_each = local.thresholds

  project               = var.project
  display_name          = "Mangrove: ${each.value.title}"
  severity              = "ERROR"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = each.key

    condition_threshold {
      filter          = each.value.series.filter
      comparison      = "COMPARISON_GT"
      threshold_value = each.value.above
      duration        = "300s"

      aggregations {
        alignment_period     = "60s"
        per_series_aligner   = each.value.series.align
        cross_series_reducer = "REDUCE_SUM"
        group_by_fields      = each.value.series.by
      }
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "${each.value.title}. Follow [its runbook](${var.runbooks_url}#${replace(each.key, "_", "-")})."
  }

  depends_on = [google_project_service.api]
}

# A schedule that is paused or deleted logs no error.
resource "google_monitoring_alert_policy" "silent_sweep" {
  project               = var.project
  display_name          = "Mangrove: The sweep is silent"
  severity              = "CRITICAL"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = "silent_sweep"

    condition_absent {
      filter   = local.series.sweeps.filter
      duration = "600s"

      aggregations {
        alignment_period   = "60s"
        per_series_aligner = "ALIGN_SUM"
      }
    }
  }

  # A counter of log lines may go on for a while at 0.
  conditions {
    display_name = "no sweep in ten minutes"

    condition_threshold {
      filter          = local.series.sweeps.filter
      comparison      = "COMPARISON_LT"
      threshold_value = 1
      duration        = "60s"

      aggregations {
        alignment_period   = "600s"
        per_series_aligner = "ALIGN_SUM"
      }
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "No refund is sent, and no alert about money is raised. Follow [its runbook](${var.runbooks_url}#silent-sweep)."
  }
}
