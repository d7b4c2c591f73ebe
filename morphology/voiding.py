"""The rule of the summary: a value that a flag voids is not shown."""

from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from math import nan
from typing import Any, TypeVar

from morphology.all_flags import ALL_FLAGS
from morphology.columns import described_fields
from morphology.flags import DescribedFlag
from morphology.hubble.flags import HubbleFlag
from morphology.preparation.flags import MorphFlag
from morphology.topics import Topic

Result = TypeVar("Result")

# These flags void nothing. They say that some of a topic's values could not be worked out.
GAPS: dict[DescribedFlag, Topic] = {
    MorphFlag.INDEX_UNDEFINED: Topic.INDICES,
    MorphFlag.NOT_DEPROJECTED: Topic.BAR_AND_ARMS,
}
GAPS[HubbleFlag.TYPE_FEATURELESS] = Topic.HUBBLE_TYPE


@cache
def field_topics(result: type) -> dict[str, Topic]:
    """The topics of each field of a result class that can be voided. An error goes with its value."""
    topics: dict[str, Topic] = {}
    for topic, patterns in getattr(result, "TOPICS", {}).items():
        for name in described_fields(result):
            if any(fnmatchcase(name.removesuffix("_err"), pattern) for pattern in patterns.split()):
                topics[name] = topics.get(name, Topic.NOTHING) | topic
    return topics


@cache
def topic_bits(topic: Topic) -> int:
    """The flags, of any kind, that void a topic."""
    return sum(flag.value for flag in ALL_FLAGS if flag.voids & topic)


@cache
def voiding_bits(result: type) -> dict[str, int]:
    """For each field of a result class that can be voided, the flags that do so."""
    return {name: topic_bits(topic) for name, topic in field_topics(result).items()}


def voided(result: Result) -> Result:
    """The result with NaN, or None for a word, in place of each value that its flags void."""
    row: Any = result
    kind: type = type(result)
    names = [name for name, bits in voiding_bits(kind).items() if bits & row.flags]
    blanks = {name: nan if isinstance(getattr(row, name), float) else None for name in names}
    return replace(row, **blanks) if blanks else result
