"""What a column's name says about it. Each pattern matches a whole name, as `words`."""

import re
from collections.abc import Iterable

from tlcscore.units import MINUTES_IN

_UNIT = "|".join(MINUTES_IN)
_MORE = r"( [a-z]+| ch1)*"  # GEOquery writes "time:ch1".

GENE = re.compile(
    r"([a-z]+ )*(gene|probe|probeset|feature|transcript|orf|locus|symbol)s?"
    r"( ?(id|name|symbol|tag|set id)s?)?|id ref|entrez|ensembl"
)
ID = re.compile(rf"{GENE.pattern}|([a-z]+ )*(id|name)|index|unnamed 0|")
SAMPLE = re.compile(r"samples?( ?(id|name))?")
VALUE = re.compile(
    r"([a-z]+2? )*(log2? ?)?(value|expression|expr|count|tpm|[fr]pkm|cpm|abundance|intensity)s?"
)
TIME = re.compile(
    rf"([a-z]+ )*time(s|points?|{_UNIT})?{_MORE}|(hours?|minutes?|days?|[hd]pi){_MORE}"
)
TIME_UNIT = re.compile(r"(time ?)?units?")
SHORT_TIME = re.compile(rf"(t|age) ({_UNIT})|(min|hr|week)s?|h|tp?|[zc]t")  # Many are genes too.
FACTOR = re.compile(
    r"([a-z]+ )*(series|condition|treatment|stimulus|stimulation|genotype|strain|group|dose|drug"
    r"|ligand|tissue|cell ?(type|line)|perturbation|experiment|course|medium|temperature)s?"
    rf"{_MORE}"
)
REPLICATE = re.compile(
    r"([a-z]+ )*(bio|tech)?(rep|repl|replicate|repeat|batch|lane|donor|subject|patient|animal"
    r"|individual|plate|flowcell)s?( (id|no|num|number))?"
)
REMARK = re.compile(r"([a-z]+ )*(remark|note|comment|date|operator|rin|lib size|library size)s?")
STATISTIC = re.compile(
    r"base ?mean|log2? ?(fold ?change|fc)|lfc ?se|stat|p ?(value|val|adj)|adj p ?val|fdr"
    r"|ave ?expr|log ?cpm|q ?value"
)
POSITION = re.compile(r"chr|chrom|chromosome|start|end|strand|([a-z]+ )*length")
BASELINE = re.compile(r".*\b(control|ctrl|untreated|unstim\w*|uninduced|mock|baseline|pre)\d*\b.*")


def having(role: re.Pattern[str], keys: Iterable[str]) -> list[int]:
    """The columns whose names have a role."""
    return [column for column, key in enumerate(keys) if role.fullmatch(key)]


def unit_in(key: str) -> str | None:
    """The unit of time that a column's name states."""
    parts = key.replace("time", " ").split()
    return "h" if key in ("zt", "ct") else next((p for p in parts if p in MINUTES_IN), None)
