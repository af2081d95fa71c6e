"""What Terraform deploys, held to what the code expects."""

import ast
import base64
import json
import os
import re

import pytest

from mangrove.core.settings import Settings
from mangrove.secrets import port
from mangrove.server.readiness import COMPONENTS, problems
from mangrove.server.scheduled import SCHEDULED
from mangrove.server.worker import SweepPrompt
from mangrove.store.indexes import index_file
from mangrove.tasks.runner import JOB_TIMEOUT_SECONDS
from mangrove.watchdog.models import ALERTS
from tests.support.secrets import KMS_ALGORITHMS
from tests.support.terraform import REPOSITORY

pytestmark = pytest.mark.slow

MODULE = REPOSITORY / "infra" / "terraform" / "module"


@pytest.fixture(params=["the_defaults", "mainnet_with_every_option"])
def deployment(request, deployments):
    return deployments[request.param]


def functions(deployment):
    found = deployment.all("google_cloudfunctions2_function")
    return {each["build_config"][0]["entry_point"]: each for each in found}


def variables(deployment, component):
    """The plain variables, and the secret behind each of the others."""
    if component == "mcp_entry":
        given = deployment.one("google_cloud_run_v2_service")["template"][0]["containers"][0]["env"]
        return {each["name"]: each["value"] for each in given if not each["value_source"]}, {
            each["name"]: each["value_source"][0]["secret_key_ref"][0]["secret"]
            for each in given
            if each["value_source"]
        }
    [service] = functions(deployment)[component]["service_config"]
    hidden = {each["key"]: each["secret"] for each in service["secret_environment_variables"]}
    return service["environment_variables"], hidden


@pytest.fixture
def settings_of(deployment, monkeypatch):
    def read(component):
        for name in list(os.environ):
            if name.startswith("MANGROVE_") or name.endswith("_EMULATOR_HOST"):
                monkeypatch.delenv(name)
        plain, hidden = variables(deployment, component)
        for name, value in (plain | dict.fromkeys(hidden, "https://rpc.example/key")).items():
            monkeypatch.setenv(name, value)
        return Settings()

    return read


def run_app_url(service):
    return f"https://{service['name']}-123456789012.{service['location']}.run.app"


@pytest.mark.parametrize("component", COMPONENTS)
def test_each_component_passes_the_production_checks(settings_of, component):
    settings = settings_of(component)
    assert settings.environment == "production"
    assert problems(settings, component) == []


def test_a_setting_is_set_by_the_module_or_open_to_its_user_or_only_for_one_machine(deployments):
    text = (MODULE / "settings.tf").read_text()
    closed = text[text.index("closed_settings = ") : text.index("open_settings = ")]
    named = set(re.findall(r'"([a-z_]+)"', closed))
    plain, _ = variables(deployments["mainnet_with_every_option"], "mcp_entry")
    given = {name.removeprefix("MANGROVE_").lower() for name in plain}
    assert named | given <= set(Settings.model_fields)
    assert named - given == {
        "cloud_emulator_host",
        "oidc_keys_url",
        "files_folder",
        "snapshot_folder",
        "sqlite_path",
        "xrpl_standalone",
    }


def test_the_settings_name_what_was_made(deployment, settings_of):
    settings = settings_of("mcp_entry")
    queue = deployment.one("google_cloud_tasks_queue")
    assert (queue["name"], queue["location"]) == (settings.settlement_queue, settings.region)
    assert deployment.one("google_firestore_database")["name"] == settings.firestore_database
    buckets = {each["bucket"] for each in deployment.all("google_storage_bucket_iam_member")}
    assert buckets == {settings.snapshot_bucket, settings.files_bucket}
    hosts = [settings.public_url, *(f"https://{host}" for host in settings.extra_hosts)]
    assert run_app_url(deployment.one("google_cloud_run_v2_service")) in hosts
    check = deployment.one("google_monitoring_uptime_check_config")
    assert f"https://{check['monitored_resource'][0]['labels']['host']}" == settings.public_url


def test_each_target_is_deployed_from_the_bundle_that_defines_it(deployment):
    defined = {
        node.name: source.parent.name
        for source in (REPOSITORY / "functions").glob("*/main.py")
        for node in ast.parse(source.read_text()).body
        # This decorator is what makes the framework serve a target under ASGI.
        if "functions_framework.aio.http" in map(ast.unparse, getattr(node, "decorator_list", []))
    }
    deployed = {
        target: re.fullmatch(
            r"functions/(\w+)-\w{64}\.zip",
            each["build_config"][0]["source"][0]["storage_source"][0]["object"],
        )[1]
        for target, each in functions(deployment).items()
    }
    assert deployed == defined
    assert {"mcp_entry", *deployed} == set(COMPONENTS)


