import asyncio
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.responses import FileResponse, PlainTextResponse
from starlette.routing import Route

from mangrove.sandbox.loopback import Servers
from tests.support.listings import create_listing
from tests.support.sandbox import MANGROVE
from tests.support.search_model import fetched_model_folder

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]


def assert_the_sale_was_paid(output):
    assert re.search(r"Seller +108\.118 +\+8\.118", output), output
    assert re.search(r"Treasury +100\.082 +\+0\.082", output), output


def assert_the_bet_was_won(output):
    assert re.search(r"prediction_claim_winnings +5 XRP", output), output
    assert re.search(r"Home +102\.99\d+ +\+2\.99\d+", output), output
    assert re.search(r"Away +96\.99\d+ +-3\.00\d+", output), output


async def demo(*flags):
    process = await asyncio.create_subprocess_exec(
        MANGROVE, "demo", *flags, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


async def test_the_demo_plays_on_a_running_sandbox(start_sandbox):
    sandbox = await start_sandbox(chains=["icp"])
    status, output = await demo("--url", sandbox.urls[0].removeprefix("http://") + "/")
    assert status == 0, output
    assert_the_sale_was_paid(output)
    assert re.search(r"(?s)won_by_seller.*Worker +104\.95 +\+4\.95", output), output
    assert_the_bet_was_won(output)
    assert "sEd" not in output


async def test_the_demo_says_when_the_url_is_no_sandbox():
    async with Servers() as servers:
        port = servers.reserve()
        await servers.serve(Starlette(), port)
        status, output = await demo("--url", port.origin)
    assert status == 1
    assert output.startswith("Error: No sandbox answers at")


def run(*command, cwd):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A new repository of the files as they are now, committed or not."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    shutil.copytree(CHECKOUT / "lib", folder / "lib")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    run("git", *author, "commit", "--no-gpg-sign", "-m", "Package", cwd=folder)
    return f"git+{folder.as_uri()}"


def install(tmp_path, source):
    """Gives the installed command."""
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    # A folder named in a .pth file is searched, but its own .pth files, which lead to the
    # checkout, are not read.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    arguments = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(
        python, "-m", "pip", *arguments, "--no-cache-dir", source(tmp_path / "source"), cwd=tmp_path
    )

    found = run(python, "-c", "import mangrove; print(mangrove.__file__)", cwd=tmp_path)
    assert found.startswith(str(home))
    return home / "bin" / "mangrove"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_when_installed_outside_the_checkout(tmp_path, source):
    assert_the_sale_was_paid(run(install(tmp_path, source), "demo", cwd=tmp_path))


def test_the_docs_pytest_example_passes_in_an_empty_project(tmp_path):
    python, project = install(tmp_path, wheel).with_name("python"), tmp_path / "project"
    page = (CHECKOUT / "docs" / "agents" / "testing.md").read_text()
    project.mkdir()
    (project / "test_agent.py").write_text(page.split("```python\n")[1].split("```")[0])
    assert "1 passed" in run(python, "-m", "pytest", "-p", "no:asyncio", cwd=project)


async def test_from_a_wheel_search_works_before_and_after_the_model_is_fetched(
    tmp_path, start_dev, new_agent, monkeypatch
):
    fetched, is_sound = fetched_model_folder(), False

    async def resolve(request):
        path = fetched / request.path_params["name"]
        return FileResponse(path) if is_sound else PlainTextResponse("another model")

    command = await asyncio.to_thread(install, tmp_path, wheel)
    monkeypatch.setattr("tests.support.sandbox.MANGROVE", str(command))
    monkeypatch.setenv("MANGROVE_MODEL_FOLDER", str(tmp_path / "models"))
    seller = await new_agent(sandbox=await start_dev())
    await create_listing(seller, title="Site crawler", description="Extracts any web page")
    by_words = await seller.call("marketplace_search", query="a crawler please")
    assert (by_words["total_count"], by_words["by_meaning"]) == (1, False)
    assert (await seller.call("marketplace_search", query="scraping"))["total_count"] == 0

    async with Servers() as servers:
        port = servers.reserve()
        route = Route("/Xenova/all-MiniLM-L6-v2/resolve/{revision}/{name:path}", resolve)
        await servers.serve(Starlette(routes=[route]), port)
        monkeypatch.setenv("HF_ENDPOINT", port.origin)
        for is_sound in (False, True):
            process = await asyncio.create_subprocess_exec(command, "fetch-model")
            assert (await process.wait() == 0) == (tmp_path / "models").exists() == is_sound
    by_meaning = await seller.call("marketplace_search", query="scraping")
    assert (by_meaning["total_count"], by_meaning["by_meaning"]) == (1, True)
