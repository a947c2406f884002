"""The contract being inferred: the rules that all records pass, with the guesses on top."""

import glob
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from recordgate.contract.expand import expand_layer, to_message
from recordgate.contract.layers import merge
from recordgate.contract.load import load_contract
from recordgate.contract.model import Budget, Check, Contract, Rule
from recordgate.inference.features import FeatureFacts
from recordgate.inference.guesses import GUESSED, Guess, Rank, always, checking, is_rare
from recordgate.inference.order import order_guesses
from recordgate.inference.profile import Profile
from recordgate.inference.relations import same_length_guesses, stated_size_guesses
from recordgate.inference.sampling import Key
from recordgate.protos import contract_pb2 as pb
from recordgate.report.values import Fault
from recordgate.validation.presets import fitting_preset

# The preset judges the lists under these names, whose lengths are each record's own.
_JUDGED_BY = {"preset:detection": "image/object/", "preset:rlds": "steps/"}
_MOST_STRAYS = 3  # More rare features than this are the data's design.
_MOST_CHECKED = 2000  # Features for which checks are guessed.


class Draft:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.features = [FeatureFacts(key, profile) for key in sorted(profile.features)]
        self.preset_name = fitting_preset({f.name for f in self.features if not f.is_list})
        self.preset = load_contract(self.preset_name) if self.preset_name else Contract("")
        self._rules: dict[Key, Rule] = {}
        self.guesses: list[Guess] = []
        for feature in self.features:
            self._add(feature)
        self.guesses += self._relations()

    def is_judged(self, feature: FeatureFacts) -> bool:
        """Whether the preset has the say on its length and values."""
        prefix = _JUDGED_BY.get(self.preset_name or "")
        is_listed = feature.name in self.preset.features
        return not feature.is_list and (
            is_listed or bool(prefix and feature.name.startswith(prefix))
        )

    def may_be_null(self) -> list[str]:
        """In a table that writes a missing value as a key with no kind, any column may have one."""
        if not any(0 < feature.nulls < feature.records for feature in self.features):
            return []
        plain = (rule for (is_list, _), rule in self._rules.items() if not is_list)
        return [rule.name for rule in plain if rule.max_length == 1 and not rule.optional]

    def _add(self, feature: FeatureFacts) -> None:
        self.guesses += feature.whitespace_guesses()
        if not feature.is_list and feature.name in self.preset.features:
            self.guesses += self._beside_preset(feature)
            return
        self.guesses += feature.kind_guesses()
        if not self.is_judged(feature):
            self._rules[feature.key] = feature.rule()
            self.guesses += [*feature.presence_guesses(), *feature.length_guesses()]
            self.guesses += [*feature.content_guesses(), *feature.format_guesses()]
        elif self.preset_name == "preset:detection":  # An image with no boxes may lack it.
            self._rules[feature.key] = replace(feature.loose_rule(), optional=True)
        else:
            self._rules[feature.key] = feature.loose_rule()
            self.guesses += feature.presence_guesses()

    def _beside_preset(self, feature: FeatureFacts) -> Iterator[Guess]:
        """About a feature that has the preset's rule."""
        name = feature.name
        if name == "image/encoded" and (False, "image/format") not in self._profile.features:
            yield from feature.format_guesses()
        may_lack = self.preset.features[name].optional and not name.startswith("image/object/")
        for guess in feature.presence_guesses() if may_lack else ():
            details = {"oddity": guess.oddity, "rank": guess.rank, "records": feature.expected}
            yield checking("present", "present(it)", it=name, where=None, **details)

    def _relations(self) -> Iterator[Guess]:
        totals = self._profile.records
        # A check could not tell a feature from a feature list of the same name.
        single = [f for f in self.features if (not f.is_list, f.name) not in self._profile.features]
        free = [feature for feature in single if not self.is_judged(feature)][:_MOST_CHECKED]
        yield from same_length_guesses(free)
        yield from stated_size_guesses(free)
        yield from order_guesses(free, sum(map(len, self._profile.samples.values())))
        strays = [
            f for f in free if f.records <= _MOST_STRAYS and is_rare(f.records, totals.total())
        ]
        for stray in strays if len(strays) <= _MOST_STRAYS else ():
            yield checking(
                "absent",
                "not present(it)",
                it=stray.name,
                oddity=f"{stray.name} is present",
                rank=Rank.MAYBE_CHANCE,
                records=totals.total(),
            )
        if len(totals) > 1 and not self.preset_name:
            oddity, faults = "an equal record is in two splits", (("leaked-record", None),)
            fields = {"disjoint_splits": True}
            yield Guess(oddity, Rank.CONTRADICTION, faults, totals.total(), always, fields=fields)

    def message(self, budgets: Sequence[Budget] = (), *, silent: bool = True) -> pb.Contract:
        """With `silent`, a guess that other data gives no chance to apply is no warning there."""
        rules, checks, switches = dict(self._rules), dict[str, Check](), dict[str, bool]()
        for guess in self.guesses:
            if guess.key:
                rules[guess.key] = replace(rules[guess.key], **guess.fields)
            elif check := guess.check:
                earlier = checks[check.name].each if check.name in checks else ()
                checks[check.name] = replace(check, each=(*earlier, *check.each))
            else:
                switches |= guess.fields
        features, lists = (
            {name: rule for (is_list, name), rule in rules.items() if is_list == wanted}
            for wanted in (False, True)
        )
        unused = [*([f"{GUESSED}*"] if checks else []), *switches]
        contract = Contract(
            "",
            features,
            lists,
            same_length=tuple(guess.same_length for guess in self.guesses if guess.same_length),
            checks=tuple(checks.values()),
            disjoint_splits=switches.get("disjoint_splits", False),
            budgets=tuple(budgets),
            silent_if_unused=tuple(unused) if silent else (),
        )
        message = to_message(contract)
        if self.preset_name:
            message.include.append(self.preset_name)
            message.allow_unexpected = False
        return message

    def contract(self, budgets: Sequence[Budget]) -> Contract:
        message = self.message(budgets, silent=False)
        own = expand_layer(message, "inferred", None, "", whole=not self.preset_name)
        return merge([*self.preset.layers, own])


def to_budgets(limits: Mapping[Fault, float | None]) -> list[Budget]:
    """One for each code and `max_fraction`."""
    features: dict[tuple[str, float | None], list[str | None]] = {}
    for (code, feature), fraction in limits.items():
        features.setdefault((code, fraction), []).append(feature)
    return [Budget((code,), _globs(names), most) for (code, most), names in features.items()]


def _globs(names: Iterable[str | None]) -> tuple[str, ...]:
    known = (name for name in names if name is not None)
    globs = (f"{GUESSED}*" if name.startswith(GUESSED) else glob.escape(name) for name in known)
    return tuple(dict.fromkeys(globs))
