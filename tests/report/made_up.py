"""Made-up findings with the keys, shapes and kinds of noise that evaluation gives."""

import numpy as np

from rnc.evaluation.findings import Finding, Findings, Key
from rnc.report.results import Results
from rnc.report.settings import Context
from rnc.store import StoreInfo

HEADS = ("l1", "mse", "huber", "dex", "dldl_v2", "or", "corn")
LABELS = {
    "agedb": (("age",), "years"),
    "tuab": (("age",), "years"),
    "mpiifacegaze": (("pitch", "yaw"), "degrees"),
    "skyfinder": (("temperature",), "°C"),
    "imdb_wiki": (("age",), "years"),
}
ABLATIONS = [
    "default",
    "positives=0.25",
    "positives=0.5",
    "positives=0.75",
    "similarity=cosine",
    "similarity=l1",
    "scheme=finetune",
    "scheme=regulariser",
    "tau=0.5",
    "tau=10",
    "batch_size=64",
    "batch_size=128",
    "encoder=resnet50",
    "augmentation=none",
    "projection=128",
]
IMAGE_CORRUPTIONS = [
    "gaussian_noise",
    "shot_noise",
    "impulse_noise",
    "defocus_blur",
    "glass_blur",
    "motion_blur",
    "zoom_blur",
    "snow",
    "frost",
    "fog",
    "brightness",
    "contrast",
    "elastic_transform",
    "pixelate",
    "jpeg_compression",
    "speckle_noise",
    "gaussian_blur",
    "spatter",
    "saturate",
]
DIRECTIONS = {"agedb": "imdb_wiki_32k_to_agedb", "imdb_wiki": "agedb_to_imdb_wiki_2k"}


def info(dataset="skyfinder", **changes):
    names, unit = LABELS.get(dataset, (("label",), "units"))
    distance = "angular" if dataset == "mpiifacegaze" else "l1"
    fields = {"modality": "image", "label_names": names, "unit": unit, "label_distance": distance}
    return StoreInfo(dataset=dataset, **fields | changes)


def scored(errors, groups, metric="mae"):
    errors = np.asarray(errors, float)
    metrics = {metric: errors.mean(), "r2": 1 - np.square(errors).mean() / 300}
    return Finding(metrics, {"errors": errors, "groups": np.asarray(groups)})


def everything(dataset="skyfinder", seeds=(0, 1, 2), units=300, points=150, cameras=3, **changes):
    """Every study on one dataset, with RnC about a tenth better than L1."""
    findings = Findings(info(dataset, **changes))
    rng = np.random.default_rng(list(dataset.encode()))
    groups = np.sort(rng.integers(0, 40, units))
    difficulty = rng.gamma(4, 0.25, units) * rng.gamma(30, 1 / 30, 40)[groups]
    metric = "angular" if dataset == "mpiifacegaze" else "mae"

    def add(study, method, setting, level, arrays=True):
        for seed in seeds:
            errors = level * difficulty * rng.gamma(8, 1 / 8, units) * rng.normal(1, 0.006)
            finding = scored(errors, groups, metric)
            findings.by_key[Key(study, method, setting, seed)] = (
                finding if arrays else Finding(finding.metrics)
            )

    for place, head in enumerate(HEADS):
        add("heads", head, "default", 6.6 + 0.1 * (place % 4))
        add("heads", f"rnc({head})", "default", 6.0 + 0.1 * place)
        add("controls", f"two_stage({head})", "default", 6.8)
    for method, level in {"median": 14, "untrained(l1)": 11, "l1_two_views": 6.4}.items():
        add("controls", method, "default", level)
    for method in ("simclr(l1)", "dino(l1)", "supcon(l1)"):
        add("methods", method, "probe", rng.uniform(8, 10))
        add("methods", method, "finetune", rng.uniform(5.6, 6.6))
    for method in (
        "ranksim",
        "ordinal_entropy",
        {"mpiifacegaze": "l2cs", "skyfinder": "lde"}.get(dataset, "lds_fds"),
    ):
        add("methods", method, "default", 6.3)
    for setting in ABLATIONS:
        add("ablation", "rnc(l1)", setting, 6 if setting == "default" else rng.uniform(5.4, 6.6))
    kinds = ("noise", "mains_hum", "dropped_channels", "gain") if dataset == "tuab" else IMAGE_CORRUPTIONS
    for method, level, slope in (("l1", 6.6, 1.2), ("rnc(l1)", 6.0, 0.9)):
        add("methods", method, "default", level)
        add("controls", method, "default", level)
        add("corruption", method, "clean", level)
        for severity in range(1, 6):
            add("corruption", method, f"mean:{severity}", level + slope * severity)
            for kind in kinds:
                add(
                    "corruption",
                    method,
                    f"{kind}:{severity}",
                    level + slope * severity * rng.uniform(0.5, 1.5),
                    False,
                )
        for size in (16000, 8000, 4000, 2000):
            add("data_efficiency", method, str(size), level + slope * 12000 / size)
        for scheme in ("probe", "finetune"):
            add("transfer", method, f"{DIRECTIONS.get(dataset, 'one_to_other')}:{scheme}", level + 1)
        for name in ("narrow_gap", "wide_gap"):
            for part, extra in {"all": 1, "seen": 0, "unseen": 3}.items():
                add("zero_shot", method, f"{name}:{part}", level + extra)
    _add_geometry(findings, rng, seeds, groups, points, cameras)
    return findings


