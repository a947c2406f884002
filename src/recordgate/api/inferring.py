"""`infer`: a profile of the data, a contract from that, and a validation against it."""

from recordgate.api.running import JobRunner
from recordgate.contract.model import Contract
from recordgate.inference import infer as inference
from recordgate.inference.profile import Profiling
from recordgate.records.discovery import Dataset
from recordgate.report.model import Report
from recordgate.setups import validation_job


def infer(
    dataset: Dataset, max_pixels: int, runner: JobRunner, *, strict: bool = False
) -> inference.Inference:
    def validate(contract: Contract) -> Report:
        job = validation_job(dataset, contract, max_pixels=max_pixels, on_beam=runner.is_beam)
        return runner.run(job)

    return inference.infer(runner.run(Profiling(dataset)), validate, strict=strict)