def test_each_schedule_calls_its_function_with_the_token_that_it_expects(deployment, settings_of):
    crons = {each.name: f"*/{each.every_minutes} * * * *" for each in SCHEDULED}
    jobs = {each["name"]: each for each in deployment.all("google_cloud_scheduler_job")}
    for target, cron in (crons | {"settlement": "* * * * *"}).items():
        function, settings = functions(deployment)[target], settings_of(target)
        job = jobs.pop(function["name"])
        [request] = job["http_target"]
        [token] = request["oidc_token"]
        assert (job["schedule"], request["http_method"]) == (cron, "POST")
        assert token["audience"] == getattr(settings, f"{target}_url") == run_app_url(function)
        assert request["uri"] == f"{token['audience']}/"
        assert token["service_account_email"] == settings.invoker_service_account
        if target == "settlement":
            assert SweepPrompt.model_validate_json(base64.b64decode(request["body"])).sweep
    assert not jobs


def test_settlement_outlasts_its_longest_job(deployment):
    [service] = functions(deployment)["settlement"]["service_config"]
    assert service["timeout_seconds"] >= JOB_TIMEOUT_SECONDS + 60


def test_the_secrets_are_those_that_the_code_reads(deployment, settings_of):
    fixed = {value for name, value in vars(port).items() if name.isupper()}
    named = {value for name, value in settings_of("mcp_entry") if name.endswith("_secret")} - {""}
    mounted = set(variables(deployment, "mcp_entry")[1].values())
    made = {each["secret_id"] for each in deployment.all("google_secret_manager_secret")}
    assert made == fixed | named | mounted


def test_the_guide_names_each_secret_and_its_readers(deployments):
    guide = (REPOSITORY / "docs/operators/deployment.md").read_text()
    rows = re.findall(r"^\| (.+) \| (?:`init`|You) \| (`.+`) \|$", guide, re.M)
    told = {
        (secret, reader)
        for secrets, readers in rows
        for secret in re.findall(r"`(.+?)`", secrets)
        for reader in re.findall(r"`(.+?)`", readers)
    }
    grants = deployments["mainnet_with_every_option"].all("google_secret_manager_secret_iam_member")
    assert told == {
        (each["secret_id"], re.search(r"mangrove-([a-z-]+)@", each["member"])[1])
        for each in grants
        if not each["secret_id"].startswith("mangrove-setting-")
    }


def test_a_restore_sets_aside_all_that_belongs_to_the_old_database(deployment):
    page = (REPOSITORY / "docs/operators/recovery.md").read_text()
    [told] = re.findall(r"module\.mangrove\.google_firestore_\{(.+)\}", page)
    assert f"_{{{told}}}" in (REPOSITORY / "infra/adopt.sh").read_text()
    found = (re.match(r"google_firestore_([\w.]+)", e["address"]) for e in deployment.resources)
    assert set(told.split(",")) == {each[1] for each in found if each}


def test_no_secret_value_can_enter_the_state(deployment):
    assert not [each["address"] for each in deployment.resources if "_version" in each["type"]]
    assert not deployment.all("google_service_account_key")


def test_each_account_has_these_grants_and_no_others(deployment, settings_of):
    held = {}
    for each in deployment.resources:
        if "_iam_" in each["type"] and not each["type"].endswith("_audit_config"):
            grant = each["values"]
            account = re.fullmatch(r"serviceAccount:mangrove-([a-z-]+)@.+", grant["member"])[1]
            role = grant["role"].removeprefix("roles/")
            reads = role == "secretmanager.secretAccessor"
            held.setdefault(account.replace("-", "_"), set()).add(
                grant["secret_id"] if reads else role
            )
    api_keys = {value for name, value in settings_of("mcp_entry") if name.endswith("_secret")}
    runs = {"datastore.user", "telemetry.tracesWriter", "serviceusage.serviceUsageConsumer"}
    runs |= set(variables(deployment, "mcp_entry")[1].values())
    enqueues = runs | {"cloudtasks.enqueuer", "iam.serviceAccountUser"}
    wallet_keys = {v for name, v in vars(port).items() if name.startswith(("OPERATOR", "CUSTODY"))}
    assert held == {
        "mcp_entry": enqueues
        | {port.SEALING_KEYS, "storage.objectViewer", "storage.objectCreator"}
        | (api_keys - {""}),
        "settlement": enqueues
        | {port.SEALING_KEYS, "storage.objectUser", "datastore.backupsViewer"}
        | wallet_keys
        | ({"cloudkms.signerVerifier"} if settings_of("settlement").kms_key_ring else set()),
        "sync_fixtures": enqueues | {port.FOOTBALL_DATA_TOKEN},
        "resolve_markets": enqueues | {port.FOOTBALL_DATA_TOKEN},
        "metrics_rollup": runs | {"storage.objectUser"},
        "invoker": {"run.invoker"},
        "builder": {"artifactregistry.writer", "logging.logWriter", "storage.objectViewer"},
    }


