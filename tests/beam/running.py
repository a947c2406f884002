"""Runs a small pipeline, and collects what it gives."""

import pickle
import secrets

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions


def pipeline(*flags):
    return beam.Pipeline(options=PipelineOptions(["--runner=FnApiRunner", *flags]))


def collect(tmp_path, build):
    """The elements of each PCollection that `build` gives."""
    folder = tmp_path / secrets.token_hex()
    with pipeline() as started:
        outputs = build(started)
        for n, output in enumerate(outputs):
            (folder / str(n)).mkdir(parents=True)
            _ = output | f"Save{n}" >> beam.Map(
                lambda item, to: (to / secrets.token_hex()).write_bytes(pickle.dumps(item)),
                folder / str(n),
            )
    return [
        [pickle.loads(p.read_bytes()) for p in (folder / str(n)).iterdir()]
        for n in range(len(outputs))
    ]
