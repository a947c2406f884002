"""Whether the partitions agree on their features' names, dtypes and shapes."""

from collections import Counter
from collections.abc import Collection, Sequence

from recordgate.graphs.binary import Array
from recordgate.graphs.files import add
from recordgate.graphs.partition import Partition, Type
from recordgate.report.tally import Tally
from recordgate.report.values import Sample

# `partition_graph` adds this feature when a machine has several trainers.
_ADDED_BY_DGL = "trainer_id"


def agreed_features(
    partitions: Sequence[Partition], type_: Type, in_original: Collection[str] | None, tally: Tally
) -> dict[str, dict[int, Array]]:
    """Each feature's arrays by partition: those of the commonest dtype and shape."""
    readable = [p for p in partitions if type_ in p.features]
    names = {name for p in readable for name in p.features[type_]}.union(in_original or ())

    def fault(code: str, partition: Partition, name: str, detail: str) -> None:
        file = partition.files.features[type_[0]]
        sample = Sample(file.name, detail=f"partition {partition.number}: {detail}")
        add(tally, code, f"{type_[1]}/{name}", sample)

    agreed: dict[str, dict[int, Array]] = {}
    for name in sorted(names):
        arrays = {p.number: p.features[type_][name] for p in readable if name in p.features[type_]}
        unexpected = in_original is not None and name not in in_original
        forms = Counter((array.dtype, array.shape[1:]) for array in arrays.values())
        dtype, shape = forms.most_common(1)[0][0] if forms else ("", ())
        model = next(
            (n for n, a in arrays.items() if (a.dtype, a.shape[1:]) == (dtype, shape)), None
        )
        for partition in readable:
            array = arrays.get(partition.number)
            if unexpected and name != _ADDED_BY_DGL:
                if array:
                    fault("unexpected-feature", partition, name, "the original has no such feature")
            elif array is None:
                holder = "the original" if model is None else f"partition {model}"
                fault("missing-feature", partition, name, f"absent, though {holder} has it")
            elif array.dtype != dtype:
                detail = f"{array.dtype}, but {dtype} in partition {model}"
                fault("wrong-dtype", partition, name, detail)
            elif array.shape[1:] != shape:
                detail = f"rows of shape {array.shape[1:]}, but {shape} in partition {model}"
                fault("wrong-shape", partition, name, detail)
            else:
                agreed.setdefault(name, {})[partition.number] = array
        if unexpected and name == _ADDED_BY_DGL:
            detail = "DGL adds this feature, so the original has nothing to compare it with"
            add(tally, "not-checked", f"{type_[1]}/{name}", Sample(detail=detail))
    return agreed
