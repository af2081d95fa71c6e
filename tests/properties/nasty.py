"""Values that no tool expects, and the ways to put them in a call. None names a host."""

import base64
from types import SimpleNamespace

from mangrove.agents.inbox import InboxCursor
from mangrove.store import queries
from mangrove.store.cursors import cursor_after

MARK = "Zq7xK9mW3vTp"
"""In most of the texts, so that an echo can be found whatever was done to the rest."""

NUMBERS = [
    *(0, -1, 1, 2**31, 2**32, 2**53 + 1, 2**63 - 1, 2**63, -(2**63) - 1, 2**64, 10**11, 10**17),
    *(10**39, 10**400, -0.0, 0.5, 1e-6, 1e-18, 5e-324, 1e30, 1.7e308, -1.7e308),
    *("1e999", "1e-999", "NaN", "-Infinity", "0x10", "1_0", "\u0663", "\u00b2", "9" * 5_000),
]
TEXTS = [
    *(".", "..", "/", "__name__", "*", '"', "\\", "{", "[", "-", ":", "\u200b", "\ufeff", "\u0301"),
    *("\u0130" * 50, "\ufdfa" * 50, "\U0001f980" * 200, "\U0010ffff", "AND OR NOT (", "a:[1 TO"),
    *(MARK + tail for tail in ("", "\x00", "\ud800", "\r\nx: y", "\u202e\u00e9", "/../a?b#c")),
    *(MARK + tail for tail in ("{0}%s", "'; --", "\x1b\x7f\x85", "\u00e9" * 180, "x" * 1_900)),
    *(head + MARK for head in ("r", "s", "sEd", "0x", "ipfs://", "0:", "USD.", '["', "a: &a ")),
    MARK + "x" * 70_000,
    *("[" * 3_000, "a: &a [*a]", "? [a]\n: b", "a: 2027-13-45", "a: !!binary x", "<<: 1"),
]
DATES = [
    *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+23:59", "0000-01-01", "1969-12-31T23:59:59Z"),
    *("9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59-23:59", "9999-12-31", "2027-02-30"),
]
BLOBS = [
    *("00", "0", "1200", "120000" + "FF" * 40, "12000022" + "00" * 4, "EA" * 2_000, "F9" * 900),
    *("00" * 32, "FF" * 32, "0x" + "00" * 32, "0x" + "ff" * 32, "0x" + "00" * 20, "1" * 32),
    *(
        "1" * 64,
        "rrrrrrrrrrrrrrrrrrrrrhoLvTp",
        "aaaaa-aa",
        "====",
        "A" * 43 + "=",
        "ipfs://bafkqaaa",
    ),
]
CONTAINERS = [
    *(None, True, False, "", [], {}, [[]], [{}], [None], {"": None}, [MARK, MARK], {MARK: MARK}),
    *([[MARK]], {"__a__": [[1]]}, {"a": 2**64}, [0] * 4_000, {"\ud800": 1}),
]
VALUES = [*NUMBERS, *TEXTS, *DATES, *BLOBS, *CONTAINERS]

_QUERY_OF_TOOL = {
    "account_get_history": queries.STATEMENT,
    "account_get_info": queries.POSITIONS_OF_WALLET,
    "agent_inbox": queries.INBOX_FEED,
    "marketplace_get_reputation": queries.RATINGS_RECEIVED,
    "marketplace_list_offers": queries.OFFERS_OF_PARTY,
    "markets_list_open": queries.MARKETS_IN_STATE,
}


def nested(depth):
    value = MARK
    for level in range(depth):
        value = [value] if level % 2 else {"a": value}
    return value


def any_json(dice, depth=3):
    kind = dice.randrange(6 if depth else 4)
    if kind == 4:
        return [any_json(dice, depth - 1) for _ in range(dice.randrange(4))]
    if kind == 5:
        return {_any_text(dice): any_json(dice, depth - 1) for _ in range(dice.randrange(4))}
    number = dice.randint(-9, 99) * 10 ** dice.randint(-20, 20)
    return [number, _any_text(dice), dice.choice(VALUES), dice.choice(CONTAINERS)][kind]


def _any_text(dice):
    highest = dice.choice((0x7F, 0x2FFF, 0x10FFFF))
    return "".join(chr(dice.randint(1, highest)) for _ in range(dice.randrange(12)))


def spoiled(valid):
    """`valid` with one part, at any depth, replaced, cut short or added to."""
    yield from VALUES
    if isinstance(valid, str):
        yield from (valid[:-1], valid[:-2], valid[: len(valid) // 2], valid.swapcase())
        yield from (valid + tail for tail in ("00", "\u00e9", "\nx", "/" + MARK))
    elif isinstance(valid, list) and valid:
        yield valid * 2
        yield from ([each, *valid[1:]] for each in spoiled(valid[0]))
    elif isinstance(valid, dict):
        for name, part in valid.items():
            yield from ({**valid, name: each} for each in spoiled(part))


def forged_cursors(tool_name):
    """Well-formed, with the right checksum, and naming a place that no list gave."""
    if (query := _QUERY_OF_TOOL.get(tool_name)) is None:
        return []
    places = [(value, "a") for value in (None, True, -1, 0, 1.5, 2**63 - 1, 2**63, MARK, "\x00")]
    cursors = [_store_cursor(query, *place) for place in [*places, (1, "a/b"), (1, "")]]
    if query is not queries.INBOX_FEED:
        return cursors
    return [
        *(InboxCursor(feed=each, last=(10**30, MARK)).encode() for each in cursors),
        InboxCursor(last=(-1, ""), joining=[MARK], joining_feed=MARK).encode(),
        base64.urlsafe_b64encode(b"[" * 1_000).decode(),
    ]


def _store_cursor(query, value, document_id):
    key = SimpleNamespace(id=document_id)
    document = SimpleNamespace(committed_at=value, data={query.order_by: value}, key=key)
    return cursor_after(query, document)
