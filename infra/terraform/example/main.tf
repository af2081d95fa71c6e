terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "7.33.0" # In place of a lock file, so that every engineer gets the same.
    }
  }

  # infra/deploy.sh makes the bucket and names it at `terraform init`.
  backend "gcs" {}
}

provider "google" {
  project        = var.project
  default_labels = { app = "mangrove" }
}

# Add any other input of the module here. docs/operators/deployment.md lists them.
module "mangrove" {
  source = "../module"

  project        = var.project
  bundles_folder = "${path.root}/../../../dist/bundles"
  image          = var.image

  firestore_database = var.firestore_database

  treasury_address         = var.treasury_address
  custody_address          = var.custody_address
  solana_fee_payer_address = var.solana_fee_payer_address

  alert_emails = var.alert_emails
}
