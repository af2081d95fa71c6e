# Sourced by the other scripts.
set -euo pipefail

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
root=$(cd "${TERRAFORM_ROOT:-$repository/infra/terraform/example}" && pwd)

fail() {
  echo "$1" >&2
  exit 1
}

tf() {
  terraform -chdir="$root" "$@"
}

read_foundation() {
  if [ -n "${published_in:-}" ]; then
    gcloud storage cat --project "$published_in" "gs://$published_in-mangrove-sources/foundation.json"
  else
    tf output -json foundation
  fi
}

# Prints one value of the output `foundation`. A map comes as NAME=VALUE lines, quoted for eval.
foundation() {
  read_foundation | "$repository/.venv/bin/python" -c '
import json, shlex, sys
value = json.load(sys.stdin)[sys.argv[1]]
if isinstance(value, dict):
    value = "\n".join(f"{name}={shlex.quote(each)}" for name, each in value.items())
print(value)' "$1"
}

command -v gcloud >/dev/null || fail "Install gcloud first."
[ -n "${published_in:-}" ] || command -v terraform >/dev/null || fail "Install terraform first."
[ -x "$repository/.venv/bin/mangrove" ] || make -C "$repository" .venv/.installed >&2
