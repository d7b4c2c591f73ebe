"""A release's tables: which there are, and their rows, all by the rule of the summary."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

from sqlalchemy import ColumnElement, Connection, Float, FromClause, Select, and_, case, func, literal_column, select

from catalog.bulk import driver
from catalog.queries import Result, TextRow, described, result_of
from catalog.schema.base import description_of
from catalog.schema.galaxies import cutout, galaxy, input_version
from catalog.schema.measurements import RESULT_TABLES, morphometry
from catalog.schema.mocks import mock_truth
from catalog.summary import SUMMARY_COLUMNS, SUMMARY_TABLES, SummaryColumn, is_current, values_of
from catalog.voiding import unless_flagged
from ingest.surveys import archives
from jobs.publishing.discretion import Discretion
from morphology.columns import FLAGS, SOURCE, Description
from morphology.kinds import MEASUREMENT_KINDS
from morphology.topics import Topic
from morphology.voiding import field_topics, topic_bits

MEASURED = ("morphometry", "components", "multiband", "profiles", "isophotes", "colours")
GALAXIES_A_QUERY = 2000  # so that the server, too, never sorts a whole table
FILES, SIMULATION = "files", "simulation"
IMAGES = galaxy.join(input_version, input_version.c.input_id == galaxy.c.input_id).join(
    cutout, cutout.c.checksum == input_version.c.checksum
)

_SAMPLE = 200
_ALL_FLAGS_MEANING = "Quality bits: the measurement's own, and those of its bands' morphometry that void a value here."


@dataclass(frozen=True, slots=True)
class ReleaseTable:
    name: str
    about: str
    columns: list[SummaryColumn]
    rows: Select[Any]  # with no columns yet


def release_tables() -> list[ReleaseTable]:
    """The galaxies come first."""
    summary = ReleaseTable(
        "galaxies",
        "One row per galaxy, with the values of its main band",
        [*SUMMARY_COLUMNS, *map(_spelt_out, filter(_is_flags, SUMMARY_COLUMNS))],
        select().select_from(SUMMARY_TABLES).order_by(galaxy.c.galaxy_id),
    )
    truths = [each for each in values_of(mock_truth) if each.name not in ("sky_origin", "original")]
    truth = ReleaseTable(
        "mock_truth",
        "One row per mock galaxy, with the values that it was given",
        [*_identity(), *_as_stored(truths, mock_truth.name)],
        select().select_from(galaxy.join(mock_truth)).order_by(galaxy.c.galaxy_id),
    )
    return [summary, _images(), *map(_measured, MEASURED), truth]


def image_source() -> ColumnElement[str]:
    """An archive is named. The user's own files are not."""
    named = ((cutout.c.origin.startswith(each.origin), each.origin) for each in archives())
    return case((galaxy.c.simulated, SIMULATION), *named, else_=FILES)


def _images() -> ReleaseTable:
    """What a reader needs to turn pixels and image units into arcseconds and magnitudes."""
    facts = [each for each in cutout.c if each.name not in ("checksum", "origin", "psf_origin")]
    meaning = f"The archive that the image came from, or else {FILES} or {SIMULATION}."
    source = SummaryColumn("source", image_source(), Description(meaning, SOURCE), cutout.name)
    return ReleaseTable(
        "images",
        "One row per galaxy and band, with its image's source, pixel scale and zero point",
        [*_identity(), *_as_stored(facts, cutout.name), source],
        select().select_from(IMAGES).order_by(galaxy.c.galaxy_id, cutout.c.band),
    )


def _is_flags(column: SummaryColumn) -> bool:
    return column.name.endswith("flags")


def _spelt_out(flags: SummaryColumn) -> SummaryColumn:
    """Names survive a spreadsheet, which rounds an integer of 63 bits."""
    names = func.array_to_string(func.flag_names(flags.value), literal_column("' '"))
    meaning = f"The names of the flags that are raised in {flags.name}."
    return SummaryColumn(f"{flags.name.removesuffix('s')}_names", names, Description(meaning, FLAGS), flags.source)


def _as_stored(columns: Sequence[ColumnElement[Any]], source: str) -> list[SummaryColumn]:
    return [SummaryColumn(column.name, column, description_of(column), source) for column in columns]


