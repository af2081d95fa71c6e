# It warns, and stops nothing: a cap would halt refunds too.
resource "google_billing_budget" "monthly" {
  count = var.monthly_budget == 0 ? 0 : 1

  billing_account = data.google_project.this.billing_account
  display_name    = "Mangrove: ${var.project}"

  budget_filter {
    projects = ["projects/${data.google_project.this.number}"]
  }

  amount {
    specified_amount {
      units = tostring(var.monthly_budget)
    }
  }

  threshold_rules {
    threshold_percent = 0.5
  }

  threshold_rules {
    threshold_percent = 1
  }

  threshold_rules {
    threshold_percent = 1
    spend_basis       = "FORECASTED_SPEND"
  }

  # A budget takes five email channels at most. The account's administrators always hear.
  dynamic "all_updates_rule" {
    for_each = length(var.alert_emails) > 0 ? [true] : []

    content {
      monitoring_notification_channels = chunklist([for channel in google_monitoring_notification_channel.email : channel.name], 5)[0]
    }
  }

  depends_on = [google_project_service.api]
}
