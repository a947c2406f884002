"""`infer`: a profile of the data, a contract from that, and a validation against it."""

from recordgate.api.running import JobRunner
from recordgate.contract.model import Contract
from recordgate.records.discovery import Dataset
from recordgate.report.model import Report
from recordgate.setups import validation_job
from recordgate.validation import infer as inference
from recordgate.validation.profile import Profiling


def infer(dataset: Dataset, max_pixels: int, runner: JobRunner) -> inference.Inference:
    def validate(contract: Contract) -> Report:
        job = validation_job(dataset, contract, max_pixels=max_pixels, on_beam=runner.is_beam)
        return runner.run(job)

    return inference.infer(runner.run(Profiling(dataset)), validate)
