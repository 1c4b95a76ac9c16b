"""HTML that needs no server: one file, with the site's look."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


@cache
def templates(package: str) -> Environment:
    """The templates that lie beside a package's modules."""
    loader = PackageLoader(package, "")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def single_file(title: str, body: str, assets: Iterable[str] = ()) -> str:
    """`body` is safe HTML, and `assets` name stylesheets and scripts to put in the file."""
    folder = files("benchmarks") / "static" / "blameboard"
    texts = {name: Markup((folder / name).read_text("utf-8")) for name in ("site.css", *assets)}
    page = templates("benchmarks.viewing").get_template("page.html")
    return page.render(title=title, body=Markup(body), assets=texts)
