"""What the fake model server says to each prompt. Without a rule, it is the simplest reply that fits the schema."""

import re


def simplest(schema, root, seed):
    if "$ref" in schema:
        return simplest(root["$defs"][schema["$ref"].split("/")[-1]], root, seed)
    if "anyOf" in schema:
        return simplest(schema["anyOf"][0], root, seed)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: simplest(field, root, f"{name} {seed}") for name, field in schema["properties"].items()}
    return {"string": seed, "boolean": True, "integer": 1, "number": 1.0, "array": []}[schema["type"]]


def sentences(call):
    """Of the last numbered text, since worked examples come before it."""
    return re.findall(r"^\[\d+\] (.*)$", call.text[call.text.rfind("\n[1] ") + 1 :], flags=re.MULTILINE)


def classify(call):
    text = " ".join(sentences(call))
    return {
        "organism": "animal" if re.search(r"\b(mice|rats)\b", text) else "human",
        "marker": max(text.split(), key=len, default="none"),
        "biomarker_class": "none" if "warehouse" in text else "predictive",
    }


def extract_entities(call):
    return {"tissue": "blood", "cell_type": None, "mechanism": "binding", "up_genes": [], "down_genes": []}


def summarize(call):
    return {"summary": sentences(call)[-1]}


def summarize_many(call):
    return summarize(call) | {"conflict": False}


def write_qa(call):
    """Asks for a word of the last sentence that names both ends, or else of the last sentence."""
    found = sentences(call)
    ends = re.findall(r"Your question on (.*):", call.text)[-1]
    names = [re.findall(r"[^(),]+", end.lower().replace("written as", "")) for end in ends.split(" and ", 1)]
    both = [all(any(name.strip() in text.lower() for name in end) for end in names) for text in found]
    number = max(range(len(found)), key=lambda i: (both[i], i))
    question = f"Which finding links {ends}?"
    words = [word for word in re.findall(r"\b[a-z]{6,}\b", found[number]) if word not in f"{question.lower()} patients"]
    key_fact = max(words, key=lambda word: (not word.endswith("ed"), len(word)), default="unknown")
    return {"question": question, "answer": found[number], "key_fact": key_fact, "sentences": [number + 1]}


def write_distractors(call):
    """Nonsense of the right option's length, so that no way of guessing has anything to go on."""
    right = re.findall(r"^Right option: (.*)$", call.text, flags=re.MULTILINE)[-1]
    options = [f"z{letter}".ljust(len(right), "o") for letter in "bdfgklmn"]
    return {"longer": options[:4], "shorter": options[4:]}


def rank_levels(call):
    return {"ranking": list("ABCDEF")}


def answer_mcq(call):
    return {"answer": "ABCD"[call.hash % 4]}


def judge_answer(call):
    return {"grade": "good" if call.hash % 2 else "fair"}


RULES = {
    rule.__name__: rule
    for rule in (
        classify,
        extract_entities,
        summarize,
        summarize_many,
        write_qa,
        write_distractors,
        rank_levels,
        answer_mcq,
        judge_answer,
    )
}


def reply_to(call):
    ruled = RULES[call.name](call) if call.name in RULES else {}
    return simplest(call.schema, call.schema, f"{call.hash:x}") | ruled
