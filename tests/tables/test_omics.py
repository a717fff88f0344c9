"""Synthetic tables in the layouts of instruments and omics laboratories."""

import io

import numpy as np
import pandas as pd
import pytest
from messy_samples import write_omics

from sbmlkit import InputError
from sbmlkit.analyses.expansion.readers.phosphosites import read_sites
from sbmlkit.analyses.lipoprotein.lipids import read_clusters, read_lipidomics, read_serum
from sbmlkit.analyses.splindid.transcripts import read_half_lives, read_transcripts
from sbmlkit.tables import grids


def table(text):
    return io.StringIO(text.replace("|", "\n"))


def design(sites):
    return list(sites.samples.itertuples(index=False, name=None))


def points_of(written):
    kind, path, sheet = written.layout["kind"], written.path, written.sheet
    if kind == "lipids":
        values = read_lipidomics(path, sample_sheet=sheet).values.stack()
        return [(*key, value) for key, value in values.items()]
    if kind == "genes":
        rows = read_transcripts(path, sample_sheet=sheet)
        conditions = rows["series"].str.extract(r"\((.*)\)")[0].fillna("Ins")
        return zip(rows["gene"], conditions, rows["time"], rows["value"], strict=True)
    found = read_sites(path, sample_sheet=sheet)
    return [
        (site, *sample, value)
        for site, values in zip(found.sites["site"], found.values, strict=True)
        for sample, value in zip(design(found), values, strict=True)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_an_omics_study_in_any_layout_reads_back_as_the_same_data(seed, tmp_path):
    written = write_omics(seed, tmp_path)

    assert sorted(points_of(written)) == written.points, written.layout


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            "Ins_0s_rep1,Ins_30s_rep1,Ins_30s_rep2,Ins_2min_rep1",
            [("Ins", 0), ("Ins", 0), ("Ins", 0.5), ("Ins", 0.5), ("Ins", 2), ("Ins", 2)],
        ),
        ("Basal_1,Basal_2,5 min_1,5 min_2", [("", 0), ("", 0), ("", 5), ("", 5)]),
        (
            "Ctrl-0h-a,EGF-1h-a,NGF-1h-a,NGF-2h-a",
            [("EGF", 0), ("EGF", 1), ("NGF", 0), ("NGF", 1), ("NGF", 2)],
        ),
        ("WT.Day0,WT.Day3,KO.Day0,KO.Day3", [("KO", 0), ("KO", 3), ("WT", 0), ("WT", 3)]),
        ("/d/ZT2_R1.bam,/d/ZT2_R2.bam,/d/ZT14_R1.bam,/d/ZT14_R2.bam", [("", 2), ("", 2), ("", 14), ("", 14)]),
        ("DIA30min_0h_a,DIA30min_0h_b,DIA30min_2h_a,DIA30min_2h_b", [("DIA_30min", t) for t in (0, 0, 2, 2)]),
        ("0min_R1,5min_R1,log2FC 5min,p 5min", [("", 0), ("", 5)]),
        ("-5 min,0 min,1 min,2 min", [("", 0), ("", 0), ("", 1), ("", 2)]),
    ],
)
def test_names_that_say_it_all_need_no_sheet(names, expected):
    assert design(read_sites(table(f"site,{names}|A_S1,1,2,3,4"))) == expected


@pytest.mark.parametrize(
    "names",
    [
        "S1,S2,S3,S4",
        "Ins_5min_1,Ins_5min_10,Ins_9min_1,Ins_9min_10",
        "Ctrl_rep1,Ctrl_rep2,Ins_5min_rep1,Ins_5min_rep2",
        "run01_0min_x,run02_0min_x,run03_5min_x,run04_5min_x",
        "A1,B1,D1,H1",
        "T1,T2,T3,T4",
        "0h_count,2h_count,0h_TPM,2h_TPM",
    ],
)
def test_other_names_get_a_draft_sheet(names, tmp_path):
    (tmp_path / "sites.csv").write_text(f"site,{names}\nA_S1,1,2,3,4\n")

    with pytest.raises(InputError, match=r"Complete the draft sites-samples\.tsv"):
        read_sites("sites.csv")

    sheet = pd.read_csv("sites-samples.tsv", sep="\t").assign(
        time=["5 min", "0", "30 s", "2 min"], condition="", replicate=""
    )
    found = read_sites("sites.csv", sample_sheet=sheet)
    assert (list(found.samples["time"]), found.values.tolist()) == ([0, 0.5, 2, 5], [[2, 3, 4, 1]])


