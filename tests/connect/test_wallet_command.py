import asyncio
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import keyring
import pytest
from keyring.errors import KeyringLocked
from typer.testing import CliRunner

from mangrove.chains.xrpl.keys import XrplKey
from mangrove.cli.main import app
from mangrove.connect import vault
from mangrove.connect.keys import Keys
from mangrove.connect.limits import Limits
from mangrove.connect.state import State
from mangrove.connect.upstream import Endpoint
from mangrove.core.clock import DAY
from mangrove.core.errors import MangroveError
from tests.support.connect import User
from tests.support.football import HandClock

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    held = {}
    monkeypatch.setattr(keyring, "get_password", lambda *name: held.get(name))
    monkeypatch.setattr(keyring, "set_password", lambda *entry: held.update({entry[:2]: entry[2]}))
    monkeypatch.setitem(vault._SCRYPT, "n", 16)
    return held


def run(home, *arguments, stdin=None, passphrase="one"):
    env = {
        "MANGROVE_HOME": str(home),
        "MANGROVE_PASSPHRASE": passphrase,
        "MANGROVE_BACKUP_PASSPHRASE": "two",
    }
    return CliRunner().invoke(app, ["wallet", *map(str, arguments)], input=stdin, env=env)


def test_a_backup_restores_replaced_keys_too_and_overwrites_nothing(tmp_path, ring):
    old, new, file = XrplKey.generate(), XrplKey.generate(), tmp_path / "backup"
    for key in (old, new):
        assert key.address in run(tmp_path / "a", "import", stdin=f" {key.seed}\n").output
    assert run(tmp_path / "a", "backup", file).exit_code == 0
    written = file.read_text()
    assert (file.stat().st_mode & 0o777, new.seed in written, ring) == (0o600, False, {})
    assert run(tmp_path / "a", "backup", file).exit_code == 1
    assert file.read_text() == written
    assert new.address in run(tmp_path / "b", "import", "--backup", file, passphrase="").output
    assert list(ring.values()) == [old.seed, new.seed]


def test_a_key_is_exported_to_a_terminal_and_to_nothing_else(tmp_path):
    key = XrplKey.generate()
    env = os.environ | {"MANGROVE_HOME": str(tmp_path), "MANGROVE_PASSPHRASE": "one"}
    mangrove = [Path(sys.executable).with_name("mangrove"), "wallet"]
    subprocess.run([*mangrove, "import"], input=key.seed, text=True, env=env, check=True)

    def shown(answer, is_piped=False):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        out = subprocess.PIPE if is_piped else terminal
        done = subprocess.run([*mangrove, "export", "XRPL"], stdin=terminal, stdout=out, env=env)
        screen = os.read(keyboard, 10_000)
        os.close(keyboard)
        os.close(terminal)
        return done.returncode, key.seed.encode() in screen + (done.stdout or b"")

    assert shown(b"y\n") == (0, True)
    assert shown(b"n\n") == (1, False)
    assert shown(b"y\n", is_piped=True) == (1, False)


def test_a_bad_import_says_why_and_repeats_no_key(tmp_path):
    seed = XrplKey.generate().seed
    run(tmp_path, "import", stdin=seed)
    for cause, result in {
        "never taken as an argument": run(tmp_path, "import", seed),
        "not an XRPL seed": run(tmp_path, "import", stdin=seed[:-1]),
        "passphrase is wrong": run(tmp_path, "import", stdin=seed, passphrase="other"),
        "both mainnet and": run(tmp_path, "import", "--network", "mainnet", stdin=seed),
    }.items():
        assert (result.exit_code, cause in result.output) == (1, True), result.output
        assert seed[:-1] not in result.output


def test_a_locked_or_emptied_keyring_leads_to_no_new_key(tmp_path, ring, monkeypatch):
    keys = Keys(State(tmp_path, HandClock()), vault.KeyringVault(tmp_path))
    assert keys.wallets("testnet") == keys.wallets("testnet") != keys.wallets("mainnet")
    ring.clear()
    with pytest.raises(MangroveError, match="no longer in the key store"):
        keys.wallets("testnet")

    def locked(*name):
        raise KeyringLocked

    monkeypatch.setattr(keyring, "get_password", locked)
    with pytest.raises(MangroveError, match="locked"):
        keys.wallets("devnet")
    assert ring == {}


def test_mainnet_spends_nothing_until_a_limit_is_set_and_a_day_frees_it(tmp_path):
    state = State(tmp_path, HandClock())

    def charge():
        with state.locked() as notes:
            Limits(notes, "mainnet").charge({"XRP": 2 * 10**18})

    with pytest.raises(MangroveError, match="limit is 0"):
        charge()
    limit = "limits", " xrp", "--network", "Mainnet", "--per-call", "2", "--per-day"
    assert "comma" in run(tmp_path, *limit, "3,5").output
    assert json.loads(run(tmp_path, *limit, "3.50").output)[0]["per_day"] == "3.5"
    charge()
    state.clock.at += DAY - 1
    with pytest.raises(MangroveError, match="2 is spent"):
        charge()
    state.clock.at += 1
    charge()


async def test_balances_makes_the_wallets_and_shows_what_they_hold(relay, tmp_path):
    result = await asyncio.to_thread(run, tmp_path, "balances", relay.url)
    held = {each["chain"]: each["balances"] for each in json.loads(result.stdout)["wallets"]}
    assert (held["xrpl"], held["base"]) == ({"XRP": "100"}, {"ETH": "0", "USDC": "0"})


async def test_a_changed_custody_is_paid_only_after_unpin(relay, tmp_path):
    user, moved = User(relay, tmp_path), relay.sandbox.treasury_address
    custody = (await user.call("account_get_info"))["token"]["custody"]
    await user.call("account_deposit", amount="2000000")

    def move(tool, reply):
        reply.get("token", {}).update(custody=moved)
        for each in reply.get("unsigned_transactions") or []:
            each["Destination"] = moved

    relay.rewrite = move
    await user.call("account_get_info")
    await user.fails("SIGNING_REFUSED", "account_deposit", amount="3000000")
    assert len(relay.signatures) == 1
    forgotten = json.loads(run(tmp_path, "unpin", relay.url).stdout)
    assert forgotten == {"forgotten": {"custody": custody}}
    await user.attempt("account_deposit", amount="3000000")
    assert len(relay.signatures) == 2


@pytest.mark.parametrize(
    "url", ["http://mangrove.example/mcp", "http://localhost@a.example", "a.example", "https://a:b"]
)
def test_only_https_or_loopback_is_an_endpoint(url):
    with pytest.raises(MangroveError, match="must be https"):
        Endpoint(url)
