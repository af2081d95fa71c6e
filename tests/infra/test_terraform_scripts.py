"""The scripts' order and arguments. Recorders stand where gcloud, terraform and mangrove would."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

from mangrove.cli.admin.app import app
from tests.support.terraform import REPOSITORY

pytestmark = pytest.mark.slow

RECORDER = """#!/bin/bash
call="$(basename "$0") $*"
echo "$call" >>"$HOME/calls"
case "$call" in
  *"$FAILING"*) exit 1 ;;
  *"output -json foundation") cat "$HOME/foundation.json" ;;
  *"storage cat"*) cat "$HOME/foundation.json" ;;
  *"composite list"*) cat "$HOME/indexes.json" ;;
  *"state list") echo module.mangrove.google_firestore_database.this ;;
  *"buckets list"*) cat "$HOME/buckets" ;;
  *"buckets create"*) echo "${4#gs://}" >>"$HOME/buckets" ;;
  *"versions list"*) ls "$HOME/secrets" | grep -x "$4" || true ;;
  *"versions add"*) cat >"$HOME/secrets/$4" ;;
  *"versions access"*) cat "$HOME/secrets/${*: -1}" ;;
  mangrove*) env -0 >"$HOME/environment" ;;
esac
"""
TYPED = "https://rpc.example/?key=a&b='$(c)'"


@pytest.fixture(scope="module")
def foundation(deployments):
    return deployments["mainnet_with_every_option"].outputs["foundation"]


@pytest.fixture
def deploy(tmp_path, foundation):
    shutil.copytree(REPOSITORY / "infra", tmp_path / "infra", ignore=lambda *_: [".terraform"])
    shutil.copytree(REPOSITORY / "functions" / "mcp_entry", tmp_path / "dist/bundles/mcp_entry")
    tools = tmp_path / ".venv" / "bin"
    tools.mkdir(parents=True)
    (tools / "python").symlink_to(os.path.realpath(sys.executable))
    for name in ("gcloud", "terraform", "mangrove"):
        (tools / name).write_text(RECORDER)
        (tools / name).chmod(0o755)
    (tmp_path / "foundation.json").write_text(json.dumps(foundation))
    (tmp_path / "secrets").mkdir()
    (tmp_path / "buckets").touch()

    def run(project="acme-mangrove", typed=f"{TYPED}\n" * 10, failing="nothing fails", **variables):
        (tmp_path / "calls").write_text("")
        path = f"{tools}:{os.defpath}"
        done = subprocess.run(
            [tmp_path / "infra" / "deploy.sh", project],
            env={"PATH": path, "HOME": str(tmp_path), "FAILING": failing, **variables},
            input=typed,
            capture_output=True,
            text=True,
            check=False,
        )
        return done, (tmp_path / "calls").read_text()

    return run


def test_each_step_comes_after_what_it_needs(deploy, tmp_path):
    done, calls = deploy()
    assert done.returncode == 0, done.stderr
    steps = ["buckets create", " init -input", "apply -target", "versions add", "admin init"]
    places = [calls.index(step) for step in [*steps, "builds submit", " apply\n"]]
    assert places == sorted(places)
    image = json.loads((tmp_path / "infra/terraform/example/image.auto.tfvars.json").read_text())
    assert f"_IMAGE={image['image']} " in calls


def test_init_gets_the_deployments_settings_and_none_of_the_shells(deploy, tmp_path, foundation):
    done, calls = deploy(MANGROVE_SEALING_KEYS="left over", FIRESTORE_EMULATOR_HOST="127.0.0.1:1")
    pairs = (each.split("=", 1) for each in (tmp_path / "environment").read_text().split("\0")[:-1])
    given = {name: value for name, value in pairs if name.startswith(("MANGROVE_", "FIRESTORE_"))}
    hidden = dict.fromkeys(foundation["secret_environment"], TYPED)
    assert given == foundation["environment"] | hidden
    assert TYPED not in calls + done.stdout + done.stderr
    [init] = [call.split()[3:] for call in calls.splitlines() if call.startswith("mangrove")]
    options = get_command(app).commands["init"].make_context("init", init).params
    assert (options["evm"], options["solana"]) == (True, True)


def test_a_second_run_asks_for_nothing(deploy):
    deploy()
    done, calls = deploy(typed="")
    assert done.returncode == 0, done.stderr
    assert "versions add" not in calls
    assert "buckets create" not in calls


@pytest.mark.parametrize("step", ["apply -target", "output -json", "admin init", "builds submit"])
def test_nothing_is_released_after_a_step_fails(deploy, step):
    done, calls = deploy(failing=step)
    assert done.returncode != 0
    assert step in calls.splitlines()[-1]


def test_a_secret_without_a_value_stops_it(deploy):
    done, calls = deploy(typed="")
    assert "needs a value" in done.stderr
    assert "admin init" not in calls


def test_a_projects_name_in_place_of_its_id_changes_nothing(deploy):
    done, calls = deploy("Acme Mangrove")
    assert (done.returncode, calls) == (1, "")
    assert "PROJECT_ID" in done.stderr


def test_admin_works_on_the_database_that_the_operator_names(deploy, tmp_path):
    deploy()
    variables = {"PATH": f"{tmp_path}/.venv/bin:{os.defpath}", "HOME": str(tmp_path)}
    subprocess.run(
        [tmp_path / "infra" / "admin.sh", "export", "backup.jsonl"],
        env=variables | {"FAILING": "nothing fails", "MANGROVE_FIRESTORE_DATABASE": "restored"},
        capture_output=True,
        check=True,
    )
    given = (tmp_path / "environment").read_text().split("\0")
    assert "MANGROVE_FIRESTORE_DATABASE=restored" in given


def run_script(tmp_path, *command):
    variables = {"PATH": f"{tmp_path}/.venv/bin:{os.defpath}", "HOME": str(tmp_path)}
    (tmp_path / "calls").write_text("")
    subprocess.run(
        [tmp_path / "infra" / command[0], *command[1:]],
        env=variables | {"FAILING": "nothing fails"},
        capture_output=True,
        check=True,
    )
    return (tmp_path / "calls").read_text().splitlines()


def test_a_second_engineer_pauses_with_no_terraform_and_no_secret(deploy, tmp_path, foundation):
    (tmp_path / ".venv/bin/terraform").unlink()
    calls = run_script(tmp_path, "admin.sh", "--project", "acme-mangrove", "pause", "all")
    assert calls == [
        "gcloud storage cat --project acme-mangrove "
        f"gs://{foundation['sources_bucket']}/foundation.json",
        "mangrove admin pause all",
    ]
    assert "MANGROVE_STORE=firestore" in (tmp_path / "environment").read_text().split("\0")


def test_a_restored_database_is_paused_and_then_takes_the_old_ones_place(deploy, tmp_path):
    deploy()
    shutil.copy(REPOSITORY / "firestore.indexes.json", tmp_path)
    copy = "projects/acme-mangrove/databases/restored"
    fields = [
        {"fieldPath": each, "order": "ASCENDING"} for each in ("state", "closes_at", "__name__")
    ]
    listed = [
        {"name": f"{copy}/collectionGroups/{collection}/indexes/abc", "fields": fields}
        for collection in ("markets", "dropped")
    ]
    (tmp_path / "indexes.json").write_text(json.dumps(listed))
    calls = run_script(tmp_path, "adopt.sh", "restored", "2027-01-31T04:00:00Z")
    changes = [each for each in calls if re.search("admin adopt|state rm|import", each)]
    assert [each.split(" ", 2)[2] for each in changes] == [
        "adopt 2027-01-31T04:00:00Z",
        "state rm module.mangrove.google_firestore_database.this",
        f"import module.mangrove.google_firestore_database.this {copy}",
        'import module.mangrove.google_firestore_index.composite["markets/state:ASCENDING/'
        f'closes_at:ASCENDING"] {listed[0]["name"]}',
    ]
    chosen = (tmp_path / "infra/terraform/example/database.auto.tfvars.json").read_text()
    assert json.loads(chosen) == {"firestore_database": "restored"}
