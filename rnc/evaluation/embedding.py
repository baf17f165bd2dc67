"""Features in two dimensions, for figures."""

import numpy as np
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

# More neighbours and less exaggeration than the defaults, which can fold a flat sheet of features.
_PERPLEXITY = 50.0
_EXAGGERATION = 4.0


def embed(features: np.ndarray) -> np.ndarray:
    """A t-SNE map [samples, 2] of features [samples, dim]. It sees no labels."""
    if not np.ptp(features, axis=0).any():
        return np.zeros((len(features), 2), np.float32)
    perplexity = min(_PERPLEXITY, (len(features) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, early_exaggeration=_EXAGGERATION, max_iter=500, random_state=0)
    # Threads sum in an order that varies, and t-SNE magnifies the last digit into another picture.
    with threadpool_limits(1):
        return tsne.fit_transform(features)
