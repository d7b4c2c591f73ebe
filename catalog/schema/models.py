"""Models, as numbers that SQL can read, the classes they assign, and what describes those classes."""

from typing import Any

from sqlalchemy import ARRAY, BigInteger, Boolean, Column, Double, Integer, SmallInteger, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from catalog.schema.base import input_key, key, optional, real, required, run_key, table
from morphology.columns import (
    CHECKSUM,
    CLASS,
    CODE,
    COUNT,
    FILTER,
    FLAGS,
    IDENTIFIER,
    INDEX,
    NOTE,
    PARAMETER,
    PROBABILITY,
    SETTING,
    SHARE,
    SNR,
    SOURCE,
    STATISTIC,
    TYPE,
    Nature,
)
from morphology.hubble.result import CLASSES


def _table(name: str, comment: str, *columns: Column[Any]) -> Table:
    return table(name, comment, run_key(primary_key=True), *columns)


def _class_key() -> Column[Any]:
    return key("class_name", Text, "The class.", CLASS)


def _gaussian() -> list[Column[Any]]:
    return [
        required("weight", Double, "The class's share of the sample.", PARAMETER),
        required("mean", ARRAY(Double), "Mean of the leading scores.", STATISTIC),
        required(
            "covariance", ARRAY(Double, dimensions=2), "Covariance of the leading scores.", Nature("stat.covariance")
        ),
    ]


model = _table(
    "model",
    "One row per model run.",
    required(
        "fingerprint", Text, "SHA-256 of the settings and training rows; an identical fit has the same.", CHECKSUM
    ),
    required("imported", Boolean, "True if it was fitted in another catalog, where its training rows remain."),
    optional(
        "measurement",
        JSONB(none_as_null=True),
        "Kind, settings and algorithm version of the measurements that it reads; NULL if it reads none itself.",
        SETTING,
    ),
    optional(
        "trained_names",
        ARRAY(BigInteger),
        "name_digest() of each galaxy that it learnt from in another place.",
        IDENTIFIER,
    ),
)

assignment = _table(
    "assignment",
    "One row per model run and input.",
    input_key(primary_key=True),
    required("class_name", Text, "The most probable class: M1, M2... of a mixture, or early, late or dSph.", CLASS),
    required("probability", Double, "Probability of that class.", PROBABILITY),
    optional(
        "m_index",
        Double,
        "Morphometric index M_i, negative for early types; NULL unless by a discriminant.",
        INDEX,
        "Morphometric index Mᵢ",
    ),
    required("held_out", Boolean, "True if the model was not trained on this galaxy."),
    optional(
        "out_of_fold_class", Text, "For a galaxy whose label was taught, its class by the fold that left it out.", CLASS
    ),
    optional("out_of_fold_probability", Double, "Probability of out_of_fold_class.", PROBABILITY),
    optional("out_of_fold_m_index", Double, "M_i by the fold that left the galaxy out.", INDEX),
    optional(
        "stand_ins", Text, "The bands that `classify --band` read in place of the model's own, such as r=F814W.", FILTER
    ),
)

withheld = _table(
    "withheld",
    "The measured inputs that a model run was asked about and gave no class. Each `classify` tries them again.",
    input_key(primary_key=True),
    required(
        "reason", Text, "Why: a flag, a missing band or value, or conditions that the model cannot speak for.", NOTE
    ),
)

training_row = _table(
    "training_row",
    "The inputs that each model was fitted on, kept even if they are removed. Another kind's column is NULL.",
    key("input_id", BigInteger, "The version of the galaxy's pixels, calibration and redshift.", IDENTIFIER),
    required("trained_galaxy_id", BigInteger, "The galaxy's number at the time.", IDENTIFIER),
    required("trained_name", Text, "Its name at the time.", IDENTIFIER),
    required("trained_checksum", Text, "SHA-256 of the cutout file that was measured.", CHECKSUM),
    optional("clipped", Boolean, "True if an outlying coefficient kept the galaxy from shaping the basis."),
    optional("in_mixture", Boolean, "True if it is among the galaxies that the Gaussians were fitted to."),
    optional("visual_type", Text, "The type that the discriminant was taught: early or late.", TYPE),
    optional("fold", SmallInteger, "Its fold, from 1, in the first split of the cross-validation.", IDENTIFIER),
    optional("features", ARRAY(Double), "Its features, in the order of lda_feature.position.", INDEX),
    real("taught_t", "The Hubble stage that a hubble run was taught.", TYPE),
    real("out_of_fold_t", "Its stage by the fold that left it out.", TYPE),
)

mixture_score = _table(
    "mixture_score",
    "One row per mixture run and classified input.",
    input_key(primary_key=True),
    required("scores", ARRAY(Double), "Its score on each component: Kelly & McKay's a1, a2 and so on.", INDEX),
    required("probabilities", ARRAY(Double), "Its probability of each class, by mixture_class.position.", PROBABILITY),
    optional(
        "noise_level",
        Double,
        "The noise of one of its normalised coefficients; NULL if the run ignores noise.",
        STATISTIC,
    ),
)

