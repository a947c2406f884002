"""Assembles the inferred contract from each feature's rule and the guesses."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from recordgate.contract.expand import expand_layer, to_message
from recordgate.contract.layers import merge
from recordgate.contract.load import load_contract
from recordgate.contract.model import Budget, Check, Contract, Rule
from recordgate.errors import RecordgateError
from recordgate.formats.shard import Reading
from recordgate.inference.features import FeatureFacts
from recordgate.inference.guesses import GUESSED, Guess, Rank, checking, is_rare
from recordgate.inference.oddities import Oddities
from recordgate.inference.order import order_guesses
from recordgate.inference.profile import Profile
from recordgate.inference.relations import name_words, same_length_guesses, stated_size_guesses
from recordgate.inference.sampling import Key
from recordgate.protos import contract_pb2 as pb
from recordgate.report.words import listing, quote
from recordgate.validation.defaults.keys import Variety
from recordgate.validation.defaults.norms import NormFinder
from recordgate.validation.defaults.survey import Facts

# The preset judges the lists under these names, whose lengths are each record's own.
_JUDGED_BY = {"preset:detection": "image/object/", "preset:rlds": "steps/"}
_LABELS = ("label", "labels", "target", "class", "cls")  # The likeliest first.
_MOST_STRAYS = 3  # More rare features than this are the data's design.
_MOST_CHECKED = 2000  # Features for which checks are guessed.


class Draft:
    """`described` is the dataset's own description, such as its features.json."""

    def __init__(self, profile: Profile, described: Contract | None, label: str | None) -> None:
        self._profile, self._described = profile, described or Contract("")
        survey = profile.survey
        finder = NormFinder(survey, profile.readings.get(None, Reading()), defaults=True)
        norms = [finder.norms(split, survey) for split in profile.records]
        facts: dict[Key, dict[str | None, Facts]] = defaultdict(dict)
        for split in profile.records:
            for key, own in survey.facts(split).items():
                facts[key][split] = own
        self.features = [
            FeatureFacts(k, profile, facts[k], norms, finder.media.get(k))
            for k in sorted(facts)
            if k in profile.features
        ]
        self.preset_name = norms[0].preset if norms else None
        self.preset = load_contract(self.preset_name) if self.preset_name else Contract("")
        self._rules: dict[Key, Rule] = {}
        self.guesses: list[Guess] = []
        for feature in self.features:
            self._add(feature)
        self.label = self._label(label)
        variety = Variety(survey)
        self.keys = variety.keys()
        # Whether two equal records are more than chance.
        self.is_varied = variety.combinations(
            self.keys
        ) > 1000 * profile.records.total() ** 2 or any(
            own.small_share < 1 for own in survey.facts().values()
        )
        large = {name for name, is_varied in variety.large().items() if is_varied}
        large -= {name for rule in self.preset.distincts for name in rule.of}
        self.distincts = {f.name: f.distinct() for f in self.features if f.name in large}
        self.guesses += self._relations()

    def _label(self, given: str | None) -> str | None:
        if given is not None and not any(feature.name == given for feature in self.features):
            names = listing([feature.name for feature in self.features], most=20)
            raise RecordgateError(f"--label names {quote(given)}, and the features are {names}")
        named = [
            (_LABELS.index(words[-1]), len(words), feature.name)
            for feature in self.features
            if (words := name_words(re.sub(r"_(id|idx|index)$", "", feature.name)))
            if words[-1] in _LABELS and (len(words) == 1 or words[-1] == "label")
            if not feature.is_list and max(feature.seen.lengths, default=0) == 1
            if not self.is_judged(feature) and not feature.medium
        ]
        return given or self._described.label or (min(named)[-1] if named else None)

    def is_judged(self, feature: FeatureFacts) -> bool:
        """Whether the preset has the say on its length and values."""
        prefix = _JUDGED_BY.get(self.preset_name or "")
        is_listed = feature.name in self.preset.features
        return not feature.is_list and (
            is_listed or bool(prefix and feature.name.startswith(prefix))
        )

    def optional_features(self) -> list[FeatureFacts]:
        """Those that some records may lack, once the guesses are in."""
        rules = self._guessed_rules()
        features = (f for f in self.features if f.key in rules and not self.is_judged(f))
        return [f for f in features if rules[f.key].optional and any(f.absent.values())]

    def _add(self, feature: FeatureFacts) -> None:
        self.guesses += feature.whitespace_guesses()
        described = self._described.feature_lists if feature.is_list else self._described.features
        if rule := described.get(feature.name):
            self._rules[feature.key] = rule
            if rule.finite is None and rule.kind == "FLOAT" and not self.is_judged(feature):
                self.guesses += feature.finite_guesses()
            return
        if not feature.is_list and feature.name in self.preset.features:
            self.guesses += self._beside_preset(feature)
            return
        self.guesses += feature.kind_guesses()
        if not self.is_judged(feature):
            self._rules[feature.key] = feature.rule()
            self.guesses += [*feature.presence_guesses(), *feature.length_guesses()]
            self.guesses += [*feature.finite_guesses(), *feature.encoding_guesses()]
            self.guesses += [*feature.format_guesses(), *feature.shape_guesses()]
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
        for feature in single[:_MOST_CHECKED]:
            if not self.is_judged(feature) or feature.medium:
                is_label = feature.name == self.label
                yield from Oddities(feature, self._profile, is_label=is_label).guesses()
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

    def _guessed_rules(self) -> dict[Key, Rule]:
        described = self._described
        rules = {(False, name): rule for name, rule in described.features.items()}
        rules |= {(True, name): rule for name, rule in described.feature_lists.items()}
        rules |= self._rules
        for guess in self.guesses:
            if guess.key:
                rules[guess.key] = replace(rules[guess.key], **guess.fields)
        return rules

    def message(
        self,
        budgets: Sequence[Budget],
        min_presence: Mapping[Key, float],
        *,
        is_trial: bool = False,
    ) -> pb.Contract:
        """In a trial, leaks are judged as with no contract, and an idle guess is a warning."""
        described, rules, checks = self._described, self._guessed_rules(), dict[str, Check]()
        for key, share in min_presence.items():
            rules[key] = replace(rules[key], min_presence=share)
        for check in filter(None, (guess.check for guess in self.guesses)):
            earlier = checks[check.name].each if check.name in checks else ()
            checks[check.name] = replace(check, each=(*earlier, *check.each))
        features, lists = (
            {name: rule for (is_list, name), rule in rules.items() if is_list == wanted}
            for wanted in (False, True)
        )
        has_splits = len(self._profile.records) > 1 and not is_trial
        unused = [f"{GUESSED}*"] * bool(checks and not is_trial) + ["disjoint_splits"] * has_splits
        unused += map(glob.escape, self.distincts)
        same_length = (guess.same_length for guess in self.guesses if guess.same_length)
        contract = Contract(
            "",
            features,
            lists,
            same_length=(*described.same_length, *same_length),
            checks=(*described.checks, *checks.values()),
            label=self.label,
            distincts=tuple(self.distincts.values()),
            disjoint_splits=has_splits,
            defaults=bool(rules or self.preset_name),
            budgets=tuple(budgets),
            silent_if_unused=(*described.silent_if_unused, *unused),
        )
        message = to_message(contract)
        if self.preset_name:
            message.include.append(self.preset_name)
            message.allow_unexpected = False
        return message

    def trial(self, budgets: Sequence[Budget]) -> Contract:
        message = self.message(budgets, {}, is_trial=True)
        own = expand_layer(message, "inferred", None, "", whole=not self.preset_name)
        return merge([*self.preset.layers, own])
