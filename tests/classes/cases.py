"""Classifiers whose quality is known."""

import numpy as np
from scipy.special import softmax

MODELS, CLASSES = ["sharp", "timid", "noisy"], ["cat", "dog", "eel"]


def classifiers(seed, n_rows=120, n_classes=3):
    """Rows x models x classes, and each row's class."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 1.5, (n_rows, 1, n_classes))
    y = (logits[:, 0] + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    noise = rng.normal(size=(n_rows, 3, n_classes)) * np.c_[[0.5, 0.3, 1.0]]
    return softmax(logits * np.c_[[1.6, 0.4, 1.0]] + noise, axis=2), y


def declared(seed, n_rows=120, n_classes=3):
    """The fields of an upload as JSON."""
    values, y = classifiers(seed, n_rows, n_classes)
    return {
        "values": values,
        "models": MODELS,
        "classes": CLASSES[:n_classes],
        "y": [CLASSES[at] for at in y],
        "observations": [f"{seed}-{row}" for row in range(n_rows)],
        "unit": "observation",
        "scale": "probabilities",
    }


def reordered(fields, order):
    classes = [fields["classes"][at] for at in order]
    return fields | {"values": fields["values"][:, :, order], "classes": classes}
