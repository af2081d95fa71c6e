#!/usr/bin/env bash
# Runs `mangrove admin ARGUMENTS` with the deployment's settings and your own Google credentials.
# With `--project ID` first, it needs neither Terraform nor its state.
published_in=
if [ "${1:-}" = --project ]; then
  published_in=${2:?Usage: infra/admin.sh --project PROJECT_ID COMMAND}
  shift 2
fi
source "$(dirname "$0")/common.sh"

settings=$(foundation environment)
case "${1:-}" in
  pause | resume | audit) secret_settings= ;; # These need the database alone.
  *) secret_settings=$(foundation secret_environment) ;;
esac

# A variable left over from a sandbox would win over the deployment's keys or store.
# No sandbox sets the database's name, and a restore from a backup needs it.
database=${MANGROVE_FIRESTORE_DATABASE:-}
unset "${!MANGROVE_@}" FIRESTORE_EMULATOR_HOST STORAGE_EMULATOR_HOST
set -a
eval "$settings"
if [ -n "$database" ]; then
  MANGROVE_FIRESTORE_DATABASE=$database
  echo "Working on the database $database, as MANGROVE_FIRESTORE_DATABASE says." >&2
fi
set +a
for pair in $secret_settings; do
  value=$(gcloud secrets versions access latest --project "$MANGROVE_PROJECT" --secret "${pair#*=}")
  export "${pair%%=*}=$value"
done
exec "$repository/.venv/bin/mangrove" admin "$@"
