"""A contract as a trainer's parser, and a trainer's feature spec as a contract."""

from recordgate.tf.from_spec import contract_from
from recordgate.tf.parsing import feature_spec, parser

__all__ = ["contract_from", "feature_spec", "parser"]
