variable "project" {
  description = "The Google Cloud project's id. It holds one deployment."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{4,28}[a-z0-9]$", var.project))
    error_message = "Give the project's id, such as acme-mangrove, not its name or number."
  }
}

variable "region" {
  description = "A region that has Cloud Run, Cloud Tasks and Cloud Scheduler."
  type        = string
  default     = "us-central1"

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "A region looks like us-central1."
  }
}

variable "firestore_location" {
  description = "The database's region or multi-region. Empty means `region`. It cannot change later."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^([a-z]+(-[a-z]+)?[0-9]+)?$", var.firestore_location))
    error_message = "A location looks like us-central1 or nam5."
  }
}

variable "firestore_database" {
  description = "The Firestore database's name. A restore needs a new one."
  type        = string
  default     = "mangrove"

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{2,61}[a-z0-9]$", var.firestore_database))
    error_message = "A database's name is 4 to 63 lower-case letters, digits and hyphens, such as mangrove-2."
  }
}

variable "network" {
  description = "The network that the marketplace settles on: `testnet`, `devnet` or `mainnet`."
  type        = string
  default     = "testnet"

  validation {
    condition     = contains(["testnet", "devnet", "mainnet"], var.network)
    error_message = "The network is testnet, devnet or mainnet."
  }
}

variable "allow_mainnet" {
  description = "Whether real money may move."
  type        = bool
  default     = false

  validation {
    condition     = var.allow_mainnet || var.network != "mainnet"
    error_message = "Mainnet moves real money: set allow_mainnet = true as well."
  }
}

variable "treasury_address" {
  description = "A funded XRPL account of yours, which receives fees. Mangrove never needs its key."
  type        = string

  validation {
    condition     = can(regex("^r[1-9A-HJ-NP-Za-km-z]{24,34}$", var.treasury_address))
    error_message = "Give a classic XRPL address, which starts with r. Never give its seed."
  }
}

variable "custody_address" {
  description = "The wallet that holds bettors' money. `mangrove admin init` writes it."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^(r[1-9A-HJ-NP-Za-km-z]{24,34}|([a-z2-7]{5}-)+[a-z2-7]{1,5})?$", var.custody_address))
    error_message = "Give a classic XRPL address, or a principal if bets are in an ICRC token."
  }

  validation {
    condition     = var.custody_address != var.treasury_address
    error_message = "Bettors' money must be kept apart from the treasury."
  }
}

variable "solana_fee_payer_address" {
  description = "The address of the operator's Solana key. `mangrove admin init` writes it."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^([1-9A-HJ-NP-Za-km-z]{32,44})?$", var.solana_fee_payer_address))
    error_message = "A Solana address is 32 to 44 characters of base58."
  }
}

variable "image" {
  description = "The entrypoint's image, with a tag or digest. Only the foundation can be applied without it."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^(\\S+/[^/\\s]+:[^/\\s]+)?$", var.image)) && !endswith(var.image, ":latest")
    error_message = "Name the image by a digest, or by a tag of its own: Terraform cannot see latest move."
  }
}

variable "bundles_folder" {
  description = "The folder with the functions' zip files, which `make bundle` writes to `dist/bundles`."
  type        = string

  validation {
    condition     = fileexists("${var.bundles_folder}/settlement.zip")
    error_message = "There is no settlement.zip in that folder. Run `make bundle`."
  }
}

variable "public_url" {
  description = "Your own origin for the endpoint, which you route to it. Empty uses its run.app URL."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^(https://[a-z0-9-]+(\\.[a-z0-9-]+)+)?$", var.public_url))
    error_message = "Give https:// and a lower-case host, with no port, path or final slash."
  }
}

variable "behind_load_balancer" {
  description = "Whether your external Application Load Balancer serves `public_url`. It closes the run.app URL."
  type        = bool
  default     = false

  validation {
    condition     = !var.behind_load_balancer || var.public_url != ""
    error_message = "Set public_url to the load balancer's origin."
  }
}

variable "domain" {
  description = "A host for the module's own load balancer, with a certificate and Cloud Armor. It closes the run.app URL."
  type        = string
  default     = ""

  validation {
    condition     = can(regex("^([a-z0-9-]+(\\.[a-z0-9-]+)+)?$", var.domain))
    error_message = "Give a lower-case host, with no https:// and no path."
  }

  validation {
    condition     = var.domain == "" || var.public_url == ""
    error_message = "Set domain for the module's load balancer, or public_url for your own, not both."
  }
}

variable "requests_per_minute" {
  description = "With `domain`, how many requests Cloud Armor lets one address make."
  type        = number
  default     = 6000

  validation {
    condition     = var.requests_per_minute >= 1 && var.requests_per_minute <= 1000000 && floor(var.requests_per_minute) == var.requests_per_minute
    error_message = "Give a whole number from 1 to 1,000,000."
  }
}

