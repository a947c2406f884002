"""Looks for the tightest rules under which a diff passes. Each guess is tried on all the data."""

from collections.abc import Callable
from dataclasses import replace

from recordgate.diffing.expect import proposals
from recordgate.diffing.expect.proposals import Proposal
from recordgate.diffing.expect.renaming import find_renames
from recordgate.diffing.expect.study import Study
from recordgate.diffing.expect.text import INTENDED, expect_text
from recordgate.diffing.tolerances import Tolerances
from recordgate.report.words import listing


class Unmeant(Exception):
    """The diff found what no change can mean. The message says what."""


def _refuse_damage(study: Study) -> None:
    if codes := sorted({finding.code for finding in study.all_errors} - INTENDED.keys()):
        raise Unmeant(f"the diff found damage ({listing(codes)})")
    if names := study.spoiled():
        raise Unmeant(f"values of {listing(names)} became NaN or infinite")


def search(run: Callable[[str], Study], tolerances: Tolerances) -> str:
    """The expect file. Raises Unmeant.

    `run` makes the diff under an expect file with this text. `tolerances` apply without one.
    """
    study = run("")
    known = {*study.clues.held, *(f.feature for f in study.report.findings if f.feature)}
    accepted: dict[str, Proposal] = {}

    def current(name: str) -> Proposal:
        """The first rule that matches is the only one, so a new one must repeat the contract's."""
        own = replace(tolerances.of(name), features=(), optional=False)
        return accepted.get(name) or Proposal(own)

    def under(more: dict[str, Proposal]) -> Study:
        return run(expect_text(accepted | more, known)) if more else study

    def attempt(guesses: dict[str, Proposal], helps: Callable[[str, Study, Study], bool]) -> None:
        nonlocal study
        tried = under(guesses)
        helpful = {name: guess for name, guess in guesses.items() if helps(name, study, tried)}
        study = tried if helpful == guesses else under(helpful)
        accepted.update(helpful)

    _refuse_damage(study)
    renames = {
        name: current(old).changed("renamed", renamed_from=old)
        for name, old in find_renames(study).items()
    }
    attempt(renames, _is_renamed)
    attempt(
        proposals.rescalings(study, current) | proposals.reencodings(study, current), _is_closer
    )
    attempt(proposals.slacks(study, current), lambda *_: True)
    _refuse_damage(study)
    if not study.report.records:
        raise Unmeant("no records pair; check the id")
    return expect_text(accepted, known, study)


def _is_renamed(name: str, before: Study, after: Study) -> bool:
    """Not if more records keep the old name than take the new one."""
    lacking = after.errors("feature-removed").get(name)
    return lacking is None or lacking.count < before.errors("feature-added")[name].count


def _is_closer(name: str, before: Study, after: Study) -> bool:
    """Whether a fifth fewer pairs differ, or their errors are a tenth as large."""
    old = before.errors("kind-differs").get(name) or before.errors("values-differ")[name]
    new = after.errors("values-differ").get(name)
    if new is None or 5 * new.count <= 4 * old.count:
        return True
    errors = [finding.change and finding.change.max_abs_error for finding in (old, new)]
    return bool(errors[0] and errors[1] and 10 * errors[1] < errors[0])
