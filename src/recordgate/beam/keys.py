"""DeriveExpectedKeys, which lists the features that a contract expects."""

from typing import Any

import apache_beam as beam

from recordgate.beam.workers import using_storage
from recordgate.contract.layers import merge
from recordgate.contract.load import SAFETYNET, Contracts, contract_layers, find_contract
from recordgate.contract.model import Contract
from recordgate.contract.options import OptionsLike
from recordgate.errors import RecordgateError
from recordgate.storage.flags import using
from recordgate.storage.remote import flags_of


class DeriveExpectedKeys(beam.PTransform):
    """The expected keys, as a PCollection of names. The contract is SafetyNet's by default.

    keys = pipeline | DeriveExpectedKeys("contract.pbtxt", options="options.yaml")
    keys = options_files | DeriveExpectedKeys()  # The keys of each, in turn.
    """

    def __init__(self, contract: Contracts = SAFETYNET, options: OptionsLike | None = None) -> None:
        super().__init__()
        self._contract, self._options = contract, options

    def expand(self, source: Any) -> beam.PCollection:
        if not isinstance(source, beam.PCollection):
            with using(flags_of(source.pipeline.options)):
                contract = find_contract(None, self._contract, self._options)
            assert contract
            return source | beam.Create(sorted(contract.keys))
        if isinstance(self._contract, Contract) or self._options is not None:
            raise RecordgateError("for a PCollection of options, give only the contract's path")
        return source | "Keys" >> using_storage(source.pipeline, _keys, self._contract)


def _keys(options: OptionsLike, paths: Contracts) -> list[str]:
    return sorted(merge(contract_layers(None, paths, options, whole=True)).keys)
