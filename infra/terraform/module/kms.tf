locals {
  uses_kms = coalesce(var.keys_in_kms, var.network == "mainnet")

  # Each is named as the secret that points to it. Google has secp256k1 only in an HSM.
  ed25519 = { algorithm = "EC_SIGN_ED25519", protection = "SOFTWARE" }
  wallet_keys = {
    mangrove-operator-xrpl-seed  = local.ed25519
    mangrove-operator-evm-key    = { algorithm = "EC_SIGN_SECP256K1_SHA256", protection = "HSM" }
    mangrove-operator-solana-key = local.ed25519
    mangrove-custody-xrpl-seed   = local.ed25519
    mangrove-custody-icp-key     = local.ed25519
  }
}

resource "google_kms_key_ring" "wallets" {
  count = local.uses_kms ? 1 : 0

  project  = var.project
  location = var.region
  name     = "mangrove"

  depends_on = [google_project_service.api]
}

# `mangrove admin init` and `rotate-key` make the versions, so an unused key costs nothing.
resource "google_kms_crypto_key" "wallet" {
  for_each = local.uses_kms ? local.wallet_keys : {}

  key_ring                      = google_kms_key_ring.wallets[0].id
  name                          = each.key
  purpose                       = "ASYMMETRIC_SIGN"
  skip_initial_version_creation = true
  destroy_scheduled_duration    = "${30 * 86400}s"

  # Otherwise removing it from the state would destroy every version, and the wallet with them.
  deletion_policy = "ABANDON"

  version_template {
    algorithm        = each.value.algorithm
    protection_level = each.value.protection
  }
}

resource "google_kms_key_ring_iam_member" "signer" {
  count = local.uses_kms ? 1 : 0

  key_ring_id = google_kms_key_ring.wallets[0].id
  role        = "roles/cloudkms.signerVerifier"
  member      = google_service_account.component["settlement"].member
}