def test_a_responder_reaches_the_database_and_the_settings_and_nothing_else(deployments):
    resources = deployments["a_team_with_a_domain_and_a_budget"].resources
    grants = [
        each["values"] for each in resources if each["values"].get("member", "")[:6] == "group:"
    ]
    assert {each["role"]: each["condition"][0]["expression"].split("/")[-1] for each in grants} == {
        "roles/datastore.user": 'mangrove"',
        "roles/storage.objectViewer": 'foundation.json"',
    }


def test_on_mainnet_each_wallet_has_a_key_in_kms_on_its_chains_curve(deployment, settings_of):
    settings, keys = settings_of("settlement"), deployment.all("google_kms_crypto_key")
    curves = {each["name"]: each["version_template"][0]["algorithm"] for each in keys}
    assert curves == (KMS_ALGORITHMS if settings.network == "mainnet" else {})
    assert {each["key_ring"] for each in keys} == {settings.kms_key_ring} - {""}


def test_waiting_calls_leave_room_for_others(deployment, settings_of):
    [template] = deployment.one("google_cloud_run_v2_service")["template"]
    room = template["max_instance_request_concurrency"] - settings_of("mcp_entry").max_waiting_calls
    assert room == 80


def test_each_alert_has_a_policy_that_links_its_runbook(deployment):
    runbooks = (REPOSITORY / "docs/operators/runbooks.md").read_text()
    anchors = [each.lower().replace(" ", "-") for each in re.findall("^## (.+)", runbooks, re.M)]
    service = functions(deployment)["settlement"]["name"]
    watched = []
    for policy in deployment.all("google_monitoring_alert_policy"):
        assert set(re.findall(r"#([\w-]+)\)", policy["documentation"][0]["content"])) <= {*anchors}
    for policy in deployment.all("google_monitoring_alert_policy"):
        for log in policy["conditions"][0]["condition_matched_log"]:
            for alert in re.findall(r'jsonPayload\.alert="(\w+)"', log["filter"]):
                watched.append(alert)
                assert f'service_name="{service}"' in log["filter"]
                anchor = re.search(r"\]\(\S+#(\S+)\)", policy["documentation"][0]["content"])[1]
                assert anchor == alert.replace("_", "-")
                assert anchor in anchors
    assert sorted(watched) == sorted(ALERTS)


def as_in_the_index_file(values):
    names = {
        "field_path": "fieldPath",
        "order": "order",
        "array_config": "arrayConfig",
        "query_scope": "queryScope",
    }
    return {name: values[key] for key, name in names.items() if values.get(key)}


def unordered(items):
    return sorted(json.dumps(each, sort_keys=True) for each in items)


def test_the_composite_indexes_are_those_of_the_declared_queries(deployment):
    deployed = [
        {
            "collectionGroup": each["collection"],
            "queryScope": each["query_scope"],
            "fields": [as_in_the_index_file(field) for field in each["fields"]],
        }
        for each in deployment.all("google_firestore_index")
    ]
    assert unordered(deployed) == unordered(index_file()["indexes"])


def test_so_are_the_exemptions_single_field_indexes_and_expiry(deployment):
    deployed = {
        (each["collection"], each["field"]): (
            unordered(map(as_in_the_index_file, each["index_config"][0]["indexes"])),
            bool(each["ttl_config"]),
        )
        for each in deployment.all("google_firestore_field")
    }
    assert deployed == {
        (each["collectionGroup"], each["fieldPath"]): (unordered(each["indexes"]), "ttl" in each)
        for each in index_file()["fieldOverrides"]
    }
