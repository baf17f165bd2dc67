"""What the report is told about how a profile was run."""

from rnc.download.side_files import side_files
from rnc.plan.params import Loss, Params
from rnc.training.settings import Recipe

# Stated here, since the profile itself can be edited.
_PAPER_LOSS, _PAPER_RECIPE, _PAPER_HEAD_EPOCHS = Loss(tau=2), Recipe(epochs=400, batch_size=256), 100
_PAPER_NETWORKS = {("resnet18", 224), ("resnet1d", 1600)}


def paper_protocol(params: Params) -> list[str]:
    """The datasets that may stand beside published numbers: those run as the paper's profile defines them."""
    run = params.run
    papers = (_PAPER_LOSS, _PAPER_RECIPE, _PAPER_HEAD_EPOCHS, None)
    if not run.paper_protocol or (params.loss, run.recipe, run.heads.epochs, run.generated_samples) != papers:
        return []
    return [name for name in run.datasets if _is_unchanged(params, name)]


def notes(params: Params) -> list[str]:
    run, loss = params.run, params.loss
    lines = [
        f"Encoders trained for {run.recipe.epochs} epochs in batches of {run.recipe.batch_size}. "
        f"Seeds: {', '.join(map(str, run.seeds))}.",
        f"RnC loss: tau {loss.tau:g}, {loss.similarity} similarity, "
        + (f"a share of {loss.positives:g} as positives." if loss.positives else "all positives."),
    ]
    return lines + [
        f"{name}: {run.setups[name].encoder} on views of size {run.setups[name].views.size}."
        for name in run.datasets
    ]


def _is_unchanged(params: Params, name: str) -> bool:
    setup, defined = params.run.setups[name], params.profiles[params.run.profile].setups.get(name)
    if defined is None or setup.model_copy(update={"studies": defined.studies}) != defined:
        return False
    if (setup.encoder, setup.views.size) not in _PAPER_NETWORKS or setup.prepare:
        return False
    # Where the files come from does not change what is trained on.
    settings = params.dataset_settings(name)
    changed = settings.model_dump(exclude_defaults=True).keys()
    return changed <= {"source", "push", "max_bad_share", *side_files(settings)}
