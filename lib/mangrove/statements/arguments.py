"""What the statement tool takes."""

from pydantic import Field

from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.fields import Cursor, Instant


class GetStatement(Arguments):
    start: Instant | None = Field(None, alias="from")
    """A date or a time, in UTC. Default: 31 days before `to`."""
    to: Instant | None = None
    """Not included. Default: now."""
    cursor: Cursor | None = None
    """From next_cursor."""
