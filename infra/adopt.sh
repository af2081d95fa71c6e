#!/usr/bin/env bash
# Pauses a database that Firestore has restored or cloned, and puts it in Terraform's state in
# place of the old one, which is left as it is. Safe to run again. infra/deploy.sh comes next.
source "$(dirname "$0")/common.sh"

[[ ${1:-} =~ ^[a-z][a-z0-9-]{2,61}[a-z0-9]$ && -n ${2:-} ]] ||
  fail "Usage: infra/adopt.sh DATABASE TIME, with the time that the copy shows"
database=$1
project=$(foundation project)

MANGROVE_FIRESTORE_DATABASE=$database "$repository/infra/admin.sh" adopt "$2"

# A copy comes with its indexes. Terraform must be told of each, or it would collide with it.
indexes=$(gcloud firestore indexes composite list --project "$project" --database "$database" \
  --format json | "$repository/.venv/bin/python" -c '
import json, sys
def key(collection, fields):
    named = [(each["fieldPath"], each.get("order") or each["arrayConfig"]) for each in fields]
    return "/".join([collection, *(":".join(each) for each in named if each[0] != "__name__")])
wanted = {key(each["collectionGroup"], each["fields"]) for each in json.load(open(sys.argv[1]))["indexes"]}
for index in json.load(sys.stdin):
    if (found := key(index["name"].split("/")[5], index["fields"])) in wanted:
        print(found, index["name"])' "$repository/firestore.indexes.json")

module=module.mangrove.google_firestore
state=$(tf state list)
for resource in "$module"_{database.this,backup_schedule.daily,index.composite,field.override}; do
  if grep -qF "$resource" <<<"$state"; then tf state rm "$resource"; fi
done
printf '{"firestore_database": "%s"}\n' "$database" >"$root/database.auto.tfvars.json"
tf import "${module}_database.this" "projects/$project/databases/$database" </dev/null
while read -r key name; do
  [ -z "$key" ] || tf import "${module}_index.composite[\"$key\"]" "$name" </dev/null
done <<<"$indexes"

echo "Now run infra/deploy.sh $project, and then infra/admin.sh reconcile."
