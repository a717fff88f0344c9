"""`lipoprotein`: Bayesian regression of serum lipids on lipoprotein fractions."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from sbmlkit.analyses.lipoprotein.lipidomics import arrange
from sbmlkit.analyses.lipoprotein.lipids import read_lipidomics, read_serum
from sbmlkit.analyses.lipoprotein.method.procedure import fit_study
from sbmlkit.analyses.lipoprotein.method.sampling import IMPUTATION
from sbmlkit.analyses.lipoprotein.method.zeros import interpret
from sbmlkit.analyses.lipoprotein.plan import Clusters, check_size, plan_clusters, plan_folds
from sbmlkit.analyses.lipoprotein.result import LipoproteinFit, posterior_dataset, predict_new_subjects
from sbmlkit.analyses.lipoprotein.summary import describe_fit
from sbmlkit.analyses.lipoprotein.synthetic import synthetic_lipids
from sbmlkit.arguments import listed
from sbmlkit.errors import Faults
from sbmlkit.estimation.sampler import Effort, require_sampler
from sbmlkit.runs.run import Run, analysis
from sbmlkit.runs.runner import Scheduler, member_generator
from sbmlkit.tables.files import FilePath
from sbmlkit.tables.table import TableSource

_LEAST_WARMUP = 150


@analysis
def lipoprotein(
    table: TableSource,
    clusters: Clusters = "auto",
    *,
    sample_sheet: TableSource | None = None,
    serum: TableSource | None = None,
    fractions: Sequence[str] | None = None,
    n_clusters: int = 5,
    min_cluster_size: int | None = None,
    composition: bool = True,
    paper: bool = False,
    folds: int = 4,
    hold_out: Sequence[str] | None = None,
    chains: int = 4,
    draws: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: Scheduler = None,
    progress: bool = False,
    out: FilePath | None = None,
    overwrite: bool = False,
) -> LipoproteinFit:
    """Explain each lipid's serum concentration by its concentrations in lipoprotein fractions.

    The model is reconstructed from the prose of Sysi-Aho et al. (2007), and validated on synthetic
    data only. It needs the `bayes` extra.

    Parameters
    ----------
    table
        `lipid, subject, serum` and a column for each fraction, or `lipid, subject, fraction, value`,
        all in one unit and corrected for dilution; or "demo" for synthetic data. A value below the detection
        limit is written as <LOD, <0.4 or 0, and a missing one is left empty.
    clusters
        A `lipid, cluster` table or mapping; "class" for the lipid class in each name; "estimate" to
        estimate labels and then fix them; or "joint" to sample them with everything else. "auto" takes
        the class if most names have one, and otherwise estimates.
    sample_sheet
        For a table with a column for each sample: `sample`, which names that column, `subject` and
        `fraction`.
    serum
        Serum of new subjects, whose fractions are to be predicted.
    fractions
        The fractions to use. By default every other column of numbers but `group`.
    n_clusters, min_cluster_size
        For "estimate" and "joint". The least size is by default a quarter of an equal share, at least 3.
    composition
        For "estimate" and "joint": whether a lipid's spread over the fractions informs its label.
    paper
        Fit the published model: it has no term for a single lipid, takes what was not detected as zero,
        and "auto" means "joint".
    folds
        Every subject is held out once, in this many refits. 0 skips the validation.
    hold_out
        Validate on these subjects alone, in one refit. The main fit always uses all subjects.
    chains, draws
        By default 1,000 draws a chain, and up to 3,000 if those do not converge.
    seed
        If omitted, one is drawn and kept in the result.
    workers, scheduler
        The number of processes (by default all cores), or a Dask scheduler's address or client.
    progress
        Show how far the run has come.
    out, overwrite
        A folder to save the result in, and whether it may replace another run.

    Returns
    -------
    LipoproteinFit
        `coefficients` and `shares` for each cluster and fraction, and `predict_fractions` for new serum.

    Raises
    ------
    InputError
        If the input is unusable. A fit that has not converged is returned, with `converged` false.

    Examples
    --------
    >>> import sbmlkit
    >>> table, clusters, _ = sbmlkit.synthetic_lipids(seed=1, lipids=20, subjects=4)
    >>> fit = sbmlkit.lipoprotein(table, clusters, chains=2, draws=50, folds=0, seed=1)
    >>> len(fit.coefficients)  # five clusters in five fractions
    25
    """
    automatic = isinstance(clusters, str) and clusters == "auto"
    synthetic = isinstance(table, str) and table == "demo"
    if synthetic:
        table, true_clusters, _ = synthetic_lipids()
    if automatic and (paper or synthetic):
        clusters = "joint" if paper else true_clusters
    faults = Faults()
    for name, value, least in (
        ("chains", chains, 2),
        ("draws", draws, 20),
        ("n_clusters", n_clusters, 1),
        ("min_cluster_size", min_cluster_size, 1),
    ):
        if value is not None and value < least:
            faults.append(f"{name} must be at least {least}; got {value}.")
    with faults.gather():
        data = arrange(read_lipidomics(table, listed(fractions), sample_sheet), paper=paper)
    faults.raise_any()
    effort = Effort(chains, may_extend=True)
    if draws is not None:
        effort = Effort(chains, draws, warmup=min(max(draws, _LEAST_WARMUP), Effort.warmup))
    with faults.gather():
        plan = plan_clusters(data, clusters, n_clusters, min_cluster_size, composition)
        check_size(data, plan, effort)
    with faults.gather():
        held_out_sets = plan_folds(data.subjects, folds, listed(hold_out))
    with faults.gather():
        new_serum = None if serum is None else read_serum(serum, data.lipids)
    faults.raise_any()
    require_sampler("lipoprotein")

    run = Run(
        "lipoprotein",
        inputs={
            "table": [data.lipids, data.subjects, data.fractions, data.groups, data.readings],
            "clusters": plan,
            "serum": None if new_serum is None else new_serum.reset_index(),
            "folds": held_out_sets,
        },
        settings={"clusters": plan.source, "paper": paper, "chains": chains, "draws": draws},
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    study = interpret(data.readings, member_generator(run.seed, IMPUTATION), paper=paper)
    fitted = fit_study(
        study, plan.labelling, effort, held_out_sets, run.seed, run.runner, joint=plan.source == "joint"
    )
    summary, tables = describe_fit(data, plan, fitted, run.seed, synthetic)
    dataset = posterior_dataset(data, study.cells, plan.names[: fitted.posterior.clusters], fitted.posterior)
    if new_serum is not None:
        tables["fractions"] = predict_new_subjects(dataset, new_serum, run.seed)
        summary = replace(summary, reading=[*summary.reading, *new_serum.attrs["reading"]])
    if synthetic:
        tables |= {"synthetic_lipids": table, "synthetic_clusters": true_clusters}
    stated = {key: value for key, value in asdict(summary).items() if value is not None}
    return run.finish(LipoproteinFit(stated, tables, dataset))