def _identity() -> list[SummaryColumn]:
    return _as_stored([galaxy.c.galaxy_id, galaxy.c.name, galaxy.c.simulated], galaxy.name)


def _measured(name: str) -> ReleaseTable:
    kind, rows = MEASUREMENT_KINDS[name], RESULT_TABLES[name]
    topics, keys = field_topics(kind.result), [rows.c[key.name] for key in kind.grain.keys]
    if name == "isophotes":  # what voids the values derived from them voids them too; only the radii are not measured
        topics = {each.name: Topic.ISOPHOTES for each in rows.c if isinstance(each.type, Float)}
        del topics["sma_arcsec"]
    voiding = topic_bits(reduce(or_, topics.values()))

    joined: FromClause = galaxy.join(rows, and_(is_current(rows, name), keys[0] != kind.grain.keys[0].blank))
    flags: ColumnElement[int] = rows.c.flags
    for band in kind.grain.band_keys if rows is not morphometry else ():
        image = morphometry.alias()
        joined = joined.outerjoin(image, and_(is_current(image, morphometry.name), image.c.band == rows.c[band]))
        flags = flags.bitwise_or(func.coalesce(image.c.flags, 0).bitwise_and(literal_column(f"'{voiding}'::bigint")))

    columns = _identity()
    for column in _as_stored(values_of(rows), name):
        if not _is_flags(column):
            topic = topics.get(column.name, Topic.NOTHING)
            columns.append(replace(column, value=unless_flagged(column.value, flags, topic_bits(topic)), topic=topic))
            continue
        if rows is not morphometry:
            column = replace(column, value=flags, description=Description(_ALL_FLAGS_MEANING, FLAGS))
        columns += [column] if name == "isophotes" else [column, _spelt_out(column)]  # names would double that file
    query = select().select_from(joined).order_by(galaxy.c.galaxy_id, *keys)
    return ReleaseTable(name, f"{kind.comment} One row per {kind.grain.row('galaxy')}", columns, query)


@contextmanager
def reading(
    connection: Connection,
    table: ReleaseTable,
    ids: Sequence[int],
    provenance: dict[str, Any],
    discretion: Discretion,
    advance: Callable[[int], None],
) -> Iterator[Result]:
    """These galaxies' rows, with nothing private in their text. ``ids`` rise, and ``advance`` is told of each."""
    query = table.rows.add_columns(*(each.value.label(each.name) for each in table.columns))

    def asked(some: Sequence[int]) -> AbstractContextManager[Result]:
        statement = query.where(among(some)).compile(connection, compile_kwargs={"literal_binds": True})
        return result_of(driver(connection), str(statement), provenance)

    with asked([]) as empty:
        columns = [described(column, own.description) for column, own in zip(empty.columns, table.columns, strict=True)]
    screens: dict[int, Callable[[str], str]] = {
        i: discretion.prose if column.ucd == SOURCE.ucd else discretion.datum
        for i, column in enumerate(columns)
        if column.dtype == "string"
    }

    def batches() -> Generator[list[TextRow]]:
        for start in range(0, len(ids), GALAXIES_A_QUERY):
            with asked(some := ids[start : start + GALAXIES_A_QUERY]) as result:
                yield from (_screened(batch, screens) for batch in result.batches() if batch)
            advance(len(some))

    with closing(batches()) as source:
        yield Result(columns=columns, provenance=provenance, source=source)


def values_in(connection: Connection, table: ReleaseTable, ids: Sequence[int]) -> float:
    """About how many values a table has for these galaxies, from an even sample of them."""
    sample = ids[:: len(ids) // _SAMPLE + 1]
    rows = connection.scalar(table.rows.add_columns(func.count()).where(among(sample)).order_by(None)) or 0
    return rows * len(table.columns) * len(ids) / len(sample)


def among(ids: Sequence[int]) -> ColumnElement[bool]:
    return galaxy.c.galaxy_id == func.any(literal_column(f"'{{{','.join(map(str, ids))}}}'::bigint[]"))


def _screened(rows: list[TextRow], screens: dict[int, Callable[[str], str]]) -> list[TextRow]:
    for i, screen in screens.items():
        if changed := {text: new for text in {row[i] for row in rows} if text and (new := screen(text)) != text}:
            rows = [(*row[:i], changed.get(row[i] or "", row[i]), *row[i + 1 :]) for row in rows]
    return rows
