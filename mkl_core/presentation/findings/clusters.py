"""What to call a cluster of columns, of which at least one is meant."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from mkl_core.phrases import listing

_LISTED = 3
_MOST_TOPICS = 3
_OWN = 0.65  # of the columns with a word must be in a cluster, for the word to name it
_WORD = re.compile(r"[^\W\d_]{3,}")


class ClusterNames:
    """By the words that a cluster's columns share and most of the table's others lack, or else by listing some."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._words = {name: list(dict.fromkeys(_WORD.findall(name))) for name in columns}
        self._uses = Counter(word for words in self._words.values() for word in words)

    def phrase(self, names: Sequence[str]) -> str:
        """For a sentence."""
        if len(names) <= _LISTED:
            return listing(names, "or")
        if topics := self._topics(names):
            return f"at least one of {len(names):,} measures of {listing(topics, 'or')}"
        return f"at least one of {names[0]}, {names[1]} and {len(names) - 2:,} like them"

    def label(self, names: Sequence[str]) -> tuple[str, str]:
        """For a bar: a name, which may be cut short, and a count, which may not."""
        if len(names) == 1:
            return names[0], ""
        if topics := self._topics(names):
            return ", ".join(topics), f" ({len(names):,})"
        return names[0], f" or {len(names) - 1:,} more"

    def _topics(self, names: Sequence[str]) -> list[str]:
        """A few phrases that between them cover every name. None if there are no such."""
        inside = Counter(word for name in names for word in self._words[name])
        shared = [word for word, count in inside.items() if count > 1 and self._uses[word] < len(self._words)]
        telling = [word for word in shared if inside[word] >= _OWN * self._uses[word]]
        left, topics = list(names), list[str]()
        while left and telling and len(topics) < _MOST_TOPICS:
            covered = max(([name for name in left if word in self._words[name]] for word in telling), key=len)
            if not covered:
                break
            words = (w for w in self._words[covered[0]] if w in telling and all(w in self._words[n] for n in covered))
            topics.append(" ".join(words))
            left = [name for name in left if name not in covered]
        return [] if left else topics
