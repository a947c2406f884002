"""What the rest of the package asks of a container."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import dataclass

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.records.containers.selection import Selection
from recordgate.records.shard import Shard
from recordgate.records.stream import Contents
from recordgate.report.parts import Part
from recordgate.report.tally import Tally

# It returns one more than the last record's index, counting damaged records too.
Batches = Generator[_native.Batch, None, int]


@dataclass
class Extents(Part):
    """How many records a container's findings stand for, which repair must know.

    Unless it says so here, damage stands for an unknown number, and any other finding for one.
    """

    measured: int = 0  # Places of damage whose records were counted.
    records: int = 0  # Those records, and any that other findings stand for beyond their one.
    unknown: int = 0  # Findings that are not damage, and stand for an unknown number.


class Container(ABC):
    """It must pickle, and equal its copy."""

    name: str  # As messages call it.
    parser: str  # What its payloads are, as a name in native/parsers.cc.
    framing: str | None = None  # A name in native/framing.cc, if a file can be split by bytes.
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

    def copy(
        self, shard: Shard, contents: Contents, selections: Sequence[Selection]
    ) -> Iterator[int]:
        """Reads the shard again, and writes each selection's records to its file, as a shard.

        The indexes are those of `read`, and damaged records are in no selection. It leaves the
        files open. Now and then it yields how many more records it has written, to all of them.
        """
        raise RecordgateError(f"{self.name} can be read, and not written")

    def unverifiable(self, shard: Shard) -> RecordgateError:
        return RecordgateError(
            f"cannot repair {shard.file.path}: its compressed stream is damaged, and there are "
            f"no checksums in {self.name} to tell which records are intact"
        )