variable "keys_in_kms" {
  description = "Whether new wallet keys are made in Cloud KMS. Unset means on mainnet only."
  type        = bool
  default     = null
}

variable "responders" {
  description = "Who may pause and resume from a fresh clone, such as `user:on-call@example.com`. They can write the database."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for member in var.responders : can(regex("^(user|group|serviceAccount):[^@\\s]+@[^@\\s]+$", member))])
    error_message = "Each is user:, group: or serviceAccount: and an email address."
  }
}

variable "monthly_budget" {
  description = "A month's spending at which to warn, in the billing account's currency. 0 makes no budget."
  type        = number
  default     = 0

  validation {
    condition     = var.monthly_budget >= 0 && floor(var.monthly_budget) == var.monthly_budget
    error_message = "Give a whole amount, or 0."
  }
}

variable "search_memory_gib" {
  description = "The memory of the entrypoint and the rollup, which each hold the search index. A million listings want 4."
  type        = number
  default     = 2

  validation {
    condition     = contains([2, 3, 4], var.search_memory_gib)
    error_message = "With one CPU it is 2, 3 or 4."
  }
}

variable "settings" {
  description = "Other settings, in lower case and without `MANGROVE_`. Their values enter the state."
  type        = map(string)
  default     = {}

  validation {
    condition     = length(setsubtract(keys(var.settings), local.open_settings)) == 0
    error_message = "Not in docs/reference/settings.md (write names like calls_per_hour), or set by the module: ${join(", ", setsubtract(keys(var.settings), local.open_settings))}."
  }
}

variable "secret_settings" {
  description = "Settings whose values come from Secret Manager, such as an RPC URL with a key in it."
  type        = set(string)
  default     = []

  validation {
    condition     = length(setsubtract(var.secret_settings, local.open_settings)) == 0
    error_message = "Each is the name of a setting that `settings` would take, such as base_rpc_url."
  }

  validation {
    condition     = length(setintersection(var.secret_settings, keys(var.settings))) == 0
    error_message = "A setting is in settings or in secret_settings, not both."
  }
}

variable "api_keys" {
  description = "The services that you have a key for, of `agentverse`, `facilitator` (Coinbase's) and `jupiter`. Each gets a secret."
  type        = set(string)
  default     = []

  validation {
    condition     = length(setsubtract(var.api_keys, local.keyed_services)) == 0
    error_message = "Name the services, agentverse, facilitator or jupiter. The keys themselves go in Secret Manager."
  }
}

variable "max_instances" {
  description = "Instance caps: `mcp_entry` (10) and `settlement` (5). A scheduled function has one instance."
  type = object({
    mcp_entry  = optional(number, 10)
    settlement = optional(number, 5)
  })
  default = {}

  validation {
    condition     = alltrue([for cap in values(var.max_instances) : contains(range(1, 101), cap)])
    error_message = "Each cap is a whole number from 1 to 100."
  }
}

variable "entrypoint_min_instances" {
  description = "How many instances of the entrypoint stay warm."
  type        = number
  default     = 0

  validation {
    condition     = contains(range(var.max_instances.mcp_entry + 1), var.entrypoint_min_instances)
    error_message = "Give a whole number from 0 to max_instances.mcp_entry."
  }
}

variable "entrypoint_cpu_always_allocated" {
  description = "Whether the entrypoint has CPU between requests. Its instances are then billed while idle."
  type        = bool
  default     = false
}

variable "backup_retention_days" {
  description = "How long each daily backup of the database is kept."
  type        = number
  default     = 14

  validation {
    condition     = contains(range(1, 99), var.backup_retention_days)
    error_message = "Firestore keeps a backup for 1 to 98 whole days."
  }
}

variable "deletion_protection" {
  description = "Whether the project, the database, the secrets and the entrypoint refuse to be destroyed."
  type        = bool
  default     = true
}

variable "alert_emails" {
  description = "The addresses that receive alerts."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for email in var.alert_emails : can(regex("^[^@\\s,]+@[^@\\s,]+$", email))])
    error_message = "Each item is one email address."
  }
}

variable "notification_channels" {
  description = "Existing Cloud Monitoring channels that also receive alerts. Mainnet needs an email or a channel."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for name in var.notification_channels : can(regex("^projects/[^/]+/notificationChannels/[^/]+$", name))])
    error_message = "A channel looks like projects/PROJECT/notificationChannels/ID."
  }

  validation {
    condition     = !var.allow_mainnet || length(var.notification_channels) + length(var.alert_emails) > 0
    error_message = "With real money someone must hear the alerts: set alert_emails or notification_channels."
  }
}

variable "runbooks_url" {
  description = "Where your team reads `docs/operators/runbooks.md`. Each alert links its section there."
  type        = string
  default     = "docs/operators/runbooks.md"

  validation {
    condition     = can(regex("^[^#\\s]+$", var.runbooks_url))
    error_message = "Give the page's address, with no #fragment."
  }
}
