import io
import json
import tarfile

import pytest

LABELS = ["Predictive", "Predictive", "Prognostic", None, "Predisposing"]


def write_archive(path):
    with tarfile.open(path, "w:gz") as archive:
        for i, label in enumerate(LABELS):
            files = {
                "txt": f"GENE{i} matters in glioma.",
                "a1": f"T1\tgene 0 5\tGENE{i}\r\nT2\tcancer 17 23\tglioma\r\n",
                "a2": f"R1\t{label} cancer:T2 gene:T1\r\n" if label else "",
            }
            for ending, text in files.items():
                member = tarfile.TarInfo(f"training/{i}.{ending}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
    return path


def test_macro_f1_stands_beside_the_majority_and_a_rerun_is_free(folder, server):
    archive = write_archive(folder.root / "training.tar.gz")
    server.respond = lambda call: call.completion(biomarker_class="none" if "GENE3" in call.text else "predictive")
    result = json.loads(folder.kgqa("calibrate", archive, "--model", "main", "--json").stdout)
    assert result["macro_f1"] == pytest.approx((0.8 + 0 + 1) / 3)
    assert result["majority_macro_f1"] == pytest.approx(2 / 3 / 3)
    assert server.counts() == {"classify": 4}
    assert "Macro-F1 0.600 on 4 sentences" in folder.kgqa("calibrate", archive).output
    assert not server.calls


def test_another_kind_of_file_is_refused(folder):
    assert "cannot be read as a tar archive" in folder.kgqa("calibrate", folder.root / "kg.csv", exit_code=1).output
