"""The groups of measurements of Lanewise."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from .contractions import write_contractions
from .measure import Trial, measure
from .records import PEERS, PeerResult, Result, read_records
from .seeded import write_seeded_models
from .tools import OLDEST_CORE, Fault, in_parallel
from .vision import write_vision
from .workload import QUANTIZED, Workload, list_suite, write_variants

# CI measures these.
CHECKED = (
    "workloads",
    "fast",
    "kernels",
    "frames",
    "contractions",
    "everyday",
    "streams",
    "vision",
)
FLOAT_BUILDS = {"models-fast": ["--numerics", "fast"], "models-f16": ["--precision", "f16"]}
# A deep model loses about one of the three digits of f16.
HALF_PRECISION_NOISE = 0.03
MODELS = ("seeded", "seeded-fast", "models", *FLOAT_BUILDS)
ALL = (*CHECKED, "armv8.0", "strided", "variants", "everyday-variants", *MODELS)


def find_models(folders: Iterable[Path]) -> list[Workload]:
    """For a folder without a model, takes the subfolders for which a peer's result is recorded."""
    known = {peer.workload for peer in read_records(PEERS, PeerResult)}
    models: list[Workload] = []
    for folder in folders:
        found = [folder.resolve()]
        if not any(folder.glob("model.*")):
            found = sorted(inner for inner in folder.iterdir() if inner.name in known)
        if not found:
            raise Fault(f"{folder} holds no model")
        models += map(Workload.from_folder, found)
    return models


def list_variants(suite: str) -> list[Workload]:
    return [variant for workload in list_suite(suite) for variant in write_variants(workload)]


def list_trials(suite: str, model_folders: Iterable[Path]) -> list[Trial]:
    small = list_suite("workloads")
    if suite == "fast":
        quantized = [w for w in small if QUANTIZED.search(w.path.read_text())]
        return [Trial(suite, workload, ["--numerics", "fast"]) for workload in quantized]
    if suite == "strided":
        return [Trial(suite, workload, ["--strided"]) for workload in small]
    if suite == "armv8.0":
        return [Trial(suite, workload, cores=[OLDEST_CORE]) for workload in small]
    if suite == "contractions":
        return write_contractions(suite)
    if suite == "seeded-fast":
        floats = [model for model in write_seeded_models() if "int8" not in model.name]
        return [Trial(suite, model, ["--numerics", "fast"]) for model in floats]
    if suite in FLOAT_BUILDS:
        floats = [model for model in find_models(model_folders) if "int8" not in model.name]
        noise = HALF_PRECISION_NOISE if suite == "models-f16" else 0
        return [Trial(suite, model, FLOAT_BUILDS[suite], noise=noise) for model in floats]
    sources: dict[str, Callable[[], list[Workload]]] = {
        "variants": lambda: list_variants("workloads"),
        "everyday-variants": lambda: list_variants("everyday"),
        "seeded": write_seeded_models,
        "vision": write_vision,
        "models": lambda: find_models(model_folders),
    }
    workloads = sources[suite]() if suite in sources else list_suite(suite)
    return [Trial(suite, workload) for workload in workloads]


def measure_suites(
    suites: Iterable[str], model_folders: Sequence[Path] = (), only: str = ""
) -> list[Result]:
    """Only workloads whose names hold `only` are measured."""
    trials = [trial for suite in suites for trial in list_trials(suite, model_folders)]
    # The longest are last in the list, and should not be left to run alone.
    chosen = [trial for trial in reversed(trials) if only in trial.workload.name]
    return sorted(result for results in in_parallel(measure, chosen) for result in results)
