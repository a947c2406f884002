"""Reads a generator's options, which a contract's blocks and `derive` look up by dotted path."""

from recordgate.contract.options.reading import OptionsLike, syntax_of

__all__ = ["OptionsLike", "syntax_of"]
