import gc
import weakref

import numpy as np

from rnc.augment import cache, image
from tests.stores import image_store


def test_only_a_bounded_amount_is_kept_and_the_rest_is_decoded_again(tmp_path, monkeypatch):
    store = image_store(tmp_path / "store.h5", n=10, shape=(10, 10))
    monkeypatch.setattr(cache, "BYTES_PER_STORE", 4 * 300)
    first, second = (cache.decoded(store, np.arange(10), image.decode) for _ in range(2))
    assert sum(a is b for a, b in zip(first, second, strict=True)) == 4
    assert np.array_equal(second, [image.decode(blob) for blob in store.read(range(10))])


def test_samples_belong_to_their_store_and_go_with_it(tmp_path):
    stores = [image_store(tmp_path / f"{seed}.h5", n=5, seed=seed) for seed in range(2)]
    samples = [weakref.ref(cache.decoded(store, np.array([0]), image.decode)[0]) for store in stores]
    assert not np.array_equal(samples[0](), samples[1]())
    del stores[0]
    gc.collect()
    assert samples[0]() is None
    assert samples[1]() is not None
