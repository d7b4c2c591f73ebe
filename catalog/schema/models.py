"""Models, as numbers that SQL can read, the classes they assign, and what describes those classes."""

from typing import Any

from sqlalchemy import ARRAY, Boolean, Column, Double, Integer, SmallInteger, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from catalog.schema.base import input_key, metadata, optional, required, run_key


def _table(name: str, comment: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, run_key(primary_key=True), *columns, comment=comment)


def _key(name: str, kind: Any, comment: str) -> Column[Any]:
    return required(name, kind, comment, primary_key=True)


def _class_key() -> Column[Any]:
    return _key("class_name", Text, "The class.")


def _gaussian() -> list[Column[Any]]:
    return [
        required("weight", Double, "The class's share of the sample."),
        required("mean", ARRAY(Double), "Mean of the leading scores."),
        required("covariance", ARRAY(Double, dimensions=2), "Covariance of the leading scores."),
    ]


model = _table(
    "model",
    "One row per model run.",
    required("fingerprint", Text, "SHA-256 of the settings and training rows; an identical fit has the same."),
    required("imported", Boolean, "True if it was fitted in another catalog, where its training rows remain."),
    optional(
        "measurement",
        JSONB(none_as_null=True),
        "Kind, settings and algorithm version of the measurements that it reads; NULL if it reads none itself.",
    ),
)

assignment = _table(
    "assignment",
    "One row per model run and input.",
    input_key(primary_key=True),
    required("class_name", Text, "The most probable class: M1, M2... of a mixture, or early or late."),
    required("probability", Double, "Probability of that class."),
    optional("m_index", Double, "Morphometric index M_i, negative for early types; NULL for a mixture."),
    required("held_out", Boolean, "True if the model was not trained on this galaxy."),
    optional(
        "out_of_fold_class", Text, "For a discriminant's training galaxy, its class by the fold that left it out."
    ),
    optional("out_of_fold_probability", Double, "Probability of out_of_fold_class."),
    optional("out_of_fold_m_index", Double, "M_i by the fold that left the galaxy out."),
)

training_row = _table(
    "training_row",
    "The inputs that each model was fitted on. A column that concerns the other kind of model is NULL.",
    input_key(primary_key=True),
    optional("clipped", Boolean, "True if an outlying coefficient kept the galaxy from shaping the basis."),
    optional("in_mixture", Boolean, "True if it is among the galaxies that the Gaussians were fitted to."),
    optional("visual_type", Text, "The type that the discriminant was taught: early or late."),
    optional("fold", SmallInteger, "Its fold, from 1, in the first split of the cross-validation."),
    optional("features", ARRAY(Double), "Its features, in the order of lda_feature.position."),
)

mixture_score = _table(
    "mixture_score",
    "One row per mixture run and classified input.",
    input_key(primary_key=True),
    required("scores", ARRAY(Double), "Its score on each component: Kelly & McKay's a1, a2 and so on."),
    required("probabilities", ARRAY(Double), "Its probability of each class, by mixture_class.position."),
)

component = _table(
    "component",
    "The principal or independent components of a mixture run, over the galaxies that were not clipped.",
    _key("component", SmallInteger, "The component's number, from 1."),
    required("mean_square", Double, "Mean squared score; the eigenvalue of a principal component."),
    optional("energy_share", Double, "mean_square over the galaxies' mean squared length; NULL for ICA."),
    required("variance", Double, "Variance of the score about its mean."),
    required("variance_share", Double, "variance over that of all coefficients together."),
)

component_band = _table(
    "component_band",
    "Each band's part of each component, with the ratios of Kelly & McKay's Table 1.",
    _key("component", SmallInteger, "The component's number, from 1."),
    _key("band", Text, "Filter name."),
    required("flux_ratio", Double, "The band's flux; a component's absolute values sum to one."),
    required("energy_ratio", Double, "The band's sum of squared coefficients; a component's values sum to one."),
    required("coefficients", ARRAY(Double), "The component's shapelet coefficients, ordered as in shapelets."),
    required("projection", ARRAY(Double), "Weights on normalised coefficients that give the score; for PCA, the same."),
)

mixture_candidate = _table(
    "mixture_candidate",
    "The best mixture found for each number of classes tried.",
    _key("classes", SmallInteger, "Number of Gaussians."),
    required("log_likelihood", Double, "ln L of the galaxies that the Gaussians were fitted to."),
    required("parameters", Integer, "Free parameters."),
    required("bic", Double, "-2 ln L + parameters ln N; the lowest is chosen."),
    required("posterior", Double, "Probability of this number of classes among those tried."),
)