MAXQUANT = (
    "Proteins,Positions within proteins,Protein,Gene names,Localization prob,Localization prob 0min,Amino "
    "acid,Intensity,Intensity___1,Intensity 0min,Intensity 5min,Intensity 0min___1,Intensity 5min___1,"
    "Ratio mod/base 0min,Reverse,Potential contaminant,id,Position|"
    "P1;P9,473;470,P1,Akt1;Akt9,0.99,1,S,3e6,3e6,1e6,2e6,1e6,1e6,NaN,,,0,473|"
    "P2,9,P2,Gsk3b,0.8,1,T,4e6,4e6,0,4e6,0,4e6,NaN,,,1,9|"
    "P3,5,P3,Weak,0.5,1,S,2,2,1e6,1e6,1,1,NaN,,,2,5|"
    ",,REV__P4,,1,1,S,2,2,1e6,1e6,1,1,NaN,+,,3,7|"
    "P5,5,P5,Krt1,1,1,S,2,2,1e6,1e6,1,1,NaN,,+,4,5"
)
DIA_NN = (
    r"Protein,Protein.Names,Gene.Names,Residue,Site,Sequence,D:\ms\0min.raw,D:\ms\5min.raw|"
    "P1,AKT1_MOUSE,Akt1,S,473,AASAA,1e6,2e6|P2,GSK3B_MOUSE,Gsk3b,T,9,AATAA,0,4e6|cRAP-P5,K1,Krt1,S,5,AASAA,1e6,1e6"
)
_SITE = "PG.Genes,PTM.ProteinId,PTM.CollapseKey,PTM.ModificationTitle,PTM.SiteAA,PTM.SiteLocation"
_AKT, _GSK = "Akt1,P1,P1_S473_M1,Phospho (STY),S,473", "Gsk3b,P2,P2_T9_M1,Phospho (STY),T,9"
SPECTRONAUT_PIVOT = (
    f"{_SITE},[1] 0min.raw.PTM.SiteProbability,[2] 5min.raw.PTM.SiteProbability,[1] 0min.raw.PTM.Quantity,"
    f"[2] 5min.raw.PTM.Quantity|{_AKT},1,0.9,1e6,2e6|{_GSK},Filtered,1,Filtered,4e6|"
    "Weak,P3,P3_S5_M1,Phospho (STY),S,5,0.5,0.4,1e6,1e6|Ox,P6,P6_M2_M1,Oxidation (M),M,2,1,1,1e6,1e6"
)
SPECTRONAUT = (
    f"R.Condition,R.FileName,{_SITE},PTM.SiteProbability,PTM.Quantity|x,0min,{_AKT},1,1e6|x,0min,{_GSK},0.3,9e6|"
    f"x,5min,{_GSK},1,4e6|x,5min,{_AKT},0.9,2e6"
)
BY_HAND = (
    "Gene,Residue,Position,Localization prob,Reverse,0min,5min|Akt1,S,473,1,,1e6,2e6|Gsk3b,T,9,0.8,,<LOD,4e6|"
    "Weak,S,5,0.5,,1e6,1e6|Decoy,S,7,1,+,1e6,1e6"
)