def _add_geometry(findings, rng, seeds, groups, points, cameras):
    labels = rng.uniform(-10, 30, (points, len(findings.info.label_names)))
    camera = np.arange(points) % cameras
    turn = (labels[:, 0] + 10) / 13
    ordered = labels / 20 if labels.shape[1] == 2 else np.stack([np.cos(turn), np.sin(turn)], 1)
    shared = rng.normal(0, 0.01, 200)
    for method, order in {"l1": 0.8, "supcon(l1)": 0.5, "rnc(l1)": 0.97}.items():
        places = rng.normal(0, 3, (cameras, 2))[camera] + rng.normal(0, 1, (points, 2))
        embedding = ordered + (1 - order) * places
        line = embedding[np.argsort(labels[:, 0])][:: -(-points // 256)]
        similarity = -np.linalg.norm(line[:, None] - line, axis=-1)
        for seed in seeds:
            pictures = {"embedding": embedding, "labels": labels} if seed == min(seeds) else {}
            rho = order + rng.normal(0, 0.005)
            arrays = {"spearman_draws": rho + shared + rng.normal(0, 0.004, 200), "groups": groups}
            arrays |= pictures and pictures | {"similarity": similarity}
            findings.by_key[Key("ordinality", method, "default", seed)] = Finding(
                {"spearman": rho, "kendall": rho**2}, arrays
            )
            if (
                findings.info.dataset in ("agedb", "tuab", "mpiifacegaze", "imdb_wiki")
                or method == "supcon(l1)"
            ):
                continue
            excess = (rng.random(len(groups)) < 1.4 - order).astype(float)
            names = np.array([str(1093 + 701 * i).encode() for i in range(cameras)])
            arrays = {"errors": excess, "groups": groups}
            arrays |= pictures and pictures | {"cameras": camera, "camera_names": names}
            metrics = {
                "camera_accuracy": 0.35 + excess.mean(),
                "camera_accuracy_from_label": 0.36,
                "camera_excess": excess.mean(),
            }
            findings.by_key[Key("spurious", method, "default", seed)] = Finding(metrics, arrays)


def runs(levels, seeds=(0, 1, 2), dataset="skyfinder", groups=None, **changes):
    """Findings with errors close around the level given for each (study, method, setting)."""
    findings, rng = Findings(info(dataset, **changes)), np.random.default_rng(0)
    groups = np.arange(60) // 3 if groups is None else groups
    for key, level in levels.items():
        for seed in seeds:
            findings.by_key[Key(*key, seed)] = scored(level + rng.normal(0, 0.05, len(groups)), groups)
    return findings


def pair(l1, rnc, study="heads", setting="default"):
    return {(study, "l1", setting): l1, (study, "rnc(l1)", setting): rnc}


def results(*findings, paper=()):
    return Results(findings, Context(profile="test", paper_protocol=paper))