mixture_class = _table(
    "mixture_class",
    "The Gaussians of a mixture run.",
    _class_key(),
    required("position", SmallInteger, "The class's number, from 1, by rising mean of the first score."),
    *_gaussian(),
    optional("broad_type", Text, "early or late; NULL if there are neither labels nor Sersic fits to tell."),
    optional("typed_by", Text, "What broad_type rests on: labels (their majority) or sersic_n (its median)."),
)

class_morphology = _table(
    "class_morphology",
    "Each class's mean image, with galaxies weighted by their probability of the class.",
    _class_key(),
    _key("band", Text, "Filter name."),
    required("coefficients", ARRAY(Double), "Mean normalised shapelet coefficients, ordered as in shapelets."),
)

colour_class = _table(
    "colour_class",
    "Quadratic discriminant of red and blue galaxies (u - r = 2.22) on a mixture's leading scores.",
    _key("colour", Text, "blue or red; the boundary lies where their weighted densities are equal."),
    *_gaussian(),
)

lda_model = _table(
    "lda_model",
    "A discriminant. M_i = (sum of weight x feature + intercept) / norm, and P(late) = 1 / (1 + exp(-norm M_i)).",
    required("intercept", Double, "w0, the priors included."),
    required("norm", Double, "Length of the vector of weights."),
)

lda_feature = _table(
    "lda_feature",
    "The features of a discriminant.",
    _key("position", SmallInteger, "The feature's place, from 1."),
    required("feature", Text, "A column of morphometry or galaxy_summary, or a score such as pc1."),
    optional("band", Text, "Filter name, for a column of morphometry."),
    required("weight", Double, "Weight on the feature in its own unit; 0 if selection left it out."),
    required("mic", Double, "Maximal information coefficient with the visual type."),
    required("mean_early", Double, "Mean among the early types trained on."),
    required("mean_late", Double, "Mean among the late types trained on."),
)

lda_confusion = _table(
    "lda_confusion",
    "Out-of-fold confusion matrix of the first split of the cross-validation.",
    _key("visual_type", Text, "early or late, by the label."),
    _key("class_name", Text, "early or late, as predicted."),
    required("galaxies", Integer, "How many."),
)

run_score = _table(
    "run_score",
    "Single numbers that sum up a model run.",
    _key("topic", Text, "fit, validation, labels, colour, t_type or correlation."),
    _key("name", Text, "What was counted or scored."),
    required("value", Double, "The number; for validation, the mean over the splits."),
    optional("spread", Double, "For validation, the standard deviation over the splits."),
)

class_property = _table(
    "class_property",
    "Each class's mean properties, with galaxies weighted by their probability of the class.",
    _class_key(),
    _key("property", Text, "A column of galaxy_summary, or a score such as pc1."),
    required("galaxies", Double, "Summed probability of the galaxies that have a value."),
    required("mean", Double, "Weighted mean, in the property's unit."),
    required("stddev", Double, "Weighted standard deviation, in the property's unit."),
)

class_label = _table(
    "class_label",
    "Most probable classes against each source's visual labels.",
    _class_key(),
    _key("source", Text, "Who judged the galaxies."),
    _key("label", Text, "The visual class."),
    required("galaxies", Integer, "How many."),
)

class_stage = _table(
    "class_stage",
    "Most probable classes against Hubble stage.",
    _class_key(),
    _key("t_type", Integer, "Hubble stage T, rounded."),
    required("galaxies", Integer, "How many."),
)

index_trend = _table(
    "index_trend",
    "M_i against other quantities: quartiles of y in bins of x that hold equal numbers.",
    _key("x", Text, "snr or m_index."),
    _key("y", Text, "m_index, a column of galaxy_summary, or sigma_re8: the velocity dispersion within Re/8."),
    _key("bin", SmallInteger, "The bin's number, from 1, by rising x."),
    required("galaxies", Integer, "Galaxies in the bin."),
    required("x_median", Double, "Median of x."),
    required("lower_quartile", Double, "Lower quartile of y."),
    required("median", Double, "Median of y."),
    required("upper_quartile", Double, "Upper quartile of y."),
)

null_score = _table(
    "null_score",
    "The null test: how well redshift, seeing and S/N alone predict a run's classes.",
    _key("target", Text, "A mixture class against the rest, or early/late."),
    _key("predictors", Text, "redshift, seeing, snr, or several joined by +."),
    required("galaxies", Integer, "Galaxies tested."),
    required("auc", Double, "Out-of-fold area under the ROC curve: 0.5 is no skill, and 1 a perfect prediction."),
    required("auc_error", Double, "Standard deviation of auc for predictors without skill."),
)
