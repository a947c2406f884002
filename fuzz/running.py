"""What the Python fuzz targets share. They run as: python -m fuzz.TARGET CORPUS_DIR [FLAGS]"""

import sys
from collections.abc import Callable
from pathlib import Path

import atheris


def run(one_input: Callable[[bytes], None], seeds: Callable[[], list[bytes]]) -> None:
    """An empty or absent corpus is given seeds. A file in its place is a crash to replay."""
    paths = [Path(argument) for argument in sys.argv[1:] if not argument.startswith("-")]
    if not paths:
        sys.exit(__doc__)
    corpus = paths[0]
    if not corpus.is_file():
        corpus.mkdir(parents=True, exist_ok=True)
        if not any(corpus.iterdir()):
            for index, seed in enumerate(seeds()):
                (corpus / f"seed-{index}").write_bytes(seed)
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
