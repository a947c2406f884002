"""What the rest of the package asks of a container."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Sequence

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.records.shard import Shard
from recordgate.records.stream import Contents
from recordgate.report.tally import Tally

# It returns one more than the last record's index, counting damaged records too.
Batches = Generator[_native.Batch, None, int]


class Container(ABC):
    """It must pickle, and equal its copy."""

    name: str  # As messages call it.
    parser: str  # What its payloads are, as a name in native/parsers.cc.
    framing: str | None = None  # A name in native/framing.cc, if a file can be split by bytes.
    has_checksums = False
    first_record_is_schema = False  # Whether its readers hold every record to the first.
    needs_flag = False  # Whether only a flag selects it, and then for every file.

    def is_shard(self, name: str) -> bool:
        """Whether a file's own name, in lower case and less `.gz`, says that it is of this kind."""
        return False

    @abstractmethod
    def find_shards(self, names: Collection[str], holds_records: Callable[[str], bool]) -> set[str]:
        """Which files of a folder are shards. `holds_records` opens a file, so use it sparingly."""

    def recognizes(self, contents: Contents) -> bool:
        """Whether the file starts as one of these does."""
        return False

    def recognizes_damaged(self, contents: Contents) -> bool:
        """A costlier look, at a file that no container recognizes."""
        return False

    @abstractmethod
    def read(self, shard: Shard, contents: Contents, tally: Tally) -> Batches:
        """Yields the intact records of the shard's span in order, and adds the rest to `tally`."""

    def frame(self, payloads: Sequence[bytes]) -> bytes:
        """These records as they are stored."""
        raise RecordgateError(f"{self.name} can be read, and not written")
