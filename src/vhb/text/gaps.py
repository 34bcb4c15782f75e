"""Gaps in a message that were left to be filled in."""

import re

from vhb.text.tokens import content_words

# [name], <summary>, {text}, $total or ARTICLE_TEXT. A link is none.
_GAP = re.compile(
    r"\[[^\[\]\d]{2,}\](?!\()|<[^\W\d][^<>@:/=]*>|(?<!\{)\{+[^\W\d][^{}:]*\}+"
    r"|\$[^\W\d]\w+|\b[A-Z]+(?:_[A-Z]+)+\b"
)


def gaps_in(text: str) -> list[str]:
    return _GAP.findall(text)


def words_beside_gaps(text: str) -> set[str]:
    return content_words(_GAP.sub(" ", text))
