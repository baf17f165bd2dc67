"""The shape of params.yaml. That file explains each key."""

import importlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from rnc.augment.settings import ViewSettings
from rnc.datasets.settings import DatasetSettings, built_in_datasets, package
from rnc.download.sources import checked_places
from rnc.encoders.settings import check_encoder
from rnc.errors import UserError
from rnc.evaluation.entries import Study
from rnc.heads.settings import LabelSettings
from rnc.recipes.settings import Wishes
from rnc.settings import Settings, check_name
from rnc.subset import Selection
from rnc.training.settings import HeadRecipe, Recipe, Search


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values or len(set(values)) < len(values):
        raise ValueError("List at least one, and each only once.")
    return values


# Names become paths and parts of commands.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_]*$")]
Distinct = AfterValidator(_distinct)


class Loss(Settings):
    tau: PositiveFloat
    similarity: Literal["l2", "l1", "cosine"] = "l2"
    positives: Annotated[float, Field(gt=0, le=1)] | None = None


class Transfer(Settings):
    source: str
    source_selection: Selection = Selection()
    selection: Selection = Selection()


class Studies(Settings):
    """What each study covers on one dataset."""

    heads: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    ordinality: tuple[str, ...] = ()
    corruption: tuple[str, ...] = ()
    spurious: tuple[str, ...] = ()
    data_efficiency: tuple[PositiveInt, ...] = ()
    transfer: dict[Name, Transfer] = {}
    zero_shot: dict[Name, Selection] = {}
    ablation: tuple[str, ...] = ()


class Setup(Settings):
    """One dataset in one profile."""

    prepare: dict[str, Any] = {}
    encoder: str
    views: ViewSettings
    labels: LabelSettings = LabelSettings()
    expected_train_samples: PositiveInt | None = None
    # Search every rate and weight, since the profile's were chosen on other data.
    searched: bool = False
    # What is fixed for rnc_plus and l1_plus. Their recipe chooses the rest from the data.
    plus: Wishes = Wishes()
    studies: Studies


class Profile(Settings):
    generated_samples: Annotated[int, Field(ge=100)] | None = None
    paper_protocol: bool = False
    # Without it, each of the user's own files.
    datasets: Annotated[tuple[str, ...], Distinct] = ()
    studies: Annotated[tuple[str, ...], Distinct]
    seeds: Annotated[tuple[NonNegativeInt, ...], Distinct]
    first_seed_only: tuple[str, ...] = ()
    precision: Literal["auto", "float32"] = "auto"
    # CPU threads of a stage that runs a network. They change the rounding.
    threads: PositiveInt | None = None
    # The hardware that the work of rnc_plus and l1_plus is sized for.
    budget: Literal["cpu", "gpu"] = "cpu"
    recipe: Recipe
    rates: dict[str, PositiveFloat] = {}
    weights: dict[str, PositiveFloat] = {}
    search: Search
    heads: HeadRecipe
    corruption_samples: PositiveInt | None = None
    setups: dict[str, Setup] = {}


class ActiveProfile(Profile):
    profile: Name
    copied_from: str


class Params(Settings):
    loss: Loss
    datasets: dict[Name, dict[str, Any]]
    profiles: dict[Name, Profile]
    run: ActiveProfile

    @model_validator(mode="before")
    @classmethod
    def _default_to_own_files(cls, values: Any) -> Any:
        with suppress(TypeError, KeyError):  # The fields' own checks describe any other shape.
            if "datasets" not in values["run"] and (own := own_datasets(values["datasets"])):
                return values | {"run": values["run"] | {"datasets": own}}
        return values

    def dataset_settings(self, name: str) -> DatasetSettings:
        """The dataset's own block, joined with what the active profile adds."""
        if "target" not in self.datasets.get(name, {}):
            try:
                check_name(name, built_in_datasets(), "datasets")
            except UserError as error:
                raise UserError(f"{error} A block for your own file needs a `target`.") from None
        own, added = (
            self.datasets.get(name, {}),
            self.run.setups[name].prepare if name in self.run.setups else {},
        )
        settings = importlib.import_module(f"{package(name)}.settings").Settings
        for key in own:
            check_name(key, settings.model_fields, f"datasets.{name}.{key}")
        for key in added:
            where = f"run.setups.{name}.prepare.{key}"
            check_name(key, settings.model_fields, where)
            if key in own:
                raise UserError(f"datasets.{name}.{key} would be ignored, because {where} is set. Keep one.")
        parsed = settings.parse(own | added, f"datasets.{name}")
        checked_places(parsed)
        return parsed

    def check_names(self) -> None:
        """Raise a UserError for any dataset, study or encoder that does not exist."""
        for name in self.datasets | self.run.setups:
            self.dataset_settings(name)
        if not self.run.datasets:
            raise UserError("datasets: add a block with `source` and `target`. docs/data-files.md has one.")
        for name in self.run.datasets:
            if name in own_datasets(self.datasets):
                self._check_own(name)
            check_name(name, self.run.setups, "run.datasets")
        for key in ("studies", "first_seed_only"):
            for study in getattr(self.run, key):
                check_name(study, get_args(Study), f"run.{key}")
        for name, setup in self.run.setups.items():
            check_encoder(setup.encoder, f"run.setups.{name}.encoder")

    def _check_own(self, name: str) -> None:
        if self.run.generated_samples:
            raise UserError(f"{self.run.profile} reads only generated data. For {name}, use PROFILE=own.")
        if name not in self.run.setups:
            raise UserError(f"{name} has no setup yet. `make profile` derives one from its file.")
        studies = self.run.setups[name].studies
        needs_views = studies.corruption or {"simclr", "dino"}.intersection(studies.methods)
        if needs_views and not self.datasets[name].get("input"):
            raise UserError(f"run.setups.{name}.studies: corruption, simclr and dino do not apply to tables.")


def own_datasets(blocks: Iterable[str]) -> list[str]:
    return [name for name in blocks if name not in built_in_datasets()]
