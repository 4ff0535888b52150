"""What a file that cannot be read looks like, and what would work in its place."""

import re

_TABLE = "export its edges as a table with the columns source, sign and target"
_KNOWN = (
    (r"\Aversion https://git-lfs", "a Git LFS pointer", "fetch the file itself with `git lfs pull`"),
    (r"(?i)<!doctype html|<html\b", "a web page", "download the raw file"),
    (r"<pathway\s", "a KEGG pathway", "make a graph of it with `pyinfer graph`, from a file that ends in .xml"),
    (r"<sbgn\b|xmlns:celldesigner", "a map in SBGN or CellDesigner", "turn it into SBML-qual, as CaSQ does"),
    (r"/qual/version", "SBML-qual", "end its name in .sbml"),
    (r"<sbml\b[^>]*xmlns", "SBML with reactions", "use a logical model in SBML-qual"),
    (r"<gxl\b", "GINML", "end its name in .ginml"),
    (r"<graphml\b|<graph\b[^<]*XGMML|biopax-level", "GraphML, XGMML or BioPAX", _TABLE),
    (r"(?m)^\s*(strict\s+)?(di)?graph\b[^\n,=]*\s*[{\[]", "a Graphviz or GML graph", _TABLE),
    (r'(?s)\A\s*\{.*"[Mm]odel"\s*:', "a BioModelAnalyzer model", "end its name in .json, and `convert` it to .bnet"),
    (r'\A\s*[{\[]\s*[{"]', "JSON", _TABLE),
    (r"\.istate\s*=|\bsample_count\s*=", "MaBoSS's settings", "give the .bnd file, and keep this beside it"),
    (r"(?im)^\s*node\s+\w+\s*\{", "a MaBoSS network", "end its name in .bnd"),
    (r"(?m)^\.v\s+\d", "CNET", "end its name in .cnet"),
    (r"\bTR:.*\bDV:", "MIDAS data", "give it after the network"),
    (r"\A\s*.+\n(\"?[^\n\t,;]+([\t,;] *-?[01](\.0)?){3,}\s*\n){2}", "a matrix of numbers", f"for a graph, {_TABLE}"),
    (r"(?m)^[ \t]*\$\w+\s*:|^\w+ -[>|?]\? \w+$", "an AEON model", "end its name in .aeon"),
    (r"(?m)^[^\s,]+[ \t]+(-?1|->|-\|)[ \t]+[^\s&|]+$", "a signed graph", "end its name in .sif"),
    (r"(?im)^targets\s*,\s*factors", "a list of rules", "end its name in .bnet"),
    (
        r"(?m)\A(\s*(#.*|[^\n&|!*=]*)\n)?([^\n&|!*=\t,;]*[\t,;]){2}",
        "a table",
        "for edges, title its columns source, sign and target",
    ),
)
SAMPLE = 20_000  # characters


def resemblance(text: str, read_as: str) -> str:
    """A sentence to add to the error from reading the text as `read_as`; empty if it looks like just that.

    >>> resemblance("<!DOCTYPE html>", "bnet")
    '. It looks like a web page; download the raw file'
    """
    found = [(kind, advice) for pattern, kind, advice in _KNOWN if re.search(pattern, text[:SAMPLE])]
    own = (".aeon", ".sif") if read_as == "aeon" else (f".{read_as}",)
    if not found or any(advice.endswith(own) for _, advice in found):
        return ""
    return ". It looks like {}; {}".format(*found[0])
