"""How closely distances between features follow distances between labels."""

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import kendalltau

from rnc.errors import UserError
from rnc.evaluation.findings import Finding
from rnc.evaluation.pair_ranks import DRAWS, spearman
from rnc.evaluation.units import sample_groups
from rnc.metrics import label_gaps
from rnc.subset import Subset

_MATRIX_SIDE = 256
# Rounding must not break ties: 0.3 - 0.2 and 0.2 - 0.1 are the same gap.
_GAP_DECIMALS = 9


def ordinality(features: np.ndarray, test: Subset) -> Finding:
    """Rank correlations over all pairs of `test`, whose features are [samples, dim].

    Negating both distances into similarities would leave the correlations as they are.
    """
    info, labels = test.store.info, test.labels
    gaps = np.concatenate([label_gaps(info, label, labels[i + 1 :]) for i, label in enumerate(labels)])
    gaps = gaps.round(_GAP_DECIMALS)
    if not len(gaps) or not np.ptp(gaps):
        raise UserError(
            f"Ordinality needs pairs of labels at different distances, and the {len(test)} test samples of "
            f"{info.dataset} have none. Use a larger test set."
        )
    distances, groups = pdist(features), np.unique(sample_groups(test), return_inverse=True)[1]
    if np.ptp(distances):
        rho, draws = spearman(distances, gaps, groups)
        tau = float(kendalltau(distances, gaps).statistic)
    else:
        # Collapsed features order nothing. Leaving the seed out would flatter its method.
        rho, tau, draws = 0.0, 0.0, np.zeros(DRAWS)
    return Finding({"spearman": rho, "kendall": tau}, {"spearman_draws": draws, "groups": groups})


def similarity_matrix(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Negative distances between up to 256 samples, evenly spaced in the order of their labels."""
    order = np.lexsort(labels.T[::-1])
    shown = order[np.linspace(0, len(order) - 1, min(len(order), _MATRIX_SIDE)).round().astype(int)]
    return -squareform(pdist(features[shown])).astype(np.float32)
