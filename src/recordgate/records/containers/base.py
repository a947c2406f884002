"""What the rest of the package asks of a container."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass

from recordgate import _native
from recordgate.errors import RecordgateError
from recordgate.records.containers.selection import Selection
from recordgate.records.shard import Shard
from recordgate.records.splits import Split
from recordgate.records.stream import Contents
from recordgate.report.parts import Part
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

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


def add_lost(tally: Tally, sample: Sample, records: int) -> None:
    """Reports a damaged place that is known to have held so many records."""
    tally.add("corrupt-data", None, sample)
    tally[Extents].measured += 1
    tally[Extents].records += records


class Container(ABC):
    """It must pickle, and equal its copy."""

    name: str  # As messages call it.
    format: str | None = None  # As `--format` calls it.
    parser: str  # What its payloads are, as a name in native/parsers.cc.
    framing: str | None = None  # A name in native/framing.cc, if a file can be split by bytes.
    first_record_is_schema = False  # Whether its readers hold every record to the first.
    is_binary = True  # If so, a file that starts as text or as another format is not one of these.
    default_id: tuple[str, ...] = ()  # What a diff pairs by, if nothing else says.
    needs_flag = False  # Whether only a flag selects it, and then for every file.

    def is_shard(self, name: str) -> bool:
        """Whether a file's own name, in lower case and less `.gz`, says that it is of this kind."""
        return False

    def is_side_file(self, name: str, names: Collection[str]) -> bool:
        """Whether a file that is named as a shard is none, in a folder that has these files."""
        return False

    def split_of(self, name: str) -> Split | None:
        """A shard's split, if its relative path gives one by this format's own conventions."""
        return None

    def split_points(self, shard: Shard, contents: Contents, parts: int) -> list[int]:
        """The indexes at which to cut a large file into at most so many spans, if it can seek."""
        return []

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
