"""From the vendor's ERCC concentrations to molecules per cell."""

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import InputError

MOLECULES_PER_ATTOMOLE = 602_214.076


def ercc_molecules(concentration: ArrayLike, *, volume: float, dilution: float) -> np.ndarray:
    """Molecules of each spike-in added to one cell.

    Parameters
    ----------
    concentration
        Of the undiluted mix (1 or 2), in attomoles per microlitre.
    volume
        Microlitres of diluted mix per cell.
    dilution
        The fold dilution: 40000 for 1:40,000.
    """
    if not 0 < volume < np.inf:
        raise InputError(f"the spike-in volume must be a positive number of microlitres, not {volume}")
    if not 1 <= dilution < np.inf:
        raise InputError(f"give the dilution as a fold of at least 1 (40000 for 1:40,000), not {dilution}")
    return np.asarray(concentration, dtype=float) * MOLECULES_PER_ATTOMOLE * volume / dilution
