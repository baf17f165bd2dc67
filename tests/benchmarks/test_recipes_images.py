import numpy as np
import pytest
from scipy.stats import ttest_rel

from benchmarks.image_tasks import task_store
from benchmarks.recipes_images import measure, recipe, table
from rnc.augment.settings import ViewSettings


def test_with_one_seed_the_interval_is_the_paired_t_interval():
    paper, ours = np.random.default_rng(0).gamma(2, [[2], [1]], (2, 40))
    shared = {"task": "dial", "seed": 0, "seconds": 1, "groups": range(40)}
    *_, row = table(
        [shared | {"arm": "rnc_plus", "errors": ours}, shared | {"arm": "paper", "errors": paper}]
    )
    low, high = ttest_rel(ours, paper).confidence_interval()
    assert f"[{low:+.2f}, {high:+.2f}], {ours.mean() / paper.mean() - 1:+.0%} |  |" in row


@pytest.mark.slow
def test_the_papers_arm_has_the_papers_recipe_and_is_scored_on_the_test_samples(tmp_path):
    store = task_store(tmp_path / "s.h5", "stripes", train=16, val=4, test=5)
    run = recipe("paper", store, 0).run
    assert (run.task.views, run.recipe.optimiser, run.view_count) == (ViewSettings(size=48), "sgd", None)
    assert len(measure(store.path, "stripes", "paper", 0)["errors"]) == 5