@pytest.mark.parametrize(
    "text", [MAXQUANT, MAXQUANT.replace(" ", "."), DIA_NN, SPECTRONAUT_PIVOT, SPECTRONAUT, BY_HAND]
)
@pytest.mark.parametrize("sheet", [None, "sample,time (min)|0min,0|5min,5"])
def test_instruments_flags_and_zeros_are_heeded(text, sheet):
    found = read_sites(table(text), sample_sheet=sheet and table(sheet))

    assert found.sites[["site", "gene", "residue"]].to_numpy().tolist() == [
        ["Akt1_S473", "Akt1", "S473"],
        ["Gsk3b_T9", "Gsk3b", "T9"],
    ]
    np.testing.assert_array_equal(found.values, [[1e6, 2e6], [np.nan, 4e6]])
    assert (design(found), found.time_unit) == ([("", 0), ("", 5)], "min")
    assert found.reading[-1].startswith("Not used")


def test_a_matrix_of_counts_is_brought_to_one_depth():
    level = 10 * np.arange(1, 201)
    counts = pd.DataFrame(
        {"Geneid": [f"g{k}" for k in range(200)], "Chr": "1", "Start": level, "Length": 999}
    )
    counts = counts.assign(**{"bam/t0.bam": level, "bam/t1.bam": 4 * level})
    counts.loc[0, "bam/t1.bam"] *= 3
    counts.loc[200] = ["__no_feature", "", 0, 0, 10**6, 10**6]

    found = read_transcripts(table("# Program:featureCounts|" + counts.to_csv(sep="\t", index=False)))

    np.testing.assert_allclose(found["value"][:4], [20, 60, 40, 40])
    assert found["gene"].nunique() == 200
    assert read_transcripts(counts, log2=False)["value"][1] == 120


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("time,expression (log2 TPM)|0,3|5,4", [8, 16]),
        ("time,log2(TPM+1)|0,3|5,4", [7, 15]),
        ("gene,time,logFC|a,0,3|a,5,4", [8, 16]),
        ("time,log10 Dbp|0,1|5,2", [10, 100]),
        ("gene,log2_0h,log2_5h|a,3,4", [8, 16]),
        (",log2 intensity,|gene,0,5|a,3,4", [8, 16]),
        ("time,value|0,3|5,4", [3, 4]),
    ],
)
def test_a_header_that_states_a_scale_is_heeded(text, levels):
    np.testing.assert_allclose(read_transcripts(table(text))["value"], levels)


def test_what_looks_like_logarithms_is_not_read_as_linear_without_asking():
    text = "site,0,1,2|A_S1,23,24,25|B_S2,21,21.5,20"
    rng = np.random.default_rng(0)
    logs = pd.DataFrame(
        rng.uniform(2, 14, (60, 1)) + rng.normal(0, 0.3, (60, 6)), [f"g{k}" for k in range(60)]
    )

    for read in (lambda: read_sites(table(text)), lambda: read_transcripts(logs)):
        with pytest.raises(InputError, match=r"look like logarithms.*--log2.*--linear"):
            read()
    assert read_sites(table(text), log2=False).values[0, 0] == 23
    assert read_sites(table(text), log2=True).values[0, 0] == 2**23
    assert len(read_transcripts(2 ** (logs / 4))) == 360


def test_estimated_counts_are_brought_to_one_depth_too():
    level = 10.0 * np.arange(1, 201) + (np.arange(200) % 2) / 8
    counts = pd.DataFrame(
        {"0h.genes.results": level, "2h.genes.results": 4 * level}, [f"g{k}" for k in range(200)]
    )

    np.testing.assert_allclose(read_transcripts(counts)["value"], np.repeat(2 * level, 2))


