"""The floor: inflates gzip shards with isal, or reads plain ones, and does nothing else.

Its arguments are the number of threads, and then folders.
"""

import glob
import sys
import threading

from isal import igzip_lib

CHUNK = 1 << 20
bytes(16 * CHUNK)  # As recordgate does, so that malloc keeps its pages.
THREADS, *FOLDERS = sys.argv[1:]
PATHS = iter([path for folder in FOLDERS for path in glob.glob(f"{glob.escape(folder)}/data-*")])


def work() -> None:
    for path in PATHS:
        inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
        with open(path, "rb") as file:
            while data := file.read(CHUNK // 4):
                if path.endswith(".gz"):
                    inflater.decompress(data, CHUNK)
                    while not inflater.needs_input and not inflater.eof:
                        inflater.decompress(b"", CHUNK)


for _ in range(int(THREADS) - 1):
    threading.Thread(target=work).start()
work()
