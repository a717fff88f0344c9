from pathlib import Path
from typing import Annotated

import typer

import sbmlkit
from sbmlkit import options
from sbmlkit.errors import require
from sbmlkit.options import named_values, repeated, run_command


def expand(
    dataset: Annotated[
        str | None,
        typer.Argument(metavar="[demo|humphrey2013]", help="A data set, instead of your own tables."),
    ] = None,
    sites: Annotated[
        Path | None,
        typer.Option(metavar="TSV", help="Time courses: site, gene, time, and value or mean and sem."),
    ] = None,
    sample_sheet: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="What each column of the sites is: sample, time, condition."),
    ] = None,
    prior: Annotated[
        list[Path] | None,
        repeated("--prior", "TSV", "Edges (source, target, confidence) or an OmniPath export."),
    ] = None,
    core: Annotated[
        str | None, typer.Option(metavar="PROBLEM", help="A PEtab problem, a bundled name or an SBML model.")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="ID", help="The core's condition in which the sites were measured.")
    ] = None,
    map: Annotated[
        Path | None, typer.Option(metavar="TSV", help="The core's variables as parents: site, gene, formula.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="NUMBER|ID", help="The core's time of the stimulus [default: 0].")
    ] = None,
    inputs: Annotated[
        Path | None,
        typer.Option(metavar="TSV", help="Curves instead of a core: site, gene, time, value, condition."),
    ] = None,
    predict: Annotated[
        list[str] | None, repeated("--predict", "ID", "Another condition of the core to predict.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        repeated("--change", "NAME:ID=VALUE", "A change to the core to predict, such as drug:k1=k1/10."),
    ] = None,
    perturbations: Annotated[
        Path | None,
        typer.Option(metavar="TSV", help="Ratios to score against: site, condition, time, value."),
    ] = None,
    fit_perturbation: Annotated[
        list[str] | None,
        repeated(
            "--fit-perturbation", "NAME", "Fit this condition of the perturbations, instead of scoring it."
        ),
    ] = None,
    log2: Annotated[
        bool | None,
        typer.Option(
            "--log2/--linear", help="The scale of the sites and perturbations [default: as headed]."
        ),
    ] = None,
    normalise: Annotated[bool, typer.Option(help="Scale samples that differ in their loading.")] = True,
    paper: Annotated[bool, typer.Option("--paper", help="Follow the published procedure.")] = False,
    fdr: Annotated[float, typer.Option(help="False discovery rate at which a site responds.")] = 0.05,
    errors: Annotated[
        str | None,
        typer.Option(metavar="moderated|measured", help="[default: moderated; measured with --paper]"),
    ] = None,
    relative_error: Annotated[
        float | None, typer.Option(help="Typical relative standard error [default: from the replicates].")
    ] = None,
    signs: Annotated[bool, typer.Option(help="Follow the prior's signs.")] = True,
    residues: Annotated[bool, typer.Option(help="Follow the prior's residues.")] = True,
    data_driven: Annotated[
        bool, typer.Option(help="Let a site follow a curve that the prior does not propose.")
    ] = True,
    controls: Annotated[
        bool, typer.Option(help="Repeat the search on shuffled times, and with a replicate held out.")
    ] = True,
    rewirings: Annotated[int, typer.Option(help="Control runs on a randomly rewired prior.")] = 1,
    submodel: Annotated[
        list[str] | None,
        repeated("--submodel", "SITE|GENE", "Save this with its ancestors as a small model."),
    ] = None,
    exports: Annotated[bool, typer.Option(help="Write SBML, PEtab and GraphML.")] = True,
    time_unit: Annotated[
        str | None, typer.Option(help="Such as min, for labels and exported models.")
    ] = None,
    engine: options.Engine = "auto",
    optimizer: Annotated[
        str, typer.Option(metavar="auto|batched|pypesto", help="What fits the motifs.")
    ] = "auto",
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Grow a core model across a phosphoproteome, guided by a prior such as OmniPath."""
    run_command(sbmlkit.expand, locals(), changes=_changes(changes))


def _changes(pairs: list[str] | None) -> dict[str, dict[str, str]] | None:
    changes: dict[str, dict[str, str]] = {}
    for key, value in named_values(pairs, "--change").items():
        name, _, target = key.rpartition(":")
        require(bool(name), f"--change takes NAME:ID=VALUE, such as drug:{key}={value}.")
        changes.setdefault(name.strip(), {})[target.strip()] = value
    return changes or None