mixture_noise = _table(
    "mixture_noise",
    "The noise of a mixture run's leading scores. A galaxy's is added to each class's covariance.",
    required(
        "covariance",
        ARRAY(Double, dimensions=2),
        "Their covariance, to be multiplied by noise_level squared.",
        Nature("stat.covariance"),
    ),
)

component = _table(
    "component",
    "The principal or independent components of a mixture run, over the galaxies that were not clipped.",
    key("component", SmallInteger, "The component's number, from 1.", IDENTIFIER),
    required("mean_square", Double, "Mean squared score; the eigenvalue of a principal component.", STATISTIC),
    optional("energy_share", Double, "mean_square over the galaxies' mean squared length; NULL for ICA.", STATISTIC),
    required("variance", Double, "Variance of the score about its mean.", Nature("stat.variance")),
    required("variance_share", Double, "variance over that of all coefficients together.", STATISTIC),
)

component_band = _table(
    "component_band",
    "Each band's part of each component, with the ratios of Kelly & McKay's Table 1.",
    key("component", SmallInteger, "The component's number, from 1.", IDENTIFIER),
    key("band", Text, "Filter name.", FILTER),
    required("flux_ratio", Double, "The band's flux; a component's absolute values sum to one.", SHARE),
    required(
        "energy_ratio", Double, "The band's sum of squared coefficients; a component's values sum to one.", STATISTIC
    ),
    required(
        "coefficients", ARRAY(Double), "The component's shapelet coefficients, ordered as in shapelets.", PARAMETER
    ),
    required(
        "projection",
        ARRAY(Double),
        "Weights on normalised coefficients that give the score; for PCA, the same.",
        PARAMETER,
    ),
)

mixture_candidate = _table(
    "mixture_candidate",
    "The best mixture found for each number of classes tried.",
    key("classes", SmallInteger, "Number of Gaussians.", COUNT),
    required("log_likelihood", Double, "ln L of the galaxies that the Gaussians were fitted to.", STATISTIC),
    required("parameters", Integer, "Free parameters.", COUNT),
    required("bic", Double, "-2 ln L + parameters ln N; the lowest is chosen.", STATISTIC),
    required("posterior", Double, "Probability of this number of classes among those tried.", PROBABILITY),
)

mixture_class = _table(
    "mixture_class",
    "The Gaussians of a mixture run.",
    _class_key(),
    required("position", SmallInteger, "The class's number, from 1, by rising mean of the first score.", IDENTIFIER),
    *_gaussian(),
    optional("broad_type", Text, "early or late; NULL if there are neither labels nor Sersic fits to tell.", TYPE),
    optional("typed_by", Text, "What broad_type rests on: labels (their majority) or sersic_n (its median).", SOURCE),
)

class_morphology = _table(
    "class_morphology",
    "Each class's mean image, with galaxies weighted by their probability of the class.",
    _class_key(),
    key("band", Text, "Filter name.", FILTER),
    required(
        "coefficients", ARRAY(Double), "Mean normalised shapelet coefficients, ordered as in shapelets.", PARAMETER
    ),
)

colour_class = _table(
    "colour_class",
    "Quadratic discriminant of red and blue galaxies (u - r = 2.22) on a mixture's leading scores.",
    key("colour", Text, "blue or red; the boundary lies where their weighted densities are equal.", CLASS),
    *_gaussian(),
)

lda_model = _table(
    "lda_model",
    "A discriminant. M_i = (sum of weight x feature + intercept) / norm, and P(late) = 1 / (1 + exp(-norm M_i)).",
    required("intercept", Double, "w0, the priors included.", PARAMETER),
    required("norm", Double, "Length of the vector of weights.", PARAMETER),
)

lda_feature = _table(
    "lda_feature",
    "The features of a discriminant.",
    key("position", SmallInteger, "The feature's place, from 1.", IDENTIFIER),
    required("feature", Text, "A column of morphometry or galaxy_summary, or a score such as pc1.", IDENTIFIER),
    optional("band", Text, "Filter name, for a column of morphometry.", FILTER),
    required("weight", Double, "Weight on the feature in its own unit; 0 if selection left it out.", PARAMETER),
    required("mic", Double, "Maximal information coefficient with the visual type.", STATISTIC),
    required("mean_early", Double, "Mean among the early types trained on.", STATISTIC),
    required("mean_late", Double, "Mean among the late types trained on.", STATISTIC),
)

lda_confusion = _table(
    "lda_confusion",
    "Out-of-fold confusion matrix of the first split of the cross-validation.",
    key("visual_type", Text, "early or late, by the label.", TYPE),
    key("class_name", Text, "early or late, as predicted.", CLASS),
    required("galaxies", Integer, "How many.", COUNT),
)

hubble_parameter = _table(
    "hubble_parameter",
    "The fitted numbers of a hubble run, an array to a row.",
    key("parameter", Text, "The array's name.", IDENTIFIER),
    required("shape", ARRAY(Integer), "Its length along each axis; empty for a single number.", COUNT),
    required("numbers", ARRAY(Double), "Its elements, with the last axis running fastest.", PARAMETER),
)