def test_levels_that_fall_together_are_not_taken_for_depths():
    level = np.random.default_rng(0).lognormal(3, 1.5, 200)
    levels = pd.DataFrame({"0 h": level, "2 h": level / 4}, [f"g{k}" for k in range(200)])

    found = read_transcripts(levels)

    np.testing.assert_allclose(found["value"], levels.to_numpy().ravel())
    assert "differ in their overall level (0.5 to 2)" in found.attrs["reading"][1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ENSG01,10,20,30|ENSG02,5,6,7|ENSG03,1,2,3", "no header"),
        ("N_unmapped,5,5,5|Dbp,5,6,7|Per1,1,2,3", "no header"),
        ("Name,Length,EffectiveLength,TPM,NumReads|Dbp,900,700.5,5.1,80", "the table of one sample"),
        ("gene,time,Ct|Dbp,0,25.1|Dbp,2,23.2", "cycles of a PCR"),
        ("gene,0,2,4|Dbp,<4,5,9", "line 2: a value of Dbp lies below a limit"),
        ("gene,0,2,4|Dbp,1,5,>9", "line 2: a value of Dbp lies above a limit"),
    ],
)
def test_what_is_no_time_course_of_levels_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        read_transcripts(table(text))


def test_a_small_limit_is_halved_on_linear_scale_but_refused_on_log_scale():
    text = "0,2,4|Dbp,<0.4,5,9|Per1,3,Undetermined,8"

    assert list(read_transcripts(table(f"gene,{text}"))["value"]) == [0.2, 5, 9, 3, 0.2, 8]
    with pytest.raises(InputError, match="line 2: a value of Dbp lies below a limit"):
        read_sites(table(f"site,{text}"))


def test_probes_of_one_gene_are_no_replicates():
    found = read_transcripts(table("Probe,Gene,0,2|1_at,Dbp,1,2|2_at,Dbp,100,200|3_at,Per1,5,6"))

    assert list(found["gene"].unique()) == ["Dbp (1_at)", "Dbp (2_at)", "Per1"]


def test_a_residue_is_named_after_its_gene_where_it_is_not_enough():
    found = read_sites(table("Gene,Site,0,5|Gsk3a,S9,1,2|Gsk3b,S9,1,3"))

    assert list(found.sites["site"]) == ["Gsk3a_S9", "Gsk3b_S9"]


@pytest.mark.parametrize(
    "text",
    [
        "Gene Symbol,mRNA half-life [h],R2|DBP,1.5,0.9|Per1,>2,0.2|Actb,unknown,0",
        "gene,half_life,unit|Dbp,90,min|Per1,2,h",
        "gene,t1/2|Dbp,90 min|Per1,2 h",
        '"gene" "half_life_min"|"1" "Dbp" 90|"2" "Per1" 120',
    ],
)
def test_half_lives_as_papers_list_them(text):
    assert list(read_half_lives(table(text), pd.Index(["Dbp", "Per1"]), "h")["half_life"]) == [1.5, 2]


def test_a_side_table_says_what_was_not_used():
    found = read_clusters(
        table("My clusters|lipid,cluster,note|PC 34:1,polar,x|PE 34:1,Polar,|TG 52:2,core,"),
        ["PC 34:1", "PE 34:1"],
    )

    assert list(found) == ["polar", "polar"]
    assert found.attrs["reading"][-1] == "Not used: columns note; lines 1 ('My clusters'); lipids TG 52:2."


@pytest.mark.parametrize(
    "text",
    [
        "lipid,m/z,RT,P01,P02|PC 34:1,760.5,6.1,5,7",
        "sample,Age,PC 34:1,Total PC|P01,45,5,9|P02,51,7,9",
        "lipid,class,P01_serum,P02_serum,P02_LDL|PC 34:1,PC,5,7,3|PC 15:0-18:1(d7),PC,1,1,1",
        "lipid,subject,fraction,value,unit|PC 34:1,P01,plasma,5,mM|PC 34:1,P02,plasma,7000,uM",
    ],
)
def test_serum_of_new_subjects_in_any_layout(text):
    assert read_serum(table(text), ["PC 34:1"]).to_dict() == {"PC 34:1": {"P01": 5, "P02": 7}}


def test_half_lives_are_matched_by_the_column_of_ids_that_fits():
    found = read_half_lives(table("orf,gene,half_life|Y1,CDC5,4"), pd.Index(["Y1"]), "")

    assert found["half_life"].item() == 4


