"""Tables as users have them, and the messages for those that cannot be used."""

import pandas as pd
import pytest

import sbmlkit
from sbmlkit.analyses.expansion.readers.interactions import read_prior
from sbmlkit.tables.cells import symbols_turned_to_dates


def test_an_omnipath_interactions_export():
    export = pd.DataFrame(
        {
            "source": ["P31750", "COMPLEX:Q1_Q2", "P1"],
            "target": "Q9WV60",
            "source_genesymbol": ["Akt1", "Mtor_Rptor", "Axin1"],
            "target_genesymbol": "Gsk3b",
            "is_directed": ["True", "1", "False"],
            "consensus_stimulation": ["False", "1", "True"],
            "consensus_inhibition": ["True", "0", "True"],
            "sources": ["SIGNOR;KEA;SIGNOR_ProtMapper", "HPRD_MIMP", "KEA"],
        }
    )

    assert read_prior(export)[["source", "target", "confidence", "sign"]].values.tolist() == [
        ["Akt1", "Gsk3b", 2, -1],
        ["Axin1", "Gsk3b", 1, 0],
        ["Gsk3b", "Axin1", 1, 0],
        ["Mtor", "Gsk3b", 0, 1],
        ["Rptor", "Gsk3b", 0, 1],
    ]


def test_an_omnipath_enzsub_export():
    export = pd.DataFrame(
        {
            "enzyme": "P1",
            "substrate": "P2",
            "enzyme_genesymbol": ["Akt1", "Ep300", "Ppp2ca"],
            "substrate_genesymbol": "Gsk3b",
            "residue_type": ["S", "K", "S"],
            "residue_offset": [9, 27, 9],
            "modification": ["phosphorylation", "acetylation", "dephosphorylation"],
        }
    )

    edges = read_prior(export)

    assert edges[["source", "sign", "residue"]].values.tolist() == [["Akt1", 1, "S9"], ["Ppp2ca", -1, "S9"]]
    assert "rows: 1 not about phosphorylation" in edges.attrs["reading"][-1]


@pytest.mark.parametrize(
    "columns",
    [
        {"source_type": ["Kinase", "adaptor"]},
        {"sources": ["SIGNOR;phosphoELM_MIMP", "SIGNOR;HPRD"]},
        {"sign": ["dephosphorylation", "activation"]},
        {"residue": ["S9", ""]},
    ],
)
def test_a_prior_shows_which_sources_are_enzymes(columns):
    edges = read_prior(pd.DataFrame({"source": ["Akt1", "Grb2"], "target": "Gsk3b", **columns}))

    assert list(edges["enzyme"]) == [True, False]


def test_omnipaths_none_is_no_gene():
    export = pd.DataFrame(
        {
            "source": ["P1", "P2", "COMPLEX:P1_P2"],
            "source_genesymbol": ["Akt1", "None", "Mtor_None"],
            "target_genesymbol": ["None", "Gsk3b", "Gsk3b"],
        }
    )

    assert read_prior(export)[["source", "target"]].values.tolist() == [["Mtor", "Gsk3b"]]


def test_dates_are_told_from_symbols():
    dates = ["2-Sep", "Mar-01", "2024-09-02 00:00:00", "9/2/2024", "45537"]
    symbols = ["Sept2", "MARCH1", "Mar1", "Dec1", "H2-D1", "4931406P16Rik", "Nov", "Jun", "Akt1", "Oct4"]

    assert symbols_turned_to_dates([*symbols, *dates]) == dates


def test_genes_match_in_any_case_and_the_rest_are_reported(small):
    prior = pd.DataFrame({"source": "KIN", "target": ["UP", "down", "2-Sep"]})

    result = sbmlkit.expand(**small | {"prior": prior})

    assert set(result.sites["phase"]) == {"responders"}
    assert set(result.tables["unmatched"]["name"]) == {"2-Sep", "Flat"}
    assert "2-Sep" in result.summary["warnings"][0]


def test_faults_of_all_tables_come_at_once(small, command, tmp_path):
    small["sites"].loc[3, "mean"] = -0.4
    tables = {
        "sites": small["sites"],
        "prior": small["prior"].assign(sign=["1", "maybe", ""]),
        "inputs": small["inputs"].assign(value=lambda table: table["value"].mask(table.index == 7, -1)),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)

    status, printed = command("expand", *(f"--{name}={tmp_path / name}.csv" for name in tables))

    assert status == 2
    assert "sites.csv, line 5:" in printed and "-0.4" in printed and "--log2" in printed
    assert "prior.csv, line 3: sign 'maybe'" in printed and "inputs.csv, line 9" in printed


def in_two(small, *conditions):
    return pd.concat([small["sites"].assign(condition=name) for name in conditions])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: {"inputs": s["inputs"].query("time < 30")}, "need 0 to 40"),
        (lambda s: {"inputs": s["inputs"].assign(value=2.0)}, "No input of the core changes"),
        (lambda s: {"inputs": None}, "either a core model"),
        (lambda s: {"condition": "contrl"}, "Did you mean 'control'"),
        (lambda s: {"changes": {"drug": {"k": 1}}}, "needs a core model"),
        (lambda s: {"sites": s["sites"].drop(columns="sem")}, "--relative-error"),
        (lambda s: {"sites": s["sites"].assign(mean=1e6)}, "no fold change"),
        (lambda s: {"prior": pd.DataFrame({"source": ["P31750"], "target": "Q9WV60"})}, "genesymbols=1"),
        (lambda s: {"perturbations": s["sites"].assign(condition="Half")}, "Did you mean 'half'"),
        (lambda s: {"fit_perturbation": "half"}, "which --perturbations lacks"),
        (lambda s: {"fit_perturbation": "half", "paper": True}, "fits no perturbation"),
        (lambda s: {"fdr": 5}, "0.05 for 5%"),
        (lambda s: {"sites": in_two(s, "control", "hallf")}, "Did you mean 'half'"),
        (lambda s: {"sites": in_two(s, "vehicle", "half")}, "must be the control"),
        (lambda s: {"sites": in_two(s, "control", "half"), "paper": True}, "fits one condition"),
        (lambda s: {"submodel": ["Upp"]}, "Did you mean 'Up'"),
        (lambda s: {"optimizer": "pypesto"}, "--engine roadrunner"),
    ],
)
def test_unusable_input_names_its_cause(small, change, message):
    with pytest.raises(sbmlkit.InputError, match=message):
        sbmlkit.expand(**small | change(small))


def test_a_data_set_that_was_not_fetched_says_how(monkeypatch, tmp_path):
    monkeypatch.setenv("SBMLKIT_CACHE", str(tmp_path))

    with pytest.raises(sbmlkit.InputError, match="sbmlkit data humphrey2013"):
        sbmlkit.expand("humphrey2013")
