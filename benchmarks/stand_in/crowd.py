"""Any number of made-up catalog rows, for tests of paging and sampling. The archive has no frames for them."""

from benchmarks.stand_in.contents import dr7_id, obj_id, spec_id
from benchmarks.stand_in.database import schema

FIRST_RUN = 7000
FIELD_IDS = f"{obj_id(FIRST_RUN, 0, 0)} + (n / 9000 << 32) + (1 + n / 1500 % 6 << 29) + (11 + n / 3 % 500 << 16)"


def add_crowd(database, count):
    """Copy the brightest galaxy's rows ``count`` times: three to a field, at z = 0.02 to 0.2 and r = 15 to 18."""
    galaxy, spectrum = database.execute(
        "SELECT bestObjID, specObjID FROM SpecObjAll WHERE specObjID = ?", [str(spec_id(377, 1))]
    ).fetchone()
    new_galaxy, new_spectrum = f"{FIELD_IDS} + 1 + n % 3", f"{spec_id(400, 0)} + (n << 24)"
    old_id = f"{new_galaxy} - {galaxy - dr7_id(galaxy)}"
    place = {
        "fieldID": FIELD_IDS,
        "run": f"{FIRST_RUN} + n / 9000",
        "camcol": "1 + n / 1500 % 6",
        "field": "11 + n / 3 % 500",
    }
    sky = {"ra": "120 + n % 1000 * 0.1", "dec": "5 + n / 1000 % 1000 * 0.05"}
    magnitudes = {f"petroMag_{band}": f"petroMag_{band} - 2.075 + n * 37 % 3001 * 0.001" for band in "ugriz"}
    redshift = "round(0.02 + n * 7919 % 18001 * 1e-5, 5)"

    def copy(table, key, value, changes, only="1"):
        columns = ", ".join(changes.get(name, f'"{name}"') for name in schema()[table])
        numbers = f"numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})"
        original = f"original AS MATERIALIZED (SELECT * FROM {table} WHERE {key} = ?)"
        rows = f"SELECT {columns} FROM numbers, original WHERE {only}"
        database.execute(f"WITH RECURSIVE {numbers}, {original} INSERT INTO {table} {rows}", [value])

    copy("Field", "fieldID", obj_id(94, 1, 12), place, only="n % 3 = 0")
    copy("PhotoObjAll", "objID", galaxy, {"objID": new_galaxy} | place | sky | magnitudes)
    copy("PhotoObjDR7", "dr8objID", galaxy, {"dr8objID": new_galaxy, "dr7objID": old_id})
    copy("SpecObjAll", "specObjID", spectrum, {"specObjID": new_spectrum, "bestObjID": new_galaxy, "z": redshift} | sky)
    for table in ("galSpecExtra", "galSpecLine", "galSpecIndx", "stellarMassFSPSGranEarlyDust"):
        copy(table, "specObjID", spectrum, {"specObjID": new_spectrum})
    copy("zooSpec", "objid", galaxy, {"specobjid": new_spectrum, "objid": new_galaxy, "dr7objid": old_id})
    copy("zoo2MainSpecz", "dr8objid", galaxy, {"specobjid": new_spectrum, "dr8objid": new_galaxy, "dr7objid": old_id})
