"""Every command that `build` and `classify` advise must run, and mend what it was advised for."""

import re
import shlex
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from benchmarks.large_catalog import fill
from catalog.galaxies import GalaxyRecord
from ingest.simulated import simulate_galaxy
from ingest.store import NewGalaxy, store_galaxies
from jobs.api import classify, export_run, fit_gmm, fit_lda, import_run
from jobs.build import analyse
from jobs.cli.main import app, check_arguments
from morphology.errors import MorphcatError
from morphology.preparation.flags import MorphFlag
from tests.support import rows, value


def advised(message):
    """The commands in a message. An option outside one would belong to no command that the reader knows of."""
    assert "--" not in re.sub("`.*?`", "", message), message
    commands = [shlex.split(command) for command in re.findall("`morphcat (.*?)`", message)]
    for command in commands:
        check_arguments(command)
    return commands


def follow(catalog, message):
    """Run each advised command that has no blank to fill in."""
    commands = [command for command in advised(message) if not {"TABLE", "LABELS"} & set(command)]
    assert commands, message
    for command in commands:
        done = CliRunner().invoke(app, command, env=catalog.environment())
        assert done.exit_code == 0, (command, done.output, done.exception)


def refusal(job, *arguments, **choices):
    with pytest.raises(MorphcatError) as caught:
        job(*arguments, **choices)
    return str(caught.value)


@pytest.mark.parametrize(("pixel_arcsec", "redshift"), [(0.04, None), (0.396, 0.3)])
def test_build_advises_a_resolution_that_suits_the_catalogs_psfs(catalog, monkeypatch, pixel_arcsec, redshift):
    monkeypatch.setattr("jobs.build.write_report", lambda *_, **__: None)
    for index in range(3):
        band = simulate_galaxy(0, index).bands[2]
        band = replace(band, band="F444W", pixel_scale_arcsec=pixel_arcsec, to_sky=None, radec_deg=None)
        store_galaxies(catalog, [NewGalaxy(record=GalaxyRecord(name=str(index), redshift=redshift), bands=(band,))], "")
    built = analyse(catalog, workers=1)
    advised(str(built))
    follow(catalog, built.skipped["mixture"])
    assert value(catalog, "SELECT bool_and(usable(flags)) FROM current_shapelets")
    assert 1 < value(catalog, "SELECT max(resolution_arcsec) / max(psf_fwhm_arcsec) FROM current_shapelets") < 1.15


def test_advice_on_flags_bands_and_old_indices_mends_a_fit(small):
    rows(small, "DELETE FROM shapelets WHERE band = 'u' AND input_id > 3")
    follow(small, refusal(fit_gmm, small, preset="kelly"))
    follow(small, refusal(fit_gmm, small, bands="F814W"))
    rows(small, "UPDATE morphometry SET c1_std = NULL")
    assert advised(refusal(fit_lda, small))[-1] == ["fit", "lda", "--features", "ferrari"]
    rows(small, "UPDATE morphometry SET c1_std = c1, flags = %s", MorphFlag.EDGE.value)
    follow(small, refusal(fit_lda, small))
    rows(small, "UPDATE visual_label SET label = 'odd'")
    advised(refusal(fit_lda, small, include_flagged=True))


def test_advice_from_classify_runs(small, new_catalog):
    document = export_run(small, fit_lda(small, name="it's", bands="r", splits=1).run.name)
    fill(small, 5, settings={"morphometry.entropy_bins": 100})
    assert advised(refusal(classify, small, "it's", measurement="morphometry-2"))[0][:3] == [
        "measure",
        "--only",
        "morphometry",
    ]
    with new_catalog() as other:
        band = replace(simulate_galaxy(0, 1).bands[2], band="F814W")
        store_galaxies(other, [NewGalaxy(record=GalaxyRecord(name="one"), bands=(band,))], "")
        import_run(other, document)
        follow(other, refusal(classify, other, "it's"))
        follow(other, refusal(classify, other, "it's"))
        assert rows(other, "SELECT stand_ins FROM classes") == [("r=F814W",)]
        follow(other, refusal(classify, other, "hubble"))
        assert len(classify(other, "hubble").added) == 1
