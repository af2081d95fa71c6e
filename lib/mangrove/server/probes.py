"""Empty answers to what clients ask at their start, since some show an error as a failed start."""

from typing import Any

from mcp import types


async def _no_resources(context: object, params: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])


async def _no_templates(context: object, params: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _no_completions(context: object, params: object) -> types.CompleteResult:
    return types.CompleteResult(completion=types.Completion(values=[]))


HANDLERS: dict[str, Any] = {
    "on_list_resources": _no_resources,
    "on_list_resource_templates": _no_templates,
    "on_completion": _no_completions,
}
