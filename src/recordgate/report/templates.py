"""What the HTML pages share: their templates, style and script, and a notebook's frame."""

import base64
import hashlib
import re
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup, escape

from recordgate.report import words
from recordgate.report.codes import CODES
from recordgate.report.unlisted import how_to_list
from recordgate.report.values import Chart


def clip(text: str, width: int = 600) -> str:
    """Printable text. It is cut in the middle, since long names often differ only at the end."""
    half = width // 2
    text = words.printable(text if len(text) <= 2 * width else text[:width] + text[-width:])
    return text if len(text) <= width else f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def in_a_frame(heading: str, title: str, page: str, height: int) -> str:
    """The page in a sandboxed frame, under a heading that stays where a viewer strips frames."""
    return (
        f"<div><p>{escape(heading)}</p>"
        f'<iframe title="{title}" sandbox="allow-scripts" height="{height}" '
        'style="width: 100%; border: 1px solid #8884; border-radius: 8px; resize: vertical" '
        f'srcdoc="{escape(page)}"></iframe></div>'
    )


def _finalize(value: object) -> object:
    return clip(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _percent(share: float) -> str:
    """Rounds neither to 0% nor to 100%."""
    if 0 < share < 1e-5:
        return "<0.001%"
    return ">99.9%" if 0.999 < share < 1 else f"{share * 100:.3g}%"


def _outline(heights: tuple[int, ...]) -> str:
    """An SVG path around bars that are 1 wide."""
    return f"M0 {Chart.HEIGHT}{''.join(f'V{Chart.HEIGHT - h}h1' for h in heights)}V{Chart.HEIGHT}"


def _read(name: str) -> str:
    return resources.files("recordgate.report").joinpath(f"page.{name}").read_text("utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        # Indentation would repeat in every row.
        loader=jinja2.FunctionLoader(lambda name: re.sub(r"(?m)^ +", "", _read(f"{name}.html"))),
        autoescape=True,
        finalize=_finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(clip=clip, commas="{:,}".format, percent=_percent, outline=_outline)
    environment.globals.update(words=words, codes=CODES, how_to_list=how_to_list)
    for name, kind in ("css", "css"), ("script", "js"):
        digest = base64.b64encode(hashlib.sha256(_read(kind).encode()).digest()).decode()
        environment.globals.update({name: Markup(_read(kind)), f"{name}_hash": digest})
    return environment


def template(name: str) -> jinja2.Template:
    """The one in page.NAME.html."""
    return _environment().get_template(name)
