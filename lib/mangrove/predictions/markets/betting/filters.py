"""Which markets a listing asks for."""

import math
import re
import unicodedata
from dataclasses import dataclass

from mangrove.core.clock import DAY
from mangrove.predictions.markets.models import Market
from mangrove.predictions.markets.rules import CLOSES_BEFORE_KICKOFF

# Letters that Unicode does not split into a plain one and a mark.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i"}
)


_SHORTEST_INSIDE = 6


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def names(wanted: str, name: str) -> bool:
    """Whether each wanted word is in a word of the name, or it is the name spaced differently."""
    parts, words = _words(wanted), _words(name)
    if not parts:
        return False
    if any("".join(words[start:]).startswith("".join(parts)) for start in range(len(words))):
        return True
    return all(any(_is_in(part, word) for word in words) for part in parts)


def _is_in(part: str, word: str) -> bool:
    """Inside a word only if it is long, as Gladbach is: "ham" should not find Fulham."""
    if len(part) >= _SHORTEST_INSIDE:
        return _without_umlaut_e(part) in _without_umlaut_e(word)
    return word.startswith(part) or _without_umlaut_e(word).startswith(_without_umlaut_e(part))


def _without_umlaut_e(word: str) -> str:
    """German spells ö as oe too."""
    return re.sub("(?<=[aou])e", "", word)


@dataclass(frozen=True)
class MarketFilter:
    league: str | None
    team: str | None
    date_at: int | None
    """Any moment of the day, in UTC."""

    def closing_between(self, earliest: int) -> tuple[int, float]:
        if self.date_at is None:
            return earliest, math.inf
        first_at = self.date_at // DAY * DAY - CLOSES_BEFORE_KICKOFF
        return max(earliest, first_at), first_at + DAY

    def admits(self, market: Market) -> bool:
        return (
            (self.date_at is None or market.kickoff_at // DAY == self.date_at // DAY)
            and (self.league is None or names(self.league, market.league))
            and (
                self.team is None or names(self.team, market.home) or names(self.team, market.away)
            )
        )