LIKENESS_COLUMNS = tuple(f"likeness_{number}" for number in range(1, 9))

hubble_type = _table(
    "hubble_type",
    "One row per hubble run and measured input. Where the values are NULL, hubble_flags says why.",
    input_key(primary_key=True),
    required("hubble_band", Text, "The band that the type was read from.", FILTER),
    real("hubble_t", "Hubble stage T from the galaxy's shape: -5 for E, 3 for Sb, 10 for Im.", TYPE, "Hubble stage T"),
    real("hubble_t_err", "Standard error of hubble_t, against an expert's stage.", TYPE.error, "Error of T"),
    optional("hubble_type", Text, "hubble_t in words, such as Sbc; or dSph, which has no stage.", TYPE, "Hubble type"),
    real(
        "prob_late",
        "Probability that an expert would call it a late type, of T above 0.",
        PROBABILITY,
        "Probability of a late type",
    ),
    real("prob_edge_on", "Probability that it is a disc seen edge-on.", PROBABILITY, "Probability of being edge-on"),
    real("prob_barred", "Probability that it has a strong bar.", PROBABILITY, "Probability of a bar"),
    real("prob_disturbed", "Probability that it is disturbed.", PROBABILITY, "Probability of being disturbed"),
    required("hubble_flags", BigInteger, "Doubts about the type, which flag_names(hubble_flags) spells out.", FLAGS),
    *(real(name, "A coordinate in which galaxies that look alike lie close.", INDEX) for name in LIKENESS_COLUMNS),
    *(
        real(f"prob_{name}", f"Probability that its class is {word}.", PROBABILITY, f"Probability of {word}")
        for name, word in CLASSES.items()
    ),
    real(
        "hubble_resolution",
        "The resolution of the appearance that was read, for `morphcat fractions`.",
        Nature("phys.angSize;arith.ratio"),
    ),
    real("hubble_depth", "The depth of that appearance.", SNR),
)

description = _table(
    "description",
    "What each model run's classes were last set against, so that `runs show` and reports can tell when that is stale.",
    required("digest", Text, "A digest of the visual labels, and the number of galaxies classified.", CHECKSUM),
)

run_score = _table(
    "run_score",
    "Single numbers that sum up a model run.",
    key("topic", Text, "fit, conditions, validation, labels, colour, t_type or correlation.", CODE),
    key("name", Text, "What was counted or scored.", IDENTIFIER),
    required("value", Double, "The number; for validation, the mean over the splits.", STATISTIC),
    optional("spread", Double, "For validation, the standard deviation over the splits.", STATISTIC),
)

class_property = _table(
    "class_property",
    "Each class's mean properties, with galaxies weighted by their probability of the class.",
    _class_key(),
    key("property", Text, "A column of galaxy_summary, or a score such as pc1.", IDENTIFIER),
    required("galaxies", Double, "Summed probability of the galaxies that have a value.", COUNT),
    required("mean", Double, "Weighted mean, in the property's unit.", STATISTIC),
    required("stddev", Double, "Weighted standard deviation, in the property's unit.", STATISTIC),
)

class_label = _table(
    "class_label",
    "Most probable classes against each source's visual labels.",
    _class_key(),
    key("source", Text, "Who judged the galaxies.", SOURCE),
    key("label", Text, "The visual class.", TYPE),
    required("galaxies", Integer, "How many.", COUNT),
)

class_stage = _table(
    "class_stage",
    "Most probable classes against Hubble stage.",
    _class_key(),
    key("t_type", Integer, "Hubble stage T, rounded.", TYPE),
    required("galaxies", Integer, "How many.", COUNT),
)

index_trend = _table(
    "index_trend",
    "M_i against other quantities: quartiles of y in bins of x that hold equal numbers.",
    key("x", Text, "snr or m_index.", IDENTIFIER),
    key(
        "y", Text, "m_index, a column of galaxy_summary, or sigma_re8: the velocity dispersion within Re/8.", IDENTIFIER
    ),
    key("bin", SmallInteger, "The bin's number, from 1, by rising x.", IDENTIFIER),
    required("galaxies", Integer, "Galaxies in the bin.", COUNT),
    required("x_median", Double, "Median of x.", STATISTIC),
    required("lower_quartile", Double, "Lower quartile of y.", STATISTIC),
    required("median", Double, "Median of y.", STATISTIC),
    required("upper_quartile", Double, "Upper quartile of y.", STATISTIC),
)

null_score = _table(
    "null_score",
    "The null test: how well redshift, seeing and S/N alone predict a run's classes.",
    key("target", Text, "A mixture class against the rest, or early/late.", IDENTIFIER),
    key("predictors", Text, "redshift, seeing, snr, or several joined by +.", IDENTIFIER),
    required("galaxies", Integer, "Galaxies tested.", COUNT),
    required(
        "auc", Double, "Out-of-fold area under the ROC curve: 0.5 is no skill, and 1 a perfect prediction.", STATISTIC
    ),
    required("auc_error", Double, "Standard deviation of auc for predictors without skill.", STATISTIC.error),
)
