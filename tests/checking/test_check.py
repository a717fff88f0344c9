import numpy as np
import pytest
from scipy import stats

import sbmlkit


def test_a_sound_problem_passes_and_its_engine_is_named(line, written, command):
    status, printed = command("check", written(line()))

    assert status == 0
    assert "no faults" in printed and "compiled engine" in printed
    expected = stats.norm(line.design @ [30, -20], 0.5).logpdf(line.values).sum()
    assert sbmlkit.check(line()).summary["llh"] == pytest.approx(expected)
    miss = np.sqrt(np.mean((line.design @ [30, -20] - line.values) ** 2)) / 0.5
    assert f"by {miss:.3g} times its noise" in printed


def test_a_large_problem_is_checked_without_sensitivities(make, monkeypatch):
    monkeypatch.setattr("sbmlkit.checking.api.is_large", lambda problem: True)
    model = "x' = -a * z; z' = b; w' = c * x; x = 1; z = d; w = 0; a = 1; b = 1; c = 1; d = 1"
    problem = make(model, dict.fromkeys("abcd", ("lin", 0, 9, 1)), "x", [1, 2, 3, 4], 0)

    result = sbmlkit.check(problem)

    assert result.warnings[0].endswith("depends on these estimated parameters: c.")
    assert result.summary["llh"] == pytest.approx(stats.norm.logpdf([-0.5, -3, -6.5, -11]).sum())


def test_faults_in_all_files_are_listed_at_once(line, written, command):
    file = written(line())
    for name, old, new in [("parameters", "\tlin\t", "\tlog11\t"), ("observables", "\tx\t", "\txx\t")]:
        table = file.with_name(f"{name}.tsv")
        table.write_text(table.read_text().replace(old, new, 1))
    with file.with_name("measurements.tsv").open("a") as table:
        table.write("".join(f"y\tc\t1\tx{k}\n" for k in range(30)))
    file.with_name("sbmlkit.yaml").write_text("adpat: {}")

    status, printed = command("check", file)

    assert status == 2
    for fault in ("33 faults", "'log11'", "'xx'", "'x0'", "'x29'", "'adpat'", "Did you mean 'adapt'?"):
        assert fault in printed


def test_settings_are_checked_against_the_problem(line, written):
    file = written(line())
    file.with_name("sbmlkit.yaml").write_text("sites: gone.tsv\nadapt: {vary: [bb], smoothness: much}")

    result = sbmlkit.check(file)

    assert not result.valid
    assert [sum(word in f for f in result.faults) for word in ("gone.tsv", "'bb'", "'much'")] == [1, 1, 1]


def test_what_adapt_would_refuse_is_a_fault_only_where_there_are_settings_for_it(make):
    problem = make("x' = k - x; x = 0; k = 1", {"k": ("lin", 0, 9, 1)}, "x", [0, 0], [1, 2])
    with pytest.raises(sbmlkit.InputError) as refused:
        sbmlkit.adapt(problem, workers=1)

    plain, for_adapt = (
        sbmlkit.check(problem),
        sbmlkit.check(problem.with_settings({"adapt": {"vary": ["k"]}})),
    )

    assert plain.valid and any(refused.value.faults[0] in warning for warning in plain.warnings)
    assert for_adapt.faults == list(refused.value.faults)


def test_oddities_are_warnings_and_survive_saving(line, tmp_path):
    problem = line(idle=("lin", 0, np.inf, -1))

    sbmlkit.check(problem, out=tmp_path)

    result = sbmlkit.open(tmp_path)
    assert result.valid
    for word, warning in zip(("outside", "infinite", "no measurement depends"), result.warnings, strict=True):
        assert word in warning and "idle" in warning


@pytest.mark.parametrize("name", ["toy", "hepalip2", "adipocyte-core", "cell-cycle"])
def test_bundled_problems_have_no_faults(name):
    assert sbmlkit.check(name).faults == []