@pytest.mark.parametrize(
    ("text", "sheet"),
    [
        ("lipid,subject,serum,LDL|PC 34:1,P01,5,<LOD|PC 34:1,P02,7,3", None),
        ("Lipid,Class,m/z,P01_Serum,P01_LDL,P02_Serum,P02_LDL,QC_1|PC 34:1,PC,760.6,5,<LOD,7,3,9", None),
        ("Name,plasma-P01,plasma-P02,LDL-P01,LDL-P02|PC 34:1,5,7,BLQ,3", None),
        (",P01,,P02,|lipid,serum,LDL,serum,LDL|PC 34:1,5,<LOD,7,3", None),
        ("subject,P01,P01,P02,P02|fraction,serum,LDL,serum,LDL|PC 34:1,5,<LOD,7,3", None),
        ("lipid,fraction,P01,P02|PC 34:1,serum,5,7|PC 34:1,LDL,<LOD,3", None),
        ("Sample,PC 34:1|P01_serum,5|P01_LDL,<LOD|P02_serum,7|P02_LDL,3|Blank,0", None),
        ("subject,fraction,PC 34:1|P01,serum,5|P01,LDL,<LOD|P02,serum,7|P02,LDL,3", None),
        ("lipid,subject,serum (mM),LDL (uM)|PC 34:1,P01,5,<LOD|PC 34:1,P02,7,3000", None),
        (
            "lipid,a,b,c,d|PC 34:1,5,<LOD,7,3",
            "sample,subject,fraction|a,P01,serum|b,P01,LDL|c,P02,serum|d,P02,LDL",
        ),
        (
            "sample,PC 34:1|a,5|b,<LOD|c,7|d,3",
            "sample,subject,fraction|a,P01,serum|b,P01,LDL|c,P02,serum|d,P02,LDL",
        ),
    ],
)
def test_a_lipidomics_sheet_in_any_layout(text, sheet):
    found = read_lipidomics(table(text), sample_sheet=sheet and table(sheet))

    assert list(found.values.index) == [("PC 34:1", "P01"), ("PC 34:1", "P02")]
    np.testing.assert_allclose(found.values[["serum", "LDL"]], [[5, np.nan], [7, 3]])
    np.testing.assert_array_equal(found.limits["LDL"], [np.inf, np.nan])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\t", ";").replace(".", ","),
        lambda text: "My study\r\n\r\n" + text.replace("\n", "\r\n"),
        lambda text: text.replace("G300_S1\t", "# checked\nG300_S1\t"),
        lambda text: text.replace("G300_S1\t", text.partition("\n")[0] + "\nG300_S1\t"),
        lambda text: text.replace("G300_S1\t", "\n G300_S1 \t") + "\nEnd of file\n",
        lambda text: text.replace("\t\t", "\tN/A\t").replace("G300_S1\t", '"G300_S1"\t'),
        lambda text: pd.read_csv(io.StringIO(text), sep="\t"),
    ],
)
def test_a_large_table_is_read_in_bulk_to_the_same_values(change, monkeypatch):
    monkeypatch.setattr(grids, "_LEAST_BULK", 1000)
    values = np.random.default_rng(0).lognormal(0, 1, (400, 4)).round(5)
    values[::7, 1] = np.nan
    frame = pd.DataFrame(values, pd.Index([f"G{k:03}_S1" for k in range(400)], name="site"), [0, 1, 2, 5])
    changed = change(frame.to_csv(sep="\t"))

    np.testing.assert_array_equal(
        read_sites(io.StringIO(changed) if isinstance(changed, str) else changed).values, values
    )


@pytest.mark.parametrize("cell", ["high", "inf", "1,250", "2\t3"])
def test_a_fault_deep_in_a_large_table_is_named_by_its_line(cell, monkeypatch):
    monkeypatch.setattr(grids, "_LEAST_BULK", 1000)
    rows = [f"G{k}_S1\t1.5\t{cell if k == 300 else 2.5}" for k in range(400)]

    with pytest.raises(InputError, match="line 302: "):
        read_sites(io.StringIO("\n".join(["site\t0\t5", *rows])))
