"""Suspects that the first pass shows by itself: about splits, shards and whole features."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from recordgate.contract.model import Contract
from recordgate.drifting.judging import Judging
from recordgate.inference.draft import Draft
from recordgate.inference.guesses import FEWEST_RECORDS, Rank
from recordgate.inference.profile import Profile
from recordgate.inference.suspects import Suspect
from recordgate.report import wording
from recordgate.report.values import Sample
from recordgate.report.words import listing
from recordgate.stats.values import FeatureStatistics, StatisticsValues
from recordgate.validation.defaults.leaks import by_size

_MOST_SPLITS = 10  # That are compared with the largest.


def patterns(draft: Draft, profile: Profile) -> Iterator[Suspect]:
    yield from _equal_shards(profile)
    yield from _stuck_positions(profile)
    yield from _recoded_labels(draft, profile)
    yield from _shifts(draft, profile)


def _equal_shards(profile: Profile) -> Iterator[Suspect]:
    """Those in two splits are a leak, which is found record by record."""
    first, samples, records = dict[Any, str](), [], 0
    for _, (file, digest) in sorted(profile.shards.items()):
        other = first.setdefault((file.split, digest), file.name)
        if other != file.name and digest[0] > 1:
            samples.append(Sample(file.name, detail=f"it has the records of {other}"))
            records += digest[0]
    if samples:
        yield Suspect("a shard repeats another", Rank.LEAK, records, samples[:10])


def _stuck_positions(profile: Profile) -> Iterator[Suspect]:
    floats = (own for own in profile.features.values() if own.kinds["FLOAT"])
    if all(own.lengths.keys() <= {0, 1} for own in floats):
        return  # With no vector, the statistics need not be worked out.
    by_name = defaultdict(list)
    for split in profile.statistics.values():
        for name, feature in split.features.items():
            by_name[name].append(feature)
    for name, own in sorted(by_name.items()):
        records = sum(feature.present for feature in own)
        if records < 2 * FEWEST_RECORDS or any(f.kind != "FLOAT" or not f.positions for f in own):
            continue
        positions = list(zip(*(feature.positions or () for feature in own), strict=False))
        ends = [{end for f in position for end in (f.min, f.max)} for position in positions]
        stuck = [at for at, values in enumerate(ends) if len(values) == 1]
        varied = sum(any((f.distinct or 0) > 2 for f in position) for position in positions)
        if stuck and varied >= 2 * len(stuck):  # A matrix or a one-hot vector has more.
            names = listing([f"{name}[{at}]" for at in stuck])
            oddity = f"{names} never {'vary' if stuck[1:] else 'varies'}, and the rest of it does"
            yield Suspect(oddity, Rank.ODD_VALUE, records, feature=name)


def _recoded_labels(draft: Draft, profile: Profile) -> Iterator[Suspect]:
    """A feature that tells the label in each split, but tells another one in two of them."""
    labels = profile.sample.get((False, draft.label or ""), {})
    largest, *others = by_size(profile.records) or [None]
    for feature in draft.features if others else ():
        names: dict[str | None, dict[Any, Counter[Any]]] = defaultdict(lambda: defaultdict(Counter))
        for at, glimpse in feature.glimpses.items():
            if at in labels and glimpse.length == 1 and feature.kind != "FLOAT":
                label, value = (
                    g.numbers[0] if g.numbers else g.start for g in (labels[at], glimpse)
                )
                names[profile.sampled_splits[at]][label][value] += 1
        meanings = {split: _meanings(own) for split, own in names.items()}
        usual = meanings.get(largest, {})
        for split in others:
            own = meanings.get(split, {})
            moved = [n for n in own if usual.get(n, own[n]) != own[n] and own[n] in usual.values()]
            details = (
                f"{wording.value(n)} goes with {wording.value(own[n])} in {split}, "
                f"and with {wording.value(usual[n])} in {largest}"
                for n in moved
            )
            if samples := [Sample(detail=detail) for detail in islice(details, 10)]:
                oddity = f"{draft.label} stands for another {feature.name} in {split}"
                records = profile.records[split]
                yield Suspect(oddity, Rank.CONTRADICTION, records, samples, draft.label)


def _meanings(values: dict[Any, Counter[Any]]) -> dict[Any, Any]:
    """Each label's one value, if labels and values go together one to one, beyond chance."""
    usual = {label: own.most_common(1)[0] for label, own in values.items()}
    repeats = sum(own.total() - 1 for own in values.values())
    is_steady = sum(count - 1 for _, count in usual.values()) >= max(5, 0.95 * repeats)
    meanings = {label: value for label, (value, _) in usual.items()}
    return meanings if is_steady and len(set(meanings.values())) == len(meanings) > 1 else {}


def _is_key(feature: FeatureStatistics) -> bool:
    is_unique = (feature.distinct or 0) > 0.9 * feature.values
    return feature.kind == "INT64" and is_unique and feature.max_length == 1


def _shifts(draft: Draft, profile: Profile) -> Iterator[Suspect]:
    largest, *others = by_size(profile.records) or [None]
    for split in others[:_MOST_SPLITS]:
        old, new = (StatisticsValues({"": profile.statistics[s]}) for s in (largest, split))
        samples = {}
        for (*_, name), verdict in Judging([old], new, Contract("")).verdicts.items():
            move = verdict.found.get("drifted")
            if name and move and not verdict.role and name not in draft.keys:
                own = verdict.now.features[name]
                is_withheld = name == draft.label and own.distinct == 1
                if not (_is_key(own) or move.may_be_a_group or is_withheld):
                    samples[name] = Sample(detail=f"{name}, {largest} → {split}: {move.text}")
        if names := list(samples):
            oddity = f"{split} differs from {largest} in {listing(names)}"
            shown, feature = [samples[n] for n in names[:10]], None if names[1:] else names[0]
            yield Suspect(oddity, Rank.SHIFT, profile.records[split], shown, feature)
