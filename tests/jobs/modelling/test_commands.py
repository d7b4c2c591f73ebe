"""The commands that fit, apply, compare and carry models."""

import json

from tests.support import morphcat, rows


def test_a_model_from_fitting_to_deletion(small, tmp_path):
    name = "it's {100%} :odd"
    fitted = morphcat(small, "fit", "gmm", "--name", name, "--where", "name LIKE 'made-%' AND galaxy_id < 70")
    assert "Number of classes" in fitted.stdout
    assert "galaxies can be used" in fitted.stderr
    assert "over 20 seeded splits into 10 folds" in morphcat(small, "fit", "lda", "--labels", "made-up").stdout
    assert "more galaxies" in morphcat(small, "classify", name).stdout
    assert "energy_ratios" in morphcat(small, "runs", "show", name).stdout

    (tmp_path / "model.json").write_text(exported := morphcat(small, "runs", "export", name).stdout)
    assert json.loads(exported)["settings"]["bands"] == ["g", "r", "i"]
    morphcat(small, "runs", "import", tmp_path / "model.json", "--name", "copy")
    assert "adjusted_rand_index" in morphcat(small, "runs", "compare", name, "lda").stdout
    morphcat(small, "runs", "promote", "copy")
    assert "needed by" in morphcat(small, "runs", "delete", "shapelets", status=1).stderr
    morphcat(small, "runs", "delete", name)
    assert name not in morphcat(small, "runs", "list").stdout
    assert rows(small, "SELECT name FROM run WHERE kind = 'gmm' AND is_current") == [("copy",)]
