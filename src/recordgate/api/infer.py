"""Builds contracts from the data: the default one of `validate`, and the one from `infer`."""

from dataclasses import replace

from recordgate.api.runner import JobRunner
from recordgate.arguments.builders import validation_job
from recordgate.contract.model import Contract
from recordgate.datasets import descriptions
from recordgate.datasets.discovery import Dataset
from recordgate.inference import infer as inference
from recordgate.inference.profile import Profiling
from recordgate.inference.trial import Trial, Tried
from recordgate.report.tally import MAX_SAMPLES
from recordgate.validation.defaults.presets import fitting_preset, over_preset
from recordgate.validation.defaults.rules import DEFAULTS


def built_contract(dataset: Dataset, found: Contract | None) -> tuple[Contract, str | None]:
    """Reads the data, and returns the default contract and the name of the preset that fits."""
    survey = JobRunner().run(Profiling(dataset)).survey
    preset = fitting_preset(survey.facts(), survey.records.total())
    built = over_preset(found or DEFAULTS, preset)
    return built, None if built is (found or DEFAULTS) else preset


def infer(
    dataset: Dataset,
    max_pixels: int,
    runner: JobRunner,
    *,
    strict: bool = False,
    label: str | None = None,
    pictures: bool = False,
) -> inference.Inference:
    described = None if dataset.reading.container else descriptions.built_contract(dataset)

    def validate(contract: Contract, keys: tuple[str, ...]) -> Tried:
        job = validation_job(dataset, contract, max_pixels=max_pixels, on_beam=runner.is_beam)
        return runner.run(Trial(replace(job, trial_keys=keys, previews=MAX_SAMPLES * pictures)))

    profile = runner.run(Profiling(dataset, describes=True))
    return inference.infer(profile, described, validate, strict=strict, label=label)
