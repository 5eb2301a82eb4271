"""Asks whether an X-ray model's classes gain from the prior exam's labels, or would only copy them forward.

A logistic regression joins the two. It is fitted on the validation rows' successive pairs, and scored on the
test rows' pairs that were abnormal both times. A patient's file names must sort by date, as the NIH's do.

Usage: cxr_prior.py MANIFEST MODEL
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

import radline
from radline.imaging.manifest import read_manifest
from radline.metrics.classification import auc


def successive(cases):
    ordered = sorted(cases, key=lambda case: (case.patient_id, case.image.name))
    return [(prior, case) for prior, case in pairwise(ordered) if prior.patient_id == case.patient_id]


def read(pairs, model):
    """The model's logits, the prior's labels and the truth, each as pairs by classes."""
    chances = [radline.classify_cxr([case.image], model)[0].probabilities for _, case in pairs]
    labels = np.array([[[name in case.labels for name in chances[0]] for case in pair] for pair in pairs])
    return logit([list(one.values()) for one in chances]), labels[:, 0], labels[:, 1]


def joined(weights, logits, before):
    return weights[0] * logits + weights[1] * before + weights[2]


def fitted(logits, before, truth):
    def loss(weights):
        return np.logaddexp(0, np.where(truth, -1, 1) * joined(weights, logits, before)).mean()

    return minimize(loss, [1, 0, 0]).x


def figures(scores, before, truth):
    """Each way may flag as many findings as there are, so that none gains by flagging more."""
    flagged = scores >= np.sort(scores, axis=None)[-truth.sum()]
    kinds = {"new": truth & ~before, "persisting": truth & before, "resolved": ~truth & before}
    counts = ", ".join(f"{flagged[kind].sum()} of {kind.sum()} {name}" for name, kind in kinds.items())
    return f"mean AUC {np.nanmean(auc(truth, scores)):.3f}; flags {counts}"


if __name__ == "__main__":
    manifest = read_manifest(Path(sys.argv[1]))
    model = radline.load_image_model("cxr", radline.Settings(cxr_model=sys.argv[2]))
    weights = fitted(*read(successive(manifest.of("validation")), model))
    pairs = [(prior, case) for prior, case in successive(manifest.of("test")) if prior.labels and case.labels]
    logits, before, truth = read(pairs, model)
    print(f"{len(pairs)} pairs of {len({case.patient_id for _, case in pairs})} patients")
    print("The image alone:", figures(logits, before, truth))
    print("With the prior's labels:", figures(joined(weights, logits, before), before, truth))
