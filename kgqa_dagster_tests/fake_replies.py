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
    return re.findall(r"^\[\d+\] (.*)$", call.text, flags=re.MULTILINE)


def classify(call):
    text = " ".join(sentences(call))
    return {
        "organism": "animal" if re.search(r"\b(mice|rats)\b", text) else "human",
        "biomarker_class": "none" if "pharmacies" in text else "predictive",
    }


def extract_entities(call):
    return {"tissue": "blood", "cell_type": None, "mechanism": "binding", "up_genes": [], "down_genes": []}


def summarize(call):
    return {"summary": sentences(call)[-1]}


def summarize_many(call):
    return summarize(call) | {"conflict": False}


def write_qa(call):
    found = sentences(call)
    question = f"What is known, in case {len(found)}, about {found[0]}?"
    return {"question": question, "answer": found[-1], "key_fact": found[-1][-20:], "sentences": [len(found)]}


def answer_mcq(call):
    return {"answer": "ABCD"[call.hash % 4]}


def judge_answer(call):
    return {"grade": "good" if call.hash % 2 else "fair"}


RULES = {
    rule.__name__: rule
    for rule in (classify, extract_entities, summarize, summarize_many, write_qa, answer_mcq, judge_answer)
}


def reply_to(call):
    ruled = RULES[call.name](call) if call.name in RULES else {}
    return simplest(call.schema, call.schema, f"{call.hash:x}") | ruled
