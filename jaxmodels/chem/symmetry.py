"""The symmetry of an optimised geometry, which is only ever nearly exact."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

SAME_PLACE_ANGSTROM = 0.1  # far above an optimiser's leftovers, and far below any real distortion


def straightened(positions: np.ndarray) -> np.ndarray:
    """Atoms that are nearly in a line, put exactly in it: such a molecule has one rotation fewer."""
    centred = positions - positions.mean(axis=0)
    axis = np.linalg.svd(centred).Vh[0]
    in_line = np.outer(centred @ axis, axis)
    return in_line if np.linalg.norm(centred - in_line, axis=1).max() < SAME_PLACE_ANGSTROM else positions


def symmetry_number(elements: np.ndarray, positions: np.ndarray) -> int:
    """How many arrangements of like atoms can be reached by turning the molecule."""
    if len(elements) == 1:
        return 1
    centred = positions - positions.mean(axis=0)
    radii = np.linalg.norm(centred, axis=1)
    alike = (elements[:, None] == elements) & (np.abs(radii[:, None] - radii) < SAME_PLACE_ANGSTROM)
    # Where two atoms go settles a rotation, and most firmly if they are far out and at right angles.
    first = radii.argmax()
    second = np.linalg.norm(np.cross(centred, centred[first]), axis=1).argmax()
    arrangements = set()
    for first_goes in np.flatnonzero(alike[first]):
        for second_goes in np.flatnonzero(alike[second]):
            turn, *_ = Rotation.align_vectors(centred[[first_goes, second_goes]], centred[[first, second]])
            distances = np.where(alike, cdist(turn.apply(centred), centred), np.inf)
            if distances.min(axis=1).max() < SAME_PLACE_ANGSTROM:
                arrangements.add(tuple(distances.argmin(axis=1)))
    return len(arrangements)
