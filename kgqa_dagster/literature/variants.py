"""Other ways to write a name, by rule. Hyphens, spaces, case, plurals and Greek letters are the tokens' business."""

import polars as pl

from kgqa_dagster.graph.names import VARIANT

_GREEK = "alpha|beta|gamma|delta|epsilon|kappa"
_TUMOR = "cancer|carcinoma|neoplasm|tumor"
_CONDITION = "ia|sis|psy|iety|bility|loss|stroke|sion|oma|itis|pain|pathy|ciency|failure|attack"  # how such nouns end
# Endings of a condition and of who has it: a diabetic patient has diabetes.
_ADJECTIVES = [("emia", "emic"), ("enia", "enic"), ("uria", "uric"), ("xia", "xic"), ("sion", "sive"), ("osis", "otic")]
_ADJECTIVES += [
    ("itis", "itic"),
    ("pathy", "pathic"),
    ("psy", "ptic"),
    ("ma", "matic"),
    ("tes", "tic"),
    ("ation", "atory"),
    ("ation", "ative"),
]
_ORGANS = {
    "kidney": "renal",
    "liver": "hepatic",
    "lung": "pulmonary",
    "heart": "cardiac",
    "stomach": "gastric",
    "breast": "mammary",
    "ovary": "ovarian",
    "prostate": "prostatic",
    "pancreas": "pancreatic",
    "colon": "colonic",
    "esophagus": "esophageal",
    "brain": "cerebral",
    "skin": "cutaneous",
    "eye": "ocular",
    "muscle": "muscular",
    "inherited": "hereditary",
    "endometrium": "endometrial",
    "uterus": "uterine",
    "cervix": "cervical",
    "testis": "testicular",
    "rectum": "rectal",
    "intestine": "intestinal",
    "larynx": "laryngeal",
    "nasopharynx": "nasopharyngeal",
    "retina": "retinal",
    "cornea": "corneal",
    "mouth": "oral",
    "vision": "visual",
}
_BRITISH = {"hem": "haem", "emi": "aemi", "edema": "oedema", "esophag": "oesophag", "estr": "oestr", "tumor": "tumour"}
_BRITISH |= {
    "pedi": "paedi",
    "rrhea": "rrhoea",
    "pnea": "pnoea",
    "sulf": "sulph",
    "fiber": "fibre",
    "celiac": "coeliac",
}

# Kinds of node, then rewritings (pattern, replacement). Each line also rewrites what the lines above it made.
RULES: list[tuple[str, list[tuple[str, str]]]] = [
    ("gene disease drug other", [(r" ?\((?:disease|disorder|finding|morphologic abnormality|[a-z]+)\)$", "")]),
    ("disease", [(r",? (?:nos|unspecified)$", ""), (r",? susceptibility to\b|^susceptibility to ", "")]),
    ("disease", [(r"^(?:isolated|inborn) ", ""), (r" gland\b", ""), (r"^(.+ [a-z]{5,})/[a-z]{5,}$", "$1")]),
    ("gene", [(r"^.+ \(([a-z]{5,}in)\).*", "$1"), (r"^(collagen),? (type \w+),? alpha [12]\b.*", "$1 $2")]),
    ("gene", [(r" \([^)]*\)", ""), (r" (?:homolog|precursor|isoform \w+)$", ""), (r"^protein (\w{5,}.*)", "$1")]),
    (
        "gene",
        [(r"^(.{6,} .*\w) protein$", "$1"), (r",? subunit\b", ""), (r"^(\w{3,}) proto-oncogene.*", "$1 oncogene")],
    ),
    ("gene", [(r" (?:family )?member\b", ""), (r" chain$", ""), (r"^(?:coagulation|complement) (factor \w+)$", "$1")]),
    ("disease other", [(r"^([^,]+), ([^,]+)$", "$2 $1"), (r"^(.+) of (?:the )?(.+)$", "$2 $1")]),
    ("gene disease", [(r"^(.+?),? (type \w{1,3})$", "$2 $1"), (r"^(type \w{1,3}) (.+)$", "$2 $1")]),
    ("gene disease", [(r"^(.+) type (\w{1,4}(?: \w+)?)$", "$1 $2")]),
    (
        "gene",
        [
            (r"^(.+) receptor,? (\w{1,3}|(?:GREEK)[ -]?\w{0,2})$".replace("GREEK", _GREEK), "$1 $2 receptor"),
            (r"^(.+) receptor,? (\w{1,3}|(?:GREEK)[ -]?\w{0,2})$".replace("GREEK", _GREEK), "$2 $1 receptor"),
            (rf"^(.{{5,}}?),?[ -]({_GREEK})(?:[ -]1)?$", "$2 $1"),
            (rf"^({_GREEK})[ -](.{{5,}})$", "$2 $1"),
        ],
    ),
    (
        "disease",
        [(rf"^(\w{{4,}}){adjective} (?:disease|disorder)$", f"${{1}}{noun}") for noun, adjective in _ADJECTIVES],
    ),
    (
        "disease",
        [(rf"^(.*(?:{_CONDITION})) (?:disease|disorder|syndrome)$", "$1"), (r"^(.*\bdiabetes) mellitus\b", "$1")],
    ),
    (
        "disease",
        [(rf"^((?:{'|'.join(_ORGANS)})) disease$", f"$1 {word}") for word in ("injury", "damage", "dysfunction")],
    ),
    ("disease", [(r"^(\w+(?:al|ic)) infection$", "$1 disease"), (r"\bintellectual disability", "mental retardation")]),
    ("disease", [(r"\bdisease\b", "disorder"), (r"\bdisorder\b", "disease")]),
    ("disease", [(r"^(\w+) (?:disorder|disability)$", f"$1 {word}") for word in ("impairment", "dysfunction")]),
    ("disease", [(rf"\b{a}\b", b) for pair in _ORGANS.items() for a, b in (pair, pair[::-1])]),
    ("disease", [(rf"(^|\w )(?:{_TUMOR})s?$", f"${{1}}{word}") for word in [*_TUMOR.split("|"), "malignancy"]]),
    ("drug", [(r"^(?:d|l|dl)-(\w{5,}.*)", "$1"), (r"^(\w{5,})ic acid$", "${1}ate"), (r"^(\w{7,}in)e$", "$1")]),
    ("drug", [(r"^(\w{6,}) (?:hydrochloride|mesylate|maleate|tartrate|sodium|human)$", "$1")]),
    ("disease", [(rf"^(\w{{4,}}){noun}$", f"${{1}}{adjective}") for noun, adjective in _ADJECTIVES]),
    ("disease", [(r"^(\w{3,}s)ity$", "${1}e")]),
]


