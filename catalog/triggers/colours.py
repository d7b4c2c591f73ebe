"""The table colour: the survey's r, u - r and g - r, or else those measured on the galaxy's images."""

from collections.abc import Iterator

from catalog.triggers.writing import BY_USER, after, trigger, trigger_function
from morphology.morphometry.result import Morphometry
from morphology.voiding import voiding_bits

COLOUR_BANDS = {"r_mag": "r", "u_r": "ur", "g_r": "gr"}
R_MAG_BITS = voiding_bits(Morphometry)["petro_mag"]

_KINDS = ("morphometry", "colours")
_LIKE_SLOAN = r"sdss|sloan|ps1|p1|pan.?starrs|decam|decals|des|bass|hsc|lsst|kids|omegacam|megacam|cfht|\.mp9\d+"
_SDSS_EXTINCTIONS = ((3.303, 2.285), (3.793, 2.751))  # in g and r for an E(B-V) of 1, in its later and earlier files


def current(kind: str) -> str:
    return f"(SELECT run_id FROM run WHERE kind = '{kind}' AND is_current)"


def functions() -> Iterator[str]:
    # A bare capital is Johnson's or Cousins's. After the name of a system like Sloan's, case says nothing.
    yield f"""
        CREATE FUNCTION sloan_letter(band text) RETURNS text IMMUTABLE PARALLEL SAFE RETURN substring(
            CASE WHEN band ~* '{_LIKE_SLOAN}' THEN regexp_replace(lower(band), '{_LIKE_SLOAN}', '', 'g') ELSE band END,
            '^[ ._/-]*([ugr])[''*2]?[ ._-]*$'
        );
        COMMENT ON FUNCTION sloan_letter IS
            'u, g or r, if a band of this name counts as that one in r_mag, u_r and g_r; otherwise NULL.';
        CREATE FUNCTION sloan_band(of_input bigint, bands text[]) RETURNS SETOF cutout STABLE PARALLEL SAFE
        BEGIN ATOMIC
            SELECT * FROM cutout WHERE checksum = (SELECT checksum FROM input WHERE input_id = of_input)
            AND band = ANY (bands) ORDER BY zeropoint_mag IS NULL, length(band) > 1, band COLLATE "C" LIMIT 1;
        END
    """
    yield trigger_function(
        "follow_colours",
        f"""
        IF TG_NAME = 'colour_withdrawn' THEN
            IF EXISTS (SELECT FROM run WHERE kind = OLD.kind AND is_current) THEN
                RETURN NULL;
            END IF;
        END IF;
        IF TG_TABLE_NAME = 'run' OR TG_OP = 'TRUNCATE' THEN
            touched := ARRAY(SELECT galaxy_id FROM galaxy WHERE input_id IS NOT NULL);
        ELSE
            measured := ARRAY(SELECT DISTINCT input_id FROM changed JOIN run USING (run_id) WHERE is_current);
            touched := ARRAY(SELECT galaxy_id FROM galaxy WHERE input_id = ANY (measured));
        END IF;
        PERFORM renew_colour(ARRAY(
            SELECT unnest(touched) EXCEPT SELECT galaxy_id FROM colour
            WHERE galaxy_id = ANY (touched) AND colour_source = 'survey' AND num_nulls({", ".join(COLOUR_BANDS)}) = 0
        ));
        """,
        "touched bigint[]; measured bigint[];",
    )


def triggers() -> Iterator[str]:
    """Rows that other triggers carry to a new input are left to those, or a colour would vanish for a moment."""
    for kind in _KINDS:
        for event in ("insert", "update", "delete", "truncate"):
            yield after(event, kind, "follow_colours()", name="colour", when=BY_USER)
    promoted = f"NEW.kind IN {_KINDS} AND NEW.is_current AND NOT OLD.is_current"
    yield trigger("colour", "AFTER UPDATE OF is_current", "run", "follow_colours()", when=promoted, each="ROW")
    # By the end of the transaction, another run has usually taken the place of one that is no longer current.
    yield f"""
        CREATE CONSTRAINT TRIGGER colour_withdrawn AFTER UPDATE OF is_current OR DELETE ON run INITIALLY DEFERRED
        FOR EACH ROW WHEN (OLD.kind IN {_KINDS} AND OLD.is_current) EXECUTE FUNCTION follow_colours()
    """


def bands_like(letter: str) -> str:
    return f"ARRAY(SELECT band FROM bandpass WHERE sloan_letter(band) = {letter})"


def query() -> str:
    """The rows of the ``touched`` galaxies, whose photometry is ``touched_rows``."""
    u, g, r = (f"max(model_mag - coalesce(extinction_mag, 0)) FILTER (WHERE band = '{band}')" for band in "ugr")
    in_g, in_r = (f"max(extinction_mag) FILTER (WHERE band = '{band}')" for band in "gr")
    ebv = " ".join(
        f"WHEN abs({in_g} - {a / b} * {in_r}) <= 0.01 * {in_r} THEN {in_r} / {b}" for a, b in _SDSS_EXTINCTIONS
    )
    bands = " ".join(f"LEFT JOIN sloan_band(own.input_id, {bands_like(repr(each))}) {each} ON true" for each in "ugr")
    return f"""
        WITH survey AS (
            SELECT galaxy_id, {r} AS r_mag, {u} - {r} AS u_r, {g} - {r} AS g_r, CASE {ebv} END AS ebv
            FROM touched_rows GROUP BY galaxy_id
        ), known AS MATERIALIZED (
            SELECT galaxy_id, {", ".join(f"coalesce(s.{name}, ours.{name}) AS {name}" for name in COLOUR_BANDS)},
                num_nonnulls({", ".join(f"s.{name}" for name in COLOUR_BANDS)}) AS surveyed,
                coalesce((SELECT max(ebv_mag) FROM cutout WHERE checksum = (
                    SELECT checksum FROM input WHERE input_id = own.input_id
                )), s.ebv) AS ebv
            FROM galaxy own LEFT JOIN survey s USING (galaxy_id) LEFT JOIN LATERAL (
                SELECT {_r_mag()} AS r_mag, {_less_r("u")} AS u_r, {_less_r("g")} AS g_r
                FROM (SELECT) nothing {bands} WHERE s.r_mag + s.u_r + s.g_r IS NULL OFFSET 0
            ) ours ON true WHERE galaxy_id = ANY (touched)
        )
        SELECT galaxy_id, r_mag, u_r, g_r, ebv, CASE
            WHEN shown = 0 THEN NULL WHEN surveyed = 0 THEN 'images' WHEN surveyed = shown THEN 'survey' ELSE 'both'
        END FROM known, num_nonnulls(r_mag, u_r, g_r) AS shown WHERE shown > 0 OR ebv IS NOT NULL
    """


def _r_mag() -> str:
    return f"""(
        SELECT petro_mag FROM morphometry WHERE flags & {R_MAG_BITS} = 0
        AND (run_id, input_id, band) = ({current("morphometry")}, own.input_id, r.band)
    ) - coalesce(r.extinction_mag, 0)"""


def _less_r(blue: str) -> str:
    """A colour is corrected only if both its bands' extinctions are known."""
    first, second = (
        f"""(
            SELECT max(CASE blue_band WHEN {each}.band THEN blue_mag ELSE red_mag END) FROM colours
            WHERE (run_id, input_id) = ({current("colours")}, own.input_id) AND {each}.band IN (blue_band, red_band)
        )"""
        for each in (blue, "r")
    )
    return f"{first} - {second} - coalesce({blue}.extinction_mag - r.extinction_mag, 0)"
