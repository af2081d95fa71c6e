locals {
  our_services = "resource.type=\"cloud_run_revision\" AND resource.label.service_name=starts_with(\"mangrove-\")"
  requests     = "${local.our_services} AND metric.type=\"run.googleapis.com/request_count\""
  by_service   = ["resource.label.service_name"]

  series = {
    requests  = { title = "Requests a second", filter = local.requests, align = "ALIGN_RATE", by = local.by_service }
    failures  = { title = "5xx answers a second", filter = "${local.requests} AND metric.label.response_code_class=\"5xx\"", align = "ALIGN_RATE", by = local.by_service }
    instances = { title = "Instances", filter = "${local.our_services} AND metric.type=\"run.googleapis.com/container/instance_count\"", align = "ALIGN_MAX", by = local.by_service }
    queue     = { title = "Tasks in the queue", filter = "resource.type=\"cloud_tasks_queue\" AND resource.label.queue_id=\"${google_cloud_tasks_queue.settlement.name}\" AND metric.type=\"cloudtasks.googleapis.com/queue/depth\"", align = "ALIGN_MAX", by = [] }
    sweeps    = { title = "Sweeps a minute", filter = "resource.type=\"cloud_scheduler_job\" AND metric.type=\"logging.googleapis.com/user/${google_logging_metric.sweeps.name}\"", align = "ALIGN_SUM", by = [] }
    calls     = { title = "Tool calls a second, by outcome", filter = "resource.type=\"cloud_run_revision\" AND metric.type=\"logging.googleapis.com/user/${google_logging_metric.calls.name}\"", align = "ALIGN_RATE", by = ["metric.label.outcome"] }
    reads     = { title = "Firestore reads a second", filter = "resource.type=\"firestore_instance\" AND metric.type=\"firestore.googleapis.com/document/read_count\"", align = "ALIGN_RATE", by = [] }
    writes    = { title = "Firestore writes a second", filter = "resource.type=\"firestore_instance\" AND metric.type=\"firestore.googleapis.com/document/write_count\"", align = "ALIGN_RATE", by = [] }
  }
}

resource "google_logging_metric" "sweeps" {
  project = var.project
  name    = "mangrove_sweeps"
  filter  = "resource.type=\"cloud_scheduler_job\" AND resource.labels.job_id=\"${local.names.settlement}\" AND httpRequest.status>=200 AND httpRequest.status<300"

  depends_on = [google_project_service.api]
}

resource "google_logging_metric" "calls" {
  project          = var.project
  name             = "mangrove_calls"
  filter           = "resource.type=\"cloud_run_revision\" AND resource.labels.service_name=\"${local.names.mcp_entry}\" AND jsonPayload.message=\"tool call\""
  label_extractors = { outcome = "EXTRACT(jsonPayload.outcome)" }

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "INT64"

    labels {
      key = "outcome"
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_dashboard" "this" {
  project = var.project

  dashboard_json = jsonencode({
    displayName = "Mangrove"
    gridLayout = {
      columns = "2"
      widgets = [
        for chart in local.series : {
          title = chart.title
          xyChart = {
            dataSets = [{
              plotType = "LINE"
              timeSeriesQuery = {
                timeSeriesFilter = {
                  filter = chart.filter
                  aggregation = {
                    alignmentPeriod    = "60s"
                    perSeriesAligner   = chart.align
                    crossSeriesReducer = "REDUCE_SUM"
                    groupByFields      = chart.by
                  }
                }
              }
            }]
          }
        }
      ]
    }
  })
}
