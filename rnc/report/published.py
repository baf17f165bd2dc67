"""The numbers printed in Zha et al., NeurIPS 2023, under the keys that our own results have.

Only those whose dataset and setting are known are here.
"""

from collections.abc import Iterator

from rnc.report.names import L1, RNC

# The paper's corruption curve is taken to average over all of ImageNet-C.
CORRUPTION_TYPES = 19
# Spearman and Kendall. The dataset is not confirmed, so these never stand beside ours.
RANK_CORRELATIONS = {L1: (0.822, 0.664), RNC: (0.971, 0.870)}
# Studies that the paper ran on one dataset.
ONLY_ON = {"corruption": "agedb", "ablation": "agedb", "controls": "agedb", "data_efficiency": "imdb_wiki"}

_DATASETS = ("agedb", "tuab", "mpiifacegaze", "skyfinder")
# (error, R2) on each of _DATASETS.
_HEADS = {
    "l1": ((6.63, 0.828), (7.46, 0.655), (5.97, 0.744), (2.95, 0.860)),
    "rnc(l1)": ((6.14, 0.850), (6.97, 0.697), (5.27, 0.815), (2.86, 0.869)),
    "mse": ((6.57, 0.828), (8.06, 0.585), (6.02, 0.747), (3.08, 0.851)),
    "rnc(mse)": ((6.19, 0.849), (7.05, 0.692), (5.35, 0.802), (2.86, 0.869)),
    "huber": ((6.54, 0.828), (7.59, 0.637), (6.34, 0.709), (2.92, 0.860)),
    "rnc(huber)": ((6.15, 0.850), (6.99, 0.696), (5.15, 0.830), (2.86, 0.869)),
    "dex": ((7.29, 0.787), (8.01, 0.537), (5.72, 0.776), (3.58, 0.778)),
    "rnc(dex)": ((6.43, 0.836), (7.23, 0.646), (5.14, 0.805), (2.88, 0.865)),
    "dldl_v2": ((6.60, 0.827), (7.91, 0.560), (5.47, 0.799), (2.99, 0.856)),
    "rnc(dldl_v2)": ((6.32, 0.844), (6.91, 0.697), (5.16, 0.802), (2.85, 0.869)),
    "or": ((6.40, 0.830), (7.36, 0.646), (5.86, 0.770), (2.92, 0.861)),
    "rnc(or)": ((6.34, 0.843), (7.01, 0.688), (5.13, 0.825), (2.86, 0.867)),
    "corn": ((6.72, 0.811), (8.11, 0.597), (5.88, 0.762), (3.24, 0.819)),
    "rnc(corn)": ((6.44, 0.838), (7.22, 0.663), (5.18, 0.820), (2.89, 0.862)),
}
# The error on each of _DATASETS.
_METHODS: dict[tuple[str, str], tuple[float | None, ...]] = {
    ("simclr(l1)", "probe"): (9.59, 11.01, 9.43, 4.70),
    ("dino(l1)", "probe"): (10.26, 11.62, 11.92, 5.63),
    ("supcon(l1)", "probe"): (8.13, 8.47, 9.27, 3.97),
    ("simclr(l1)", "finetune"): (6.57, 7.57, 5.50, 2.93),
    ("dino(l1)", "finetune"): (6.61, 7.58, 5.80, 2.98),
    ("supcon(l1)", "finetune"): (6.55, 7.41, 5.54, 2.95),
    ("lds_fds", "default"): (6.45, None, None, None),
    ("l2cs", "default"): (None, None, 5.45, None),
    ("lde", "default"): (None, None, None, 2.92),
    ("ranksim", "default"): (6.51, 7.33, 5.70, 2.94),
    ("ordinal_entropy", "default"): (6.47, 7.28, None, 2.94),
}
# L1, then RnC(L1): (error, R2), or the error alone.
_PAIRS: dict[tuple[str, str, str], tuple[tuple[float, ...], ...]] = {
    ("transfer", "imdb_wiki", "agedb_to_imdb_wiki_2k:probe"): ((12.25, 0.496), (11.12, 0.556)),
    ("transfer", "imdb_wiki", "agedb_to_imdb_wiki_2k:finetune"): ((11.57, 0.528), (11.09, 0.546)),
    ("transfer", "agedb", "imdb_wiki_32k_to_agedb:probe"): ((7.36, 0.801), (7.06, 0.812)),
    ("transfer", "agedb", "imdb_wiki_32k_to_agedb:finetune"): ((6.36, 0.848), (6.13, 0.850)),
    ("corruption", "agedb", "clean"): ((6.63,), (6.14,)),
    ("corruption", "agedb", "mean:1"): ((7.47,), (6.85,)),
    ("corruption", "agedb", "mean:2"): ((8.60,), (7.78,)),
    ("corruption", "agedb", "mean:3"): ((9.86,), (8.78,)),
    ("corruption", "agedb", "mean:4"): ((11.75,), (9.60,)),
    ("data_efficiency", "imdb_wiki", "16000"): ((9.78,), (9.36,)),
    ("data_efficiency", "imdb_wiki", "8000"): ((10.74,), (10.23,)),
    ("data_efficiency", "imdb_wiki", "4000"): ((13.00,), (11.94,)),
    ("data_efficiency", "imdb_wiki", "2000"): ((18.60,), (15.09,)),
}
# On AgeDB. K = 128, 256 and 384 positives are these shares of the batch's 512 embeddings.
_ABLATIONS = {
    "default": (6.14, 0.850),
    "positives=0.25": (6.46, 0.828),
    "positives=0.5": (6.43, 0.833),
    "positives=0.75": (6.29, 0.845),
    "similarity=cosine": (6.51, 0.836),
    "similarity=l1": (6.25, 0.842),
    "scheme=finetune": (6.36, 0.844),
    "scheme=regulariser": (6.42, 0.833),
}
_TWO_STAGE = {"l1": 6.68, "mse": 6.57, "huber": 6.63, "dex": 7.42, "dldl_v2": 7.28, "or": 6.72, "corn": 6.94}


def _rows() -> Iterator[tuple[str, str, str, str, tuple[float, ...]]]:
    for method, scores in _HEADS.items():
        for study in ("heads", "methods", "controls") if method in (L1, RNC) else ("heads",):
            for dataset, score in zip(_DATASETS, scores, strict=True):
                yield study, dataset, method, "default", score
    for (method, setting), errors in _METHODS.items():
        for dataset, error in zip(_DATASETS, errors, strict=True):
            if error is not None:
                yield "methods", dataset, method, setting, (error,)
    for (study, dataset, setting), pair in _PAIRS.items():
        for method, values in zip((L1, RNC), pair, strict=True):
            yield study, dataset, method, setting, values
    for setting, score in _ABLATIONS.items():
        yield "ablation", "agedb", RNC, setting, score
    for head, error in _TWO_STAGE.items():
        yield "controls", "agedb", f"two_stage({head})", "default", (error,)


# By study, dataset, method, setting and metric.
PUBLISHED = {
    (study, dataset, method, setting, metric): value
    for study, dataset, method, setting, values in _rows()
    for metric, value in zip(("angular" if dataset == "mpiifacegaze" else "mae", "r2"), values, strict=False)
}
