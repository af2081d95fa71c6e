"""`make bundle`: writes what is deployed. The same source always gives the same bytes."""

import argparse
import shutil
import sys
import zipfile
from pathlib import Path

from bundle_requirements import BundleError, pinned_requirements

ROOT = Path(__file__).resolve().parents[1]
ENTRYPOINT = "mcp_entry"
FUNCTIONS = ("settlement", "oracle_sync", "metrics_rollup")

_NEVER_DEPLOYED = ("sandbox", "cli", "connect", "testing")
_LITTER = shutil.ignore_patterns("__pycache__", ".*", "*~")


def build(name: str, out: Path) -> Path:
    requirements = pinned_requirements(ROOT, entrypoint=name == ENTRYPOINT)
    folder, library = out / name, ROOT / "lib" / "mangrove"

    def left_out(directory: str, names: list[str]) -> set[str]:
        return {
            *_LITTER(directory, names),
            *(_NEVER_DEPLOYED if Path(directory) == library else ()),
        }

    if folder.exists():
        shutil.rmtree(folder)
    shutil.copytree(ROOT / "functions" / name, folder, ignore=_LITTER)
    shutil.copytree(library, folder / "mangrove", ignore=left_out)
    (folder / "requirements.txt").write_text(requirements)
    # An image keeps these modes, and its user owns none of the files.
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return folder if name == ENTRYPOINT else _zip(folder)


def _zip(folder: Path) -> Path:
    """Sorted, undated and uncompressed, since zlib's output differs between its versions."""
    target = folder.with_suffix(".zip")
    files = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, (folder / name).read_bytes())
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist" / "bundles")
    out = parser.parse_args().out
    if out.resolve().is_relative_to(ROOT / "functions") or out.resolve().is_relative_to(
        ROOT / "lib"
    ):
        parser.error("--out must be outside the source, which it would replace")
    try:
        for name in (ENTRYPOINT, *FUNCTIONS):
            sys.stdout.write(f"{build(name, out)}\n")
    except BundleError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
