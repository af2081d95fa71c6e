locals {
  balancers = var.domain == "" ? 0 : 1
}

resource "google_compute_global_address" "entry" {
  count = local.balancers

  project = var.project
  name    = "mangrove"

  depends_on = [google_project_service.api]
}

resource "google_compute_managed_ssl_certificate" "entry" {
  count = local.balancers

  project = var.project
  name    = "mangrove-${substr(sha256(var.domain), 0, 8)}"

  managed {
    domains = [var.domain]
  }

  # One that is in use cannot be deleted.
  lifecycle {
    create_before_destroy = true
  }

  depends_on = [google_project_service.api]
}

resource "google_compute_ssl_policy" "entry" {
  count = local.balancers

  project         = var.project
  name            = "mangrove"
  profile         = "MODERN"
  min_tls_version = "TLS_1_2"

  depends_on = [google_project_service.api]
}

# No rule inspects bodies: agents trade code and prompts, which such rules take for attacks.
resource "google_compute_security_policy" "entry" {
  count = local.balancers

  project = var.project
  name    = "mangrove"

  rule {
    priority = 1000
    action   = "throttle"

    match {
      versioned_expr = "SRC_IPS_V1"

      config {
        src_ip_ranges = ["*"]
      }
    }

    rate_limit_options {
      enforce_on_key = "IP"
      conform_action = "allow"
      exceed_action  = "deny(429)"

      rate_limit_threshold {
        count        = var.requests_per_minute
        interval_sec = 60
      }
    }
  }

  rule {
    priority = 2147483647
    action   = "allow"

    match {
      versioned_expr = "SRC_IPS_V1"

      config {
        src_ip_ranges = ["*"]
      }
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_compute_region_network_endpoint_group" "entry" {
  count = local.balancers

  project               = var.project
  region                = var.region
  name                  = "mangrove"
  network_endpoint_type = "SERVERLESS"

  cloud_run {
    service = google_cloud_run_v2_service.entrypoint.name
  }
}

resource "google_compute_backend_service" "entry" {
  count = local.balancers

  project               = var.project
  name                  = "mangrove"
  load_balancing_scheme = "EXTERNAL_MANAGED"
  security_policy       = google_compute_security_policy.entry[0].id

  backend {
    group = google_compute_region_network_endpoint_group.entry[0].id
  }
}

resource "google_compute_url_map" "entry" {
  count = local.balancers

  project         = var.project
  name            = "mangrove"
  default_service = google_compute_backend_service.entry[0].id
}

resource "google_compute_target_https_proxy" "entry" {
  count = local.balancers

  project          = var.project
  name             = "mangrove"
  url_map          = google_compute_url_map.entry[0].id
  ssl_certificates = [google_compute_managed_ssl_certificate.entry[0].id]
  ssl_policy       = google_compute_ssl_policy.entry[0].id
}

resource "google_compute_global_forwarding_rule" "entry" {
  count = local.balancers

  project               = var.project
  name                  = "mangrove"
  load_balancing_scheme = "EXTERNAL_MANAGED"
  ip_address            = google_compute_global_address.entry[0].id
  port_range            = "443"
  target                = google_compute_target_https_proxy.entry[0].id
}
