"""One tool's specification: eight sections, then a checklist worked out from the checkout."""

import json
from pathlib import Path

from mangrove.catalogue import TOOLS
from mangrove.server.reference import markdown, pages
from mangrove.server.reference.examples import example_of
from mangrove.server.reference.outline import ENVELOPE, GENERAL_ERRORS, Box, Section
from mangrove.server.reference.service_calls import service_calls
from mangrove.server.schemas import input_schema, listing, reply_schema
from mangrove.toolkit.declaration import Tier, Tool

_CHECKOUT = Path(__file__).parents[4]
_CHALLENGE = (
    "With no payment the answer is an x402 challenge: the envelope, with text in `error`, plus "
    "`x402Version` and `accepts`."
)


def _source_path(module: str) -> str:
    return f"lib/{module.replace('.', '/')}.py"


def _sections(tool: Tool) -> dict[Section, list[str]]:
    own_errors = [code for code in tool.errors if code not in GENERAL_ERRORS]
    return {
        Section.NAME: [f"`{tool.name}`, in the `{tool.toolset}` toolset."],
        Section.TIER: [f"`{tool.tier}`. {markdown.access(tool)}"],
        Section.DESCRIPTION: [tool.description],
        Section.PARAMETERS: [
            markdown.arguments_table(input_schema(tool)),
            markdown.json_block(input_schema(tool)),
        ],
        Section.SERVICE: [
            f"The handler in {_source_path(tool.run.__module__)} calls "
            f"`{tool.service.__name__}` in {_source_path(tool.service.__module__)}:",
            "\n".join(["```python", *service_calls(tool), "```"]),
        ],
        Section.RESPONSE: [
            markdown.reply_table(reply_schema(tool)),
            markdown.json_block(reply_schema(tool)),
        ],
        Section.ERRORS: [
            markdown.json_block(ENVELOPE),
            f"Its own codes: {markdown.codes(own_errors) or 'none'}.",
            f"General codes: {markdown.codes(GENERAL_ERRORS)}.",
            *([_CHALLENGE] if tool.tier is Tier.X402 else []),
        ],
        Section.EXAMPLE: markdown.example_blocks(tool),
    }


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and text in path.read_text(encoding="utf-8")


def checklist(tool: Tool, checkout: Path) -> dict[Box, bool]:
    arguments = input_schema(tool)["properties"].values()
    tests = (checkout / "tests").rglob("test_*.py")
    return {
        Box.SERVICE: bool(service_calls(tool)),
        Box.MODELS: all(each.get("description") for each in arguments),
        Box.CATALOGUE: tool in TOOLS,
        Box.EXAMPLE: example_of(tool) is not None,
        Box.SNAPSHOT: _holds(checkout / snapshot_path(tool), snapshot(tool)),
        Box.TESTS: any(_holds(path, f'"{tool.name}"') for path in tests),
        Box.DOCS: _holds(checkout / pages.page_path(tool.toolset), pages.section(tool)),
    }


def specification(tool: Tool, checkout: Path = _CHECKOUT) -> str:
    blocks = [f"# {tool.name}"]
    for heading, body in _sections(tool).items():
        blocks += [f"## {heading}", *body]
    boxes = checklist(tool, checkout)
    blocks += ["## Checklist", "\n".join(f"- [{'x' if boxes[box] else ' '}] {box}" for box in Box)]
    if not (checkout / "tests").is_dir():
        blocks.append("This is an installed copy. Snapshots, tests and docs are in the checkout.")
    return "\n\n".join(blocks)


def snapshot_path(tool: Tool) -> str:
    return f"tests/server/snapshots/{tool.name}.json"


def snapshot(tool: Tool) -> str:
    """A tool's whole interface. It is committed, so that a change to it shows in review."""
    fields = listing(tool).model_dump(mode="json", by_alias=True, exclude_none=True)
    del fields["outputSchema"]
    fields |= {"tier": tool.tier, "errors": tool.errors, "reply": reply_schema(tool)}
    return json.dumps(fields, indent=1) + "\n"