def is_symbol(text: pl.Expr) -> pl.Expr:
    """`TP53`, `c-Myc` and `NF-kappa B` are symbols. A phrase has a real word, or is long."""
    plain = text.str.replace_all(f"(?i){_GREEK}", "")
    shouted = plain.str.contains(r"\p{L}{4} \p{L}{4}|\p{L}{9}")
    return ~(plain.str.contains(r"\p{Ll}{4}|^\p{Lu}\p{Ll}{3}$") | shouted)


def with_variants(names: pl.DataFrame) -> pl.DataFrame:
    """The names with a column `symbol`, phrases in lower case, and what the rules make of the nodes' names."""
    text = pl.col("text")
    names = names.with_columns(text.str.replace_all(r"\s+", " ").str.strip_chars(" ,")).with_columns(
        symbol=is_symbol(text)
    )
    word = (pl.col("kind") != "gene") & text.str.contains(r"^\p{Lu}?\p{Ll}{2,}$")  # such as `eye` or `Tin`
    names = names.with_columns(symbol=pl.col("symbol") & ~word)
    names = names.with_columns(text=pl.when("symbol").then(text).otherwise(text.str.to_lowercase()))
    names = names.sort("rank").unique(["node", "thing", "text"], keep="first")
    phrases = names.filter(~pl.col("symbol")).partition_by("kind", as_dict=True)
    made = [_symbol_variants(names), _last_words(names)]
    for (kind,), rows in phrases.items():
        for kinds, rewritings in RULES:
            if kind in kinds.split():
                rows = pl.concat([rows, *(_rewritten(rows, *rewriting) for rewriting in rewritings)])
        for old, new in (zip(*_BRITISH.items(), strict=True), reversed([*zip(*_BRITISH.items(), strict=True)])):
            changed = rows.filter(text.str.contains_any(list(old)))
            made.append(changed.with_columns(text.str.replace_many(list(old), list(new))))
        made.append(rows)
    return pl.concat([names.filter("symbol"), *made])


def _rewritten(rows: pl.DataFrame, pattern: str, replacement: str) -> pl.DataFrame:
    changed = rows.filter(pl.col("text").str.contains(pattern))
    return changed.with_columns(pl.col("text").str.replace(pattern, replacement), rank=pl.lit(VARIANT, pl.Int8))


def _symbol_variants(names: pl.DataFrame) -> pl.DataFrame:
    """`PPAR gamma` for PPARG and `FGF receptor 2` for FGFR2, where the gene's names bear it out, and `hMLH1`."""
    genes, text = names.filter(kind="gene"), pl.col("text")
    symbols = genes.filter("symbol")
    spelled = text.str.extract_all(rf"\b(?:{_GREEK}|receptor)\b").alias("word")
    known = genes.filter(~pl.col("symbol")).select("thing", spelled).explode("word").drop_nulls().unique()
    parts = text.str.extract_groups(r"^(\w{2,}?)-?([ABGDEKR])-?(\d?)$")
    split = symbols.join(known, on="thing").with_columns(parts.struct.unnest())
    split = split.filter(pl.col("word").str.starts_with(pl.col("2").str.to_lowercase()))
    split = split.with_columns(text=pl.format("{} {} {}", "1", "word", "3"))
    human = symbols.filter(pl.col("node").is_not_null(), text.str.contains(r"^[A-Z]{3}[A-Z\d]+$"))
    made = pl.concat([split.select(names.columns), human.with_columns(text="h" + text)])
    return made.with_columns(rank=pl.lit(VARIANT, pl.Int8))


def _last_words(names: pl.DataFrame) -> pl.DataFrame:
    """A protein's trivial name, which gene files may give only as the end of a longer one."""
    genes = names.filter(~pl.col("symbol"), kind="gene")
    described = (
        r"(?:protein|inhibitor|factor|antigen|enzyme|hormone|peptide|channel|ligase|proteoglycan) ([a-z]{5,}in)$"
    )
    rows = genes.with_columns(pl.col("text").str.extract(described), rank=pl.lit(VARIANT, pl.Int8)).drop_nulls("text")
    return rows.filter(~pl.col("text").str.contains("protein$|chain$|domain$|cin$"))
