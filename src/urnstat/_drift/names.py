"""What a column's name says of its values. Only its last words count, and never after `per`."""

import re
from typing import Any, NamedTuple

REPEATING_KEYS = (
    *("user", "customer", "client", "visitor", "member", "account", "patient", "player", "device"),
    *("session", "visit", "order", "invoice", "basket", "cart", "payment", "transaction", "trip"),
    *("booking", "ticket", "event", "request", "trace"),
)
"""Things of which new ones keep coming. docs/table-rules.md prints this list."""
_REPEATING = re.compile(rf"^id$|\b({'|'.join(REPEATING_KEYS)}) ?(id|uuid|key|no|number)$")
_CODE = re.compile(r"(code|\b(zip|sku|ean|upc|isbn|gtin|type|class|category|label))$")
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "epoch", "at", "created", "updated"}
_TIME_WORDS |= {"day", "week", "month", "year"}


class Name(NamedTuple):
    key: bool
    """It ends in `id` or `key`, or is a repeating key's."""
    time: bool
    """It ends in `at` or `timestamp`."""
    repeating_key: bool
    code: bool
    """Whole numbers under it are labels, whose order means nothing."""
    hints_at_time: bool
    """It only words a suggestion."""

    @classmethod
    def of(cls, name: Any) -> "Name":
        """Words are parted by signs or by capitals.

        >>> [Name.of(name).key for name in ("storeID", "orderid", "key_size", "paid", "bytes_per_user_id")]
        [True, True, False, False, False]
        """
        words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z0-9])(?=[A-Z])", " ", str(name)).lower())
        if not words or "per" in words:
            return cls(False, False, False, False, False)
        text = " ".join(words)
        repeating = bool(_REPEATING.search(text))
        key = repeating or words[-1] in ("id", "key")
        code = key or bool(_CODE.search(text))
        return cls(key, words[-1] in ("at", "timestamp"), repeating, code, not _TIME_WORDS.isdisjoint(words))
