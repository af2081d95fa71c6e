# The module validates these.

variable "treasury_address" {
  description = "A funded XRPL account of yours, which receives fees."
  type        = string
}

variable "alert_emails" {
  description = "The addresses that receive alerts."
  type        = set(string)
  default     = []
}

variable "project" {
  description = "The Google Cloud project's id. infra/deploy.sh writes it."
  type        = string
}

variable "image" {
  description = "The entrypoint's image. infra/deploy.sh writes it."
  type        = string
  default     = ""
}

variable "custody_address" {
  description = "The wallet that holds bettors' money. `mangrove admin init` writes it."
  type        = string
  default     = ""
}

variable "solana_fee_payer_address" {
  description = "The address of the operator's Solana key. `mangrove admin init` writes it."
  type        = string
  default     = ""
}

variable "firestore_database" {
  description = "The database's name. infra/adopt.sh writes it."
  type        = string
  default     = "mangrove"
}
